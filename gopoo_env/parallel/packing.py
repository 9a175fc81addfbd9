"""How an agent travels to another process, or another machine."""

import pickle
import sys
import sysconfig
from contextlib import ExitStack, suppress
from types import ModuleType
from typing import Any

import cloudpickle

from gopoo_env.agents import AgentError, agent_for, name_of
from gopoo_env.games.setup import Setup
from gopoo_env.parallel.digest import PACKAGE

Packed = bytes | str


def pack(agent: Any, source: Any) -> Packed:
    """A loaded agent with its weights and its code, or else the text that a worker can load."""
    with suppress(Exception), ExitStack() as stack:
        for module in uninstalled_modules():
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return cloudpickle.dumps(agent)
    if isinstance(source, str):
        return source
    try:
        return cloudpickle.dumps(agent)
    except Exception as error:
        raise AgentError(
            f"agent {name_of(agent)!r} cannot be copied to a worker ({error}); "
            "name it as module:attribute, or play it in this process with workers=0"
        ) from error


def unpack(packed: Packed, setup: Setup) -> Any:
    """A fresh copy of the agent. Only for what `pack` made in this same program."""
    return agent_for(packed, setup, 0) if isinstance(packed, str) else pickle.loads(packed)


def uninstalled_modules() -> list[ModuleType]:
    """The user's own code, which another machine cannot be expected to have."""
    elsewhere = (str(PACKAGE), sysconfig.get_path("stdlib"))
    already = cloudpickle.list_registry_pickle_by_value()
    return [
        module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType
        and module.__name__ == name
        and name not in already
        and (file := str(vars(module).get("__file__"))).endswith(".py")
        and not file.startswith(elsewhere)
        and "site-packages" not in file
        and "dist-packages" not in file
    ]
