"""The PettingZoo environments under `flat=True`: a plain vector, with the mask in the info."""

from typing import Any

import numpy as np
from gymnasium import spaces

from gopoo_env.envs.aec import TurnEnv
from gopoo_env.envs.features import observation_space
from gopoo_env.envs.parallel import ByAgent, TickEnv


class FlatTurnEnv(TurnEnv):
    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        super().reset(seed, options)
        self._put_masks_in_infos()

    def step(self, action: Any) -> None:
        super().step(action)
        self._put_masks_in_infos()

    def observe(self, agent: str) -> Any:
        return super().observe(agent)["observation"]

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        both, reward, terminated, truncated, info = super().last(observe)
        return both["observation"] if observe else None, reward, terminated, truncated, info

    def _new_observation_space(self) -> spaces.Space:
        return observation_space(self.setup, self._features)

    def _put_masks_in_infos(self) -> None:
        """In fresh dicts, since wrappers hand out `infos` itself and callers keep it."""
        masks = {agent: np.zeros(self.setup.num_actions, np.int8) for agent in self.infos}
        for seat in self.game.to_move:
            agent = self.possible_agents[seat]
            masks[agent] = super().observe(agent)["action_mask"]
        self.infos = {a: info | {"action_mask": masks[a]} for a, info in self.infos.items()}


class FlatTickEnv(TickEnv):
    def _new_observation_space(self) -> spaces.Space:
        return observation_space(self.setup, self._features)

    def _look(self, offenders: tuple[int, ...]) -> tuple[ByAgent, ByAgent]:
        observations, infos = super()._look(offenders)
        for agent, both in observations.items():
            infos[agent]["action_mask"] = both["action_mask"]
        return {agent: both["observation"] for agent, both in observations.items()}, infos
