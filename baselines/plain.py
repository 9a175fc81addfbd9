"""What the plain bots of both games share."""

from collections.abc import Iterable
from types import ModuleType
from typing import Any

import numpy as np

Fields = dict[str, np.ndarray]


class PlainBot:
    """A subclass names its `game` and writes `policy`. It is then an agent anywhere."""

    game: ModuleType

    def __init__(self, seed: int | None = None, **options: Any) -> None:
        self.options = self.game.Game.set_up(**options).options.to_dict()
        self.generator = np.random.default_rng(seed)

    def policy(self, seen: Fields, mask: np.ndarray) -> dict[int, float]:
        """Each action's probability, from the decoded observation."""
        raise NotImplementedError

    def probabilities(self, observation: np.ndarray, action_mask: np.ndarray) -> np.ndarray:
        if observation.ndim > 1:
            return np.array(list(map(self.probabilities, observation, action_mask)))
        probabilities = self.policy(self.game.decode(observation, **self.options), action_mask)
        return np.array([probabilities.get(action, 0.0) for action in range(len(action_mask))])

    def act(self, observation: np.ndarray, action_mask: np.ndarray) -> Any:
        if observation.ndim > 1:
            return np.array(list(map(self.act, observation, action_mask)))
        probabilities = self.probabilities(observation, action_mask)
        return int(self.generator.choice(len(probabilities), p=probabilities))


def legal_actions(mask: np.ndarray, among: Iterable[int]) -> list[int]:
    return [action for action in among if mask[action]]


def evenly(actions: list[int], total: float = 1.0) -> dict[int, float]:
    return {action: total / len(actions) for action in actions}
