"""Splits a range of tables among threads. The kernels release the GIL, so they really overlap."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

MAX_THREADS = 256
SMALLEST_SHARE = 256  # fewer tables than this are done sooner than a thread wakes


class Crew:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._pool: ThreadPoolExecutor | None = None
        self._process = 0

    def run(self, kernel: Callable[..., Any], count: int, *arguments: Any) -> None:
        """Calls kernel(first, end, *arguments) over shares of range(count), and waits for all."""
        shares = min(self.threads, count // SMALLEST_SHARE)
        if shares < 2:
            kernel(0, count, *arguments)
            return
        if self._pool is None or self._process != os.getpid():  # threads do not survive a fork
            self._pool, self._process = ThreadPoolExecutor(self.threads - 1), os.getpid()
        ends = [count * share // shares for share in range(1, shares + 1)]
        others = [
            self._pool.submit(kernel, ends[share - 1], ends[share], *arguments)
            for share in range(1, shares)
        ]
        kernel(0, ends[0], *arguments)
        for other in others:
            other.result()

    def close(self) -> None:
        self._pool = None  # its threads leave when it is collected

    def __reduce__(self) -> tuple[Any, ...]:
        return Crew, (self.threads,)
