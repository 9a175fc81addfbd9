"""The one interface through which every kind of agent is asked for moves."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from gopoo_env._user_errors import described, place_of
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View

Events = tuple[np.ndarray, np.ndarray]  # (E, F) rows, and (N,) counts that add up to E

NOT_PREPARED = np.empty(0)


class Needs(NamedTuple):
    """What the runner has to prepare for an agent."""

    observations: bool = False  # with their action masks
    full_observation: bool = False  # it cannot play without the fields that `memory=False` hides
    events: bool = False
    views: bool = False
    states: bool = False  # the raw game states, with hidden cards: only for our own networks
    memory: bool = False  # it is stateful: it gets `begin` for each game, and every turn in order


class Turns(NamedTuple):
    """N decisions that wait for one agent. Only what its `Needs` ask for is filled in.

    A row is one seat of one environment: `env * num_players + seat`.
    """

    rows: np.ndarray = NOT_PREPARED
    random: np.ndarray = NOT_PREPARED  # a number in [0, 1) from each seat's own random stream
    observations: np.ndarray = NOT_PREPARED
    masks: np.ndarray = NOT_PREPARED
    events: Events | None = None  # what each seat has seen since its last turn
    views: Sequence[View] = ()
    states: np.ndarray = NOT_PREPARED  # by environment


class Agent(Protocol):
    """An agent, loaded for one game under one set of options."""

    name: str  # what reports and replays call it
    model: object  # the wrapped object, for callers that need more than its actions
    needs: Needs
    # A hash of all that decides its play, or None if we cannot know that. Without one, its games
    # are never saved for reuse.
    identity: str | None = None
    # Equal for agents that were loaded from one name, file or object in this process.
    source: object = None
    # User code may use the global random generators, and may not be thread-safe.
    runs_user_code: bool = True
    # The number of deals in one job of an evaluation. An unbatched agent gains little from large
    # jobs, and may be slow, so it gets smaller ones.
    block_size: int = 500
    bot_level: int | None = None  # a compiled bot's number: the runner plays it without Python
    # Whether a call may hold several seats of one game. If not, each of its places in a lineup is
    # asked separately. A network's last bits depend on its batch, so results depend on this.
    batches_seats: bool = False

    def spawn(self, setup: Setup, rows: int) -> Self:
        """A copy with fresh state for `rows` rows, playing under `setup`; itself if stateless."""
        return self

    def begin(self, rows: np.ndarray, seeds: np.ndarray) -> None:
        """Resets the state of these rows for new games. It is called only if `needs.memory`."""
        return

    def decide(self, turns: Turns) -> np.ndarray:
        """An action for each turn. It is in the action space, but may be illegal."""

    def action_order(self, turns: Turns, turn: int) -> np.ndarray | None:
        """For messages: the game's actions as its model numbers them, if that is different."""
        return None


@runtime_checkable
class StochasticAgent(Agent, Protocol):
    """An agent that can also give its policy."""

    def probabilities(self, turns: Turns) -> np.ndarray:
        """(N, A). Call this or `decide` for a turn, not both: each advances its state."""


class AgentError(ValueError):
    """An agent raised an exception, exited, or gave an answer that is not allowed.

    It is a `ValueError`. Its message names the agent, and the file and line where your own code
    failed.
    """

    def __init__(self, message: str, culprit: Agent | None = None) -> None:
        super().__init__(message)
        self.culprit = culprit

    def __reduce__(self) -> tuple[Any, ...]:
        """Drops `culprit`: errors are sent between processes, and an agent may not pickle."""
        return type(self), self.args


@contextmanager
def blamed_on(name: str, culprit: Agent | None = None) -> Iterator[None]:
    """Turns whatever the block raises, even `SystemExit`, into an error that names the agent."""
    try:
        yield
    except AgentError as error:  # from an agent that this one consults
        error.culprit = culprit
        raise
    except SystemExit as error:
        message = f"agent {name!r} called sys.exit({error}){place_of(error)}"
        raise AgentError(message, culprit) from error
    except Exception as error:
        raise AgentError(f"agent {name!r} failed: {described(error)}", culprit) from error


def check_measurable(agent: Agent, setup: Setup) -> None:
    """Raises if the agent would be measured with fields that the options leave out."""
    if agent.needs.full_observation and not setup.is_full:
        raise ValueError(
            f"agent {agent.name!r} reads the fields that memory=False leaves out, so under that "
            "option it can only be an opponent: use an agent that was made without them"
        )


def distinct_names(agents: Sequence[Agent], taken: Iterable[str] = ()) -> list[str]:
    """Their names. Of different agents with one name, the second is "name (2)", and so on."""
    names: dict[tuple[str, object], str] = {(name, None): name for name in taken}
    for agent in agents:
        numbered = chain([agent.name], (f"{agent.name} ({n})" for n in count(2)))
        free = next(name for name in numbered if name not in names.values())
        names.setdefault((agent.name, agent.source), free)
    return [names[agent.name, agent.source] for agent in agents]
