"""The progress bar of long computations."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

show_progress = ContextVar("show_progress", default=True)  # False inside a slider panel


@contextmanager
def track_progress(total: int, unit: str, delay: float = 2) -> Iterator[tqdm]:
    """Yield a bar that appears after `delay` seconds, and hide those of nested computations."""
    # An explicit disable=False would override the TQDM_DISABLE environment variable.
    options = {} if show_progress.get() else {"disable": True}
    # Jupyter colors stderr like an error, and the color remains after the bar is erased.
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
    bar = tqdm(total=total, unit=unit, file=stream, delay=delay, leave=False, **options)
    with bar, show_progress.set(False):
        yield bar
