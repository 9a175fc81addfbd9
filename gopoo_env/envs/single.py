"""The Gymnasium environment: one learner among opponents."""

from typing import Any

import gymnasium
import numpy as np

from gopoo_env._checks import MAX_SEED, seed_or_entropy
from gopoo_env.envs.common import chosen_deal, game_over, not_reset, vector_space
from gopoo_env.envs.learner import LearnerTables
from gopoo_env.envs.rendering import RENDER_FPS, RENDER_MODES
from gopoo_env.games.game import Game


class SingleEnv(gymnasium.Env):
    """It takes `opponents`, `seat`, `render_mode`, `render_view` and the game's options."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(self, game: str, **options: Any) -> None:
        self._learner = learner = LearnerTables(game, 1, True, **options)
        self.render_mode = learner.renderer.mode
        self.observation_space = vector_space(learner.setup.observed)
        self.action_space = gymnasium.spaces.Discrete(learner.setup.num_actions)

    @property
    def game(self) -> Game:
        """The game behind this env. It holds every hidden card."""
        if not self._learner.dealt:
            raise not_reset()
        return self._learner.seated.games[0]

    @property
    def seat(self) -> int:
        """The learner's seat in this episode."""
        return int(self._learner.seats[0])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        learner, deal = self._learner, chosen_deal(options)
        if deal is not None:
            learner.setup.spec.read_deal(deal, learner.setup.options)  # refuse before any change
        seeds = None
        if seed is not None:
            seed = seed_or_entropy(seed)
            super().reset(seed=seed)
            seeds = np.array([seed], np.uint64)
        elif not learner.dealt:
            seeds = self.np_random.integers(MAX_SEED, size=1, dtype=np.uint64)
        learner.deal(learner.everyone, seeds, deal)
        return self._look()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        game = self.game
        if game.done:
            raise game_over()
        actions = np.array([game.spec.checked_action(action)])
        rewards, terminated, truncated = self._learner.step(actions)
        observation, info = self._look()
        return observation, float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info

    def action_masks(self) -> np.ndarray:
        """The learner's legal actions, where sb3-contrib looks for them."""
        return self.game.observe(self.seat)[1]

    def render(self) -> Any:
        return self._learner.render(0)

    def close(self) -> None:
        self._learner.renderer.close()

    def _look(self) -> tuple[np.ndarray, dict[str, Any]]:
        game, seat = self.game, self.seat
        observation, mask = game.observe(seat)
        forfeited = game.done and seat in game.result().offenders
        if self.render_mode == "human":
            self.render()
        return observation, {"action_mask": mask, "illegal_action": int(forfeited), "seat": seat}
