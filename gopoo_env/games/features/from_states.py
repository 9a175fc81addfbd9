"""A network's inputs straight from state records: the fast path, for training and search."""

import functools
from typing import Any, NamedTuple

import numpy as np

from gopoo_env.games.features import features_of
from gopoo_env.games.setup import Setup
from gopoo_env.games.spec import GameSpec


class Positions(NamedTuple):
    inputs: np.ndarray  # (N, F) float32
    actions: np.ndarray  # (N, A): the game's action behind each of the network's outputs
    masks: np.ndarray  # (N, A) bools, by output
    privileged: np.ndarray  # (N, S) for a critic; S is 0 unless it was asked for


class Featurizer:
    """Computes features for up to `seats` players. `kept` indexes those that can be nonzero.

    `version` is the version of the game's features, or None for the raw observation.
    """

    def __init__(self, setup: Setup, seats: int, version: int | None = 1) -> None:
        self.setup, self.seats, self.version = setup, seats, version
        self.remembers = setup.is_full
        blank = np.zeros((1, setup.state.size), np.float32)
        inputs, _, privileged = self._features_of(blank)
        self.full_size, self.privileged_size = inputs.shape[1], privileged.shape[1]
        self.kept = (
            self._compiled.kept_inputs(seats, version) if self._compiled else np.arange(inputs.size)
        )

    @property
    def _compiled(self) -> Any:
        return self.setup.spec.features.COMPILED if self.version else None

    @property
    def kernel(self) -> Any:
        """The function that writes these features, not yet compiled."""
        return self._compiled.kernel_for(self.seats, self.version)

    def of_states(
        self, states: np.ndarray, envs: np.ndarray, seats: np.ndarray, privileged: int = 0
    ) -> Positions:
        """`privileged` is the width of the critic's input: 0, or at least `privileged_size`.

        Any extra columns are left as zeros for the caller to fill.
        """
        setup, count = self.setup, len(envs)
        hidden = np.zeros((count, privileged), np.float32)
        if self._compiled is None and count:
            masks = setup.observe(states, envs, seats)[1].view(bool)
            found = self.of_state_vectors(setup.reveal(states, envs, seats), masks)
            hidden[:, : self.privileged_size] = found.privileged[:, :privileged]
            return found._replace(privileged=hidden)
        found = Positions(
            np.empty((count, len(self.kept)), np.float32),
            np.empty((count, setup.num_actions), np.int8),
            np.empty((count, setup.num_actions), bool),
            hidden,
        )
        if count:
            kernel = compiled(setup.spec, self.kernel)
            kernel(states, envs, seats, setup.deck_counts, self.remembers, *found)
        return found

    def of_state_vectors(self, vectors: np.ndarray, masks: np.ndarray) -> Positions:
        """Like `of_states`, from (N, S) state vectors and bool masks."""
        inputs, actions, privileged = self._features_of(vectors)
        inputs = np.ascontiguousarray(inputs[:, self.kept])
        return Positions(inputs, actions, np.take_along_axis(masks, actions, axis=1), privileged)

    def _features_of(self, vectors: np.ndarray) -> Any:
        setup, visible = self.setup, self.setup.observed.size
        if self.version:
            return features_of(setup, setup.state, vectors, self.remembers, self.version)
        actions = np.tile(np.arange(setup.num_actions), (len(vectors), 1))
        return vectors[:, :visible], actions, vectors[:, visible:]


@functools.cache
def compiled(spec: GameSpec, kernel: Any) -> Any:
    """Compiles a function in the style of `engine.kernels` with this game's rules, once."""
    return spec.kernels.compile(kernel)
