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

COLORS = ["red", "blue"]
VARIATIONS = {
    "tick rotation": lambda ax, n: mpl.artist.setp(ax.get_xticklabels(), rotation=45 * n),
    "one tick color": lambda ax, n: ax.get_xticklabels()[1].set_color(COLORS[n]),
    "log axis": lambda ax, n: ax.set(yscale="log", ylim=(0.1, 10 ** (n + 1))),
    "legend": lambda ax, n: ax.legend(["line"], loc=n + 1, labelcolor=COLORS[n], frameon=True),
    "layout engine": lambda ax, n: ax.figure.set_layout_engine(["constrained", "tight"][n]),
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


@pytest.mark.slow
@pytest.mark.parametrize("variation", VARIATIONS)
def test_variation_equals_plain_render(variation):
    @cl.explore(n=widgets.IntSlider(0, max=1))
    def panel(figure, n):
        figure.set_size_inches(3, 2)
        ax = figure.subplots()
        ax.plot([0.5, 2])
        VARIATIONS[variation](ax, n)

    assert_equal_to_plain_render(panel)
    panel.controls["n"].value = 1
    assert_equal_to_plain_render(panel)
    first_png = panel.image.value
    for _ in range(2):  # displaying again redraws, with every text cached
        panel._repr_mimebundle_()
    assert panel.image.value == first_png


@pytest.mark.slow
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

    @cl.explore(n=widgets.IntSlider(1))
    def panel(figure, n):
        figure.subplots().text(0, 0, "text", agg_filter=lambda image, dpi: (image, 1 // n, 0))

    panel.controls["n"].value = 0
    assert isinstance(panel.error, ZeroDivisionError)
    panel.controls["n"].value = 2
    assert_equal_to_plain_render(panel)
