"""The PettingZoo Parallel environment, for games in which all seats choose at once."""

from collections.abc import Mapping
from typing import Any

from pettingzoo import ParallelEnv

from gopoo_env._checks import brief
from gopoo_env.envs.common import game_over
from gopoo_env.envs.pettingzoo_base import PettingZooBase

ByAgent = dict[str, Any]


class TickEnv(PettingZooBase, ParallelEnv):  # type: ignore[misc]
    """The PettingZoo Parallel environment, in which all the seats choose at once.

    It also has `game`, `observation_space`, `action_space`, `state` and `close`, as `TurnEnv` does.
    """

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        """Deals a game.

        Args:
            seed: It decides this game and those that follow it.
            options: A dict that may hold a `deal`, as `Game` takes it.

        Returns:
            The observations and the infos, each in a dict by agent.

        Raises:
            ValueError: If `options` holds a bad deal, or an option that is fixed when the
                environment is made.
        """
        self._deal(seed, options)
        if self._renderer.follows:
            self._renderer.follow(self.game, 0, is_new=True)
        return self._look(offenders=())

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Plays one tick.

        Args:
            actions: A dict with an action for every agent.

        Returns:
            `(observations, rewards, terminations, truncations, infos)`, each in a dict by agent.

        Raises:
            ValueError: If the dict's keys are not the agents, or an action is illegal and
                `illegal_action="raise"`.
            RuntimeError: If no game has been dealt, or the game is over.
        """
        game, agents = self.game, self.possible_agents
        if game.done:
            raise game_over()
        if not isinstance(actions, Mapping) or actions.keys() != self._seats.keys():
            raise ValueError(
                f"step() takes a dict with an action for each of {', '.join(agents)}, "
                f"not {brief(actions)}"
            )
        chosen = [actions[agent] for agent in agents]
        if self._features:
            chosen = [self._features.game_action(game, *each) for each in enumerate(chosen)]
        game.step(*chosen)
        truncated, offenders = False, tuple[int, ...]()
        if game.done:
            _, _, truncated, offenders = game.result()
            self.agents = []
            if self._watcher:
                self._watcher(game)
        if self._renderer.follows:
            self._renderer.follow(game, 0, is_new=False)
        observations, infos = self._look(offenders)
        return (
            observations,
            dict(zip(agents, game.rewards, strict=True)),
            dict.fromkeys(agents, game.done and not truncated),
            dict.fromkeys(agents, truncated),
            infos,
        )

    def render(self) -> Any:
        """Shows seat 0's view, unless `render_view` chose another.

        Returns:
            Text, a picture, a list of them or None, as in `SingleEnv`.

        Raises:
            RuntimeError: If no game has been dealt.
        """
        return self._renderer.render(self.game, 0)

    def _look(self, offenders: tuple[int, ...]) -> tuple[ByAgent, ByAgent]:
        observations, infos = {}, {}
        for agent, seat in self._seats.items():
            vector, mask = self._observe(self.game, seat)
            observations[agent] = {"observation": vector, "action_mask": mask}
            # No mask here: TorchRL fails on one that is in both the observation and the info.
            infos[agent] = {"illegal_action": int(seat in offenders)}
        return observations, infos
