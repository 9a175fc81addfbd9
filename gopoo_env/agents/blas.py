"""Keeps our small matrix products on one thread.

More threads gain them little, and on a busy machine each product waits for a thread that has no
core. The user's own setting is back as soon as none of ours is running.
"""

import functools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
# For each active caller, the libraries that it limited, with their counts. Only the first has any.
_limited: list[list[tuple[Any, int]]] = []


@functools.cache
def _libraries() -> list[Any]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """threadpoolctl's own `limit` also gathers details, which takes longer than a small product."""
    with _lock:
        counts = [] if _limited else [(each, each.num_threads) for each in _libraries()]
        _limited.append([(library, count) for library, count in counts if count != 1])
        for library, _ in _limited[-1]:
            library.set_num_threads(1)
    try:
        yield
    finally:
        with _lock:
            for library, count in _limited.pop():
                library.set_num_threads(count)
