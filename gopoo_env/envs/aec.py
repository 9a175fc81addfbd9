"""The PettingZoo AEC environment.

It does the standard wrappers' checks itself, since those would cost twenty times as much as a step.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pettingzoo import AECEnv

from gopoo_env._checks import brief
from gopoo_env.engine.record import MOVE_SHIFTS
from gopoo_env.envs.common import game_over, not_reset
from gopoo_env.envs.pettingzoo_base import PettingZooBase
from gopoo_env.envs.rendering import Renderer
from gopoo_env.games.setup import Setup

Observation = dict[str, np.ndarray]


class TurnEnv(PettingZooBase, AECEnv):  # type: ignore[misc]
    """The PettingZoo AEC environment, in which the seats act one at a time.

    The agents are called "player_0", "player_1" and so on. In Poopyhead, each choice stays hidden
    until all the seats have chosen.
    """

    def __init__(self, setup: Setup, renderer: Renderer, observation: str) -> None:
        super().__init__(setup, renderer, observation)
        self._stepped = False

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deals a game.

        Args:
            seed: It decides this game and those that follow it.
            options: A dict that may hold a `deal`, as `Game` takes it.

        Raises:
            ValueError: If `options` holds a bad deal, or an option that is fixed when the
                environment is made.
        """
        self._deal(seed, options)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {a: {"illegal_action": 0} for a in self.agents}
        self._move = 0  # the choices made so far in this step, a byte each
        self._rewarded = False
        self._stepped = True
        self._seat = self.game.to_move[0]
        self.agent_selection = self.possible_agents[self._seat]
        if self._renderer.follows:
            self._renderer.follow(self.game, self._seat, is_new=True)

    def observe(self, agent: str) -> Observation:
        """Gives what an agent can see.

        Args:
            agent: Its name, such as "player_0".

        Returns:
            A dict of `observation` and `action_mask`, or with `flat=True` the observation alone.
            The mask is all zeros unless that agent has a choice to make in this step.

        Raises:
            ValueError: If there is no such agent.
            RuntimeError: If no game has been dealt.
        """
        seat = self._seat_of(agent)
        vector, mask = self._observe(self.game, seat)
        if seat < self._seat:  # it has chosen already, or it is not to move
            mask.fill(0)
        return {"observation": vector, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Gives what the agent that acts next needs to know.

        Args:
            observe: If false, the observation is None.

        Returns:
            `(observation, reward, terminated, truncated, info)`. The reward is all that the agent
            has earned since it last acted.

        Raises:
            RuntimeError: If no game has been dealt, or every agent has taken its final step.
        """
        game = self._game
        if game is None or not self.agents:
            raise not_reset() if game is None else game_over()
        agent = self.agent_selection
        observation = None
        if observe:
            vector, mask = self._observe(game, self._seats[agent])
            observation = {"observation": vector, "action_mask": mask}
        return (
            observation,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent].copy(),
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:  # type: ignore[override]
        """Iterates over the agents in the order in which they act.

        Args:
            max_iter: The most turns to give.

        Returns:
            An iterator of names, which ends when every agent has taken its final step.

        Raises:
            RuntimeError: If no game has been dealt, or a pass of the loop calls neither `step` nor
                `reset`.
        """
        if self._game is None:
            raise not_reset()
        self._stepped = True
        return self._turns(max_iter)

    def _turns(self, turns_left: int) -> Iterator[str]:
        while self.agents and turns_left > 0:
            if not self._stepped:
                raise RuntimeError("call step() or reset() in each pass of the agent_iter() loop")
            self._stepped = False
            turns_left -= 1
            yield self.agent_selection

    def step(self, action: Any) -> None:
        """Plays an action for the agent that acts next.

        Args:
            action: The action's number. After the game ends, each agent takes a final step with
                None.

        Raises:
            ValueError: If the action is illegal and `illegal_action="raise"`, or a final step is
                not None.
            RuntimeError: If no game has been dealt, or every agent has taken its final step.
        """
        game = self._game
        if game is None or not game.to_move:
            return self._dead_step(action)
        seat = self._seat
        mover = seat - game.to_move[0]
        if self._features:
            action = self._features.game_action(game, seat, action)
        if (
            type(action) is not int
            or not 0 <= action < 32
            or not game.legal_bits[mover] >> action & 1
        ):
            action = game.checked_action(seat, action)

        self._stepped = True
        self._cumulative_rewards[self.agent_selection] = 0.0
        if self._rewarded:
            self.rewards = dict.fromkeys(self.agents, 0.0)
            self._rewarded = False
        if seat != game.to_move[-1]:
            self._move |= action << MOVE_SHIFTS[mover]
            seat += 1
        else:
            game.play_move(self._move | action << MOVE_SHIFTS[mover])
            self._move = 0
            if game.setup.dense or not game.to_move:
                self._update_rewards_and_dones()
            seat = game.to_move[0] if game.to_move else 0
        self._seat = seat
        self.agent_selection = self.possible_agents[seat]
        if self._renderer.follows:
            self._renderer.follow(game, seat, is_new=False)

    def render(self) -> Any:
        """Shows the position. `docs/watching.md` describes the modes.

        Returns:
            Text, a picture, a list of them or None, as in `SingleEnv`.

        Raises:
            RuntimeError: If no game has been dealt.
        """
        game = self.game
        return self._renderer.render(game, self._seat)

    def _update_rewards_and_dones(self) -> None:
        game = self.game
        rewards = game.rewards
        if any(rewards):
            self.rewards = dict(zip(self.agents, rewards, strict=True))
            self._rewarded = True
            self._accumulate_rewards()
        if game.done:
            result = game.result()
            self.terminations = dict.fromkeys(self.agents, not result.truncated)
            self.truncations = dict.fromkeys(self.agents, result.truncated)
            for seat in result.offenders:
                self.infos[self.possible_agents[seat]] = {"illegal_action": 1}
            if self._watcher:
                self._watcher(game)

    def _dead_step(self, action: Any) -> None:
        """After the end each agent takes one more step, with None, to collect its reward."""
        if not self.agents:
            raise not_reset() if self._game is None else game_over()
        if action is not None:
            raise ValueError(
                f"the game is over, so {self.agent_selection} steps with None, "
                f"not {brief(action)}; or call reset()"
            )
        self._stepped = True
        self._was_dead_step(None)
        self._seat = self._seats[self.agent_selection]
