"""The compiled bots, as agents."""

import numpy as np

from gopoo_env.agents.policy import Policy
from gopoo_env.engine.record import RANDOM
from gopoo_env.games.setup import Setup


class Bot(Policy):
    """One of a game's `spec.bots`, by its permanent name."""

    def __init__(self, name: str, setup: Setup, seed: int | None = None) -> None:
        super().__init__(name, setup, seed)
        self.level = setup.spec.bots.index(name)
        self.remembers = name.startswith(("normal", "smart"))

    def compute_probabilities(self, vectors: np.ndarray, masks: np.ndarray) -> np.ndarray:
        setup = self.setup
        if self.level == RANDOM:
            return masks / masks.sum(axis=1, keepdims=True)
        vectors = np.pad(vectors, [(0, 0), (0, setup.full.size - vectors.shape[1])])
        seen = np.rint(vectors * setup.full.limits).astype(np.int16, order="C")
        legal = masks.astype(np.int64) @ (1 << np.arange(setup.num_actions, dtype=np.int64))
        probabilities = np.zeros(masks.shape)
        setup.spec.kernels.bot_probabilities(
            self.level, seen, legal, setup.deck_counts, probabilities
        )
        if not (abs((probabilities * masks).sum(axis=1) - 1) < 1e-9).all():
            raise ValueError(f"this action mask is not one that {setup.spec.title} can give")
        return probabilities
