"""Agents that give a probability for every action: the bots and the networks."""

import copy
import sys
from typing import Any, Self

import numpy as np

from gopoo_env._checks import seed_or_entropy
from gopoo_env.games.setup import Setup


class Sampler:
    """What policies with and without a state have in common."""

    _reads = sys.maxsize  # how much of the observation, if not all

    def __init__(self, name: str, setup: Setup, seed: int | None = None) -> None:
        self.name = name
        self.setup = setup
        self._generator = np.random.default_rng(seed_or_entropy(seed))

    def under(self, setup: Setup) -> Self:
        """This agent for the same game under other options, if it can play them."""
        twin = copy.copy(self)
        twin.setup = setup
        return twin

    def checked(self, observation: Any) -> np.ndarray:
        """A caller's observations as float32, refused if they are not this game's."""
        observed = self.setup.observed
        as_observed = self._reads <= observed.size and np.shape(observation)[-1:] == (
            observed.size,
        )
        (observed if as_observed else self.setup.full).counts(observation)
        return np.asarray(observation, np.float32)

    def __repr__(self) -> str:
        return f"<{self.setup.spec.title} agent {self.name!r}>"


class Policy(Sampler):
    """A subclass supplies `chances`; this class checks the input and samples."""

    def act(self, observation: Any, action_mask: Any) -> Any:
        """An int for one position; an (N,) array for (N, D) observations."""
        chances = self.probabilities(observation, action_mask)
        rows = chances.reshape(-1, self.setup.num_actions)
        actions = sample(rows, self._generator.random(len(rows)))
        return int(actions[0]) if chances.ndim == 1 else actions.reshape(chances.shape[:-1])

    def probabilities(self, observation: Any, action_mask: Any) -> np.ndarray:
        """Each action's probability, in the shape of the mask."""
        vectors = self.checked(observation)
        masks = checked_masks(action_mask, (*vectors.shape[:-1], self.setup.num_actions))
        rows = vectors.reshape(-1, vectors.shape[-1])
        return self.chances(rows, masks.reshape(-1, masks.shape[-1])).reshape(masks.shape)

    def pick(self, vectors: np.ndarray, masks: np.ndarray, fractions: np.ndarray) -> np.ndarray:
        """Actions for the core's own full observations, given a random fraction for each."""
        return sample(self.chances(vectors, masks), fractions)

    def chances(self, vectors: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """(N, A) probabilities for checked (N, D) observations and (N, A) masks."""
        raise NotImplementedError


def sample(chances: np.ndarray, fractions: np.ndarray) -> np.ndarray:
    """An action for each row. One with no chance is never taken, whatever the rounding."""
    totals = np.cumsum(chances, axis=1, dtype=np.float64)
    return (totals <= fractions[:, None] * totals[:, -1:]).sum(axis=1)


def checked_masks(action_mask: Any, shape: tuple[int, ...]) -> np.ndarray:
    masks = np.asarray(action_mask)
    if masks.dtype.kind not in "biuf":
        raise TypeError(f"an action mask holds zeros and ones, not {masks.dtype}")
    if masks.shape != shape:
        raise ValueError(f"the action mask must have shape {shape}, not {masks.shape}")
    legal = masks == 1
    if not (legal | (masks == 0)).all():
        raise ValueError("an action mask holds only zeros and ones")
    if not legal.any(axis=-1).all():
        raise ValueError(
            "the action mask is all zeros: that seat is not to move, or the game is over"
        )
    return legal
