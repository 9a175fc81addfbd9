"""Plays jobs in this process, or in child processes."""

import logging
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import numpy as np

from gopoo_env._console import printable
from gopoo_env.agents.interface import Agent
from gopoo_env.agents.spec import AgentSpec
from gopoo_env.arena.matches import Moves
from gopoo_env.arena.workers.jobs import Failure, Job, Reply, Result, perform, perform_in_worker
from gopoo_env.arena.workers.time_limits import too_slow, watchdog
from gopoo_env.games.setup import Setup
from gopoo_env.parallel.children import Child, ChildDied
from gopoo_env.parallel.packing import Packed, pack

TRIES = 3  # a job whose worker dies is played again from its start, by a new worker
DIED = Reply(
    Failure(
        f"a worker process died on each of {TRIES} tries at the same games; "
        "if memory is short, lower workers"
    )
)
START_SECONDS = 900  # to load the agents and compile the rules, where a job has a time limit
GRACE_SECONDS = 2  # for a child to time out by itself, and so say which agent was too slow
POLL_SECONDS = 1  # waits are short, because on Windows Ctrl-C does not end one
TRIAL_DEALS = range(8)

Key = TypeVar("Key")


class Pool:
    """Plays in this process, with the caller's own agents rather than copies."""

    def packed(
        self, agent: Agent, spec: AgentSpec, setup: Setup, full: bool, time_limit: int | None = None
    ) -> Agent | Packed:
        """A loaded agent, in the form that this pool's jobs carry. The rest is as in a `Job`."""
        return agent

    def results(self, jobs: Iterable[tuple[Key, Job]]) -> Iterator[tuple[Key, Result]]:
        """Each job's result exactly once, in any order. Jobs are taken only as there is room."""
        for key, job in jobs:
            yield key, perform(job)

    def close(self) -> None:
        """Stops whatever is still being played."""


class ParallelPool(Pool):
    """Plays in other processes, with copies of the agents."""

    max_pending: int  # jobs submitted and not yet collected

    def packed(
        self, agent: Agent, spec: AgentSpec, setup: Setup, full: bool, time_limit: int | None = None
    ) -> Agent | Packed:
        """The agent itself if copies would play differently: its jobs then stay in this process.

        A fresh copy for each block would repeat whatever state it has beyond its generators, such
        as a JAX key. One that reads views is copied for each game anyway.
        """
        packed = pack(agent, spec)
        if not agent.runs_user_code or agent.needs.views:
            return packed
        lineup = (packed, *[AgentSpec.parse("easy")] * (setup.num_players - 1))
        fulls = (full,) * setup.num_players
        trial = Job(setup, lineup, 0, TRIAL_DEALS, time_limit, full=fulls, repeats=2)
        ((_, result),) = self.results([(None, trial)])
        if isinstance(result, Failure) or _repeats_itself(result[1]):
            return packed  # a failure will show again in the real games
        logging.getLogger(__name__).warning(
            "%s plays the same deals differently a second time, so it plays in this process, "
            "where workers cannot change its result",
            printable(agent.name),
        )
        return agent

    def submit(self, job: Job) -> Future[Any]:
        raise NotImplementedError

    def collect(self, future: Future[Any]) -> Reply:
        return future.result()

    def check_health(self) -> None:
        """Called while waiting. It raises if no result can come."""

    def results(self, jobs: Iterable[tuple[Key, Job]]) -> Iterator[tuple[Key, Result]]:
        waiting, running = iter(jobs), dict[Future[Any], Key]()
        while True:
            while len(running) < self.max_pending and (taken := next(waiting, None)):
                key, job = taken
                if all(isinstance(agent, Packed) for agent in job.agents):
                    running[self.submit(job)] = key
                else:
                    yield key, perform(job)
            if not running:
                return
            while not (done := wait(running, POLL_SECONDS, FIRST_COMPLETED).done):
                self.check_health()
            for future in done:
                yield running.pop(future), self.collect(future).received()


class ChildPool(ParallelPool):
    """Each thread has one child, so that a crash or a timeout is traced to the right job."""

    def __init__(self, workers: int) -> None:
        self.max_pending = 2 * workers
        self._threads = ThreadPoolExecutor(workers)
        self._children: dict[int, Child] = {}  # by thread
        self._lock = threading.Lock()
        self._closed = False

    def submit(self, job: Job) -> Future[Reply]:
        return self._threads.submit(self._play_with_retries, job)

    def _play_with_retries(self, job: Job) -> Reply:
        thread = threading.get_ident()
        for _ in range(TRIES):
            with self._lock:
                if self._closed:
                    break
                if thread not in self._children or not self._children[thread].is_alive:
                    self._children[thread] = Child(shares_cores=True)
            with suppress(ChildDied):
                return _play(job, self._children[thread])
        return DIED

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for child in self._children.values():
            child.close()
        self._threads.shutdown(cancel_futures=True)


def _repeats_itself(moves: Moves) -> bool:
    """Whether the second half of these games has the moves of the first."""
    half = len(moves.counts) // 2
    return np.array_equal(moves.between(0, half).codes, moves.between(half, 2 * half).codes)


def _play(job: Job, child: Child) -> Reply:
    """Start-up and play each have a time limit, at which the child is killed."""
    started, on_start = child.callback()
    result, limit = child.submit(partial(perform_in_worker, job, on_start)), job.time_limit
    if not limit:
        return result.result()
    with watchdog(max(limit, START_SECONDS), child.close) as slow_to_start:
        wait([started, result], return_when=FIRST_COMPLETED)
    with watchdog(limit + GRACE_SECONDS, child.close) as slow_to_play:
        died = result.exception()
    if died and slow_to_start.is_set():
        return Reply(Failure("a worker took too long to load the agents"))
    return Reply(Failure(too_slow(limit))) if died and slow_to_play.is_set() else result.result()
