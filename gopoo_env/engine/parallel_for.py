"""A parallel loop that kernels can call.

Threads coordinate through a work queue: an int64 array with one row for the job and one for each
thread, each a cache line long. `jit.work_stealing` has the protocol.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from gopoo_env.engine.jit.decorators import Counts, rule

CACHE_LINE = 8  # in int64s


def new_work_queue(threads: int) -> np.ndarray:
    """An empty work queue."""
    return np.zeros((1 + threads, CACHE_LINE), np.int64)


@rule
def thread_count(work_queue: Counts) -> int:
    return len(work_queue) - 1


@rule
def parallel_for(
    work_queue: Counts, work: Callable[..., None], count: int, chunk: int, job: Any
) -> None:
    """Calls the rule `work(first, end, thread, job)` for all of range(count).

    On a CPU the compiler swaps this for a version in which each thread takes `chunk` at a time.
    """
    work(0, count, 0, job)
