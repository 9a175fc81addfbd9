"""Reinforcement-learning environments for the card games Go Poo! and Poopyhead."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gopoo_env._registry import register_environments
from gopoo_env._version import __version__
from gopoo_env.migrations import find_former_modules

if TYPE_CHECKING:
    from gopoo_env import gopoo_v0, poopyhead_v0
    from gopoo_env import sb3 as sb3
    from gopoo_env import show as show
    from gopoo_env.agents import AgentError, load_agent
    from gopoo_env.arena.evaluation import evaluate

__all__ = ["AgentError", "__version__", "evaluate", "gopoo_v0", "load_agent", "poopyhead_v0"]

# Everything loads on first use, so that importing the package stays quick.
_MODULES = ("gopoo_v0", "poopyhead_v0", "sb3", "show")
_DEFINED_IN = {"AgentError": "agents", "load_agent": "agents", "evaluate": "arena.evaluation"}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name in _DEFINED_IN:
        return getattr(import_module(f"{__name__}.{_DEFINED_IN[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)


register_environments()
find_former_modules()
