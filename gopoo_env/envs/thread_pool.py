"""The helper threads that share a batch's tables. `engine.jit.handover` gives them their work."""

import os
import time
import weakref
from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread
from typing import Any

import numpy as np

from gopoo_env.engine.sharing import new_board

MAX_THREADS = 256
SMALLEST_SHARE = 256  # fewer tables than this are done sooner than they are handed over
LOOKS = 400_000  # at one thread's share, before a helper sleeps: under a millisecond
REST = 0.01  # seconds, for a helper that keeps finding no work


def all_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores or 1


class ThreadPool:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._helpers: _Helpers | None = None

    def board(self, tables: int) -> np.ndarray:
        """For a kernel that is about to run over this many tables. It wakes the helpers."""
        helpers = self._helpers
        if helpers is None or helpers.process != os.getpid():  # threads do not survive a fork
            # Helpers wait by spinning, so each needs a core.
            threads = min(self.threads, tables // SMALLEST_SHARE, all_cores())
            helpers = self._helpers = _Helpers(threads)
        while helpers.sleeping:
            helpers.sleeping.pop().put(True)
        return helpers.board

    def close(self) -> None:
        self._helpers = None  # its threads leave when it is collected

    def __reduce__(self) -> tuple[Any, ...]:
        return ThreadPool, (self.threads,)


Crew = ThreadPool  # its name in the pickles of release 0.1


class _Helpers:
    def __init__(self, threads: int) -> None:
        from gopoo_env.engine.jit.internals import helper_loop  # Numba is slow to import

        serve = helper_loop() if threads > 1 else None
        self.board = new_board(threads if serve else 1)
        self.process = os.getpid()
        self.sleeping: list[SimpleQueue[bool]] = []  # each waits on its queue: to wake, or to leave
        for helper in range(1, len(self.board) - 1):
            alarm: SimpleQueue[bool] = SimpleQueue()
            weakref.finalize(self, alarm.put, False)
            arguments = (serve, self.board, helper, LOOKS // threads, alarm, self.sleeping)
            Thread(target=_help, args=arguments, name=f"gopoo-{helper}", daemon=True).start()


def _help(
    serve: Callable[..., int],
    board: np.ndarray,
    helper: int,
    looks: int,
    alarm: SimpleQueue[bool],
    sleeping: list[SimpleQueue[bool]],
) -> None:
    in_vain = 0
    while True:
        in_vain = 0 if serve(board, helper, looks) else in_vain + 1
        if in_vain > 1:  # on a busy machine it may be spinning on the caller's own core
            time.sleep(REST)
        sleeping.append(alarm)
        if not alarm.get():
            return
