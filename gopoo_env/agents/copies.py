"""Copies an agent for one seat, so that no seat can read another's memory."""

import copy
import inspect
import io
import pickle
import random
import sys
import warnings
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np

from gopoo_env._imports import name_of

# Beyond these, copying takes a noticeable share of a game's time. They only cause a warning.
MANY_OBJECTS, MANY_BYTES = 50_000, 2**24

# Their events, queues and pools hold locks, and would stop working if only the rest were copied.
_CONCURRENCY = {"threading", "queue", "asyncio", "concurrent", "multiprocessing"}
_PLAIN = {type(None), bool, int, float, str, bytes, list, tuple, dict, set, frozenset}

Model = TypeVar("Model")


def copy_for_seat(model: Model, seed: int) -> Model:
    """A deep copy, or whatever the model's own `__copy__` makes.

    It shares only the attributes named in `shared_attributes`, torch parameters, and what cannot
    be copied, such as a lock. Its random generators are seeded anew, or every game would draw the
    same numbers.
    """
    if hasattr(type(model), "__copy__"):
        return copy.copy(model)
    # `deepcopy` has no hook for the objects that it meets, and `pickle` has.
    file = io.BytesIO()
    copier = _Copier(file, model, seed)
    copier.dump(model)
    if copier.objects > MANY_OBJECTS or copier.array_bytes > MANY_BYTES:
        warnings.warn(
            f"agent {name_of(model)!r} holds much data, which is copied for each game. Name the "
            "attributes that are no memory of a game in its class's shared_attributes.",
            stacklevel=1,
        )
    file.seek(0)
    copied: Model = _Rebuilder(file, copier.replacements).load()
    return copied


class _Copier(pickle.Pickler):
    """Pickles a model, except for the parts in `replacements`, which are shared or copied apart."""

    def __init__(self, file: io.BytesIO, model: object, seed: int) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.replacements: dict[int, object] = {}  # by the id of a part
        self.objects = self.array_bytes = 0
        self._model, self._seed = model, seed
        self._originals: list[object] = []  # kept alive, so that no id is used twice

    def persistent_id(self, part: object) -> int | None:
        self.objects += 1
        if id(part) not in self.replacements:
            if type(part) in _PLAIN or (replacement := self._replacement_for(part)) is None:
                return None
            self._replace(part, replacement)
        return id(part)

    def _replace(self, part: object, replacement: object) -> None:
        self.replacements[id(part)] = replacement
        self._originals.append(part)

    def _replacement_for(self, part: Any) -> object:
        """The part itself if it is shared, a copy, or None to let `pickle` recurse into it."""
        torch = sys.modules.get("torch")
        if isinstance(part, type | FunctionType | ModuleType):
            return part
        if (generator := _reseeded(part, [self._seed, len(self._originals)])) is not None:
            return generator
        if torch and isinstance(part, torch.nn.Parameter):
            return part
        if torch and isinstance(part, torch.Tensor):
            self.array_bytes += part.element_size() * part.numel()
            return part.detach().clone().requires_grad_(part.requires_grad and part.is_leaf)
        if isinstance(part, np.ndarray):
            self.array_bytes += part.nbytes
        # Not `getattr`, since a proxy may answer to any name.
        names = inspect.getattr_static(part, "shared_attributes", ())
        for name in [names] if isinstance(names, str) else names:
            self._replace(shared := getattr(part, name), shared)
        if hasattr(type(part), "__deepcopy__"):
            return copy.deepcopy(part, dict(self.replacements) if names else None)
        return None if part is self._model or _can_be_copied(part) else part


class _Rebuilder(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, replacements: dict[int, object]) -> None:
        super().__init__(file)
        self._replacements = replacements

    def persistent_load(self, key: int) -> object:
        return self._replacements[key]


def _can_be_copied(part: object) -> bool:
    if type(part).__module__.partition(".")[0] in _CONCURRENCY:
        return False
    try:
        if hasattr(type(part), "__del__"):
            # A copy that shared a connection with it would close that, so all of it must copy.
            copy.deepcopy(part)
        return not isinstance(part.__reduce_ex__(4), str)  # a string names a global
    except Exception:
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
