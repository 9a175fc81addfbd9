"""What the AEC and Parallel environments share: agents, spaces, dealing and rendering."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from gopoo_env._checks import brief
from gopoo_env._pickling import VersionedPickle
from gopoo_env.envs.common import chosen_deal, not_reset, seed_after, vector_space
from gopoo_env.envs.features import observation_space, observer_for
from gopoo_env.envs.rendering import RENDER_FPS, RENDER_MODES, Renderer
from gopoo_env.games.game import Game
from gopoo_env.games.setup import Setup


class PettingZooBase(VersionedPickle):
    def __init__(self, setup: Setup, renderer: Renderer, observation: str) -> None:
        renderer.check_view(setup.num_players)
        spec = setup.spec
        self.setup = setup
        self._renderer = renderer
        self._features = observer_for(observation, setup)
        self._observe = self._features.observe_game if self._features else Game.observe
        self._game: Game | None = None
        self._next_seed: int | None = None
        self._watcher: Callable[[Game], None] | None = None
        self._abandoned: Game | None = None
        self.render_mode = renderer.mode
        self.metadata = {
            "name": f"{spec.name}_v{spec.version}",
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "is_parallelizable": spec.simultaneous,
        }
        self.possible_agents = [f"player_{seat}" for seat in range(setup.num_players)]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.observation_spaces: dict[str, spaces.Space] = {
            agent: self._new_observation_space() for agent in self.possible_agents
        }
        self.action_spaces: dict[str, spaces.Space] = {
            agent: spaces.Discrete(setup.num_actions) for agent in self.possible_agents
        }
        self.state_space = vector_space(setup.state)

    @property
    def game(self) -> Game:
        """The game behind this environment. It holds every hidden card."""
        if self._game is None:
            raise not_reset()
        return self._game

    @property
    def max_cycles(self) -> int | None:
        return self.setup.options.max_cycles

    @max_cycles.setter
    def max_cycles(self, limit: int | None) -> None:
        """Takes effect at the next reset. PettingZoo's tests assign to it."""
        self.setup = self.setup.changed(max_cycles=limit)

    def observation_space(self, agent: str) -> spaces.Space:
        """Gives an agent's observation space.

        Args:
            agent: Its name.

        Returns:
            A `Dict` of `observation` and `action_mask`, or with `flat=True` a `Box`.

        Raises:
            ValueError: If there is no such agent.
        """
        self._seat_of(agent)
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        """Gives an agent's action space.

        Args:
            agent: Its name.

        Returns:
            A `Discrete` space.

        Raises:
            ValueError: If there is no such agent.
        """
        self._seat_of(agent)
        return self.action_spaces[agent]

    def state(self) -> np.ndarray:
        """Gives the whole state, with the hidden cards. It is for critics, never for policies.

        Returns:
            The vector `game.state(0)`.

        Raises:
            RuntimeError: If no game has been dealt.
        """
        return self.game.state(0)

    def watch(self, watcher: Callable[[Game], None]) -> None:
        """Calls `watcher` with each game as it ends, or is abandoned."""
        self._watcher, self._abandoned = watcher, self._game

    def close(self) -> None:
        """Closes any window. If the environment is recorded, it saves the unfinished game."""
        self._abandon_game()
        self._renderer.close()

    def _new_observation_space(self) -> spaces.Space:
        return spaces.Dict(
            observation=observation_space(self.setup, self._features),
            action_mask=spaces.Box(0, 1, (self.setup.num_actions,), np.int8),
        )

    def _seat_of(self, agent: str) -> int:
        try:
            return self._seats[agent]
        except (KeyError, TypeError):
            agents = ", ".join(self.possible_agents)
            raise ValueError(f"there is no agent {brief(agent)}; the agents are {agents}") from None

    def _deal(self, seed: int | None, options: Any) -> None:
        seed = self._next_seed if seed is None else seed
        game = self.setup.new_game(seed, chosen_deal(options))
        self._next_seed = seed_after(self.setup, seed)
        self._abandon_game()
        self._game = game
        self.agents = self.possible_agents.copy()

    def _abandon_game(self) -> None:
        game, is_new = self._game, self._game is not self._abandoned
        if self._watcher and game and is_new and not game.done and game.transcript().steps:
            self._abandoned = game
            self._watcher(game)
