"""Stable-Baselines3: a native `VecEnv`, callbacks, and its models as agents.

The names load on first use, because `archive` reads a saved model where SB3 is not installed.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gopoo_env.sb3.callbacks import SelfPlayCallback, WinRateCallback
    from gopoo_env.sb3.saving import save_agent, save_model
    from gopoo_env.sb3.vec_env import NativeVecEnv, make_vec_env

__all__ = [
    "NativeVecEnv",
    "SelfPlayCallback",
    "WinRateCallback",
    "make_vec_env",
    "save_agent",
    "save_model",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "saving" if "save" in name else "callbacks" if "Callback" in name else "vec_env"
    return getattr(import_module(f"{__name__}.{module}"), name)
