"""One block of games as a piece of work."""

from collections.abc import Callable
from typing import Any, NamedTuple

from gopoo_env.agents import AgentError, name_of
from gopoo_env.arena.matches import Outcomes, play_block
from gopoo_env.arena.warm_up import warm_up
from gopoo_env.arena.workers.time_limits import interrupted_after
from gopoo_env.games.setup import Setup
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


def perform(job: Job, on_start: Callable[[], None] = lambda: None) -> Result:
    """Plays a job of loaded agents. What one of them raises comes back as a `Failure`.

    `on_start` is called when start-up is over, and the time limit begins.
    """
    if job.time_limit:
        warm_up(job.setup, job.agents)
    on_start()
    try:
        with interrupted_after(job.time_limit):
            return job.play(job.setup, job.agents, job.seed, job.deals)
    except (AgentError, TimeoutError, SystemExit) as error:
        message = f"an agent called {error!r}" if isinstance(error, SystemExit) else str(error)
        named = [message.startswith(f"agent {name_of(agent)!r}") for agent in job.agents]
        return Failure(message, tuple(place for place, is_it in enumerate(named) if is_it), error)


def perform_packed(job: Job, on_start: Callable[[], None] = lambda: None) -> Result:
    """What a worker runs. With fresh copies, no agent carries anything from block to block."""
    loaded = {}
    for place, packed in enumerate(job.agents):
        if packed in loaded:
            continue
        try:
            loaded[packed] = unpack(packed, job.setup)
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
            return Failure(f"a worker could not load the agent: {cause}", (place,))
    result = perform(job._replace(agents=tuple(loaded[packed] for packed in job.agents)), on_start)
    return result._replace(error=None) if isinstance(result, Failure) else result
