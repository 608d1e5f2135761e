"""The matplotlib style of every figure: fonts, colors, axes, labels and legends."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal, cast
from unicodedata import east_asian_width

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import fontManager
from matplotlib.ticker import LogLocator, NullLocator
from matplotlib.typing import RcKeyType

from chemlesson.formatting import LEDGERS as LEDGERS  # public as plots.LEDGERS

# From the palettes of Okabe and Ito and of Paul Tol, which color-blind readers can distinguish.
CALIBRATION, CV, TEST = "#AA4499", "#0072B2", "#009E73"
ALARM, MUTED = "#CC3311", "#777777"
DEFAULT_COLOR = "#333333"
CLASSES = ("#E69F00", "#332288")

MAX_LEGEND_ENTRIES = 12
# After CLASSES come more colors of Okabe and Ito and of Paul Tol. With 10 colors and 11
# markers, no two of the first 110 classes look the same.
_COLORS = [*CLASSES, "#56B4E9", "#117733", "#CC6677", "#000000", "#882255", "#999933"]
_COLORS += ["#44AA99", "#D55E00"]
_MARKERS = "o^sDvPX*<>p"
_LINE_STYLES = ("-", "-", "--", "-.")
_CJK_FONTS = (
    "Microsoft YaHei",
    "SimHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "Arial Unicode MS",
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Source Han Sans SC",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
)


@cache
def _get_font_families() -> list[str]:
    installed = {font.name for font in fontManager.ttflist}
    return ["DejaVu Sans", *[name for name in _CJK_FONTS if name in installed][:1]]


def get_literal_text_options() -> dict[str, Any]:
    """Return `Text` options for user-supplied strings: no mathtext, and a CJK fallback font."""
    return {"parse_math": False, "fontfamily": _get_font_families()}


def get_rc_params() -> dict[RcKeyType, object]:
    """Return the style as matplotlib rcParams."""
    return {
        "figure.figsize": (8.6, 3.7),
        "figure.dpi": 100,
        "figure.constrained_layout.use": True,
        "font.family": _get_font_families(),
        "font.size": 12,
        "axes.titlesize": 13,
        "axes.titleweight": "normal",
        "axes.titley": 1.01,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "lines.linewidth": 2,
        "legend.frameon": False,
        "legend.handletextpad": 0.3,
    }


def use_style() -> None:
    """Apply the style of the lessons to all later matplotlib figures, by updating rcParams.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import chemlesson as cl
    >>> with plt.rc_context():  # restores the previous style on exit
    ...     cl.use_style()
    ...     print(plt.rcParams["font.size"])
    12.0
    """
    plt.rcParams.update(get_rc_params())


def panels(count: int = 1) -> Axes | np.ndarray:
    """Create a figure with one row of subplots, in the style of the lessons.

    Parameters
    ----------
    count : int, default=1
        Number of subplots.

    Returns
    -------
    Axes or ndarray of Axes
        One Axes if `count` is 1, and otherwise an array of shape (count,).

    Examples
    --------
    >>> import chemlesson as cl
    >>> left, right = cl.plots.panels(2)
    >>> left.figure is right.figure
    True
    """
    # The first figure enables a notebook's interactive mode, which leaving rc_context would reset.
    figure = plt.figure(figsize=(7 if count == 1 else 8.6, 3.7), layout="constrained")
    with plt.rc_context(get_rc_params()):
        return figure.subplots(1, count)


def log_scale(ax: Axes, which: Literal["x", "y"] = "y") -> None:
    """Make an axis logarithmic, with tick labels such as 0.1 and 10 instead of powers of ten.

    Parameters
    ----------
    ax : Axes
        The axes to change. Set their limits first: a range under two decades gets more ticks.
    which : {"x", "y"}, default="y"
        The axis to change.

    Examples
    --------
    >>> import chemlesson as cl
    >>> ax = cl.plots.panels()
    >>> _ = ax.set_xlim(0.1, 100)
    >>> cl.plots.log_scale(ax, "x")
    >>> ax.get_xscale()
    'log'
    """
    ax.set(**{f"{which}scale": "log"})
    axis = ax.xaxis if which == "x" else ax.yaxis
    lower, upper = axis.get_view_interval()
    if lower > 0 and upper / lower < 100:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())


def format_component_axis(ax: Axes, max_components: int) -> None:
    """Label the x axis as the number of components, with integer ticks up to `max_components`."""
    step = 1 if max_components < 9 else 2 if max_components < 17 else 5 * (1 + max_components // 41)
    ax.set(xticks=range(0, max_components + 1, step), xlabel="Number of components")


def label_curves(ax: Axes, x: float, curves: Sequence[tuple[float, str, str]]) -> None:
    """Label each curve (y, text, color) at `x`, shifting the labels vertically to avoid overlap."""
    values, texts, colors = zip(*sorted(curves), strict=True)
    lower, upper, *scaled = ax.yaxis.get_transform().transform([*ax.get_ylim(), *values])
    heights = np.clip((scaled - lower) / (upper - lower), 0.04, 0.96)
    offsets = 0.075 * np.arange(len(curves))
    heights = np.minimum(np.maximum.accumulate(heights - offsets), 0.96 - offsets[-1]) + offsets
    for height, text, color in zip(heights, texts, colors, strict=True):
        ax.text(
            x, height, f"  {text}", color=color, va="center", transform=ax.get_xaxis_transform()
        )


@contextmanager
def use_axes(ax: Axes | None, height: float = 4.4) -> Iterator[Axes]:
    """Yield `ax`, or the axes of a new figure of `height` inches, with the style in effect."""
    if ax is None:
        ax = cast(Axes, panels())
        plt.gcf().set_size_inches(8.6, height)
    elif not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes; got {type(ax).__name__}.")
    with plt.rc_context(get_rc_params()):
        yield ax


def get_series_style(index: int, series_count: int) -> tuple[str, str, str]:
    """Return the color, marker and line style of a class or component."""
    color = DEFAULT_COLOR if series_count == 1 else _COLORS[index % len(_COLORS)]
    return color, _MARKERS[index % len(_MARKERS)], _LINE_STYLES[index % len(_LINE_STYLES)]


def shorten_name(name: Hashable, max_width: int = 24) -> str:
    """Return `name` on one line, with an ellipsis in its middle if it exceeds `max_width`."""
    text = " ".join(str(name).split())
    width = sum(1 + (east_asian_width(character) in "WF") for character in text)
    if width <= max_width:
        return text
    half_length = (max_width - 1) * len(text) // width // 2
    return f"{text[:half_length]}…{text[-half_length:]}"


def set_labels(ax: Axes, title: str, xlabel: str, ylabel: str) -> None:
    """Set the title and the axis labels, as literal text."""
    options = get_literal_text_options()
    ax.set_title(title, **options)
    ax.set_xlabel(xlabel, **options)
    ax.set_ylabel(ylabel, **options)


def add_legend(
    ax: Axes,
    handles: Sequence[Artist],
    labels: Sequence[str],
    title: str = "",
    marker_scale: float = 1,
) -> None:
    """Add a legend of literal text to the right of the axes, where it covers no data."""
    if len(labels) > MAX_LEGEND_ENTRIES:
        title = f"{title}\n(first {MAX_LEGEND_ENTRIES} of {len(labels)})".strip()
    legend = ax.legend(
        handles[:MAX_LEGEND_ENTRIES],
        labels[:MAX_LEGEND_ENTRIES],
        title=title,
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        alignment="left",
        borderaxespad=0,
        labelspacing=0.3,
        markerscale=marker_scale,
    )
    for text in (legend.get_title(), *legend.get_texts()):
        text.set(**get_literal_text_options())


def draw_reference_line(ax: Axes, *, x: float | None = None, y: float = 0) -> None:
    """Draw a thin gray line behind the data: vertical at `x` if given, else horizontal at `y`."""
    draw_line, position = (ax.axhline, y) if x is None else (ax.axvline, x)
    draw_line(position, color=MUTED, linewidth=1, zorder=0)
