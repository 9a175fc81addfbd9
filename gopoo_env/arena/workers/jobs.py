"""One block of games as a piece of work."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from gopoo_env._user_errors import described
from gopoo_env.agents.adapters import Greedy
from gopoo_env.agents.interface import Agent, AgentError
from gopoo_env.agents.spec import AgentLike, load
from gopoo_env.arena.matches import Moves, Outcomes, play_block
from gopoo_env.arena.workers.time_limits import interrupted_after
from gopoo_env.games.forfeits import first_forfeit, leave_warning_to_parent, warn_of_forfeit
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View
from gopoo_env.parallel.packing import Packed, unpack

_warmed_up: set[tuple[str, type]] = set()  # by game and class of model


class Job(NamedTuple):
    setup: Setup
    agents: tuple[Agent | Packed, ...]  # the one under test, then its opponents clockwise
    seed: int
    deals: range
    time_limit: int | None = None  # seconds
    greedy: bool = False
    full: tuple[bool, ...] = ()  # as in `Runner.assign`
    repeats: int = 1  # how often the same copies of the agents play these deals


class Failure(NamedTuple):
    message: str
    culprits: tuple[int, ...] = ()  # indices into `Job.agents`, where they are known
    error: Exception | None = None  # with its traceback, if it was raised in this process


Result = tuple[Outcomes, Moves] | Failure


class Reply(NamedTuple):
    """What a worker sends back."""

    result: Result
    forfeit: str | None = None  # the first illegal move that the worker has seen

    def received(self) -> Result:
        if forfeit := self.forfeit:
            warn_of_forfeit(lambda: forfeit)
        return self.result


def perform_in_worker(job: Job, on_start: Callable[[], None] = lambda: None) -> Reply:
    leave_warning_to_parent()
    return Reply(perform(job, on_start), first_forfeit())


def perform(job: Job, on_start: Callable[[], None] = lambda: None) -> Result:
    """Plays a job. What an agent raises comes back as a `Failure`.

    A packed agent is unpacked afresh, so it carries nothing from block to block. `on_start` is
    called when start-up is over, and the time limit begins.
    """
    unpacked: dict[Packed, Agent] = {}
    for index, each in enumerate(job.agents):
        if isinstance(each, Packed) and each not in unpacked:
            try:
                unpacked[each] = unpack(each, job.setup)
            except (Exception, SystemExit) as error:
                return Failure(f"a worker could not load the agent: {described(error)}", (index,))
    agents = [unpacked[each] if isinstance(each, Packed) else each for each in job.agents]
    if job.time_limit:
        _warm_up(job.setup, agents)
    if job.greedy:
        agents[0] = Greedy(agents[0])
    on_start()
    try:
        with interrupted_after(job.time_limit):
            block = job.setup, agents, job.seed, job.deals, job.full
            outcomes, moves = zip(*(play_block(*block) for _ in range(job.repeats)), strict=True)
        return Outcomes.joined(outcomes), Moves.joined(moves)
    except (AgentError, TimeoutError) as error:
        culprit = error.culprit.model if isinstance(error, AgentError) and error.culprit else None
        culprits = tuple(index for index, agent in enumerate(agents) if agent.model is culprit)
        return Failure(str(error), culprits, None if unpacked else error)


def _warm_up(setup: Setup, agents: Sequence[Agent]) -> None:
    """Compiles what a match needs before its time limit starts, without running users' code."""
    for agent in agents:
        if (kind := (setup.spec.name, type(agent.model))) not in _warmed_up:
            _warmed_up.add(kind)
            others = [load("random", setup)] * (setup.num_players - 1)
            with suppress(ValueError):  # the match itself will say what is wrong
                play_block(setup, [load(_stand_in(agent), setup), *others], 0, range(1))


def _stand_in(agent: Agent) -> AgentLike:
    """A quick agent that needs the same kernels."""
    if agent.needs.views:
        return _ViewReader() if agent.runs_user_code else "search@4"
    return (lambda observation, mask: mask.argmax()) if agent.runs_user_code else agent


class _ViewReader:
    def start(self, seat: int, options: object, seed: int) -> None:
        pass

    def choose(self, view: View) -> int:
        view.sample(seed=0).observe(view.seat)
        return int(view.action_mask.argmax())
