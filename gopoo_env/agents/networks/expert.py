"""The shipped agents: one network for each game and number of players."""

import functools
from pathlib import Path
from typing import Any, Self

import numpy as np

from gopoo_env.agents.networks.mlp import Network
from gopoo_env.agents.networks.weights import Weights
from gopoo_env.agents.policy import Policy
from gopoo_env.engine.record import SEATS
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View

FOLDER = Path(__file__).parents[1] / "shipped"
# By game, the oldest first. Each name always means the same weights.
EXPERTS = {
    "gopoo": ("expert-v0", "expert-v1", "expert-v2"),
    "poopyhead": ("expert-v0", "expert-v1"),
}
EVERY_EXPERT = sorted({name for names in EXPERTS.values() for name in names})


@functools.cache
def shipped_weights(name: str, game: str, num_players: int) -> Weights:
    if name not in EXPERTS[game]:
        raise ValueError(f"{name} does not play {game}: its newest expert is {EXPERTS[game][-1]}")
    return Weights.load(FOLDER / f"{name}-{game}-{num_players}.safetensors")


def expert_knows_deck(setup: Setup) -> bool:
    """The experts were trained on each game's default deck, and play under any other option."""
    return np.array_equal(setup.deck_counts, setup.game_class.set_up().deck_counts)


class Expert(Policy):
    """The `Policy` that `load_agent("expert")` returns.

    It reads the number of players from each observation, so one object plays at every table size.
    """

    shared_attributes = ("networks",)
    remembers = True

    def __init__(self, name: str, setup: Setup, seed: int | None = None) -> None:
        super().__init__(name, setup, seed)
        self.networks = {
            seats: Network(name, shipped_weights(name, setup.spec.name, seats), setup)
            for seats in range(2, SEATS + 1)
        }

    def under(self, setup: Setup) -> Self:
        other = super().under(setup)
        other.networks = {seats: network.under(setup) for seats, network in self.networks.items()}
        return other

    def compute_probabilities(self, vectors: np.ndarray, masks: np.ndarray) -> np.ndarray:
        probabilities = np.empty(masks.shape)
        for network, rows in self._by_num_players(vectors):
            probabilities[rows] = network.compute_probabilities(vectors[rows], masks[rows])
        return probabilities

    def value(self, observation: Any) -> Any:
        """Estimates the chance of winning of a seat that is to move, among equal players.

        Args:
            observation: One plain observation, or an (N, D) array of them.

        Returns:
            A probability, or N of them.

        Raises:
            ValueError: If it is not a full, plain observation of this game.
        """
        vectors = self.checked(observation)
        flat = vectors.reshape(-1, vectors.shape[-1])
        values = np.empty(len(flat), np.float32)
        for network, rows in self._by_num_players(flat):
            values[rows] = network.evaluate(flat[rows])[1]
        return float(values[0]) if vectors.ndim == 1 else values.reshape(vectors.shape[:-1])

    def log_weights(self, view: View, states: np.ndarray) -> np.ndarray:
        """Its belief, for `view.sample(seed, belief=expert)`."""
        return self.networks[view.setup.num_players].log_weights(view, states)

    def _by_num_players(self, vectors: np.ndarray) -> list[tuple[Network, np.ndarray]]:
        sizes = vectors[:, self.setup.full.layout.slices["seated"]].sum(axis=1)
        if (sizes < 2).any():
            raise ValueError("this is no observation of a game: it shows fewer than two seats")
        return [(self.networks[int(size)], sizes == size) for size in np.unique(sizes)]


def network_in(model: object, setup: Setup) -> object:
    """An expert's network for this number of players; any other model as it is."""
    return model.networks[setup.num_players] if type(model) is Expert else model
