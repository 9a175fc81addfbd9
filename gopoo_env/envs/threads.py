"""Splits a range of tables among threads. The kernels release the GIL, so they really overlap.

Waking a sleeping thread can take as long as stepping a thousand tables. So before a thread waits on
a queue, it watches a counter for a moment, without the GIL. The queues alone keep the order.
"""

import os
import weakref
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import Any

import numpy as np

MAX_THREADS = 256
SMALLEST_SHARE = 256  # fewer tables than this are done sooner than they are handed over
LOOKS = 1_000_000  # at a counter, before sleeping: about a third of a millisecond
HEAD_START = 20_000  # looks: long enough for a helper to take the GIL and enter its kernel
CALLER = 0  # the calling thread's counter; helper n has counter n
CACHE_LINE = 8  # in words: each counter has one to itself


def all_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores or 1


class Crew:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._helpers: _Helpers | None = None

    def run(self, kernel: Callable[..., Any], count: int, *arguments: Any) -> None:
        """Calls kernel(first, end, *arguments) over shares of range(count), and waits for all."""
        shares = min(self.threads, count // SMALLEST_SHARE)
        if shares < 2:
            kernel(0, count, *arguments)
            return
        helpers = self._helpers
        # Threads do not survive a fork.
        if helpers is None or (helpers.shares, helpers.process) != (shares, os.getpid()):
            helpers = self._helpers = _Helpers(shares)
        helpers.run(kernel, count, arguments)

    def close(self) -> None:
        self._helpers = None  # its threads leave when it is collected

    def __reduce__(self) -> tuple[Any, ...]:
        return Crew, (self.threads,)


class _Helpers:
    """A thread for each share but the first. Each counter holds the number of a run."""

    def __init__(self, shares: int) -> None:
        from gopoo_env.engine.jit.counters import COMPILED, set_and_watch  # Numba is slow to import

        self.shares, self.process = shares, os.getpid()
        self._run = 0
        self._set_and_watch = partial(set_and_watch, np.zeros((shares, CACHE_LINE), np.int64))
        # Watching helps only compiled threads that each have a core.
        self._looks = LOOKS if COMPILED and shares <= all_cores() else 0
        self._queues: dict[int, SimpleQueue[Any]] = {n: SimpleQueue() for n in range(1, shares)}
        for helper, jobs in self._queues.items():
            weakref.finalize(self, jobs.put, None)
            arguments = (helper, jobs, self._set_and_watch, self._looks)
            Thread(target=_help, args=arguments, name=f"gopoo-{helper}", daemon=True).start()

    def run(self, kernel: Callable[..., Any], count: int, arguments: tuple[Any, ...]) -> None:
        self._run = run = self._run + 1
        shares = self.shares
        errors: SimpleQueue[Exception | None] = SimpleQueue()  # its own: Ctrl-C may abandon a run
        for helper, jobs in self._queues.items():
            first, end = count * helper // shares, count * (helper + 1) // shares
            jobs.put((run, errors, kernel, (first, end, *arguments)))
        self._set_and_watch(CALLER, run, 1, run, min(HEAD_START, self._looks))
        kernel(0, count // shares, *arguments)
        for helper in self._queues:
            self._set_and_watch(CALLER, run, helper, run, self._looks)
        for error in [errors.get() for _ in self._queues]:
            if error is not None:
                raise error


def _help(
    helper: int, jobs: SimpleQueue[Any], set_and_watch: Callable[..., None], looks: int
) -> None:
    while job := jobs.get():
        run, errors, kernel, arguments = job
        error = None
        try:
            kernel(*arguments)
        except Exception as raised:
            error = raised
        del job, arguments  # a batch reuses only arrays that nobody holds
        errors.put(error)
        set_and_watch(helper, run, CALLER, run + 1, looks)
