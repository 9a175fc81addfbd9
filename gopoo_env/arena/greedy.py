"""An agent that always makes its likeliest move."""

from typing import Any

import numpy as np

from gopoo_env.agents import ForeignAgent, Policy, name_of
from gopoo_env.agents.policy import sample
from gopoo_env.agents.stateful import Events, StatefulPolicy
from gopoo_env.games.setup import Setup


def greedy_version(agent: Any, setup: Setup) -> Any:
    """Of a loaded agent. Where moves tie, it draws lots, so `random` stays random."""
    if isinstance(agent, StatefulPolicy):
        return _GreedyStatefulPolicy(agent, setup)
    if isinstance(agent, Policy):
        return _GreedyPolicy(agent, setup)
    if isinstance(agent, ForeignAgent) and hasattr(agent, "probabilities"):
        return ForeignAgent(_GreedyForeign(agent.inner), setup, agent.name)
    raise ValueError(
        f"agent {name_of(agent)!r} cannot play its likeliest move: it gives moves, and has no "
        "probabilities(observations, action_masks); evaluate it without greedy"
    )


class _GreedyPolicy(Policy):
    def __init__(self, agent: Policy, setup: Setup) -> None:
        super().__init__(agent.name, setup)
        self._agent = agent

    def chances(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return _likeliest(self._agent.chances(observations, masks), masks)


class _GreedyStatefulPolicy(StatefulPolicy):
    def __init__(self, agent: StatefulPolicy, setup: Setup) -> None:
        super().__init__(agent.name, setup)
        self._agent = agent
        self.reads_events = agent.reads_events

    def initial_state(self, count: int) -> Any:
        return self._agent.initial_state(count)

    def advance(
        self, observations: np.ndarray, masks: np.ndarray, state: Any, events: Events | None
    ) -> tuple[np.ndarray, Any]:
        probabilities, state = self._agent.advance(observations, masks, state, events)
        return _likeliest(probabilities, masks), state


class _GreedyForeign:
    def __init__(self, inner: Any) -> None:
        self._inner = inner

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        best = _likeliest(self._inner.probabilities(observations, masks.copy()), masks)
        return sample(best, np.random.random(len(best)))  # seeded for each block of games


def _likeliest(probabilities: Any, masks: np.ndarray) -> np.ndarray:
    probabilities = np.asarray(probabilities, np.float64)
    if probabilities.shape != masks.shape or not np.isfinite(probabilities).all():
        raise ValueError(f"its probabilities must be finite numbers, of shape {masks.shape}")
    legal = np.where(masks, probabilities, -np.inf)
    best = legal == legal.max(axis=1, keepdims=True)
    return best / best.sum(axis=1, keepdims=True)
