"""The batch environment under `observation="features"`."""

from typing import Any

import numpy as np

from gopoo_env.engine.batch_kernels import Outputs
from gopoo_env.envs.batch import BatchEnv, BatchStep, checked_actions
from gopoo_env.envs.features import FeatureObserver


class FeatureBatchEnv(BatchEnv):
    """Its masks, the actions that it takes and those of `bot_actions` follow the features."""

    _order: np.ndarray  # (N, M, A): the game's action behind each of the masks' entries

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._features = FeatureObserver(self.setup)

    def reset(self, seed: Any = None) -> BatchStep:
        return self._with_features(super().reset(seed))

    def step(self, actions: Any) -> BatchStep:
        batch = self._live_batch()
        chosen = checked_actions(self.setup, actions, batch.legal, batch.seats, self._order)
        return self._with_features(super().step(chosen))

    def bot_actions(self, level: str, where: Any = None) -> np.ndarray:
        actions = super().bot_actions(level, where)
        return (self._order == actions[..., None]).argmax(axis=2)

    def _with_features(self, step: BatchStep) -> BatchStep:
        seen = self._features.observe(self._batch.states, self._env_of_row, step.seat.ravel())
        features, masks, self._order = (part.reshape(*step.seat.shape, -1) for part in seen)
        return step._replace(observation=features, action_mask=masks)

    def _observations_of(
        self, states: np.ndarray, envs: np.ndarray, seats: np.ndarray
    ) -> np.ndarray:
        return self._features.observe(states, envs, seats).features

    def _final_observations(self, outputs: Outputs) -> np.ndarray:
        finished, players = (outputs.terminated | outputs.truncated).nonzero()[0], self.num_players
        states = np.frombuffer(self._batch.finished_words, self.setup.spec.dtype)
        seats = np.tile(np.arange(players), len(finished))
        features = self._observations_of(states, finished.repeat(players), seats)
        return features.reshape(len(finished), players, features.shape[1])
