"""Judges games in order: in this process, or in several."""

from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future
from contextlib import ExitStack, closing
from functools import cache, partial
from itertools import cycle
from typing import Any, NamedTuple

from gopoo_env.parallel.children import CallError, Child, ChildDied
from gopoo_env.show.replays.replay import Replay
from gopoo_env.show.review.decisions import GameReview, judged
from gopoo_env.show.review.judges import Judges

MAX_WORKERS = 64
QUEUED = 8  # games for each worker, so that none waits on another's long game


class Job(NamedTuple):
    """One game to judge, from the side of each of `seats`."""

    number: int
    replay: Replay
    seats: list[int]

    def run(self, judges: Judges) -> list[GameReview]:
        try:
            judge = judges.of(self.replay.setup)
            return [judged(self.replay, seat, judge, self.number) for seat in self.seats]
        except ValueError as error:
            error.args = (f"game {self.number}: {error}",)
            raise


def run_all(
    jobs: Iterable[Job], judges: Judges, workers: int
) -> Generator[list[GameReview], None, None]:
    if workers == 1:
        yield from (job.run(judges) for job in jobs)
        return
    with ExitStack() as stack:
        pool = [stack.enter_context(closing(Child(shares_cores=True))) for _ in range(workers)]
        pending = deque[Future[list[GameReview]]]()
        try:
            for job, child in zip(jobs, cycle(pool), strict=False):
                pending.append(child.submit(partial(_run_in_child, job, judges.settings)))
                if len(pending) >= QUEUED * workers:
                    yield pending.popleft().result()
            yield from (future.result() for future in pending)
        except CallError as error:
            raise ValueError(*error.args) from None
        except ChildDied as error:
            raise OSError(f"a worker of the review {error}") from None


_judges = cache(Judges)  # so that a child loads each judge once


def _run_in_child(job: Job, settings: tuple[Any, ...]) -> list[GameReview]:
    try:
        return job.run(_judges(*settings))
    except ValueError as error:
        raise CallError(str(error)) from None
