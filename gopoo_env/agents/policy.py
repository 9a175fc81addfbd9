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
    """An agent that gives a probability for every action, as the bots and networks do.

    To write your own, override `compute_probabilities`. This class checks the input and samples.

    Args:
        name: What reports and replays call it.
        setup: The `setup` attribute of a `Game` with the options that it plays under.
        seed: The seed from which `act` samples.
    """

    def act(self, observation: Any, action_mask: Any) -> Any:
        """Samples an action for one position, or for each of a batch.

        Args:
            observation: One plain observation, or an (N, D) array of them.
            action_mask: Its mask, or an (N, A) array of them.

        Returns:
            An int, or N actions. In a batch, a row with an empty mask gets action 0.

        Raises:
            ValueError: As in `probabilities`.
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
        """Gives each action's probability, for one position or for each of a batch.

        Args:
            observation: One plain observation, or an (N, D) array of them.
            action_mask: Its mask, or an (N, A) array of them.

        Returns:
            An array in the shape of the mask. In a batch, a row with an empty mask is all zeros.

        Raises:
            ValueError: If the observation is not a plain one of this game, the mask does not fit
                it, or the mask of a single position is empty.
        """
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
        """Computes the policy. A subclass must override this.

        Args:
            vectors: (N, D) observations, which have been checked.
            masks: (N, A) action masks, each with a legal action.

        Returns:
            (N, A) probabilities, which must be 0 for illegal actions.
        """
        raise NotImplementedError


class StatefulPolicy(BasePolicy):
    """An agent that keeps a recurrent state, and gives a probability for every action.

    To write your own, override `initial_state` and `advance`. This class checks the input and
    samples.

    Args:
        name: What reports and replays call it.
        setup: The `setup` attribute of a `Game` with the options that it plays under.
        seed: The seed from which `step` samples.

    Attributes:
        reads_events: Set this to False if `advance` has no use for events, to save their cost.
    """

    reads_events = True  # False saves the cost of logging events

    def initial_state(self, count: int) -> Any:
        """Makes the state with which games begin. A subclass must override this.

        Args:
            count: The number of games.

        Returns:
            Arrays or tensors with a row for each game, alone or in tuples and dicts.
        """
        raise NotImplementedError

    def advance(
        self, observations: np.ndarray, masks: np.ndarray, state: Any, events: Events | None
    ) -> tuple[np.ndarray, Any]:
        """Computes the policy and the next state. A subclass must override this.

        Args:
            observations: (N, D) observations, which have been checked.
            masks: (N, A) action masks, each with a legal action.
            state: The state of these N games.
            events: `(rows, counts)`, as in `step`. It may be None if `reads_events` is false.

        Returns:
            (N, A) probabilities, and the next state.
        """
        raise NotImplementedError

    def probabilities(
        self, observations: Any, action_masks: Any, state: Any, events: Events | None = None
    ) -> tuple[np.ndarray, Any]:
        """Like `step`, but gives each action's probability in place of a sampled action.

        Args:
            observations: As in `step`.
            action_masks: As in `step`.
            state: As in `step`.
            events: As in `step`.

        Returns:
            (N, A) probabilities, and the next state. A row with an empty mask is all zeros.

        Raises:
            ValueError: As in `step`.
        """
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
        """Samples an action in each of N games.

        Args:
            observations: (N, D) plain observations.
            action_masks: (N, A) masks.
            state: What `initial_state` or the last call returned.
            events: `(rows, counts)`. The rows are those of `view.events` since each seat's last
                decision, concatenated, and the N counts say how many belong to each.

        Returns:
            N actions, and the next state. A row with an empty mask gets action 0, and its state is
            reset.

        Raises:
            ValueError: If the observations or masks do not fit, or the agent reads events and none
                are given.
        """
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
