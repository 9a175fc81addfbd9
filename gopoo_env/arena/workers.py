"""Where jobs are played: in this process, in child processes, or on Ray."""

import pickle
import subprocess
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from itertools import islice
from types import ModuleType
from typing import Any, TypeVar

from gopoo_env._checks import whole_number
from gopoo_env.arena.jobs import Failure, Job, Result, code_digest, pack, perform, perform_packed
from gopoo_env.parallel import children

MAX_WORKERS = 1024
TRIES = 3  # a job whose worker dies is played again from its start, by another
DIED = Failure(f"a worker process died on each of {TRIES} tries at the same games")

Key = TypeVar("Key")


@contextmanager
def pool_of(workers: int, ray: str | None = None) -> Iterator["Pool"]:
    """With `ray="local"`, `workers` is the number of cores for Ray, and 0 means all."""
    workers = whole_number("workers", workers, 0, MAX_WORKERS)
    if ray is None:
        with closing(ChildPool(workers) if workers else Pool()) as pool:
            yield pool
        return
    from gopoo_env.parallel.cluster import connected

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

    def results(self, jobs: Iterable[tuple[Key, Job]]) -> Iterator[tuple[Key, Result]]:
        waiting, running = iter(jobs), dict[Future[Any], Key]()
        while True:
            for key, job in islice(waiting, self.width - len(running)):
                running[self.submit(job)] = key
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), self.collect(future)


class ChildPool(_ParallelPool):
    """A thread tends each child, so a child's death is traced to the one job that it had.

    `multiprocessing` cannot say that, and would run the user's script again in every child.
    """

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
                child: Any = self._children[thread]
            try:
                pickle.dump(job, child.stdin)
                child.stdin.flush()
                return pickle.load(child.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                with self._lock:
                    children.dispose_of(self._children.pop(thread))
        return DIED

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for child in self._children.values():
                children.kill(child)
        self._threads.shutdown(cancel_futures=True)
        for child in self._children.values():
            children.dispose_of(child)


def serve() -> None:
    """A child's life: a job in, its result out, until the parent is gone."""
    jobs, results = children.connect_to_parent()
    for job in jobs:
        pickle.dump(perform_packed(job), results)
        results.flush()


class RayPool(_ParallelPool):
    def __init__(self, ray: ModuleType) -> None:
        self.width = max(8, 2 * int(ray.cluster_resources().get("CPU", 0)))
        self._ray = ray
        self._task = ray.remote(max_retries=TRIES - 1)(_perform_on_ray)
        self._tasks: dict[Future[Any], Any] = {}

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
        except errors.RayError as error:
            cause = str(getattr(error, "cause", error)).strip().splitlines()[-1:]
            raise ConnectionError(
                f"Ray could not play the games ({''.join(cause)}); "
                "every node must be up, with this same gopoo-env installed"
            ) from error

    def close(self) -> None:
        for task in self._tasks.values():
            self._ray.cancel(task, force=True)


def _perform_on_ray(expected_code: str, job: bytes) -> Result:
    if code_digest() != expected_code:
        raise RuntimeError("a node has other rules or weights than this machine")
    return perform_packed(pickle.loads(job))
