"""Cache keys for drawing an axis: its ticks, grid and label take nearly half of a frame's time.

A key is the hash of the whole pickled Axis, so no property can be overlooked. An axis that refers
to code or objects outside matplotlib and NumPy has no key, and is drawn every time.
"""

import hashlib
import pickle
from io import BytesIO
from types import FunctionType

from matplotlib import rcParams, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure, FigureBase
from matplotlib.text import Annotation
from matplotlib.transforms import TransformNode

_PURE_PACKAGES = {"builtins", "copyreg", "functools", "matplotlib", "numpy"}
_VIEW_LOCATORS = (
    ticker.MaxNLocator,
    ticker.FixedLocator,
    ticker.MultipleLocator,
    ticker.NullLocator,
)


class PanelFigure(Figure):
    """A Figure that records whether the position of one axis label depends on other axes."""

    has_aligned_labels = False

    def align_xlabels(self, axs: object = None) -> None:
        self.has_aligned_labels = True
        super().align_xlabels(axs)  # type: ignore[arg-type]

    def align_ylabels(self, axs: object = None) -> None:
        self.has_aligned_labels = True
        super().align_ylabels(axs)  # type: ignore[arg-type]


def get_cacheable_axes(figure: PanelFigure) -> list[Axis]:
    """Return the x and y axes that neither depend on other artists nor position any."""
    artists = [child for parent in (figure, *figure.axes) for child in parent.get_children()]
    if figure.has_aligned_labels or figure.get_layout_engine() or any(map(_may_read_axis, artists)):
        return []
    return [axis for ax in figure.axes if type(ax) is Axes for axis in (ax.xaxis, ax.yaxis)]


def hash_rc_params() -> bytes:
    """Return a hash of all rcParams, from which new ticks take their defaults."""
    return hashlib.sha256(repr(dict.items(rcParams)).encode()).digest()


def hash_axis(axis: Axis) -> bytes | None:
    """Return a hash of all that `axis.draw` reads except rcParams, or None if that is unknown."""
    ax = axis.axes
    sides = ("bottom", "top") if axis is ax.xaxis else ("left", "right")
    is_data_independent = all(
        isinstance(locator, _VIEW_LOCATORS)
        or (isinstance(locator, ticker.LogLocator) and min(axis.get_view_interval()) > 0)
        for locator in (axis.get_major_locator(), axis.get_minor_locator())
    )
    state = [
        ax.viewLim,
        ax.transData,
        ax.transAxes,
        ax.patch,
        None if is_data_independent else ax.dataLim,
    ]
    stream = BytesIO()
    try:
        _AxisPickler(stream, ax).dump([state, axis, [ax.spines.get(side) for side in sides]])
    except pickle.PicklingError, TypeError, AttributeError:
        return None
    return hashlib.sha256(stream.getbuffer()).digest()


class _AxisPickler(pickle.Pickler):
    """Pickles an axis without the data in its Axes. The result is hashed, and never loaded."""

    def __init__(self, stream: BytesIO, ax: Axes) -> None:
        super().__init__(stream)
        self._ax = ax

    def reducer_override(self, value: object) -> object:  # type: ignore[override]
        if value is self._ax or (value is self._ax.figure and isinstance(value, Figure)):
            return str, (type(value).__name__,)
        if isinstance(value, Axes | FigureBase) or not _is_from_pure_package(value):
            raise pickle.PicklingError(f"The axis depends on an object of {type(value)}.")
        if isinstance(value, TransformNode):  # "_parents" lists its dependents, by memory address
            return type(value), (), vars(value) | {"_parents": None}
        return NotImplemented


def _is_from_pure_package(value: object) -> bool:
    definition = value if isinstance(value, type | FunctionType) else type(value)
    return str(definition.__module__).partition(".")[0] in _PURE_PACKAGES


def _may_read_axis(artist: Artist) -> bool:
    """Return whether `artist` may be positioned relative to a tick or a label."""
    if hasattr(artist, "xycoords"):
        other = (
            artist.anncoords
            if isinstance(artist, Annotation)
            else getattr(artist, "boxcoords", None)
        )
        return not (isinstance(artist.xycoords, str) and isinstance(other, str))
    return not _is_from_pure_package(artist)
