"""Tells Gymnasium and PettingZoo where the environments are."""

import gymnasium
import pettingzoo

from gopoo_env.games import GAMES


def register_environments() -> None:
    for game, entry in GAMES.items():
        gymnasium.register(
            entry.gymnasium_id,
            entry_point="gopoo_env.envs.single:SingleEnv",
            vector_entry_point="gopoo_env.envs.vector:NativeVectorEnv",
            kwargs={"game": game},
            order_enforce=False,  # the env does it, with a better message
            disable_env_checker=True,  # no wrapper, so that env.action_masks() is within reach
        )
        if hasattr(pettingzoo, "register"):  # since PettingZoo 1.27
            name, module = f"gopoo_env/{game}-v0", f"gopoo_env.{game}_v0"
            pettingzoo.register("aec", name, f"{module}:env")
            if entry.parallel:
                pettingzoo.register("parallel", name, f"{module}:parallel_env")
