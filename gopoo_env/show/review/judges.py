"""Judges: each gives the chance of winning after a move, from one seat's views alone."""

import functools
import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from gopoo_env._checks import brief, seed_or_entropy, whole_number
from gopoo_env._imports import imported, is_reference
from gopoo_env.agents import Perfect, agent_for, blamed_on, keeps_state, name_of
from gopoo_env.agents.copies import own_copy
from gopoo_env.agents.networks.mlp import Network
from gopoo_env.agents.policy import Sampler
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View
from gopoo_env.show.review.rollouts import Rollouts, checked_chances, seed_for, stacked

PREFERRED = ("perfect", "expert")  # the first that can play the game is the default judge
LAST_RESORT = "smart"
DEFAULT_SAMPLES, MAX_SAMPLES = 32, 4096
QUICKER = 8  # times fewer deals blur single moves, but hardly change a sum over many
METHODS = ("action_values", "probabilities", "value")

# (views, the moves made) to (N, A) chances of winning, with NaN for moves that were not weighed.
Assessor = Callable[[Sequence[View], np.ndarray], np.ndarray]


class Judge:
    """A judge for games of one setup."""

    def __init__(self, judge: Any, setup: Setup, samples: int, seed: int) -> None:
        self._agent = agent = _loaded(judge, setup)
        self.name = judge.strip() if _is_reference(judge) else name_of(agent)
        # The solver takes no account of a limit on ticks.
        self.exact = isinstance(agent, Perfect) and setup.options.max_cycles is None
        self.samples = None if hasattr(agent, "action_values") else samples
        self._seed = seed
        if self.samples is not None:
            self._check_for_rollouts()

    def for_game(self, first: View, quickly: bool = False) -> Assessor:
        """For one seat's decisions in one game, in order."""
        agent = self._agent
        if self.samples is not None:
            samples = max(self.samples // QUICKER, 2) if quickly else self.samples
            return Rollouts(agent, samples, self._seed).assess
        if not isinstance(agent, Sampler):
            seed = seed_for(first, self._seed) >> 32
            with blamed_on(agent):
                agent = own_copy(agent, seed)
                if hasattr(agent, "start"):
                    agent.start(first.seat, first.options, seed)
        return functools.partial(_own_action_values, agent)

    def _check_for_rollouts(self) -> None:
        agent = self._agent
        if keeps_state(agent) or not any(hasattr(agent, method) for method in METHODS):
            raise ValueError(
                f"{brief(self.name)} cannot judge: a judge has action_values(view), or keeps no "
                "state and has value(observations) or probabilities(observations, action_masks)"
            )
        if isinstance(agent, Network) and agent.weights.value != "win":
            raise ValueError(
                f"{brief(self.name)} cannot judge: its value is a return, not a chance of winning"
            )


class Judges:
    """The judge for each setup, loaded once. None is the best that can play it."""

    def __init__(self, judge: Any, samples: int, seed: int | None) -> None:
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


def _is_reference(judge: Any) -> bool:
    return isinstance(judge, str) and is_reference(judge)


def _loaded(judge: Any, setup: Setup) -> Any:
    """A user's judge need not be able to play."""
    if _is_reference(judge):
        judge = imported(judge, "judge")
        with blamed_on(judge):
            judge = judge() if isinstance(judge, type) else judge
    is_users = not isinstance(judge, Sampler | type) and any(hasattr(judge, m) for m in METHODS)
    return judge if is_users else agent_for(judge, setup)


def _own_action_values(agent: Any, views: Sequence[View], actions: np.ndarray) -> np.ndarray:
    observations, masks = stacked(agent, views)
    with blamed_on(agent):
        parameters = inspect.signature(agent.action_values).parameters.values()
        if sum(parameter.default is parameter.empty for parameter in parameters) == 2:
            values = agent.action_values(observations, masks.copy())
        else:
            values = [agent.action_values(view) for view in views]
        return checked_chances("action_values()", values, masks == 1)
