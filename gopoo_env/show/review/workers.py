"""Judges games in order: in this process, or in several."""

import pickle
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import ExitStack, suppress
from itertools import cycle
from typing import Any, NamedTuple

from gopoo_env.parallel import children
from gopoo_env.show.replays.replay import Replay
from gopoo_env.show.review.decisions import GameReview, judged
from gopoo_env.show.review.judges import Judges

MAX_WORKERS = 64
QUEUED = 8  # games for each worker, so that none waits on another's long game


class Job(NamedTuple):
    number: int
    replay: Replay
    seats: list[int]
    quickly: bool

    def run(self, judges: Judges) -> list[GameReview]:
        try:
            judge = judges.of(self.replay.setup)
            return [judged(self.replay, s, judge, self.number, self.quickly) for s in self.seats]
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
        pool = []
        for _ in range(workers):
            pool.append(child := children.start(work))
            stack.callback(children.dispose_of, child)
            _send(child, judges.settings)
        waiting = deque[Any]()
        for job, child in zip(jobs, cycle(pool), strict=False):
            _send(child, job)
            waiting.append(child)
            if len(waiting) >= QUEUED * workers:
                yield _reply_of(waiting.popleft())
        yield from map(_reply_of, waiting)


def work() -> None:
    requests, replies = children.connect_to_parent()
    judges = Judges(*next(requests))
    for job in requests:
        try:
            pickle.dump(job.run(judges), replies)
        except ValueError as error:
            pickle.dump(ValueError(str(error)), replies)
        replies.flush()


def _send(child: Any, message: Any) -> None:
    with suppress(OSError):  # a child that has gone is noticed by its reply
        pickle.dump(message, child.stdin)
        child.stdin.flush()


def _reply_of(child: Any) -> list[GameReview]:
    try:
        reply = pickle.load(child.stdout)
    except (EOFError, pickle.UnpicklingError):
        raise OSError(f"a worker of the review ended with status {child.wait()}") from None
    if isinstance(reply, Exception):
        raise reply
    return reply
