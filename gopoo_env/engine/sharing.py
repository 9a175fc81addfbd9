"""Sharing a loop over tables among threads, from inside a kernel.

The threads meet at a board: an int64 array with a row, one cache line long, for the job and then
one for each thread. `jit.handover` has the protocol.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from gopoo_env.engine.jit.decorators import Counts, rule

CACHE_LINE = 8  # in words


def new_board(threads: int) -> np.ndarray:
    return np.zeros((1 + threads, CACHE_LINE), np.int64)


@rule
def thread_count(work_queue: Counts) -> int:
    return len(work_queue) - 1


@rule
def parallel_for(
    work_queue: Counts, work: Callable[..., None], count: int, chunk: int, job: Any
) -> None:
    """Calls the rule `work(first, end, thread, job)` for all of range(count).

    On a CPU the compiler swaps this for a version in which each thread takes `grain` at a time.
    """
    work(0, count, 0, job)
