"""The native Gymnasium vector environment."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from gopoo_env._checks import brief
from gopoo_env.envs.common import chosen_deal, table_seeds, vector_space
from gopoo_env.envs.learner import LearnerTables
from gopoo_env.envs.rendering import RENDER_FPS, RENDER_MODES

AUTORESET_MODES = (AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP)
Info = dict[str, Any]


class NativeVectorEnv(VectorEnv):
    """Plays the same games as a `SyncVectorEnv` of the single env, in compiled code."""

    metadata = {  # noqa: RUF012
        "render_modes": list(RENDER_MODES),
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        modes = [mode for mode in AUTORESET_MODES if autoreset_mode in (mode, mode.value)]
        if not modes:
            raise ValueError(
                f"autoreset_mode must be 'NextStep' or 'SameStep', not {brief(autoreset_mode)}"
            )
        self.autoreset_mode = modes[0]
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._learner = learner = LearnerTables(game, num_envs, **options)
        self.num_envs = learner.count
        self.render_mode = learner.renderer.mode
        self.single_observation_space = vector_space(learner.setup.observed)
        self.single_action_space = Discrete(learner.setup.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        learner = self._learner
        if chosen_deal(options) is not None or "reset_mask" in (options or ()):
            raise ValueError("a chosen deal or a reset_mask needs vectorization_mode='sync'")
        fresh = seed is not None or not learner.dealt
        learner.deal(learner.everyone, table_seeds(seed, self.num_envs) if fresh else None)
        if self.render_mode == "human":
            self.render()
        return self._look()

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        learner = self._learner
        due = np.flatnonzero(learner.seated.finished)  # under NextStep, those that ended last time
        rewards, terminated, truncated = learner.step(actions)
        terminated[due] = truncated[due] = False
        endings = {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            due = np.flatnonzero(terminated | truncated)
            endings = self._endings(terminated | truncated) if len(due) else {}
        if len(due):
            learner.deal(due)
        observations, info = self._look()
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminated, truncated, info | endings

    def action_masks(self) -> np.ndarray:
        return self._learner.observe()[1]

    def render(self) -> tuple[Any, ...]:
        return tuple(map(self._learner.render, range(self.num_envs)))

    def close_extras(self, **kwargs: Any) -> None:
        self._learner.renderer.close()

    def _look(self) -> tuple[np.ndarray, Info]:
        learner = self._learner
        observations, masks = learner.observe()
        info = {
            "action_mask": masks,
            "illegal_action": learner.seat_flag("offenders"),
            "seat": learner.seats.copy(),
        }
        return observations, info | {f"_{key}": np.ones(self.num_envs, bool) for key in info}

    def _endings(self, finished: np.ndarray) -> Info:
        observations, info = self._look()
        final = np.full(self.num_envs, None, object)
        for index in np.flatnonzero(finished):
            final[index] = observations[index]
        return {
            "final_obs": final,
            "_final_obs": finished,
            "final_info": info | {key: finished.copy() for key in info if key.startswith("_")},
            "_final_info": finished.copy(),
        }
