"""Compiles a game's kernels for the CPU with Numba, each on first use."""

import contextlib
import functools
import gc
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, get_args

import numba
import numpy as np
from numba.extending import register_jitable

from gopoo_env.engine import batch_kernels, bot_kernels, events, game_kernels, kernels
from gopoo_env.engine.jit import internals
from gopoo_env.engine.jit.fingerprint import fingerprint
from gopoo_env.engine.jit.linker import Linker, Ruleset
from gopoo_env.engine.objects import Object

Kernel = Callable[..., Any]

_RULE_FLAGS = {"forceinline": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Part of the cache key. Read at import, so that a later edit is not taken for the loaded code.
_COMPILER_SOURCES = tuple(
    Path(__file__).with_name(name).read_bytes()
    for name in ("c_api.py", "compiler.py", "pipeline.py", "simd.py", "work_stealing.py")
)
_compiling = threading.RLock()
_config: Any = numba.config


class Kernels:
    """`kernels.step_one` is the engine's kernel of that name, compiled for one game.

    A kernel with a `Log` parameter takes None there, and contains no logging code. The same
    kernel in `kernels.logged` takes an event log.
    """

    def __init__(self, spec: Ruleset, logs_events: bool = False) -> None:
        self._spec = spec
        self._logs_events = logs_events
        self._unchecked: dict[str, Kernel] = {}
        self._interpreted = bool(_config.DISABLE_JIT)
        self._object_rules = {} if self._interpreted else internals.object_rules(spec.dtype)
        # Vector moves would slip past the bounds checks, so those runs keep the plain loops.
        plain = self._interpreted or _config.BOUNDSCHECK
        self._linker = self._plain_linker() if plain else self._fast_linker()

    @functools.cached_property
    def logged(self) -> "Kernels":
        logged = Kernels(self._spec, logs_events=True)
        # With the same linker, the game's rules are compiled once for both.
        logged._linker = self._linker
        return logged

    def __getattr__(self, name: str) -> Kernel:
        for module in (kernels, game_kernels, batch_kernels, bot_kernels, events):
            if not name.startswith("_") and hasattr(module, name):
                self.__dict__[name] = kernel = self.compile(getattr(module, name))
                return kernel
        raise AttributeError(name)

    def compile(self, function: Kernel) -> Kernel:
        """Any function written like those in `kernels`, compiled with this game's rules."""
        with _compiling:
            if not self._interpreted and Object not in _parameters(function):
                return _with_any_arrays(self._compile_or_fall_back(function), function)
            if self._object_rules:
                with internals.optional("Python's C API"):
                    dispatcher = self._compile_or_fall_back(function)
                    # Numba's check of the arguments' types knows nothing of Python's objects.
                    return dispatcher.overloads[dispatcher.signatures[0]].entry_point
            return _interpret(Linker(self._spec, lambda rule: rule).link(function), function)

    def unchecked(self, name: str) -> Kernel:
        """A kernel without Numba's check of argument types, which is slower than one step."""
        if name not in self._unchecked:
            kernel: Any = getattr(self, name)
            compiled = getattr(kernel, "__wrapped__", None)
            self._unchecked[name] = internals.entry_point(compiled) if compiled else kernel
        return self._unchecked[name]

    def _compile_or_fall_back(self, function: Kernel) -> Any:
        try:
            return self._compile(function, self._linker)
        except Exception as error:
            # The substitutes use Numba's internals. A bug in the kernel itself raises again.
            linker = self._plain_linker()
            dispatcher = self._compile(function, linker)
            internals.warn_of_fallback("vector instructions and threads", error)
            self._linker = linker
            return dispatcher

    def _plain_linker(self) -> Linker:
        return Linker(self._spec, register_jitable(**_RULE_FLAGS), self._object_rules)

    def _fast_linker(self) -> Linker:
        """Rules allocate nothing, so they need no reference counting."""
        as_rule = register_jitable(**_RULE_FLAGS, **internals.rule_options(), _nrt=False)
        return Linker(self._spec, as_rule, self._object_rules | internals.fast_rules())

    def _compile(self, function: Kernel, linker: Linker) -> Any:
        linked = linker.link(function)
        signature = tuple(map(self._numba_type, _parameters(function)))
        # Numba's cache notices only edits to the kernel's own file. The name covers the rest.
        settings = (
            self._spec.dtype,
            _config.BOUNDSCHECK,
            (*linker.substitutes,),
            _COMPILER_SOURCES,
        )
        linked.__qualname__ += "_" + fingerprint(
            linked, _fields(function), self._logs_events, settings
        )
        # A single game's kernels need the GIL, and counting references costs more than their work.
        many = Object not in _parameters(function)
        flags: dict[str, Any] = {"nogil": many, "_nrt": many, "error_model": "numpy"}
        flags["no_cfunc_wrapper"] = True
        dispatcher = numba.njit(**flags)(linked)
        internals.cache_on_disk(dispatcher, on_miss=_announce)
        with _without_garbage_collection():
            dispatcher.compile(signature)
        dispatcher.disable_compile()
        return dispatcher

    def _numba_type(self, annotation: Any) -> Any:
        if hasattr(annotation, "_fields"):  # a named tuple of arrays
            members = [self._numba_type(member) for member in _parameters(annotation)]
            return numba.types.BaseTuple.from_types(members, annotation)
        if annotation == kernels.Log:
            arrays = [self._numba_type(kernels.Words3), self._numba_type(kernels.Words2)]
            return (
                numba.types.Tuple([*arrays, numba.int64]) if self._logs_events else numba.types.none
            )
        if annotation == Object:
            return numba.types.Object(object)
        _, element, *dimensions = get_args(annotation)
        scalar = (
            numba.from_dtype(self._spec.dtype) if element == "state" else getattr(numba, element)
        )
        return numba.types.Array(scalar, dimensions[0], "C") if dimensions else scalar


@contextlib.contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Numba makes millions of objects, and the collector would go through them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _parameters(function: Kernel) -> list[Any]:
    return [parameter.annotation for parameter in inspect.signature(function).parameters.values()]


def _fields(function: Kernel) -> tuple[Any, ...]:
    """The order of the fields in a kernel's named tuples, which its machine code depends on."""
    return tuple(getattr(annotation, "_fields", ()) for annotation in _parameters(function))


def _with_any_arrays(dispatcher: Kernel, declared: Kernel) -> Kernel:
    """Wraps a kernel to accept read-only and strided arrays, and int32 in place of int64.

    NumPy 1 on Windows makes int32 by default. The kernel gets copies of such arrays, and what it
    changes is copied back.
    """
    is_int64 = [get_args(annotation)[1:2] == ("int64",) for annotation in _parameters(declared)]

    def usable(argument: Any, wide: bool) -> Any:
        if not isinstance(argument, np.ndarray):
            return argument
        dtype = np.int64 if wide and argument.dtype == np.int32 else None
        return np.require(argument, dtype, ["C", "W", "A"])

    def run(*arguments: Any) -> Any:
        try:
            return dispatcher(*arguments)
        except TypeError:  # Numba has refused the types, and nothing has run
            copies = [usable(*pair) for pair in zip(arguments, is_int64, strict=True)]
        result = dispatcher(*copies)
        for given, copy in zip(arguments, copies, strict=True):
            if copy is not given and copy.tobytes() != given.astype(copy.dtype).tobytes():
                given[...] = copy
        return result

    run.__wrapped__ = dispatcher  # type: ignore[attr-defined]
    return run


def _interpret(linked: Kernel, declared: Kernel) -> Kernel:
    """Plain Python that computes as compiled code does: seeds are uint64, and they wrap."""
    is_seed = [annotation == kernels.Seed for annotation in _parameters(declared)]

    def run(*arguments: Any) -> Any:
        typed = [np.uint64(a) if seed else a for a, seed in zip(arguments, is_seed, strict=True)]
        with np.errstate(over="ignore"):
            return linked(*typed)

    return run


@functools.cache
def _announce() -> None:
    print("gopoo-env: compiling the rules, which takes a few seconds, once...", file=sys.stderr)
