"""Copies of an agent that share its models and connections, but none of its memory."""

import copy
import functools
import gc
import inspect
import random
import sys
import sysconfig
import types
import warnings
from collections import deque
from typing import Any

import numpy as np

from gopoo_env.agents.foreign import name_of
from gopoo_env.agents.policy import Sampler
from gopoo_env.games.setup import Setup

LARGE_BYTES = 2**17  # an array of this size is taken for weights
MANY_OBJECTS = 50_000  # more than this take a noticeable time to copy

_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_CONSTANTS = (
    *(type(None), int, float, complex, str, bytes, np.generic, type, Setup),
    *(types.FunctionType, types.ModuleType),
)
_CONTAINERS = (
    *(list, tuple, dict, set, frozenset, deque),
    *(types.SimpleNamespace, types.MethodType, types.BuiltinMethodType, functools.partial),
)


def own_copy(agent: Any, seed: int) -> Any:
    """A deep copy for one seat of one game, but for these.

    Shared: the attributes named in `shared_attributes`; torch parameters and large tensors; large
    NumPy arrays, read-only; what cannot be copied, such as a lock or a socket; and a library's
    object that holds any of those, such as a layer or a client.
    Seeded anew from `seed`: random generators, or every game would draw the same numbers.

    An agent with a `__copy__` of its own is copied by that.
    """
    if hasattr(type(agent), "__copy__"):
        return copy.copy(agent)
    return copy.deepcopy(agent, _stand_ins(agent, seed))


def _stand_ins(agent: Any, seed: int) -> dict[int, Any]:
    """A memo for `deepcopy`: what takes the place of each object that it must not copy."""
    memo: dict[int, Any] = {}
    seen, waiting, methods = set(), [agent], []
    while waiting:
        part = waiting.pop()
        if isinstance(part, _CONSTANTS):
            memo[id(part)] = part
        if id(part) in seen or id(part) in memo:
            continue
        seen.add(id(part))
        if isinstance(part, types.BuiltinMethodType):  # deepcopy leaves it bound to the original
            methods += [] if isinstance(part.__self__, _CONSTANTS) else [part]
            waiting.append(part.__self__)
        elif (generator := _reseeded(part, [seed, len(seen)])) is not None:
            memo[id(part)] = generator
        elif isinstance(part, np.ndarray) and _is_weights(part):
            memo[id(part)] = read_only = part.view()
            read_only.flags.writeable = False
        elif part is not agent and _is_shared(part, agent):
            memo[id(part)] = part
        else:
            memo |= {id(shared): shared for shared in _shared_on_purpose(part)}
            waiting += gc.get_referents(part)
    objects = len(seen) + len(memo)
    for method in methods:
        memo[id(method)] = getattr(copy.deepcopy(method.__self__, memo), method.__name__)
    if objects > MANY_OBJECTS:
        warnings.warn(
            f"agent {name_of(agent)!r} holds over {MANY_OBJECTS:,} objects, which are copied for "
            "each game. Name those that are no memory of a game in its class's shared_attributes.",
            stacklevel=1,
        )
    return memo


def _shared_on_purpose(part: Any) -> list[Any]:
    if type(part) in _CONTAINERS:
        return []
    names = inspect.getattr_static(part, "shared_attributes", ())  # a proxy may answer to any name
    return [getattr(part, name) for name in ([names] if isinstance(names, str) else names)]


def _is_shared(part: Any, agent: Any) -> bool:
    if _is_weights(part) or _is_resource(part):
        return True
    if isinstance(part, _CONTAINERS) or not _from_a_library(type(part), type(agent)):
        return False
    seen, waiting = set(), [part]
    while waiting:
        inner = waiting.pop()
        if id(inner) not in seen and not isinstance(inner, _CONSTANTS):
            # A copy of an object with `__del__` could close what the original still uses.
            if _is_weights(inner) or _is_resource(inner) or hasattr(type(inner), "__del__"):
                return True
            seen.add(id(inner))
            waiting += gc.get_referents(inner)
    return False


def _is_weights(part: Any) -> bool:
    torch = sys.modules.get("torch")
    if torch and isinstance(part, torch.Tensor):
        return part.requires_grad or isinstance(part, torch.nn.Parameter) or _is_large(part)
    return isinstance(part, np.ndarray) and _is_large(part)


def _is_large(array: Any) -> bool:
    return bool(array.nbytes >= LARGE_BYTES)


def _is_resource(part: Any) -> bool:
    """Whether it cannot be copied."""
    if isinstance(part, _CONTAINERS) or hasattr(type(part), "__deepcopy__"):
        return False
    try:
        part.__reduce_ex__(4)
    except Exception:
        return True
    return False


def _from_a_library(kind: type, agent_kind: type) -> bool:
    package = kind.__module__.partition(".")[0]
    if package in ("gopoo_env", agent_kind.__module__.partition(".")[0]):
        return False
    file = getattr(sys.modules.get(package), "__file__", None)
    return package in sys.stdlib_module_names or str(file).startswith(_LIBRARY_FOLDERS)


def _reseeded(part: Any, entropy: list[int]) -> Any:
    """If `part` draws random numbers, a copy whose numbers depend on it and on `entropy`."""
    torch = sys.modules.get("torch")
    if isinstance(part, Sampler):
        twin = copy.copy(part)
        twin._generator = _reseeded(part._generator, entropy)
        return twin
    if isinstance(part, np.random.Generator):
        return np.random.default_rng([*entropy, *copy.deepcopy(part).bytes(8)])
    if isinstance(part, np.random.RandomState):
        return np.random.RandomState([*entropy, *copy.deepcopy(part).bytes(8)])
    if type(part) is random.Random:
        return random.Random(f"{entropy}{copy.copy(part).random()}")
    if torch and isinstance(part, torch.Generator):
        mixed = np.random.default_rng([*entropy, part.initial_seed()]).integers(2**63)
        return torch.Generator(part.device).manual_seed(int(mixed))
    return None
