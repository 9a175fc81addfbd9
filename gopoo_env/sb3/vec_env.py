"""The Stable-Baselines3 environment: a native `VecEnv` that feeds MaskablePPO its masks."""

import time
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from gopoo_env._checks import brief, one_of, seed_or_entropy
from gopoo_env._extras import needs_extra
from gopoo_env._pickling import VersionedPickle
from gopoo_env.agents.spec import AgentLike
from gopoo_env.envs.common import checked_num_envs, chosen_deal, env_seeds, not_reset
from gopoo_env.envs.learner import LearnerEnvs, one_by_one
from gopoo_env.envs.rendering import LIST_MODES, RENDER_FPS, RENDER_MODES
from gopoo_env.games import GAMES

with needs_extra("train", "gopoo_env.sb3"):
    from stable_baselines3.common.vec_env import VecEnv


def make_vec_env(
    env_id: str, n_envs: int = 1, seed: int | None = None, **options: Any
) -> "NativeVecEnv":
    """Makes a vectorised environment for Stable-Baselines3, with masks for `MaskablePPO`.

    Args:
        env_id: "GoPoo-v0" or "Poopyhead-v0".
        n_envs: The number of environments.
        seed: Environment i starts from `seed + i`. Without a seed, the deals are random.
        **options: The keyword arguments of `SingleEnv`, such as `opponents` and `observation`, and
            the game's options.

    Returns:
        The environment.

    Raises:
        TypeError: If the game has no such option.
        ValueError: If an opponent cannot be loaded, or cannot play under these options.
    """
    games = {entry.gymnasium_id: game for game, entry in GAMES.items()}
    name = env_id.removeprefix("gopoo_env:") if isinstance(env_id, str) else env_id
    env = NativeVecEnv(games[one_of("env_id", name, games)], n_envs, **options)
    if seed is not None:
        env.seed(seed)
    return env


class NativeVecEnv(VersionedPickle, VecEnv):
    """The `VecEnv` that `make_vec_env` returns, which steps all its games in compiled code.

    A finished episode's info has `episode`, as from a `Monitor`, and `is_success`, which is true
    after a win.

    Args:
        game: "gopoo" or "poopyhead".
        n_envs: The number of environments.
        **options: As in `make_vec_env`.
    """

    def __init__(self, game: str, n_envs: int, **options: Any) -> None:
        self._learner = learner = LearnerEnvs(game, checked_num_envs(n_envs, "n_envs"), **options)
        self.setup = setup = learner.setup
        self.render_mode = learner.renderer.mode
        self._masks: np.ndarray | None = None
        self._actions: Any = None
        self._returns = np.zeros(learner.count)
        self._lengths = np.zeros(learner.count, np.int64)
        self._started = time.time()
        super().__init__(learner.count, learner.observation_space, Discrete(setup.num_actions))
        self.metadata: dict[str, Any] = {
            "render_modes": [*RENDER_MODES, *LIST_MODES],
            "render_fps": RENDER_FPS,
        }

    def seed(self, seed: int | None = None) -> list[Any]:
        """Takes effect at the next reset: env i gets seed + i."""
        self._seeds = env_seeds(seed_or_entropy(seed), self.num_envs).tolist()
        return list(self._seeds)

    def reset(self) -> Any:
        learner = self._learner
        if any(chosen_deal(options) is not None for options in self._options):
            raise ValueError("a chosen deal needs single envs, such as those in a DummyVecEnv")
        learner.reset(None if self._seeds[0] is None else self._seeds)
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        observations, self._masks = learner.observe()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        learner = self._learner
        rewards, terminated, truncated = learner.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        dones = terminated | truncated
        start = {"illegal_action": 0, "TimeLimit.truncated": False}
        infos: list[dict[str, Any]] = [start.copy() for _ in range(self.num_envs)]
        for index in np.flatnonzero(learner.infos()["illegal_action"]).tolist():
            infos[index]["illegal_action"] = 1
        if dones.any():
            finished = np.flatnonzero(dones)
            self._describe_endings(finished, truncated & ~terminated, infos)
            learner.deal(finished)
        observations, self._masks = learner.observe()
        return observations, rewards.astype(np.float32), dones, infos

    def action_masks(self) -> np.ndarray:
        """Gives the learner's action masks.

        Returns:
            An (N, A) array that is 1 for each legal action.

        Raises:
            RuntimeError: If no games have been dealt.
        """
        if self._masks is None:
            raise not_reset()
        return self._masks.copy()

    def set_opponents(self, opponents: AgentLike) -> Any:
        """Changes the opponents at once. It abandons the games in progress, as `reset` does.

        Args:
            opponents: An agent, a list or a pool, as `SingleEnv` takes them.

        Returns:
            The new games' first observations.

        Raises:
            ValueError: If an opponent cannot be loaded.
        """
        self._learner.seat_opponents(opponents)
        return self.reset()

    def swap_opponents(self, opponents: AgentLike) -> None:
        """Changes the opponents, from each environment's next episode on. A callback may call it.

        Args:
            opponents: An agent, a list or a pool, as `SingleEnv` takes them.

        Raises:
            ValueError: If an opponent cannot be loaded.
        """
        self._learner.swap_opponents(opponents)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        """Calls a method of some or all of the environments.

        Args:
            method_name: "action_masks", "render" or "swap_opponents".
            *args: The method's arguments.
            indices: The environments to call it on, by default all.
            **kwargs: The method's keyword arguments.

        Returns:
            A list with a result for each.

        Raises:
            AttributeError: For any other method.
        """
        if method_name == "action_masks":
            masks = self.action_masks()
            return list(masks if indices is None else masks[list(self._get_indices(indices))])
        if method_name == "render":
            return [self._learner.render(index) for index in self._get_indices(indices)]
        if method_name == "swap_opponents":
            envs = self._learner.everyone[list(self._get_indices(indices))]
            self._learner.swap_opponents(*args, **kwargs, envs=envs)
            return [None] * len(envs)
        raise AttributeError(
            f"the envs have action_masks, render and swap_opponents, not {brief(method_name)}"
        )

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        if attr_name == "opponent_pool":
            return list(map(self._learner.pool_of, self._get_indices(indices)))
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise AttributeError(f"cannot set {attr_name!r}: pass options to make_vec_env instead")

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        # SB3 asks for a Monitor to learn whether it may trust info["episode"], and it may.
        return [wrapper_class.__name__ == "Monitor"] * len(list(self._get_indices(indices)))

    def get_images(self) -> list[Any]:
        return self.env_method("render")

    def render(self, mode: str | None = None) -> Any:
        """Pictures are tiled. Text and lists of frames come in a list, one for each env."""
        is_listed = self.render_mode in ("ansi", *LIST_MODES)
        return self.get_images() if is_listed else super().render(mode)

    def close(self) -> None:
        self._learner.renderer.close()

    def _describe_endings(self, finished: np.ndarray, truncated: np.ndarray, infos: Any) -> None:
        learner, elapsed = self._learner, round(time.time() - self._started, 6)
        figures = learner.infos()
        observations = one_by_one(learner.observe(finished)[0])
        for index, observation in zip(finished.tolist(), observations, strict=True):
            episode: dict[str, Any] = {
                "r": float(self._returns[index]),
                "l": int(self._lengths[index]),
            }
            infos[index] |= {
                **{name: by_env[index].item() for name, by_env in figures.items()},
                "TimeLimit.truncated": bool(truncated[index]),
                "terminal_observation": observation,
                "episode": episode | {"t": elapsed},
            }
        self._returns[finished] = self._lengths[finished] = 0
