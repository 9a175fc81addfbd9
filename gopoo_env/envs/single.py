"""The Gymnasium environment: one learner among opponents."""

from typing import Any

import gymnasium
import numpy as np

from gopoo_env._checks import brief, seed_or_entropy
from gopoo_env.agents.spec import AgentLike
from gopoo_env.envs.common import DealsFromNpRandom, chosen_deal, game_over, not_reset
from gopoo_env.envs.learner import LearnerEnvs
from gopoo_env.envs.rendering import RENDER_FPS, RENDER_MODES
from gopoo_env.games.game import Game
from gopoo_env.games.setup import Setup


class SingleEnv(DealsFromNpRandom, gymnasium.Env):
    """It takes the arguments of `LearnerEnvs`, those for rendering, and the game's options."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(self, game: str, *, frameskip: int = 1, **options: Any) -> None:
        if frameskip != 1:  # TorchRL always passes it
            raise ValueError(f"frameskip must be 1, not {brief(frameskip)}: moves cannot repeat")
        # gymnasium.make applies a step limit itself.
        self._learner = learner = LearnerEnvs(game, 1, True, max_episode_steps=None, **options)
        self.render_mode = learner.renderer.mode
        self.observation_space = learner.observation_space
        self.action_space = gymnasium.spaces.Discrete(learner.setup.num_actions)

    @property
    def setup(self) -> Setup:
        return self._learner.setup

    @property
    def game(self) -> Game:
        """The game behind this env. It holds every hidden card."""
        if not self._learner.dealt:
            raise not_reset()
        return self._learner.runner.games[0]

    @property
    def seat(self) -> int:
        """The learner's seat in this episode."""
        return self._learner.seats.item()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        learner, deal = self._learner, chosen_deal(options)
        if deal is not None:
            learner.setup.spec.read_deal(deal, learner.setup.options)  # refuse before any change
        if seed is not None:
            seed = seed_or_entropy(seed)
            super().reset(seed=seed)
        learner.reset(seed, deal, self._generator_to_deal_from())
        return self._observe()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        game = self.game
        if game.done:
            raise game_over()
        actions = np.array([game.spec.checked_action(action)])
        rewards, terminated, truncated = self._learner.step(actions)
        observation, info = self._observe()
        return observation, float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info

    def action_masks(self) -> np.ndarray:
        """The learner's legal actions, where sb3-contrib looks for them."""
        return self._seen()[1]

    @property
    def opponent_pool(self) -> dict[Any, float]:
        return self._learner.pool_of(0)

    def swap_opponents(self, opponents: AgentLike) -> None:
        """The new opponents play from the next episode on."""
        self._learner.swap_opponents(opponents)

    def render(self) -> Any:
        return self._learner.render(0)

    def close(self) -> None:
        self._learner.report_games(self._learner.everyone)  # a wrapper may have ended the episode
        self._learner.renderer.close()

    def _seen(self) -> tuple[np.ndarray, np.ndarray]:
        features = self._learner.features
        return (features.observe_game if features else Game.observe)(self.game, self.seat)

    def _observe(self) -> tuple[Any, dict[str, Any]]:
        observation, mask = self._seen()
        figures = {name: by_env.item() for name, by_env in self._learner.infos().items()}
        info = {"action_mask": mask, **figures, "seat": self.seat}
        return self._learner.with_events(observation, 0), info
