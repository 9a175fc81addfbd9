"""One block of games as a piece of work, and how its agents travel to another process."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from gopoo_env.agents import AgentError, name_of
from gopoo_env.arena.matches import Outcomes, play_block
from gopoo_env.games.setup import Setup
from gopoo_env.parallel.digest import code_digest as code_digest
from gopoo_env.parallel.packing import pack as pack
from gopoo_env.parallel.packing import unpack


class Job(NamedTuple):
    setup: Setup
    agents: tuple[Any, ...]  # each one loaded, or as `pack` made it
    seed: int
    deals: range
    time_limit: int | None = None  # seconds
    play: Callable[..., Any] = play_block  # a module's function, so that it can travel


class Failure(NamedTuple):
    message: str
    culprits: tuple[int, ...] = ()  # places in `Job.agents`, where they are known
    error: BaseException | None = None  # with its traceback, if it was raised in this process


Result = Outcomes | Failure


def perform(job: Job) -> Result:
    """Plays a job of loaded agents. What one of them raises comes back as a `Failure`."""
    try:
        with _time_limit(job.time_limit):
            return job.play(job.setup, job.agents, job.seed, job.deals)
    except (AgentError, TimeoutError, SystemExit) as error:
        message = f"an agent called {error!r}" if isinstance(error, SystemExit) else str(error)
        named = [message.startswith(f"agent {name_of(agent)!r}") for agent in job.agents]
        return Failure(message, tuple(place for place, is_it in enumerate(named) if is_it), error)


def perform_packed(job: Job) -> Result:
    """What a worker runs."""
    loaded = {}
    for place, packed in enumerate(job.agents):
        if packed in loaded:
            continue
        try:
            loaded[packed] = unpack(packed, job.setup)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            return Failure(f"a worker could not load the agent: {cause}", (place,))
    result = perform(job._replace(agents=tuple(loaded[packed] for packed in job.agents)))
    return result._replace(error=None) if isinstance(result, Failure) else result


@contextmanager
def _time_limit(seconds: int | None) -> Iterator[None]:
    """Interrupts an agent that never answers. It needs signals: not Windows, not a side thread."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not (seconds and in_main_thread and hasattr(signal, "setitimer")):
        yield
        return

    def give_up(*_: Any) -> None:
        raise TimeoutError(f"a block of games took more than the time limit of {seconds:,} s")

    previous = signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, seconds, 1)  # again each second, in case it is swallowed
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
