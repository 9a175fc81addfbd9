"""Base classes for agents that give a probability for every action, as bots and networks do."""

import copy
from typing import Any, Self

import numpy as np

from gopoo_env._checks import seed_or_entropy
from gopoo_env._pickling import VersionedPickle
from gopoo_env.agents.interface import Events
from gopoo_env.agents.recurrent_states import RecurrentStates
from gopoo_env.games.setup import Setup


class BasePolicy(VersionedPickle):
    """What policies with and without a state have in common."""

    shared_attributes: tuple[str, ...] = ()  # not copied for each seat: see `copies.py`
    remembers = False  # whether it cannot play without the fields that `memory=False` leaves out

    def __init__(self, name: str, setup: Setup, seed: int | None = None) -> None:
        self.name = name
        self.setup = setup
        self._generator = np.random.default_rng(seed_or_entropy(seed))

    def under(self, setup: Setup) -> Self:
        """This agent for the same game under other options, if it can play them."""
        other = copy.copy(self)
        other.setup = setup
        return other

    def reseed(self, seed: int) -> None:
        """Gives it a new generator to sample from in `act` and `step`."""
        self._generator = np.random.default_rng(seed_or_entropy(seed))

    def checked(self, observation: Any) -> np.ndarray:
        """A caller's observations as float32, refused if they are not this game's."""
        observed = self.setup.observed
        if np.shape(observation)[-1:] == (self.setup.spec.features.LAYOUT.size,):
            raise ValueError(
                f"agent {self.name!r} takes the plain observation, and works out any features "
                'itself: call it from an environment without observation="features"'
            )
        as_observed = not self.remembers and np.shape(observation)[-1:] == (observed.size,)
        (observed if as_observed else self.setup.full).counts(observation)
        return np.asarray(observation, np.float32)

    def __repr__(self) -> str:
        return f"<{self.setup.spec.title} agent {self.name!r}>"


class Policy(BasePolicy):
    """A subclass supplies `compute_probabilities`; this class checks the input and samples."""

    def act(self, observation: Any, action_mask: Any) -> Any:
        """An int for one position; an (N,) array for (N, D) observations.

        A row with an empty mask, such as a finished game in a vector env, gets action 0.
        """
        probabilities = self.probabilities(observation, action_mask)
        rows = probabilities.reshape(-1, self.setup.num_actions)
        actions = sample(rows, self._generator.random(len(rows)))
        return (
            int(actions[0])
            if probabilities.ndim == 1
            else actions.reshape(probabilities.shape[:-1])
        )

    def probabilities(self, observation: Any, action_mask: Any) -> np.ndarray:
        """Each action's probability, in the shape of the mask."""
        vectors = self.checked(observation)
        masks = checked_masks(action_mask, (*vectors.shape[:-1], self.setup.num_actions))
        rows = vectors.reshape(-1, vectors.shape[-1])
        legal = masks.reshape(-1, masks.shape[-1])
        live = legal.any(axis=1)
        if live.all():
            return self.compute_probabilities(rows, legal).reshape(masks.shape)
        probabilities = np.zeros(legal.shape, np.float32)
        if live.any():
            probabilities[live] = self.compute_probabilities(rows[live], legal[live])
        return probabilities.reshape(masks.shape)

    def compute_probabilities(self, vectors: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """(N, A) probabilities for checked (N, D) observations and (N, A) masks."""
        raise NotImplementedError


class StatefulPolicy(BasePolicy):
    """A subclass supplies `initial_state` and `advance`; this class checks the input and samples.

    Like a `Policy`, it samples from its seat's random stream.
    """

    reads_events = True  # False saves the cost of logging events

    def initial_state(self, count: int) -> Any:
        raise NotImplementedError

    def advance(
        self, observations: np.ndarray, masks: np.ndarray, state: Any, events: Events | None
    ) -> tuple[np.ndarray, Any]:
        """(N, A) probabilities and the next state, for checked (N, D) observations and masks."""
        raise NotImplementedError

    def probabilities(
        self, observations: Any, action_masks: Any, state: Any, events: Events | None = None
    ) -> tuple[np.ndarray, Any]:
        """Like `step`, with each action's probability in place of one action."""
        observations = self.checked(observations)
        if observations.ndim != 2:
            raise ValueError(f"observations must have shape (N, D), not {observations.shape}")
        if self.reads_events and events is None:
            raise ValueError(f"agent {self.name!r} reads events: pass events=(events, counts)")
        masks = checked_masks(action_masks, (len(observations), self.setup.num_actions))
        ended = np.flatnonzero(~masks.any(axis=1))
        masks[ended, 0] = True
        probabilities, state = self.advance(observations, masks, state, events)
        if len(ended):  # their next observations are of new games
            states = RecurrentStates(state, len(masks))
            states[ended] = self.initial_state(len(ended))
            probabilities[ended], state = 0, states[np.arange(len(masks))]
        return probabilities, state

    def step(
        self, observations: Any, action_masks: Any, state: Any, events: Events | None = None
    ) -> tuple[np.ndarray, Any]:
        probabilities, state = self.probabilities(observations, action_masks, state, events)
        return sample(probabilities, self._generator.random(len(probabilities))), state


def sample(probabilities: np.ndarray, random: np.ndarray) -> np.ndarray:
    """An action for each row, given a random number in [0, 1).

    An action of probability 0 is never taken, whatever the rounding. A row of zeros gives 0.
    """
    totals = np.cumsum(probabilities, axis=1, dtype=np.float64)
    return (totals > random[:, None] * totals[:, -1:]).argmax(axis=1)


def checked_masks(action_mask: Any, shape: tuple[int, ...]) -> np.ndarray:
    masks = np.asarray(action_mask)
    if masks.dtype.kind not in "biuf":
        raise TypeError(f"an action mask holds zeros and ones, not {masks.dtype}")
    if masks.shape != shape:
        raise ValueError(f"the action mask must have shape {shape}, not {masks.shape}")
    legal = masks == 1
    if not (legal | (masks == 0)).all():
        raise ValueError("an action mask holds only zeros and ones")
    if legal.ndim == 1 and not legal.any():
        raise ValueError(
            "the action mask is all zeros: that seat is not to move, or the game is over"
        )
    return legal
