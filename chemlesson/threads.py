"""Control of the BLAS thread count."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_get_controller = cache(ThreadpoolController)
_lock, _active_limit, _user_count = threading.Lock(), ExitStack(), 0


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread: small multithreaded products are slow on a busy processor.

    The limit is process-wide, so concurrent callers share it, and the last one restores the count.
    """
    global _user_count
    with _lock:
        if _user_count == 0:
            _active_limit.enter_context(_get_controller().limit(limits=1, user_api="blas"))
        _user_count += 1
    try:
        yield
    finally:
        with _lock:
            _user_count -= 1
            if _user_count == 0:
                _active_limit.close()
