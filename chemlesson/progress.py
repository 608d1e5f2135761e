"""The progress bar of long computations."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

show_progress = ContextVar("show_progress", default=True)  # False inside a slider panel


def create_progress_bar(total: int, unit: str, delay: float = 2) -> tqdm:
    """Return a bar that appears after `delay` seconds, unless `show_progress` is False."""
    # An explicit disable=False would override the TQDM_DISABLE environment variable.
    options = {} if show_progress.get() else {"disable": True}
    # Jupyter colors stderr like an error, and the color remains after the bar is erased.
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
    return tqdm(total=total, unit=unit, file=stream, delay=delay, leave=False, **options)


@contextmanager
def track_progress(total: int, unit: str, delay: float = 2) -> Iterator[tqdm]:
    """Yield a progress bar, and hide the bars of the computations inside it."""
    with create_progress_bar(total, unit, delay) as bar, show_progress.set(False):
        yield bar
