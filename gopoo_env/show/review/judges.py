"""Judges: each gives the probability of winning after a move, from one seat's views alone."""

import functools
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Protocol, runtime_checkable

import numpy as np

from gopoo_env._checks import brief, seed_or_entropy, whole_number
from gopoo_env._imports import name_of
from gopoo_env.agents.copies import copy_for_seat
from gopoo_env.agents.interface import blamed_on
from gopoo_env.agents.networks.expert import expert_knows_deck, network_in
from gopoo_env.agents.networks.gru import Recurrent
from gopoo_env.agents.networks.mlp import Network, belief_heads_of
from gopoo_env.agents.networks.on_states import planner_of
from gopoo_env.agents.policy import BasePolicy
from gopoo_env.agents.search.perfect import Perfect
from gopoo_env.agents.search.planner import Search
from gopoo_env.agents.seated import SeatedAgent
from gopoo_env.agents.seeding import seeded
from gopoo_env.agents.spec import OUR_MODELS, AgentLike, AgentSpec
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View
from gopoo_env.show.review.rollouts import (
    Critic,
    Evaluation,
    Prefer,
    Rollouts,
    checked_probabilities,
    first_choices,
    seed_for,
    stacked,
)

LAST_RESORT = "smart"  # where the expert cannot play
DEFAULT_SAMPLES, MAX_SAMPLES = 32, 4096
DEFAULT_SEED = 0
METHODS = ("action_values", "probabilities", "value")

Evaluate = Callable[[Sequence[View], np.ndarray], Evaluation]  # from views and the moves made


@runtime_checkable
class ValuesActions(Protocol):
    def action_values(self, view: View) -> object: ...


class Judge:
    """Adapts each form of judge that `docs/reviews.md` lists, for games of one setup."""

    def __init__(self, judge: AgentLike, setup: Setup, samples: int, seed: int) -> None:
        spec = AgentSpec.parse(judge)
        self.model = model = load_judge(spec, setup)
        self.name = spec.reference if spec.reference and not spec.file else name_of(model)
        # The solver ignores `max_cycles`.
        self.exact = isinstance(model, Perfect) and setup.options.max_cycles is None
        rolls_out = isinstance(model, Search) or not isinstance(model, ValuesActions)
        self.samples = samples if rolls_out else None
        self._critic = self._checked_critic(setup) if rolls_out else None
        self._seed = seed
        self.note: str | None = None  # why it judges, if it takes the expert's place

    @property
    def opponent(self) -> str | None:
        """Who plays the other seats in its figures, where that is known."""
        if self._critic:
            return self._critic.name if self._critic.self_play else "smart"
        return self.name if isinstance(self.model, Perfect) else None

    @contextmanager
    def for_game(self, first: View) -> Iterator[Evaluate]:
        """For one seat's decisions in one game, in order. Its draws depend on that game."""
        with self._seeded(first):
            yield self._evaluate(first)

    def every_move(self, view: View) -> tuple[np.ndarray, int]:
        """For one decision alone: each action's probability of winning, and its choice."""
        with self._seeded(view):
            if rollouts := self._rollouts(view):
                return rollouts.every_move(view)
            (values,) = self._action_values(view)([view])
            return values, int(np.nanargmax(values))

    def _seeded(self, first: View) -> AbstractContextManager[object]:
        seeds = np.random.SeedSequence(seed_for(first, self._seed))
        return nullcontext() if type(self.model) in OUR_MODELS else seeded([self.model], seeds)

    def _rollouts(self, first: View) -> Rollouts | None:
        if not (self._critic and self.samples):
            return None
        return Rollouts(self._critic, self.samples, self._seed, self._preferences(first))

    def _preferences(self, first: View) -> Prefer | None:
        """Of a judge that needs more than an observation to choose."""
        if isinstance(self.model, Recurrent):  # it skips forced moves itself, as a review does
            seated = SeatedAgent(self.model, first.setup, first.seat, self._seed)
            return lambda views: np.array(list(map(seated.probabilities, views)))
        if not isinstance(self.model, Search):
            return None
        planner = copy_for_seat(self.model, self._seed)

        def choose(view: View) -> int:
            planner.start(view.seat, view.options, seed_for(view, self._seed))
            return planner.choose(view)

        return lambda views: np.eye(first.setup.num_actions)[list(map(choose, views))]

    def _evaluate(self, first: View) -> Evaluate:
        if rollouts := self._rollouts(first):
            return rollouts.evaluate
        action_values = self._action_values(first)

        def evaluate(views: Sequence[View], actions: np.ndarray) -> Evaluation:
            values = action_values(views)
            return Evaluation(values, first_choices(values, actions), None)

        return evaluate

    def _action_values(self, first: View) -> Callable[[Sequence[View]], np.ndarray]:
        if isinstance(perfect := self.model, Perfect):
            return lambda views: perfect.action_values(*stacked(views, full=True)).clip(0, 1)
        assert isinstance(self.model, ValuesActions)
        seed = seed_for(first, self._seed) >> 32
        with blamed_on(self.name):
            own = copy_for_seat(self.model, seed)
            if start := getattr(own, "start", None):
                start(first.seat, first.options, seed)

        def action_values(views: Sequence[View]) -> np.ndarray:
            legal = np.array([view.action_mask for view in views]) == 1
            with blamed_on(self.name):
                values = list(map(own.action_values, views))
                return checked_probabilities("action_values()", values, legal)

        return action_values

    def _checked_critic(self, setup: Setup) -> Critic:
        if isinstance(self.model, Recurrent):  # a sampled deal has no history to feed its memory
            return Critic(self.name, True, None, None, None)
        search = self.model if isinstance(self.model, Search) else None
        model = search.expert_for(setup.fully_observed()) if search else self.model
        policy, value = getattr(model, "probabilities", None), _win_value(model)
        if hasattr(model, "initial_state") or not (policy or value):
            raise ValueError(
                f"{brief(self.name)} cannot judge: a judge is an agent of `gopoo train`, has "
                "action_values(view), or keeps no state and has value(observations) or "
                "probabilities(observations, action_masks)"
            )
        # An oracle head sees the sampled deal, so it tells moves apart in far fewer rollouts.
        # A game of short rounds is played out instead.
        network, self_play = network_in(model, setup), None
        if type(network) is Network and value and not setup.spec.match_odds:
            heads = belief_heads_of(network, network.setup)
            self_play = (planner_of(network)[0], heads) if heads else None
        name = search.expert_name if search else self.name
        return Critic(name, isinstance(model, BasePolicy), policy, value, self_play)


class Judges:
    """The judge for each setup, loaded once. None is the best that can play it."""

    def __init__(self, judge: AgentLike | None, samples: int | None, seed: int | None) -> None:
        samples = None if samples is None else whole_number("samples", samples, 2, MAX_SAMPLES)
        self.settings = judge, samples, seed_or_entropy(seed)
        self.of = functools.lru_cache(maxsize=16)(self._load)

    def refuse_unused(self, used: Collection[Judge]) -> None:
        """Refuses a setting that none of these judges reads."""
        _, samples, seed = self.settings
        name = brief(next(iter(used)).name)
        if samples is not None and not any(judge.samples for judge in used):
            raise ValueError(f"the judge {name} samples no deals: leave out samples")
        if seed != DEFAULT_SEED and all(isinstance(judge.model, Perfect) for judge in used):
            raise ValueError(f"the judge {name} draws no random numbers: leave out the seed")

    def _load(self, setup: Setup) -> Judge:
        judge, samples, seed = self.settings
        samples = samples or DEFAULT_SAMPLES
        if judge is not None:
            return Judge(judge, setup, samples, seed)
        with suppress(ValueError):  # few games are solved
            return Judge("perfect", setup, samples, seed)
        if expert_knows_deck(setup):
            return Judge("expert", setup, samples, seed)
        bot = Judge(LAST_RESORT, setup, samples, seed)
        bot.note = (
            f"The expert knows only the default deck, so {LAST_RESORT} judges in its place. "
            "An agent that you trained on this deck can judge too: name it with --judge."
        )
        return bot


def knows_win_probabilities(model: object) -> bool:
    """Whether it has estimates of its own, as opposed to a policy alone."""
    keeps_state = hasattr(model, "initial_state")
    return isinstance(model, ValuesActions) or (bool(_win_value(model)) and not keeps_state)


def _win_value(model: object) -> Callable[[np.ndarray], object] | None:
    """Its `value`, unless that is known to be a return rather than a probability of winning."""
    if isinstance(model, Network) and model.weights.value != "win":
        return None
    return getattr(model, "value", None)


def load_judge(spec: AgentSpec, setup: Setup) -> object:
    """A user's judge need not be able to play."""
    spec = spec.imported()
    judges = any(hasattr(spec.instance, method) for method in METHODS)
    is_users = judges and not isinstance(spec.instance, BasePolicy | type)
    return spec.instance if is_users else spec.model(setup)
