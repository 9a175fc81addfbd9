"""Judges: each gives the probability of winning after a move, from one seat's views alone."""

import functools
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Protocol, runtime_checkable

import numpy as np

from gopoo_env._checks import brief, seed_or_entropy, whole_number
from gopoo_env._imports import name_of
from gopoo_env.agents.copies import copy_for_seat
from gopoo_env.agents.interface import blamed_on
from gopoo_env.agents.networks.mlp import Network
from gopoo_env.agents.policy import BasePolicy
from gopoo_env.agents.search.perfect import Perfect
from gopoo_env.agents.spec import AgentLike, AgentSpec
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View
from gopoo_env.show.review.rollouts import (
    Critic,
    Rollouts,
    checked_probabilities,
    seed_for,
    stacked,
)

PREFERRED = ("perfect", "expert")  # the first that can play the game is the default judge
LAST_RESORT = "smart"
DEFAULT_SAMPLES, MAX_SAMPLES = 32, 4096
QUICK_DIVISOR = 8  # fewer samples make each move's value noisy, but hardly affect their sum
METHODS = ("action_values", "probabilities", "value")

# From views and the moves made to (N, A) probabilities of winning; NaN for moves not evaluated.
ActionValues = Callable[[Sequence[View], np.ndarray], np.ndarray]


@runtime_checkable
class ValuesActions(Protocol):
    def action_values(self, view: View) -> object: ...


class Judge:
    """Adapts each form of judge that `docs/replays.md` lists, for games of one setup."""

    def __init__(self, judge: AgentLike, setup: Setup, samples: int, seed: int) -> None:
        spec = AgentSpec.parse(judge)
        self._model = model = _loaded(spec, setup)
        self.name = spec.reference if spec.reference and not spec.file else name_of(model)
        # The solver ignores `max_cycles`.
        self.exact = isinstance(model, Perfect) and setup.options.max_cycles is None
        self.samples = None if isinstance(model, ValuesActions) else samples
        self._seed = seed
        if self.samples is not None:
            self._critic = self._checked_critic()

    def for_game(self, first: View, quickly: bool = False) -> ActionValues:
        """For one seat's decisions in one game, in order."""
        if self.samples is not None:
            samples = max(self.samples // QUICK_DIVISOR, 2) if quickly else self.samples
            return Rollouts(self._critic, samples, self._seed).action_values
        if isinstance(perfect := self._model, Perfect):
            return lambda views, _: perfect.action_values(*stacked(views, full=True)).clip(0, 1)
        assert isinstance(self._model, ValuesActions)
        seed = seed_for(first, self._seed) >> 32
        with blamed_on(self.name):
            own = copy_for_seat(self._model, seed)
            if start := getattr(own, "start", None):
                start(first.seat, first.options, seed)

        def action_values(views: Sequence[View], actions: np.ndarray) -> np.ndarray:
            legal = np.array([view.action_mask for view in views]) == 1
            with blamed_on(self.name):
                values = list(map(own.action_values, views))
                return checked_probabilities("action_values()", values, legal)

        return action_values

    def _checked_critic(self) -> Critic:
        model = self._model
        policy, value = getattr(model, "probabilities", None), getattr(model, "value", None)
        if hasattr(model, "initial_state") or not (policy or value):
            raise ValueError(
                f"{brief(self.name)} cannot judge: a judge has action_values(view), or keeps no "
                "state and has value(observations) or probabilities(observations, action_masks)"
            )
        if isinstance(model, Network) and model.weights.value != "win":
            raise ValueError(
                f"{brief(self.name)} cannot judge: its value is a return, not a chance of winning"
            )
        return Critic(self.name, isinstance(model, BasePolicy), policy, value)


class Judges:
    """The judge for each setup, loaded once. None is the best that can play it."""

    def __init__(self, judge: AgentLike | None, samples: int, seed: int | None) -> None:
        self.settings = (
            judge,
            whole_number("samples", samples, 2, MAX_SAMPLES),
            seed_or_entropy(seed),
        )
        self.of = functools.lru_cache(maxsize=16)(self._load)

    def _load(self, setup: Setup) -> Judge:
        judge, samples, seed = self.settings
        for name in PREFERRED if judge is None else ():
            with suppress(ValueError):
                return Judge(name, setup, samples, seed)
        return Judge(LAST_RESORT if judge is None else judge, setup, samples, seed)


def _loaded(spec: AgentSpec, setup: Setup) -> object:
    """A user's judge need not be able to play."""
    spec = spec.imported()
    judges = any(hasattr(spec.instance, method) for method in METHODS)
    is_users = judges and not isinstance(spec.instance, BasePolicy | type)
    return spec.instance if is_users else spec.model(setup)
