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
    """The Gymnasium environment, in which one learner plays among opponents.

    Make it with `gymnasium.make("gopoo_env:GoPoo-v0")` or `"gopoo_env:Poopyhead-v0"`. That takes
    the keyword arguments below, and the game's options, such as `num_players`.

    An info holds `action_mask`, `seat`, `illegal_action`, and `is_success`, which is true after a
    win. With a pool it also holds `opponent`, the index of the entry that was drawn.

    Keyword Args:
        opponents: One agent for all the other seats, a list with one for each, clockwise, or a
            pool. A pool maps up to 256 agents, or tuples of them, to their shares of the games. The
            default is "smart". See `docs/agents.md`.
        seat: The learner's seat. By default it is drawn for each episode.
        observation: "plain", the default, or "features". See `docs/features.md`.
        illegal_action: With "forfeit", the default, an illegal action loses the game. With "raise"
            it is a `ValueError`. With "replace" it becomes a random legal action, and 0.02 is taken
            from the reward.
        events: If true, an observation is a dict of `observation` and `events`, the rows of
            `view.events` since the learner's last decision, padded with zeros. A number keeps only
            that many of the latest rows.
        max_episode_steps: The number of the learner's steps after which an episode is truncated. By
            default there is no such limit.
        render_mode: As in `gopoo_v0.env`.
        render_view: A seat, or "spectator". By default it is the learner's seat.
        render_language: "en", the default, or "zh".

    Raises:
        TypeError: If the game has no such option.
        ValueError: If an opponent cannot be loaded, or cannot play under these options.
    """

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
        """The game behind this environment. It holds every hidden card."""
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
        """Deals a game, and plays the opponents' moves up to the learner's first.

        Args:
            seed: It decides this game and those that follow it.
            options: A dict that may hold a `deal`, as `Game` takes it.

        Returns:
            The observation and the info.

        Raises:
            ValueError: If `options` holds a bad deal, or an option that is fixed when the
                environment is made.
            AgentError: If an opponent fails.
        """
        learner, deal = self._learner, chosen_deal(options)
        if deal is not None:
            learner.setup.spec.read_deal(deal, learner.setup.options)  # refuse before any change
        if seed is not None:
            seed = seed_or_entropy(seed)
            super().reset(seed=seed)
        learner.reset(seed, deal, self._generator_to_deal_from())
        return self._observe()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Plays the learner's action, and the opponents' moves up to its next decision.

        Args:
            action: The action's number.

        Returns:
            `(observation, reward, terminated, truncated, info)`. The reward is all that the
            learner's seat has earned since its last step.

        Raises:
            ValueError: If the action is illegal and `illegal_action="raise"`.
            AgentError: If an opponent fails. Call `reset` to go on.
            RuntimeError: If no game has been dealt, or the game is over.
        """
        game = self.game
        if game.done:
            raise game_over()
        actions = np.array([game.spec.checked_action(action)])
        rewards, terminated, truncated = self._learner.step(actions)
        observation, info = self._observe()
        return observation, float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info

    def action_masks(self) -> np.ndarray:
        """Gives the learner's action mask. sb3-contrib looks for a method of this name.

        Returns:
            An array that is 1 for each legal action.

        Raises:
            RuntimeError: If no game has been dealt.
        """
        return self._seen()[1]

    @property
    def opponent_pool(self) -> dict[Any, float]:
        return self._learner.pool_of(0)

    def swap_opponents(self, opponents: AgentLike) -> None:
        """Changes the opponents, from the next episode on.

        Args:
            opponents: An agent, a list or a pool, as when the environment is made.

        Raises:
            ValueError: If an opponent cannot be loaded.
        """
        self._learner.swap_opponents(opponents)

    def render(self) -> Any:
        """Shows the position. `docs/watching.md` describes the modes.

        Returns:
            Text, a picture or a list of them, according to `render_mode`. It is None with "human",
            and also, with a warning, if there is no mode.
        """
        return self._learner.render(0)

    def close(self) -> None:
        """Closes any window. If the environment is recorded, it saves the unfinished game."""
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
