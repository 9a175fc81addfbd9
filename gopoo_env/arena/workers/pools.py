"""Plays jobs in this process, or in child processes."""

import functools
import os
import pickle
import subprocess
import threading
import traceback
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from gopoo_env.arena.workers.jobs import Failure, Job, Result, perform, perform_packed
from gopoo_env.arena.workers.time_limits import too_slow, watchdog
from gopoo_env.parallel import children
from gopoo_env.parallel.packing import pack

TRIES = 3  # a job whose worker dies is played again from its start, by another
DIED = Failure(
    f"a worker process died on each of {TRIES} tries at the same games; "
    "if memory is short, lower workers"
)
START_SECONDS = 900  # to load the agents and compile the rules, where a job has a time limit
GRACE_SECONDS = 2  # for a child to give up by itself, and so say which agent was thinking
POLL_SECONDS = 1  # on Windows, Ctrl-C does not end a wait

Key = TypeVar("Key")


class Pool:
    """Plays in this process, with the caller's own agents rather than copies."""

    def packed(self, agent: Any, source: Any) -> Any:
        """A loaded agent as this pool's jobs hold it."""
        return agent

    def results(self, jobs: Iterable[tuple[Key, Job]]) -> Iterator[tuple[Key, Result]]:
        """Each job's result exactly once, in any order. Jobs are taken only as there is room."""
        for key, job in jobs:
            yield key, perform(job)

    def close(self) -> None:
        """Stops whatever is still being played."""


class ParallelPool(Pool):
    width: int  # how many jobs are out at a time

    def packed(self, agent: Any, source: Any) -> Any:
        return pack(agent, source)

    def submit(self, job: Job) -> Future[Any]:
        raise NotImplementedError

    def collect(self, future: Future[Any]) -> Result:
        return future.result()

    def check_health(self) -> None:
        """Called while waiting. It raises if no result can come."""

    def results(self, jobs: Iterable[tuple[Key, Job]]) -> Iterator[tuple[Key, Result]]:
        waiting, running = iter(jobs), dict[Future[Any], Key]()
        while True:
            for key, job in islice(waiting, self.width - len(running)):
                running[self.submit(job)] = key
            if not running:
                return
            while not (done := wait(running, POLL_SECONDS, FIRST_COMPLETED).done):
                self.check_health()
            for future in done:
                yield running.pop(future), self.collect(future)


class ChildPool(ParallelPool):
    """A thread tends each child, so a child's death or delay is traced to the job that it had."""

    def __init__(self, workers: int) -> None:
        self.width = 2 * workers
        self._threads = ThreadPoolExecutor(workers)
        self._children: dict[int, subprocess.Popen[bytes]] = {}  # by thread
        self._lock = threading.Lock()
        self._closed = False

    def submit(self, job: Job) -> Future[Result]:
        return self._threads.submit(self._play, job)

    def _play(self, job: Job) -> Result:
        thread = threading.get_ident()
        for _ in range(TRIES):
            with self._lock:
                if self._closed:
                    break
                if thread not in self._children:
                    self._children[thread] = children.start(serve)
                child = self._children[thread]
            result, is_usable = _exchange(child, job)
            if not is_usable:
                with self._lock:
                    children.dispose_of(self._children.pop(thread))
            if result is not None:
                return result
        return DIED

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for child in self._children.values():
                children.kill(child)
        self._threads.shutdown(cancel_futures=True)
        for child in self._children.values():
            children.dispose_of(child)


def _exchange(child: Any, job: Job) -> tuple[Result | None, bool]:
    """The job's result, or None if the child died; and whether the child can take another job."""
    limit, kill = job.time_limit, functools.partial(children.kill, child)
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        with watchdog(limit and max(limit, START_SECONDS), kill) as expired:
            late = "a worker took too long to load the agents"
            _send(job, child.stdin)
            reply = pickle.load(child.stdout)
        if reply is None:  # it has started to play
            with watchdog(limit and limit + GRACE_SECONDS, kill) as expired:
                late = too_slow(limit or 0)
                reply = pickle.load(child.stdout)
        return reply, not expired.is_set()
    return Failure(late) if expired.is_set() else None, False


def _send(message: Any, pipe: Any) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def serve() -> None:
    """A child's life: a job in, None out when it starts to play, and then the result."""
    jobs, replies = children.connect_to_parent()
    try:
        for job in jobs:
            _send(perform_packed(job, lambda: _send(None, replies)), replies)
    except BaseException:
        traceback.print_exc()
    os._exit(1)  # without waiting for any thread that an agent started
