"""The functions of a game's public module."""

from typing import Any, cast

import numpy as np

from gopoo_env._checks import flag
from gopoo_env.envs.aec import TurnEnv
from gopoo_env.envs.batch import BatchEnv
from gopoo_env.envs.common import checked_device
from gopoo_env.envs.feature_batch import FeatureBatchEnv
from gopoo_env.envs.flat import FlatTickEnv, FlatTurnEnv
from gopoo_env.envs.parallel import TickEnv
from gopoo_env.envs.rendering import Renderer
from gopoo_env.games.features import PLAIN_NAME, are_features
from gopoo_env.games.game import Game


class Constructors:
    def __init__(self, game_class: type[Game]) -> None:
        self._game_class = game_class

    def raw_env(
        self, *, flat: bool = False, observation: str = PLAIN_NAME, **options: Any
    ) -> TurnEnv:
        """Makes a PettingZoo AEC environment, in which an illegal action raises a `ValueError`.

        Args:
            flat: As in `env`.
            observation: As in `env`.
            **options: As in `env`.

        Returns:
            The environment.

        Raises:
            TypeError: If the game has no such option.
        """
        renderer = Renderer.take_from(options)
        kind = FlatTurnEnv if flag("flat", flat) else TurnEnv
        return kind(self._game_class.set_up(**options), renderer, observation)

    def env(self, *, flat: bool = False, **options: Any) -> TurnEnv:
        """Makes a PettingZoo AEC environment, in which an illegal action forfeits the game.

        Do not train on it with the wrapper from PettingZoo's SB3 tutorial, which rewards only the
        seat that moves last. Use `gopoo_env.sb3.make_vec_env` instead.

        Args:
            flat: If true, an observation is a plain vector, and its mask is in
                `info["action_mask"]`. Otherwise it is a dict of `observation` and `action_mask`.
            **options: The game's options, such as `num_players`, and the keyword arguments below.
                `docs/gopoo.md` and `docs/poopyhead.md` list the options.

        Keyword Args:
            observation: "plain", the default, or "features". With "features", the actions are
                numbered in the features' order. See `docs/features.md`.
            render_mode: "ansi", "human", "rgb_array", "ansi_list" or "rgb_array_list".
            render_view: The seat whose view is rendered, or "spectator". By default it is the seat
                that is to move.
            render_language: "en", the default, or "zh".

        Returns:
            The environment. Call `reset` before you use it.

        Raises:
            TypeError: If the game has no such option.
        """
        return self.raw_env(flat=flat, **{"illegal_action": "forfeit"} | options)

    def parallel_env(
        self, *, flat: bool = False, observation: str = PLAIN_NAME, **options: Any
    ) -> TickEnv:
        """Makes a PettingZoo Parallel environment, in which an illegal action forfeits the game.

        Args:
            flat: As in `env`.
            observation: As in `env`.
            **options: As in `env`.

        Returns:
            The environment.

        Raises:
            TypeError: If the game has no such option.
        """
        renderer = Renderer.take_from(options)
        kind = FlatTickEnv if flag("flat", flat) else TickEnv
        return kind(
            self._game_class.set_up(**{"illegal_action": "forfeit"} | options),
            renderer,
            observation,
        )

    def batch_env(
        self,
        num_envs: int,
        *,
        seed: int | None = None,
        threads: int = 1,
        copy: bool = True,
        device: Any = "cpu",
        events: bool = False,
        observation: str = PLAIN_NAME,
        **options: Any,
    ) -> BatchEnv:
        """Makes a batch of games that are stepped together. You play every seat.

        Args:
            num_envs: The number of games, up to 1,048,576.
            seed: Environment i starts from `seed + i`. Without a seed, the deals are random.
            threads: The number of threads that share each step. It changes no result.
            copy: If false, a step may overwrite the last step's observations and masks, which saves
                memory.
            device: "cpu", "cuda" or "cuda:N". On a GPU, the arrays are PyTorch tensors. See
                `docs/cuda.md`.
            events: Whether to keep the events that `batch.events()` returns.
            observation: "plain" or "features".
            **options: The game's options. By default, an illegal action raises a `ValueError`.

        Returns:
            The batch. Call `reset` before you use it.

        Raises:
            TypeError: If the game has no such option.
            ValueError: If the GPU does not exist, or is combined with `threads`, `events` or the
                features.
        """
        setup, device = self._game_class.set_up(**options), checked_device(device)
        if device == "cpu":
            kind = FeatureBatchEnv if are_features(observation) else BatchEnv
            return kind(setup, num_envs, seed, threads, copy, events)
        if are_features(observation):
            raise ValueError(f'the features are for the CPU: leave them out with device="{device}"')
        if flag("events", events):
            raise ValueError(f'events=True is for the CPU: leave it out with device="{device}"')
        if threads != 1:
            raise ValueError(f'threads is for the CPU: leave it out with device="{device}"')
        flag("copy", copy)  # a GPU gains nothing from reusing arrays
        from gopoo_env.envs.cuda.batch import CudaBatchEnv  # needs the [cuda] extra

        return cast(BatchEnv, CudaBatchEnv(setup, num_envs, seed, device))

    def decode(
        self, vector: Any, *, observation: str = PLAIN_NAME, **options: Any
    ) -> dict[str, np.ndarray]:
        """Splits an observation into its named fields.

        Args:
            vector: One observation, or an array of them.
            observation: "features" if `vector` holds the features, and otherwise "plain".
            **options: The options of the game that it came from. Those that change the observation,
                such as `memory` and `deck`, must be given.

        Returns:
            An array for each field. A plain observation's fields are unscaled, so they are
            integers.

        Raises:
            ValueError: If `vector` is not an observation of this game under these options.
        """
        setup = self._game_class.set_up(**options)
        layout = setup.spec.features.LAYOUT if are_features(observation) else setup.observed
        return layout.decode(vector)
