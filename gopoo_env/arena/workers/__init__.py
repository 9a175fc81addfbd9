"""Where jobs are played: in this process, in child processes, or on Ray."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from gopoo_env._checks import whole_number
from gopoo_env.arena.workers.pools import ChildPool, Pool
from gopoo_env.arena.workers.ray_pool import RayPool
from gopoo_env.envs.thread_pool import all_cores
from gopoo_env.parallel.cluster import connected

MAX_WORKERS = 1024


@contextmanager
def pool_of(workers: int | None, ray: str | None = None) -> Iterator[Pool]:
    """None means all cores. On Ray, `workers` limits the cores in use, unless it is 0."""
    if workers is None:
        workers = all_cores() if ray is None else 0
    workers = whole_number("workers", workers, 0, MAX_WORKERS)
    if ray is None:
        with closing(ChildPool(workers) if workers else Pool()) as pool:
            yield pool
        return
    with connected(ray, workers or None) as module, closing(RayPool(module, workers)) as pool:
        yield pool
