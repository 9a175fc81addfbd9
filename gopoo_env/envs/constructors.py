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
        """A PettingZoo AEC environment in which an illegal action raises.

        It takes the game's options, and `render_mode` and `render_view`. With `flat=True` an
        observation is a plain vector, and its mask is in `info["action_mask"]`. With
        `observation="features"` it holds the features, and the actions follow their order.
        """
        renderer = Renderer.take_from(options)
        kind = FlatTurnEnv if flag("flat", flat) else TurnEnv
        return kind(self._game_class.set_up(**options), renderer, observation)

    def env(self, *, flat: bool = False, **options: Any) -> TurnEnv:
        """Like `raw_env`, but an illegal action forfeits the game.

        The wrapper in PettingZoo's SB3 tutorial rewards only the seat that moves last, so in
        Poopyhead never seat 0: train with `gopoo_env.sb3.make_vec_env` and `swap_opponents`.
        """
        return self.raw_env(flat=flat, **{"illegal_action": "forfeit"} | options)

    def parallel_env(
        self, *, flat: bool = False, observation: str = PLAIN_NAME, **options: Any
    ) -> TickEnv:
        """A PettingZoo Parallel environment, with the options of `env`."""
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
        """Many games stepped at once, every seat played by the caller.

        With `events=True`, `batch.events()` gives what each mover has seen since it last chose.
        With `device="cuda"` or `"cuda:N"` it has the same methods, and its arrays are tensors.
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
        """An observation, or an array of them, as named arrays: integers, unless of features."""
        setup = self._game_class.set_up(**options)
        layout = setup.spec.features.LAYOUT if are_features(observation) else setup.observed
        return layout.decode(vector)
