"""How an agent travels to another process, or another machine."""

import pickle
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import ModuleType

import cloudpickle

from gopoo_env._imports import is_installed
from gopoo_env.agents.interface import Agent, AgentError
from gopoo_env.agents.spec import AgentSpec
from gopoo_env.games.setup import Setup

Packed = bytes | AgentSpec


def pack(agent: Agent, spec: AgentSpec) -> Packed:
    """A loaded agent with its weights and its code, or else the spec that a worker can load."""
    try:
        return pickled_with_code(agent)
    except Exception as error:
        if spec.text:
            return spec
        raise AgentError(
            f"agent {agent.name!r} cannot be copied to a worker ({error}); "
            "name it as module:attribute, or play it in this process with workers=0"
        ) from error


def unpack(packed: Packed, setup: Setup) -> Agent:
    """A fresh copy of the agent. Only for what `pack` made in this same program."""
    return packed.load(setup) if isinstance(packed, AgentSpec) else pickle.loads(packed)


def pickled_with_code(thing: object) -> bytes:
    """Pickles the user's own modules by value if it can, and otherwise by reference."""
    with suppress(Exception), own_modules_by_value():
        return cloudpickle.dumps(thing)
    return cloudpickle.dumps(thing)


@contextmanager
def own_modules_by_value() -> Iterator[None]:
    with ExitStack() as stack:
        for module in uninstalled_modules():
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def uninstalled_modules() -> list[ModuleType]:
    """The user's own code, which another machine cannot be expected to have."""
    already = cloudpickle.list_registry_pickle_by_value()
    return [
        module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType
        and module.__name__ == name
        and name not in already
        and str(vars(module).get("__file__")).endswith(".py")
        and not is_installed(name)
    ]
