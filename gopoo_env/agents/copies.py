"""Copies an agent for one seat, so that no seat can read another's memory."""

import copy
import functools
import gc
import inspect
import random
import sys
import warnings
from collections import deque
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, TypeVar

import numpy as np

from gopoo_env._imports import is_installed, name_of
from gopoo_env.games.setup import Setup

# Beyond these, copying takes a noticeable share of a game's time. They only cause a warning.
MANY_OBJECTS, MANY_BYTES = 50_000, 2**24

_CONSTANTS = (type(None), int, float, str, bytes, np.generic, type, FunctionType, ModuleType, Setup)
_CONTAINERS = (
    *(list, tuple, dict, set, frozenset, deque, SimpleNamespace),
    *(MethodType, BuiltinMethodType, functools.partial),
)

Model = TypeVar("Model")


def copy_for_seat(model: Model, seed: int) -> Model:
    """A deep copy, or whatever the model's own `__copy__` makes.

    It shares only the attributes named in `shared_attributes`, torch parameters, and what cannot
    be copied. Its random generators are seeded anew, or every game would draw the same numbers.
    """
    if hasattr(type(model), "__copy__"):
        return copy.copy(model)
    memo: dict[int, Any] = {}  # for `deepcopy`: what replaces each part that it must not copy
    torch, seen, waiting = sys.modules.get("torch"), set(), list[Any]([model])
    methods, array_bytes = [], 0
    while waiting:
        part = waiting.pop()
        if isinstance(part, _CONSTANTS):
            memo[id(part)] = part
        if id(part) in seen or id(part) in memo:
            continue
        seen.add(id(part))
        if isinstance(part, BuiltinMethodType):  # `deepcopy` leaves it bound to the original
            methods += [] if isinstance(part.__self__, _CONSTANTS) else [part]
            waiting.append(part.__self__)
        elif (generator := _reseeded(part, [seed, len(seen)])) is not None:
            memo[id(part)] = generator
        elif torch and isinstance(part, torch.nn.Parameter):
            memo[id(part)] = part
        elif torch and isinstance(part, torch.Tensor):  # `deepcopy` refuses one inside a graph
            memo[id(part)] = (
                part.detach().clone().requires_grad_(part.requires_grad and part.is_leaf)
            )
            array_bytes += part.element_size() * part.numel()
        elif part is not model and _cannot_be_copied(part, type(model)):
            memo[id(part)] = part
        else:
            memo |= {id(shared): shared for shared in _declared_shared(part)}
            array_bytes += part.nbytes if isinstance(part, np.ndarray) else 0
            waiting += gc.get_referents(part)
    if len(seen) + len(memo) > MANY_OBJECTS or array_bytes > MANY_BYTES:
        warnings.warn(
            f"agent {name_of(model)!r} holds much data, which is copied for each game. Name the "
            "attributes that are no memory of a game in its class's shared_attributes.",
            stacklevel=1,
        )
    for method in methods:
        memo[id(method)] = getattr(copy.deepcopy(method.__self__, memo), method.__name__)
    return copy.deepcopy(model, memo)


def _declared_shared(part: object) -> list[object]:
    if type(part) in _CONTAINERS:
        return []
    names = inspect.getattr_static(part, "shared_attributes", ())  # a proxy may answer to any name
    return [getattr(part, name) for name in ([names] if isinstance(names, str) else names)]


def _cannot_be_copied(part: object, model_class: type) -> bool:
    """True of a resource, such as a lock or a socket, and of a library's client that holds one.

    Half a copy of a client would not work. The user's own objects, containers and torch modules
    may hold a memory, so they are copied around the resource.
    """
    if _is_resource(part):
        return True
    package, torch = type(part).__module__.partition(".")[0], sys.modules.get("torch")
    if (
        isinstance(part, (*_CONTAINERS, torch.nn.Module) if torch else _CONTAINERS)
        or package in ("gopoo_env", model_class.__module__.partition(".")[0])
        or not is_installed(package)
    ):
        return False
    seen, waiting = set(), [part]
    while waiting:
        inner = waiting.pop()
        if id(inner) not in seen and not isinstance(inner, _CONSTANTS):
            # A copy of an object with `__del__` could close what the original still uses.
            if _is_resource(inner) or hasattr(type(inner), "__del__"):
                return True
            seen.add(id(inner))
            waiting += gc.get_referents(inner)
    return False


def _is_resource(part: object) -> bool:
    if isinstance(part, _CONTAINERS) or hasattr(type(part), "__deepcopy__"):
        return False
    try:
        part.__reduce_ex__(4)
    except Exception:
        return True
    return False


def _reseeded(part: object, entropy: list[int]) -> object:
    """If `part` is a random generator, one whose numbers depend on it and on `entropy`."""
    torch = sys.modules.get("torch")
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
