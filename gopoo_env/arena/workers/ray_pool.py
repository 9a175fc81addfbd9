"""Plays jobs on a Ray cluster."""

import functools
import pickle
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from types import ModuleType
from typing import Any

from gopoo_env.arena.workers import pools
from gopoo_env.arena.workers.jobs import Job, Reply, perform_in_worker
from gopoo_env.arena.workers.pools import DIED, POLL_SECONDS, ChildPool, ParallelPool
from gopoo_env.parallel.digest import code_digest, require_same_code

NO_CORES_SECONDS = 300  # the run stops once the cluster has had no CPU for this long


class RayPool(ParallelPool):
    def __init__(self, ray: ModuleType, workers: int = 0) -> None:
        self._ray = ray
        self._task = ray.remote(max_retries=pools.TRIES - 1)(_perform_on_ray)
        self._jobs: dict[Future[Any], tuple[bytes, list[Any]]] = {}  # each with its tasks
        self._dead_nodes = self._count_dead_nodes()
        self._seconds_without_cores = 0
        self.max_pending = workers or max(8, 2 * self._cores())

    def submit(self, job: Job) -> Future[Any]:
        future = Future[Any]()
        self._jobs[future] = pickle.dumps(job), []
        self._start_task(future)
        return future

    def _start_task(self, future: Future[Any]) -> None:
        def finish(task: Future[Any]) -> None:
            with suppress(InvalidStateError):  # the first of a job's tasks to finish counts
                future.set_result(task)

        job, tasks = self._jobs[future]
        tasks.append(self._task.remote(code_digest(), job))
        tasks[-1].future().add_done_callback(finish)

    def collect(self, future: Future[Any]) -> Reply:
        _, tasks = self._jobs.pop(future)
        if len(tasks) > 1:
            self._cancel(tasks)
        errors = self._ray.exceptions
        try:
            return future.result().result()
        except errors.WorkerCrashedError:
            return DIED
        except errors.OutOfMemoryError as error:
            raise MemoryError("Ray stopped the games, as a node was out of memory") from error
        except errors.RayError as error:
            cause = str(getattr(error, "cause", error)).strip().splitlines()[-1:]
            raise ConnectionError(
                f"Ray could not play the games ({''.join(cause)}); "
                "every node must be up, with this same gopoo-env installed"
            ) from error

    def check_health(self) -> None:
        # Ray soon knows that a silent node is dead, yet waits many minutes for the tasks on it.
        # It does not say which those are, so every pending job gets a second task.
        dead_before, self._dead_nodes = self._dead_nodes, self._count_dead_nodes()
        if self._dead_nodes > dead_before:
            for future in self._jobs:
                self._start_task(future)
        # Ray would also wait for ever for a core.
        waited = 0 if self._cores() else self._seconds_without_cores + POLL_SECONDS
        self._seconds_without_cores = waited
        if waited >= NO_CORES_SECONDS:
            raise ConnectionError(f"the Ray cluster has had no core to play on for {waited} s")

    def close(self) -> None:
        for _, tasks in self._jobs.values():
            self._cancel(tasks)

    def _cancel(self, tasks: list[Any]) -> None:
        for task in tasks:
            self._ray.cancel(task, force=True)

    def _count_dead_nodes(self) -> int:
        return sum(not node["Alive"] for node in self._ray.nodes())

    def _cores(self) -> int:
        return int(self._ray.cluster_resources().get("CPU", 0))


def _perform_on_ray(expected_code: str, pickled: bytes) -> Reply:
    require_same_code(expected_code)
    job = pickle.loads(pickled)
    # Ray has no time limits, so a job with one goes to a child, which this worker can stop.
    return _own_child().submit(job).result() if job.time_limit else perform_in_worker(job)


@functools.cache
def _own_child() -> ChildPool:
    return ChildPool(1)
