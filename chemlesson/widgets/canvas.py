"""Render figures as PNG, with the same pixels as matplotlib's Agg canvas but in less time.

Frames share a renderer, so that each text is measured and rasterized once. Without that, panels
draw less than twice as fast as `interact`. The cache replaces `RendererAgg._renderer`, which is
private, so pyproject.toml bounds matplotlib at the tested minor version.
"""

import struct
import zlib
from collections.abc import Hashable
from functools import lru_cache
from types import SimpleNamespace

import numpy as np
from matplotlib import rcParams
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text

MAX_CACHED_TEXTS = 512
_TEXT_RC_KEYS = [key for key in rcParams if key.startswith(("font.", "text.", "mathtext."))]


class CachingCanvas(FigureCanvasAgg):
    """An Agg canvas that shares its renderer with earlier canvases of the same size."""

    def get_renderer(self) -> RendererAgg:
        """Return the shared renderer. matplotlib caches text metrics for each renderer."""
        text_settings = repr([rcParams[key] for key in _TEXT_RC_KEYS])
        width, height = self.get_width_height(physical=True)
        return _get_shared_renderer(width, height, self.figure.dpi, text_settings)

    def render_png(self) -> bytes:
        """Draw the figure, and return it as a PNG file."""
        try:
            self.draw()
        except BaseException:
            _get_shared_renderer.cache_clear()  # the renderer may be left inside an Agg filter
            raise
        return _encode_png(np.asarray(self.buffer_rgba()))


class _CachingRenderer(RendererAgg):
    """Rasterizes each text once, and keeps the bitmaps of the most recently used texts."""

    _renderer: SimpleNamespace  # the C++ renderer, which matplotlib's type stubs omit

    def __init__(self, width: int, height: int, dpi: float) -> None:
        super().__init__(width, height, dpi)
        self._bitmaps: dict[Hashable, list[tuple[np.ndarray, int, int, float]]] = {}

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
        self._bitmaps[key] = bitmaps
        if len(self._bitmaps) > MAX_CACHED_TEXTS:
            del self._bitmaps[next(iter(self._bitmaps))]
        for bitmap in bitmaps:
            self._renderer.draw_text_image(*bitmap, gc)


@lru_cache(maxsize=2)
def _get_shared_renderer(width: int, height: int, dpi: float, text_settings: str) -> RendererAgg:
    """Return one renderer for each size and `text_settings`, which is only a cache key."""
    return _CachingRenderer(width, height, dpi)


def _encode_png(rgba: np.ndarray) -> bytes:
    """Encode without row filters. On plots, Pillow's filter search takes twice as long."""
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
