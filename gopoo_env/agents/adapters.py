"""Adapts each form in which users write an agent to the `Agent` interface.

To add a form, write an adapter here and list it in `FORMS`.
"""

import copy
import inspect
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

import numpy as np

from gopoo_env._checks import brief, whole_numbers
from gopoo_env._imports import name_of
from gopoo_env._pickling import VersionedPickle
from gopoo_env.agents.bots import Bot
from gopoo_env.agents.copies import copy_for_seat
from gopoo_env.agents.interface import Agent, Needs, StochasticAgent, Turns
from gopoo_env.agents.llm.agent import TextAgent
from gopoo_env.agents.policy import BasePolicy, Policy, StatefulPolicy, sample
from gopoo_env.agents.recurrent_states import RecurrentStates
from gopoo_env.agents.search.planner import Search
from gopoo_env.games.features import are_features, in_features, in_game_order
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View

# The forms, as `docs/agents.md` describes them. What their methods return is checked, not trusted.


class Acts(Protocol):
    def act(self, observations: np.ndarray, action_masks: np.ndarray) -> object: ...


class ActsWithProbabilities(Acts, Protocol):
    def probabilities(self, observations: np.ndarray, action_masks: np.ndarray) -> object: ...


class KeepsState(Protocol):
    def initial_state(self, count: int) -> object: ...

    @property
    def step(self) -> Callable[..., object]:
        """It takes observations, action masks and a state, and perhaps `events`."""


class ReadsViews(Protocol):
    def start(self, seat: int, options: dict[str, Any], seed: int) -> None: ...

    def choose(self, view: View) -> object: ...


class Function(VersionedPickle):
    """Wraps a function of one observation as an object with a batched `act`."""

    def __init__(
        self, function: Callable[[np.ndarray, np.ndarray], object], setup: Setup, name: str
    ) -> None:
        self.name, self._function, self.setup = name, function, setup
        self.observation = getattr(function, "observation", None)
        self.probabilities = getattr(function, "probabilities", None)  # of a callable object

    def act(self, observation: np.ndarray, action_mask: np.ndarray) -> int | np.ndarray:
        if np.ndim(observation) > 1:
            rows = zip(observation, action_mask, strict=True)
            return np.array([self.act(*row) if np.any(row[1]) else 0 for row in rows], np.int64)
        return self.setup.spec.checked_action(self._function(observation, action_mask))


Model = TypeVar("Model")


class Adapter(Agent, Generic[Model]):
    """Wraps a user's object, the `model`. It fits any instance of `base` that has `methods`."""

    base: ClassVar[type] = object
    methods: ClassVar[tuple[str, ...]] = ()
    description: ClassVar[str] = ""  # for the error that lists what an agent may be
    model: Model

    def __init__(self, model: Model, setup: Setup, reference: str | None) -> None:
        self.model, self.setup, self.name = model, setup, name_of(model)

    def _checked(self, what: str, actions: object, turns: Turns) -> np.ndarray:
        return whole_numbers(what, actions, turns.rows.shape, self.setup.num_actions - 1)


class PolicyAdapter(Adapter[Policy]):
    base = Policy

    def __init__(self, model: Policy, setup: Setup, reference: str | None) -> None:
        super().__init__(model, setup, reference)
        self.needs = Needs(observations=True, full_observation=model.remembers)
        self.bot_level = model.level if type(model) is Bot else None

    def probabilities(self, turns: Turns) -> np.ndarray:
        return self.model.compute_probabilities(turns.observations, turns.masks)

    def decide(self, turns: Turns) -> np.ndarray:
        return sample(self.probabilities(turns), turns.random)


Acting = TypeVar("Acting", bound=Acts)


class ActAdapter(Adapter[Acting]):
    methods: ClassVar[tuple[str, ...]] = ("act",)
    description = "an object with act"
    needs = Needs(observations=True)

    def __init__(self, model: Acting, setup: Setup, reference: str | None) -> None:
        super().__init__(model, setup, reference)
        self.name = reference or self.name

    def decide(self, turns: Turns) -> np.ndarray:
        what = f"act() got a batch of {len(turns.rows)} positions, so its actions"
        return self._checked(what, self.model.act(turns.observations, turns.masks), turns)


class StochasticActAdapter(ActAdapter[ActsWithProbabilities]):
    methods = ("act", "probabilities")
    description = ""

    def probabilities(self, turns: Turns) -> np.ndarray:
        given = self.model.probabilities(turns.observations, turns.masks.copy())
        probabilities = np.asarray(given, np.float64)
        if probabilities.shape != turns.masks.shape or not np.isfinite(probabilities).all():
            raise ValueError(
                f"its probabilities must be finite numbers, of shape {turns.masks.shape}"
            )
        return probabilities


class FunctionAdapter(ActAdapter[Function]):
    base = Function
    description = "a function (observation, action_mask) -> action"
    block_size = 50


Stateful = TypeVar("Stateful", bound=KeepsState)


class StateAdapter(Adapter[Stateful]):
    methods = ("initial_state", "step")
    description = "an object with initial_state and step"

    def __init__(self, model: Stateful, setup: Setup, reference: str | None) -> None:
        super().__init__(model, setup, reference)
        parameters = inspect.signature(model.step).parameters.values()
        takes_events = any(p.name == "events" or p.kind is p.VAR_KEYWORD for p in parameters)
        events = takes_events and bool(getattr(model, "reads_events", True))
        self.needs = Needs(observations=True, events=events, memory=True)

    def spawn(self, setup: Setup, rows: int) -> Self:
        spawned = copy.copy(self)
        spawned._states = RecurrentStates(self.model.initial_state(rows), rows)
        return spawned

    def begin(self, rows: np.ndarray, seeds: np.ndarray) -> None:
        self._states: RecurrentStates
        self._states[rows] = self.model.initial_state(len(rows))

    def decide(self, turns: Turns) -> np.ndarray:
        events = {"events": turns.events} if self.needs.events else {}
        answer = self.model.step(
            turns.observations, turns.masks, self._states[turns.rows], **events
        )
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise TypeError(f"step() must return (actions, state), not {brief(answer)}")
        actions, self._states[turns.rows] = answer
        on_host = actions.cpu() if hasattr(actions, "cpu") else actions  # it may be a tensor
        return self._checked("step()'s actions", on_host, turns)


class StatefulPolicyAdapter(StateAdapter[StatefulPolicy]):
    base = StatefulPolicy
    description = ""

    def __init__(self, model: StatefulPolicy, setup: Setup, reference: str | None) -> None:
        super().__init__(model, setup, reference)
        self.needs = self.needs._replace(full_observation=model.remembers)

    def probabilities(self, turns: Turns) -> np.ndarray:
        probabilities, self._states[turns.rows] = self.model.advance(
            turns.observations, turns.masks, self._states[turns.rows], turns.events
        )
        return np.asarray(probabilities)

    def decide(self, turns: Turns) -> np.ndarray:
        return sample(self.probabilities(turns), turns.random)


Reader = TypeVar("Reader", bound=ReadsViews)


class ViewAdapter(Adapter[Reader]):
    """Each seat of each game is played by a copy of the model."""

    methods = ("start", "choose")
    description = "an object with start and choose"
    block_size = 10

    def __init__(self, model: Reader, setup: Setup, reference: str | None) -> None:
        super().__init__(model, setup, reference)
        self.batches_seats = hasattr(model, "choose_many")
        self.needs = Needs(views=True, memory=True, full_observation=isinstance(model, Search))

    def spawn(self, setup: Setup, rows: int) -> Self:
        spawned = copy.copy(self)
        spawned.setup, spawned.copies = setup, {}
        return spawned

    def begin(self, rows: np.ndarray, seeds: np.ndarray) -> None:
        self.copies: dict[int, Reader]  # by row
        for row, seed in zip(rows.tolist(), seeds.tolist(), strict=True):
            self.copies[row] = own = copy_for_seat(self.model, seed)
            own.start(row % self.setup.num_players, self.setup.options.to_dict(), seed)

    def decide(self, turns: Turns) -> np.ndarray:
        copies, views = [self.copies[row] for row in turns.rows.tolist()], list(turns.views)
        if choose_many := getattr(self.model, "choose_many", None):
            actions = list(choose_many(copies, views))
            if len(actions) != len(views):
                raise ValueError(f"choose_many() gave {len(actions)} moves for {len(views)}")
        else:
            actions = [own.choose(view) for own, view in zip(copies, views, strict=True)]
        return np.array(list(map(self.setup.spec.checked_action, actions)), np.int64)


class TextAdapter(ViewAdapter[TextAgent]):
    """A separate class, so that evaluations can run its requests concurrently and count them."""

    base = TextAgent
    description = ""


# The first that fits is taken.
FORMS: Sequence[type[Adapter[Any]]] = (
    PolicyAdapter,
    TextAdapter,
    ViewAdapter,
    StatefulPolicyAdapter,
    StateAdapter,
    StochasticActAdapter,
    FunctionAdapter,
    ActAdapter,
)


def form_of(model: object) -> type[Adapter[Any]] | None:
    for form in FORMS:
        methods = (getattr(model, name, None) for name in form.methods)
        if isinstance(model, form.base) and all(map(callable, methods)):
            return form
    return None


def adapt(model: object, setup: Setup, reference: str | None = None) -> Agent:
    """`reference` is the `module:attribute` that the model came from, if any."""
    form = form_of(model)
    assert form, "AgentSpec.model has checked it"
    agent, wanted = form(model, setup, reference), getattr(model, "observation", None)
    if not (isinstance(wanted, str) and are_features(wanted)):
        return agent
    if not agent.needs.observations or isinstance(model, BasePolicy):
        raise ValueError(
            f"agent {agent.name!r} asks for features, which only act and step are given"
        )
    return (StochasticOnFeatures if isinstance(agent, StochasticAgent) else OnFeatures)(
        agent, setup
    )


class OnFeatures(Agent):
    """For a model whose `observation` is "features": it sees and acts as in such an environment."""

    def __init__(self, agent: Agent, setup: Setup) -> None:
        self._agent, self._setup = agent, setup
        self.name, self.model, self.needs = agent.name, agent.model, agent.needs
        self.block_size = agent.block_size

    def spawn(self, setup: Setup, rows: int) -> Self:
        return type(self)(self._agent.spawn(setup, rows), setup)

    def begin(self, rows: np.ndarray, seeds: np.ndarray) -> None:
        self._agent.begin(rows, seeds)

    def decide(self, turns: Turns) -> np.ndarray:
        turns, order = self._translated(turns)
        return order[np.arange(len(order)), self._agent.decide(turns)]

    def action_order(self, turns: Turns, turn: int) -> np.ndarray:
        return self._translated(turns)[1][turn]

    def _translated(self, turns: Turns) -> tuple[Turns, np.ndarray]:
        features, masks, order = in_features(self._setup, turns.observations, turns.masks)
        return turns._replace(observations=features, masks=masks), order


class StochasticOnFeatures(OnFeatures):
    _agent: StochasticAgent

    def probabilities(self, turns: Turns) -> np.ndarray:
        turns, order = self._translated(turns)
        return in_game_order(self._agent.probabilities(turns), order)


class Greedy(Agent):
    """Plays an agent's most probable action. Among ties it samples, so `random` stays random."""

    def __init__(self, agent: Agent) -> None:
        if not isinstance(agent, StochasticAgent):
            raise ValueError(
                f"agent {agent.name!r} cannot play its likeliest move: it gives moves, and has no "
                "probabilities(observations, action_masks); evaluate it without greedy"
            )
        self._agent, self._probabilities = agent, agent.probabilities
        self.name, self.model, self.needs = agent.name, agent.model, agent.needs
        self.runs_user_code = agent.runs_user_code

    def spawn(self, setup: Setup, rows: int) -> Self:
        return type(self)(self._agent.spawn(setup, rows))

    def begin(self, rows: np.ndarray, seeds: np.ndarray) -> None:
        self._agent.begin(rows, seeds)

    def decide(self, turns: Turns) -> np.ndarray:
        legal = np.where(turns.masks, self._probabilities(turns), -np.inf)
        if np.isnan(legal).any():
            raise ValueError("its probabilities must be finite numbers")
        best = legal == legal.max(axis=1, keepdims=True)
        return sample(best / best.sum(axis=1, keepdims=True), turns.random)
