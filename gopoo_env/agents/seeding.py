"""Seeds the random generators that users' agents draw from: their own, and the global ones.

Otherwise each worker's copy of an agent would draw the same numbers for different games.
"""

import hashlib
import random
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from gopoo_env._imports import is_installed
from gopoo_env.games.setup import Setup

# The search for generators stays quick: it ends after this many objects, the nearest first, and
# takes a longer list or dict for data.
MOST_OBJECTS, MOST_ITEMS = 20_000, 1000
_PLAIN_DATA = (type(None), int, float, str, bytes, np.generic, np.ndarray, Setup)
_LEAD_EVERYWHERE = ("logging", "threading", "asyncio", "numba")  # and never to an agent's generator


class OwnGenerators:
    """The generators that a model holds, in attributes, closures or the globals that it names."""

    def __init__(self, model: object) -> None:
        self._by_path = _generators_in(model)

    def seed(self, entropy: object) -> None:
        """Each is known by its path from the model, which is the same in a worker's copy."""
        for path, generator in self._by_path.items():
            digest = hashlib.blake2b(f"{entropy} {path}".encode(), digest_size=8).digest()
            _seed(generator, int.from_bytes(digest))

    def restore_on_exit(self, stack: ExitStack) -> None:
        for generator in self._by_path.values():
            _restore_on_exit(generator, stack)


@contextmanager
def seeded(
    models: Iterable[object], seeds: np.random.SeedSequence
) -> Iterator[list[OwnGenerators]]:
    """Seeds `random`, `np.random`, torch and these models' generators, and restores them after."""
    first, second, third = seeds.generate_state(3).tolist()
    owns = list(map(OwnGenerators, models))
    with ExitStack() as stack:
        for place, own in enumerate(owns):
            own.restore_on_exit(stack)
            own.seed((first, second, place))
        stack.callback(random.setstate, random.getstate())
        random.seed(first)
        stack.callback(np.random.set_state, np.random.get_state())
        np.random.seed(second)
        if torch := sys.modules.get("torch"):
            # Not torch.manual_seed: it also leaves a seed waiting for GPUs that are not yet in use.
            gpus = torch.cuda.default_generators if torch.cuda.is_initialized() else ()
            for number, generator in enumerate((torch.default_generator, *gpus)):
                _restore_on_exit(generator, stack)
                generator.manual_seed(third + (number << 32))
        yield owns


def is_generator(part: object) -> bool:
    """Whether it is a random generator that can be seeded."""
    torch = sys.modules.get("torch")
    if isinstance(part, np.random.RandomState):
        return "MT19937" in str(part)  # it cannot seed another bit generator
    kinds = (np.random.Generator, random.Random, *([torch.Generator] if torch else []))
    return isinstance(part, kinds) and not isinstance(part, random.SystemRandom)


def _seed(generator: Any, seed: int) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    elif isinstance(generator, np.random.RandomState):
        generator.seed(divmod(seed, 2**32))
    elif isinstance(generator, random.Random):
        generator.seed(seed)
    else:
        generator.manual_seed(seed)


def _restore_on_exit(generator: Any, stack: ExitStack) -> None:
    if isinstance(generator, np.random.Generator):
        stack.callback(setattr, generator.bit_generator, "state", generator.bit_generator.state)
    elif isinstance(generator, random.Random):
        stack.callback(generator.setstate, generator.getstate())
    else:
        stack.callback(generator.set_state, generator.get_state())


def _generators_in(model: object) -> dict[str, Any]:
    waiting, seen, found = deque([("", model)]), {id(model): model}, {}
    while waiting and len(seen) - len(waiting) < MOST_OBJECTS:
        path, holder = waiting.popleft()
        with suppress(Exception):  # a proxy may raise anything when it is looked at
            if is_generator(holder):
                found[path] = holder
            elif type(holder).__module__.partition(".")[0] not in _LEAD_EVERYWHERE:
                for name, part in _parts_of(holder):
                    if not issubclass(type(part), _PLAIN_DATA) and id(part) not in seen:
                        seen[id(part)] = part
                        waiting.append((f"{path}.{name}", part))
    return found


def _parts_of(holder: Any) -> Iterable[tuple[object, object]]:
    """What an object refers to, by name, in an order that pickling keeps."""
    if isinstance(holder, dict | list | tuple | deque):
        items = holder.values() if isinstance(holder, dict) else holder
        return enumerate(items) if len(holder) <= MOST_ITEMS else ()
    if isinstance(holder, MethodType | BuiltinMethodType | staticmethod | classmethod):
        return [(name, getattr(holder, name, None)) for name in ("__self__", "__func__")]
    if isinstance(holder, partial):
        return enumerate((holder.func, holder.args, holder.keywords))
    if isinstance(holder, FunctionType):
        return _parts_of_function(holder)
    if isinstance(holder, ModuleType):
        return () if is_installed(holder.__name__) else _attributes(vars(holder))
    if isinstance(holder, type):
        own = [each for each in holder.__mro__[::-1] if not is_installed(each.__module__)]
        return _attributes({name: part for each in own for name, part in vars(each).items()})
    state = object.__getstate__(holder) if hasattr(holder, "__slots__") else None
    slots = state[1] if isinstance(state, tuple) else {}
    return [*_attributes(dict(getattr(holder, "__dict__", {})) | slots), ("type", type(holder))]


def _parts_of_function(function: FunctionType) -> Iterator[tuple[object, object]]:
    yield from (("defaults", function.__defaults__), ("keywords", function.__kwdefaults__))
    yield from _attributes(vars(function))
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # the cell is empty
            yield name, cell.cell_contents
    if not is_installed(str(function.__module__)):
        names = _names_in(function.__code__)
        yield from _attributes({name: function.__globals__.get(name) for name in names})


def _names_in(code: CodeType) -> Sequence[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for each in inner for name in _names_in(each))]


def _attributes(namespace: Any) -> list[tuple[str, object]]:
    names = [name for name in namespace if isinstance(name, str)]
    wanted = sorted(name for name in names if not name.startswith("__") or name == "__call__")
    return [(name, namespace[name]) for name in wanted]
