"""`observation="features"`: positions as our own networks take them, with actions to match."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from gopoo_env.engine.record import SEATS
from gopoo_env.envs.common import vector_space
from gopoo_env.games.features import are_features
from gopoo_env.games.features.from_states import Featurizer
from gopoo_env.games.forfeits import reject_illegal
from gopoo_env.games.game import Game
from gopoo_env.games.setup import Setup

# No deck takes a feature beyond either. They differ so that the space in a saved model shows
# whether it was trained with `memory=False`, as the size does for plain observations.
BOUND, BOUND_WITHOUT_MEMORY = 100.0, 90.0
_FIRST = np.zeros(1, np.int64)


class Seen(NamedTuple):
    features: np.ndarray
    masks: np.ndarray
    order: np.ndarray  # the game's action behind each of the mask's entries


class FeatureObserver:
    """The features are the same for every number of players, like the observation."""

    def __init__(self, setup: Setup) -> None:
        self._featurizer = Featurizer(setup, SEATS)

    def observe(self, states: np.ndarray, envs: np.ndarray, seats: np.ndarray) -> Seen:
        features, order, masks, _ = self._featurizer.of_states(states, envs, seats)
        return Seen(features, masks.view(np.int8), order)

    def observe_game(self, game: Game, seat: int) -> tuple[np.ndarray, np.ndarray]:
        """In place of `Game.observe`."""
        features, masks, _ = self.observe(game.record(), _FIRST, _FIRST + seat)
        return features[0], masks[0]

    def game_action(self, game: Game, seat: int, action: Any) -> int:
        """The game's own number for an action of a seat that is to move."""
        action = game.spec.checked_action(action)
        _, (mask,), (order,) = self.observe(game.record(), _FIRST, _FIRST + seat)
        if not mask[action]:
            legal = game.legal_bits[seat - game.to_move[0]]
            reject_illegal(game.setup, f"seat {seat}", order[action], legal, order)
        return int(order[action])


def observer_for(observation: object, setup: Setup) -> FeatureObserver | None:
    """For an environment's `observation` argument. None stands for the plain observation."""
    return FeatureObserver(setup) if are_features(observation) else None


def observation_space(setup: Setup, features: object) -> spaces.Box:
    """Of the features if `features` is true, and otherwise of the plain observation."""
    if not features:
        return vector_space(setup.observed)
    bound = BOUND if setup.is_full else BOUND_WITHOUT_MEMORY
    return spaces.Box(-bound, bound, (setup.spec.features.LAYOUT.size,), np.float32)
