"""Buffers for a batch's large outputs, reused once the caller holds no reference to them.

The system clears each page of a large new array, which costs more than the step that fills it.
"""

import functools
import math
import weakref
from pathlib import Path
from typing import Any

import numpy as np

CACHE_LINE, HUGE_PAGE = 64, 2**21  # in bytes
MAX_BUFFERS = 2  # a caller usually holds the last step while it asks for the next


class BufferPool:
    def __init__(self, shape: tuple[int, ...], dtype: type[np.generic]) -> None:
        self._shape, self._dtype = shape, dtype
        self._lent: list[tuple[np.ndarray, weakref.ref[np.ndarray]]] = []

    def take(self) -> np.ndarray:
        """An uninitialised array that shares memory with nothing that is still in use."""
        free = [place for place, (_, loan) in enumerate(self._lent) if loan() is None]
        if free:
            memory, _ = self._lent.pop(free[-1])
        else:
            memory = aligned(self._shape, self._dtype)
        # Behind a memoryview, `loan` is the base of every view made of it, so they keep it alive.
        loan = np.frombuffer(memory.data, self._dtype)
        self._lent = [*self._lent, (memory, weakref.ref(loan))][-MAX_BUFFERS:]
        return loan.reshape(self._shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return BufferPool, (self._shape, self._dtype)


def aligned(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """An uninitialised array that starts on a cache line or, if it is large, on a huge page.

    NumPy asks Linux for those from 4 MB up, and they make a step about a tenth quicker.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    boundary = HUGE_PAGE if size >= HUGE_PAGE // 4 else CACHE_LINE
    memory = np.empty(size + 2 * boundary, np.uint8)
    return memory[-memory.ctypes.data % boundary :][:size].view(dtype).reshape(shape)


@functools.cache
def cache_bytes() -> float:
    """The size of the CPU's last-level cache. It is infinite if the system does not say."""
    sizes = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    try:
        return 1024 * max(int(size.read_text().strip("K\n")) for size in sizes)
    except (OSError, ValueError):
        return math.inf
