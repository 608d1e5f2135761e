"""Every frame must have the pixels of a plain matplotlib render, whatever was drawn before it."""

from io import BytesIO

import ipywidgets as widgets
import matplotlib as mpl
import numpy as np
import pytest
from matplotlib import patheffects
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

import chemlesson as cl
from chemlesson.plots.style import get_rc_params
from chemlesson.widgets import canvas
from chemlesson.widgets.frames import PANEL_RC_PARAMS
from tools.lessons import LESSONS, get_panels

MATRIX = np.arange(12).reshape(3, 4)
COLORS = ["red", "blue"]
VARIATIONS = {
    "tick rotation": lambda ax, n: mpl.artist.setp(ax.get_xticklabels(), rotation=45 * n),
    "one tick color": lambda ax, n: ax.get_xticklabels()[1].set_color(COLORS[n]),
    "tick size": lambda ax, n: ax.tick_params(labelsize=8 + 4 * n, length=3 + 5 * n),
    "spine position": lambda ax, n: ax.spines["left"].set_position(("outward", 10 * n)),
    "spine color": lambda ax, n: ax.spines["bottom"].set_color(COLORS[n]),
    "grid over imshow": lambda ax, n: (ax.imshow(MATRIX + n, aspect="auto"), ax.grid(True)),
    "grid on top": lambda ax, n: (ax.grid(linewidth=4), ax.set_axisbelow(bool(n))),
    "twin axes": lambda ax, n: ax.twinx().plot([n, 5]),
    "overlapping axes": lambda ax, n: ax.figure.add_axes((0.3, 0.2 + 0.1 * n, 0.4, 0.4)),
    "inset": lambda ax, n: ax.inset_axes((0.1 + 0.1 * n, 0.2, 0.4, 0.4)),
    "colorbar": lambda ax, n: ax.figure.colorbar(ax.imshow(MATRIX * (n + 1))),
    "log axis": lambda ax, n: ax.set(yscale="log", ylim=(0.1, 10 ** (n + 1))),
    "legend": lambda ax, n: ax.legend(["line"], loc=n + 1, labelcolor=COLORS[n], frameon=True),
    "layout engine": lambda ax, n: ax.figure.set_layout_engine(["constrained", "tight"][n]),
    "tight_layout": lambda ax, n: ax.figure.tight_layout(pad=1 + n),
    "equal aspect": lambda ax, n: ax.set(aspect="equal", xlim=(0, 2 + n)),
    "polar": lambda ax, n: ax.figure.add_subplot(122, projection="polar").plot([0, 1 + n]),
    "3d": lambda ax, n: ax.figure.add_subplot(122, projection="3d", azim=30 * n),
    "figure size": lambda ax, n: ax.figure.set_size_inches(5.123 + n, 3),
    "transparent": lambda ax, n: ax.figure.patch.set_alpha(0.5 * n),
    "offset text": lambda ax, n: ax.set_ylim(1e6 + n, 1e6 + 2),
    "label weight": lambda ax, n: ax.set_xlabel("x", weight=["normal", "bold"][n]),
    "text alpha": lambda ax, n: ax.text(0.5, 1, "text", alpha=0.3 + 0.5 * n),
    "text clip": lambda ax, n: ax.text(1, 1, "a long clipped text", clip_on=bool(n)),
    "text antialiasing": lambda ax, n: ax.text(0.5, 1, "text", antialiased=bool(n)),
    "subpixel shift": lambda ax, n: ax.text(0.5 + 0.0003 * n, 1, "text"),
    "ligatures": lambda ax, n: ax.text(0.5, 1, "office", fontfeatures=[["liga"], ["-liga"]][n]),
    "mathtext": lambda ax, n: ax.set_title(rf"$\frac{{{n}}}{{2}}$"),
    "path effect": lambda ax, n: ax.text(
        0.5, 1, "text", path_effects=[patheffects.withStroke(linewidth=3, foreground=COLORS[n])]
    ),
    "agg filter": lambda ax, n: ax.text(
        0.5, 1, "text", agg_filter=lambda image, dpi: (image, 20 * n, 0)
    ),
    "formatter closure": lambda ax, n: ax.xaxis.set_major_formatter(lambda x, _: f"{x + n:.1f}"),
    "tick labels": lambda ax, n: ax.set_xticks([0, 1], ["a", COLORS[n]]),
    "data locator": lambda ax, n: (
        ax.plot([-0.1 * n], [1]),
        ax.set(xlim=(-1, 2), ylim=(0, 3)),
        ax.xaxis.set_major_locator(mpl.ticker.IndexLocator(0.5, 0)),
    ),
    "one grid line": lambda ax, n: (ax.grid(), ax.get_ygridlines()[2].set_color(COLORS[n])),
    "tick rcParams": lambda ax, n: (
        mpl.rcParams.update({"axes.unicode_minus": n}) or ax.set_xlim(-1, 1)
    ),
    "label annotation": lambda ax, n: ax.annotate(COLORS[n], (1, 1), xycoords=ax.set_xlabel("x")),
    "aligned labels": lambda ax, n: (
        ax.figure.delaxes(ax),
        [subplot.set_xlabel("x") for subplot in ax.figure.subplots(1, 2)],
        ax.figure.axes[1].tick_params(pad=15 * n),
        ax.figure.align_labels(),
    ),
    "hinting": lambda ax, n: mpl.rcParams.update({"text.hinting": ["none", "force_autohint"][n]}),
    "generic family": lambda ax, n: (
        mpl.rcParams.update({"font.serif": [["DejaVu Serif"], ["STIXGeneral"]][n]}),
        ax.set_title("Title", family="serif"),
    ),
}


def assert_equal_to_plain_render(panel):
    assert panel.error is None
    png = BytesIO()
    with mpl.rc_context(get_rc_params() | PANEL_RC_PARAMS):
        figure = Figure()
        panel.draw(figure, **{name: control.value for name, control in panel.controls.items()})
        FigureCanvasAgg(figure).print_png(png, pil_kwargs={"compress_level": 0})
    actual, expected = (
        np.asarray(Image.open(BytesIO(panel.image.value))),
        np.asarray(Image.open(png)),
    )
    assert np.array_equal(actual, expected)


@pytest.mark.parametrize("variation", VARIATIONS)
def test_trial_panel_equals_plain_render(variation):
    @cl.explore(n=widgets.IntSlider(0, max=1))
    def panel(figure, n):
        ax = figure.subplots()
        ax.plot([0.5, 2])
        VARIATIONS[variation](ax, n)

    assert_equal_to_plain_render(panel)
    panel.controls["n"].value = 1
    assert_equal_to_plain_render(panel)
    first_png = panel.image.value
    panel.redraw()  # replays everything that was recorded
    assert panel.image.value == first_png


@pytest.mark.parametrize("lesson_id", LESSONS)
def test_lesson_panels_equal_plain_render(lesson_id):
    for panel in get_panels(lesson_id).values():
        control = next(iter(panel.controls.values()))
        initial_value = control.value
        options = getattr(control, "options", None) or (control.min, control.max)
        try:
            control.value = next(value for value in options if value != initial_value)
            assert_equal_to_plain_render(panel)
        finally:
            control.value = initial_value
        assert_equal_to_plain_render(panel)


def test_rendering_is_exact_after_eviction_and_after_an_exception(monkeypatch):
    monkeypatch.setattr(canvas, "MAX_CACHED_TEXTS", 2)
    monkeypatch.setattr(canvas, "MAX_CACHED_AXES", 1)

    @cl.explore(n=widgets.IntSlider(1))
    def panel(figure, n):
        figure.subplots().text(0, 0, "text", agg_filter=lambda image, dpi: (image, 1 // n, 0))

    panel.controls["n"].value = 0
    assert isinstance(panel.error, ZeroDivisionError)
    panel.controls["n"].value = 2
    assert_equal_to_plain_render(panel)


def test_unchanged_axes_are_replayed(monkeypatch):
    @cl.explore(n=widgets.IntSlider(1))
    def panel(figure, n):
        ax = figure.subplots()
        ax.plot([0, n])
        ax.set(xlim=(0, 1), ylim=(0, 5), xlabel="x", title=f"{n}")

    panel.controls["n"].value = 3  # a replayed x axis leaves the transforms in a new lazy state
    with monkeypatch.context() as patch:
        patch.setattr(mpl.axis.Tick, "draw", lambda *_: pytest.fail("A tick was drawn again."))
        panel.controls["n"].value = 2
    assert_equal_to_plain_render(panel)
