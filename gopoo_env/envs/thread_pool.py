"""The helper threads of a batch. `engine.jit.work_stealing` gives them their work."""

import os
import time
import weakref
from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread
from typing import Any

import numpy as np

from gopoo_env.engine.parallel_for import new_work_queue

MAX_THREADS = 256
SMALLEST_SHARE = 256  # envs per thread: for fewer, handing them over costs more than it saves
MAX_POLLS = 400_000  # for work, among all helpers, before they sleep: under a millisecond
BACK_OFF = 0.01  # seconds, for a helper that keeps finding no work


def all_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores or 1


class ThreadPool:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._helpers: _Helpers | None = None

    def work_queue(self, num_envs: int) -> np.ndarray:
        """For a kernel that is about to run over this many envs. It wakes the helpers."""
        helpers = self._helpers
        if helpers is None or helpers.process != os.getpid():  # threads do not survive a fork
            # Helpers wait by spinning, so each needs a core.
            threads = min(self.threads, num_envs // SMALLEST_SHARE, all_cores())
            helpers = self._helpers = _Helpers(threads)
        while helpers.sleeping:
            helpers.sleeping.pop().put(True)
        return helpers.work_queue

    def close(self) -> None:
        self._helpers = None  # its threads exit when it is garbage collected

    def __reduce__(self) -> tuple[Any, ...]:
        return ThreadPool, (self.threads,)


class _Helpers:
    def __init__(self, threads: int) -> None:
        from gopoo_env.engine.jit.internals import helper_loop  # Numba is slow to import

        serve = helper_loop() if threads > 1 else None
        self.work_queue = new_work_queue(threads if serve else 1)
        self.process = os.getpid()
        self.sleeping: list[SimpleQueue[bool]] = []  # each waits on its queue: to wake, or to exit
        for helper in range(1, len(self.work_queue) - 1):
            wakeup: SimpleQueue[bool] = SimpleQueue()
            weakref.finalize(self, wakeup.put, False)
            polls = MAX_POLLS // threads
            arguments = (serve, self.work_queue, helper, polls, wakeup, self.sleeping)
            Thread(target=_help, args=arguments, name=f"gopoo-{helper}", daemon=True).start()


def _help(
    serve: Callable[..., int],
    work_queue: np.ndarray,
    helper: int,
    polls: int,
    wakeup: SimpleQueue[bool],
    sleeping: list[SimpleQueue[bool]],
) -> None:
    idle_rounds = 0
    while True:
        idle_rounds = 0 if serve(work_queue, helper, polls) else idle_rounds + 1
        if idle_rounds > 1:  # on a busy machine it may be spinning on the caller's own core
            time.sleep(BACK_OFF)
        sleeping.append(wakeup)
        if not wakeup.get():
            return
