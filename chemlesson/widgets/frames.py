"""Frames: the image that a draw function produces for one set of control values."""

import inspect
from collections.abc import Callable, Hashable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from threading import RLock

import matplotlib.pyplot as plt
from matplotlib.figure import Figure
from matplotlib.typing import RcKeyType

from chemlesson.plots.style import get_rc_params
from chemlesson.progress import show_progress
from chemlesson.widgets.canvas import CachingCanvas

type DrawFunction = Callable[..., object]  # called as draw(figure, **control_values)

MAX_CACHE_BYTES = 64 * 2**20
CSS_PIXELS_PER_INCH = 100
PANEL_RC_PARAMS: dict[RcKeyType, object] = {
    "figure.dpi": 2 * CSS_PIXELS_PER_INCH,  # sharp on a high-density screen, and when enlarged
    # With fixed margins the axes do not move between frames, and no layout is computed.
    "figure.constrained_layout.use": False,
    "figure.autolayout": False,
    "figure.subplot.left": 0.1,
    "figure.subplot.right": 0.97,
    "figure.subplot.bottom": 0.16,
    "figure.subplot.top": 0.89,
    "figure.subplot.wspace": 0.3,
}

# A kernel can handle widget messages in a second thread, and the renderer and cache are shared.
render_lock = RLock()
_is_drawing = ContextVar("is_drawing", default=False)
_frame_cache: dict[Hashable, tuple[Frame, Mapping[str, object]]] = {}  # least recently used first


@dataclass(frozen=True)
class Frame:
    """One image of a panel.

    Attributes
    ----------
    png : bytes
        The PNG file, with twice as many pixels in each direction as `width` and `height`.
    alt_text : str
        The figure's titles and axis labels, as plain text.
    width, height : int
        The size at which to display the image, in CSS pixels.
    """

    png: bytes
    alt_text: str
    width: int
    height: int


def get_cached_frame(key: Hashable, draw: DrawFunction, values: Mapping[str, object]) -> Frame:
    """Call `render_frame`, unless a frame is cached for `key`."""
    with render_lock:
        # An entry references its values, because `key` may contain their ids.
        entry = _frame_cache.pop(key, None) or (render_frame(draw, values), values)
        _frame_cache[key] = entry
        while sum(len(frame.png) for frame, _ in _frame_cache.values()) > MAX_CACHE_BYTES:
            del _frame_cache[next(iter(_frame_cache))]
    return entry[0]


def render_frame(draw: DrawFunction, values: Mapping[str, object]) -> Frame:
    """Call ``draw(figure, **values)`` on an empty figure in the panels' style, and render it."""
    _check_signature(draw, values)
    hooks: dict[RcKeyType, object] = {"figure.hooks": [f"{__name__}:reject_pyplot_figure"]}
    with (
        render_lock,
        show_progress.set(False),
        _is_drawing.set(True),
        plt.rc_context(get_rc_params() | PANEL_RC_PARAMS | hooks),
    ):
        figure = Figure()
        canvas = CachingCanvas(figure)
        draw(figure, **values)
        png = canvas.render_png()
    width, height = (round(CSS_PIXELS_PER_INCH * inches) for inches in figure.get_size_inches())
    return Frame(png, _describe_figure(figure), width, height)


def reject_pyplot_figure(figure: Figure) -> None:
    """Raise if a draw function creates `figure`. pyplot calls this hook for each new figure."""
    if _is_drawing.get():
        plt.close(figure)
        raise RuntimeError(
            "The draw function plots on a new pyplot figure, which the panel cannot display. "
            "Create axes with ax = figure.subplots(), and plot on them: "
            "ax.plot(x, y), result.plot(ax) or table.plot(ax=ax)."
        )


def _check_signature(draw: DrawFunction, values: Mapping[str, object]) -> None:
    signature = inspect.signature(draw)
    try:
        signature.bind(None, **values)
    except TypeError:
        name = getattr(draw, "__name__", "draw")
        raise TypeError(
            f"The draw function must take figure first, then a parameter for each control; "
            f"got {name}{signature}. Write def {name}({', '.join(['figure', *values])}):"
        ) from None


def _describe_figure(figure: Figure) -> str:
    """Return the titles and axis labels of `figure` as sentences."""
    texts = [figure.get_suptitle()]
    for ax in figure.axes:
        if ax.get_visible():
            texts += [ax.get_title(location) for location in ("left", "center", "right")]
            texts.append(" against ".join(filter(None, [ax.get_ylabel(), ax.get_xlabel()])))
    texts.append(" against ".join(filter(None, [figure.get_supylabel(), figure.get_supxlabel()])))
    sentences = [" ".join(text.split()).removesuffix(".") for text in texts if text.strip()]
    return f"Plot: {'. '.join(sentences) or 'no title or axis labels'}."
