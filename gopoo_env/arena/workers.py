"""Where jobs are played: in this process, in child processes, or on Ray."""

import functools
import os
import pickle
import subprocess
import threading
import traceback
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from itertools import islice
from types import ModuleType
from typing import Any, TypeVar

from gopoo_env._checks import whole_number
from gopoo_env.arena.jobs import Failure, Job, Result, perform, perform_packed
from gopoo_env.arena.time_limits import too_slow, watchdog
from gopoo_env.parallel import children
from gopoo_env.parallel.cluster import connected
from gopoo_env.parallel.digest import code_digest, require_same_code
from gopoo_env.parallel.packing import pack

MAX_WORKERS = 1024
TRIES = 3  # a job whose worker dies is played again from its start, by another
DIED = Failure(
    f"a worker process died on each of {TRIES} tries at the same games; "
    "if memory is short, lower workers"
)
START_SECONDS = 900  # to load the agents and compile the rules, where a job has a time limit
GRACE_SECONDS = 2  # for a child to give up by itself, and so say which agent was thinking
NO_CORES_SECONDS = 300  # that a cluster may be without a core before the run stops
POLL_SECONDS = 1  # on Windows, Ctrl-C does not end a wait

Key = TypeVar("Key")


@contextmanager
def pool_of(workers: int, ray: str | None = None) -> Iterator["Pool"]:
    """With `ray="local"`, `workers` is the number of cores for Ray, and 0 means all."""
    workers = whole_number("workers", workers, 0, MAX_WORKERS)
    if ray is None:
        with closing(ChildPool(workers) if workers else Pool()) as pool:
            yield pool
        return
    with connected(ray, workers or None) as module, closing(RayPool(module)) as pool:
        yield pool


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


class _ParallelPool(Pool):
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


class ChildPool(_ParallelPool):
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


class RayPool(_ParallelPool):
    def __init__(self, ray: ModuleType) -> None:
        self._ray = ray
        self._task = ray.remote(max_retries=TRIES - 1)(_perform_on_ray)
        self._tasks: dict[Future[Any], Any] = {}
        self._seconds_without_cores = 0
        self.width = max(8, 2 * self._cores())

    def submit(self, job: Job) -> Future[Any]:
        task = self._task.remote(code_digest(), pickle.dumps(job))
        future = task.future()
        self._tasks[future] = task
        return future

    def collect(self, future: Future[Any]) -> Result:
        del self._tasks[future]
        errors = self._ray.exceptions
        try:
            return future.result()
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
        """Ray itself would wait for ever for a core."""
        waited = 0 if self._cores() else self._seconds_without_cores + POLL_SECONDS
        self._seconds_without_cores = waited
        if waited >= NO_CORES_SECONDS:
            raise ConnectionError(f"the Ray cluster has had no core to play on for {waited} s")

    def close(self) -> None:
        for task in self._tasks.values():
            self._ray.cancel(task, force=True)

    def _cores(self) -> int:
        return int(self._ray.cluster_resources().get("CPU", 0))


def _perform_on_ray(expected_code: str, pickled: bytes) -> Result:
    require_same_code(expected_code)
    job = pickle.loads(pickled)
    # Ray has no time limits, so a job with one goes to a child, which this worker can stop.
    return _own_child().submit(job).result() if job.time_limit else perform_packed(job)


@functools.cache
def _own_child() -> ChildPool:
    return ChildPool(1)
