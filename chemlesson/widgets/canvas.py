"""Render figures as PNG, with the same pixels as matplotlib's Agg canvas but in less time.

Every frame starts from an empty buffer, and is composited in matplotlib's order. For a text or an
axis whose whole state has been seen before, the recorded drawing commands are replayed.
"""

import struct
import zlib
from collections.abc import Callable, Hashable
from copy import copy
from functools import lru_cache, partial
from types import SimpleNamespace
from typing import cast

import numpy as np
from matplotlib import rcParams
from matplotlib.axis import Axis
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.transforms import Transform

from chemlesson.widgets.axis_state import (
    PanelFigure,
    get_cacheable_axes,
    hash_axis,
    hash_rc_params,
)

MAX_CACHED_TEXTS, MAX_CACHED_AXES = 512, 64
_TEXT_RC_KEYS = [key for key in rcParams if key.startswith(("font.", "text.", "mathtext."))]

type GlyphBitmap = tuple[np.ndarray, int, int, float]  # coverage, x, y, angle
type Command = tuple[str, list[object]]  # a method of the C++ renderer, and its arguments


class CachingCanvas(FigureCanvasAgg):
    """An Agg canvas that shares its renderer with earlier canvases of the same size."""

    figure: PanelFigure

    def get_renderer(self) -> RendererAgg:
        """Return the shared renderer. matplotlib caches text metrics for each renderer."""
        text_settings = repr([rcParams[key] for key in _TEXT_RC_KEYS])
        width, height = self.get_width_height(physical=True)
        return _get_shared_renderer(width, height, self.figure.dpi, text_settings)

    def render_png(self) -> bytes:
        """Draw the figure, and return it as a PNG file."""
        rc_hash = hash_rc_params()
        for axis in get_cacheable_axes(self.figure):
            vars(axis).setdefault("draw", partial(_draw_axis, axis, rc_hash))
        try:
            self.draw()
        except BaseException:
            _get_shared_renderer.cache_clear()  # the renderer may be left inside an Agg filter
            raise
        return _encode_png(np.asarray(self.buffer_rgba()))


class _CachingRenderer(RendererAgg):
    """Rasterizes each text once, and lays out each axis once."""

    _renderer: SimpleNamespace  # the C++ renderer, which matplotlib's type stubs omit

    def __init__(self, width: int, height: int, dpi: float) -> None:
        super().__init__(width, height, dpi)
        self._bitmaps: dict[Hashable, list[GlyphBitmap]] = {}
        self._commands: dict[Hashable, list[Command]] = {}

    def draw_cached(self, key: Hashable, draw: Callable[[RendererAgg], None]) -> None:
        """Replay the commands recorded for `key`, or else call `draw` and record them."""
        if (commands := self._commands.pop(key, None)) is not None:
            for name, arguments in commands:
                getattr(self._renderer, name)(*arguments)
        else:
            target, commands = self._renderer, []
            self._set_target(cast(SimpleNamespace, _CommandRecorder(target, commands)))
            try:
                draw(self)
            finally:
                self._set_target(target)
        _store_recent(self._commands, key, commands, MAX_CACHED_AXES)

    def _set_target(self, target: SimpleNamespace) -> None:
        self._renderer = target
        self._update_methods()

    def draw_text(  # type: ignore[override]
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: bool = False,
        mtext: Text | None = None,
    ) -> None:
        if ismath:  # mathtext also draws paths, such as fraction bars
            return super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)
        shaping = mtext and repr((mtext.get_fontfeatures(), mtext.get_language()))
        key = (x, y, s, prop.copy(), angle, gc.get_antialiased(), shaping)
        bitmaps = self._bitmaps.pop(key, None)
        if bitmaps is None:
            bitmaps = []

            def record_bitmap(image: np.ndarray, x: int, y: int, angle: float, _: object) -> None:
                bitmaps.append((np.array(image), x, y, angle))

            target, self._renderer = self._renderer, SimpleNamespace(draw_text_image=record_bitmap)
            try:
                super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)
            finally:
                self._renderer = target
        _store_recent(self._bitmaps, key, bitmaps, MAX_CACHED_TEXTS)
        for bitmap in bitmaps:
            self._renderer.draw_text_image(*bitmap, gc)


class _CommandRecorder:
    """Forwards method calls to `target`, and appends them to `commands`."""

    def __init__(self, target: object, commands: list[Command]) -> None:
        self._target, self._commands = target, commands

    def __getattr__(self, name: str) -> Callable[..., object]:
        def call_method(*arguments: object) -> object:
            self._commands.append((name, [_freeze_argument(value) for value in arguments]))
            return getattr(self._target, name)(*arguments)

        return call_method


def _freeze_argument(value: object) -> object:
    """Copy an argument that its artist may modify after the call."""
    if isinstance(value, GraphicsContextBase):
        return copy(value)
    return value.frozen() if isinstance(value, Transform) else value


def _draw_axis(axis: Axis, rc_hash: bytes, renderer: _CachingRenderer) -> None:
    del vars(axis)["draw"]  # restores the method
    if axis_hash := hash_axis(axis):
        renderer.draw_cached((axis_hash, rc_hash), axis.draw)
    else:
        axis.draw(renderer)


def _store_recent[T](cache: dict[Hashable, T], key: Hashable, value: T, max_count: int) -> None:
    """Insert a new `key` last, and evict the first key, which is the least recently used."""
    cache[key] = value
    if len(cache) > max_count:
        del cache[next(iter(cache))]


@lru_cache(maxsize=2)
def _get_shared_renderer(width: int, height: int, dpi: float, text_settings: str) -> RendererAgg:
    """Return one renderer for each size and `text_settings`, which is only a cache key."""
    return _CachingRenderer(width, height, dpi)


def _encode_png(rgba: np.ndarray) -> bytes:
    """Encode without row filters. On plots, Pillow's filter search takes longer and saves none."""
    height, width, _ = rgba.shape
    rows = np.zeros((height, 1 + 4 * width), np.uint8)  # each row starts with filter type 0
    rows[:, 1:] = rgba.reshape(height, -1)
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0),  # 8-bit RGBA
        b"IDAT" + zlib.compress(rows.data, 3),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
