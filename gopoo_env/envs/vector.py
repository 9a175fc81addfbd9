"""The native Gymnasium vector environment."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from gopoo_env._checks import brief, seed_or_entropy
from gopoo_env.agents.spec import AgentLike
from gopoo_env.envs.common import DealsFromNpRandom, chosen_deal, env_seeds, not_reset
from gopoo_env.envs.learner import LearnerEnvs, one_by_one
from gopoo_env.envs.rendering import LIST_MODES, RENDER_FPS, RENDER_MODES, warn_of_no_mode
from gopoo_env.games.setup import Setup

COMMON_ATTRIBUTES = (
    "setup",
    "spec",
    "metadata",
    "render_mode",
    "observation_space",
    "action_space",
)
Info = dict[str, Any]


class NativeVectorEnv(DealsFromNpRandom, VectorEnv):
    """The Gymnasium vector environment, which steps all its games in compiled code.

    Make it with `gymnasium.make_vec("gopoo_env:GoPoo-v0", num_envs)`. That takes the keyword
    arguments of `SingleEnv`, and this one. It plays the same games as a `SyncVectorEnv` would.

    Keyword Args:
        autoreset_mode: With "NextStep", the default, a finished environment returns its last
            observation and ignores its next action. With "SameStep" it returns the next game's
            observation, and the last is in `info["final_obs"]`. With "Disabled" it waits for you to
            reset it.
    """

    metadata = {  # noqa: RUF012
        "render_modes": [*RENDER_MODES, *LIST_MODES],
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        *,
        disable_env_checker: bool | None = None,  # gymnasium.make's; there is no checker to disable
        **options: Any,
    ) -> None:
        modes = [mode for mode in AutoresetMode if autoreset_mode in (mode, mode.value)]
        if not modes:
            raise ValueError(
                "autoreset_mode must be 'NextStep', 'SameStep' or 'Disabled', "
                f"not {brief(autoreset_mode)}"
            )
        self.autoreset_mode = modes[0]
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._learner = learner = LearnerEnvs(game, num_envs, **options)
        self.num_envs = learner.count
        self.render_mode = learner.renderer.mode
        self.single_observation_space = learner.observation_space
        self.single_action_space = Discrete(learner.setup.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def setup(self) -> Setup:
        return self._learner.setup

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Any, Info]:
        """Deals a game in every environment, or in some.

        Args:
            seed: One seed, of which environment i gets `seed + i`, or a list with one for each.
            options: A dict that may hold a `deal`, and a `reset_mask`, which is true for each
                environment to reset.

        Returns:
            The (N, D) observations, and an info with an array for each key.

        Raises:
            ValueError: If the deal or the mask is bad, or `options` holds an option that is fixed
                when the environment is made.
            RuntimeError: If the first reset leaves out some environments.
            AgentError: If an opponent fails.
        """
        learner, deal = self._learner, chosen_deal(options)
        chosen = self._checked_reset_mask((options or {}).get("reset_mask"))
        env_seeds(seed, self.num_envs)  # refuse before any change
        if deal is not None:
            learner.setup.spec.read_deal(deal, learner.setup.options)
        if seed is not None and not np.ndim(seed):
            super().reset(seed=seed_or_entropy(seed))
        learner.reset(seed, deal, self._generator_to_deal_from(), chosen)
        return self._observe(chosen)

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, Info]:
        """Plays the learner's action in every environment.

        Args:
            actions: N integers.

        Returns:
            `(observations, rewards, terminated, truncated, info)`, with a row for each environment.

        Raises:
            ValueError: If an action is illegal and `illegal_action="raise"`.
            AgentError: If an opponent fails. Call `reset` to go on.
            RuntimeError: If no games have been dealt, or one is over and `autoreset_mode` is
                "Disabled".
        """
        learner = self._learner
        due = learner.finished.nonzero()[0]  # those that ended last time, and were not reset
        if len(due) and self.autoreset_mode == AutoresetMode.DISABLED:
            raise RuntimeError(
                f"the game in env {due[0]} is over: call reset(options={{'reset_mask': ...}})"
            )
        rewards, terminated, truncated = learner.step(actions)
        terminated[due] = truncated[due] = False
        endings = {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            due = np.flatnonzero(terminated | truncated)
            endings = self._final_info(terminated | truncated) if len(due) else {}
        if len(due):
            learner.deal(due)
        observations, info = self._observe()
        return observations, rewards, terminated, truncated, info | endings

    def action_masks(self) -> np.ndarray:
        """Gives the learner's action masks.

        Returns:
            An (N, A) array that is 1 for each legal action.

        Raises:
            RuntimeError: If no games have been dealt.
        """
        return self._learner.observe()[1]

    def swap_opponents(self, opponents: AgentLike) -> None:
        """Changes the opponents, from each environment's next episode on.

        Args:
            opponents: An agent, a list or a pool, as when the environment is made.

        Raises:
            ValueError: If an opponent cannot be loaded.
        """
        self._learner.swap_opponents(opponents)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Calls a method of each environment, or reads an attribute, as a `SyncVectorEnv` does.

        Args:
            name: "action_masks", "render", "swap_opponents", "seat", or an attribute that all the
                environments share, such as "observation_space".
            *args: The method's arguments.
            **kwargs: The method's keyword arguments.

        Returns:
            A result for each environment.

        Raises:
            AttributeError: For any other name. Those need `vectorization_mode="sync"`.
        """
        if name == "action_masks":
            return tuple(self.action_masks())
        if name == "render":
            return tuple(map(self._learner.render, range(self.num_envs)))
        if name == "swap_opponents":
            self.swap_opponents(*args, **kwargs)
            return (None,) * self.num_envs
        if name == "seat":
            return tuple(self._learner.seats.tolist())
        if name not in COMMON_ATTRIBUTES:
            raise AttributeError(
                f"the envs have action_masks, render, swap_opponents, seat and "
                f"{', '.join(COMMON_ATTRIBUTES)}; {brief(name)} needs vectorization_mode='sync'"
            )
        return (getattr(self, f"single_{name}" if "space" in name else name),) * self.num_envs

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        raise AttributeError(f"cannot set {brief(name)}: pass options to make_vec instead")

    def render(self) -> Any:
        """Shows every environment's position.

        Returns:
            A tuple with a frame for each, as in `SingleEnv`. Without a `render_mode` it warns, and
            returns None.
        """
        return self.call("render") if self.render_mode else warn_of_no_mode()

    def close_extras(self, **kwargs: Any) -> None:
        self._learner.renderer.close()

    def _checked_reset_mask(self, mask: Any) -> np.ndarray:
        if mask is None:
            return np.ones(self.num_envs, bool)
        chosen = np.asarray(mask)
        if chosen.dtype != bool or chosen.shape != (self.num_envs,) or not chosen.any():
            raise ValueError(
                f"a reset_mask is {self.num_envs} bools, some of them True, not {brief(mask)}"
            )
        if not (self._learner.dealt or chosen.all()):
            raise not_reset()
        return chosen

    def _observe(self, chosen: np.ndarray | bool = True) -> tuple[Any, Info]:
        """The info is flagged as present for the `chosen` envs."""
        learner = self._learner
        observations, masks = learner.observe()
        info = {"action_mask": masks, **learner.infos(), "seat": learner.seats.copy()}
        present = np.full(self.num_envs, chosen)
        return observations, info | {f"_{key}": present.copy() for key in info}

    def _final_info(self, finished: np.ndarray) -> Info:
        observations, info = self._observe(finished)
        rows = one_by_one(observations)
        final = np.full(self.num_envs, None, object)
        for index in np.flatnonzero(finished):
            final[index] = rows[index]
        return {
            "final_obs": final,
            "_final_obs": finished,
            "final_info": info,
            "_final_info": finished.copy(),
        }
