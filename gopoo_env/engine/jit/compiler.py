"""Compiles a game's kernels for the CPU with Numba, each on first use."""

import functools
import inspect
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import numba
import numpy as np
from numba.extending import register_jitable

from gopoo_env.engine import kernels
from gopoo_env.engine.jit import simd
from gopoo_env.engine.jit.cache import attach_cache
from gopoo_env.engine.jit.fingerprint import fingerprint
from gopoo_env.engine.jit.linker import Linker, Ruleset

Kernel = Callable[..., Any]

# Rules allocate nothing, so they need no reference counting.
_as_rule = register_jitable(_nrt=False, forceinline=True, error_model="numpy")
# These shape the machine code too. They are read as they are imported.
_TOOLS = tuple(Path(file).read_bytes() for file in (__file__, simd.__file__))
_compiling = threading.RLock()


class Kernels:
    """`kernels.step_one` is that function of the `kernels` module, compiled for one game."""

    def __init__(self, spec: Ruleset) -> None:
        self._spec = spec
        self._interpreted = bool(numba.config.DISABLE_JIT)  # type: ignore[attr-defined]
        if self._interpreted:
            self._linker = Linker(spec, lambda function: function)
        else:
            # Vector moves would slip past the bounds checks, so those runs keep the plain loop.
            checked = numba.config.BOUNDSCHECK  # type: ignore[attr-defined]
            self._linker = Linker(spec, _as_rule, {} if checked else simd.simd_rules())

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith("_"):
            raise AttributeError(name)
        self.__dict__[name] = kernel = self.compile(getattr(kernels, name))
        return kernel

    def compile(self, function: Kernel) -> Kernel:
        """Any function written like those in `kernels`, compiled with this game's rules."""
        with _compiling:
            linked = self._linker.link(function)
            if self._interpreted:
                return _interpret(linked, function)
            # Numba's cache notices only edits to the kernel's own file. The name covers the rest.
            checked = numba.config.BOUNDSCHECK  # type: ignore[attr-defined]
            linked.__qualname__ += "_" + fingerprint(linked, self._spec.dtype, checked, _TOOLS)
            # One table's step is shorter than handing over the GIL or counting references is.
            many = not function.__name__.endswith("_one")
            flags: dict[str, Any] = {"nogil": many, "_nrt": many, "error_model": "numpy"}
            dispatcher = numba.njit(**flags)(linked)
            attach_cache(dispatcher, on_miss=_announce)
            dispatcher.compile(tuple(map(self._numba_type, _parameters(function))))
            dispatcher.disable_compile()
            return dispatcher

    def unchecked(self, name: str) -> Kernel:
        """A kernel without Numba's test of argument types, which outlasts a single step."""
        kernel: Any = getattr(self, name)
        return kernel if self._interpreted else kernel.get_overload(kernel.signatures[0])

    def _numba_type(self, annotation: Any) -> Any:
        _, element, *dimensions = get_args(annotation)
        scalar = (
            numba.from_dtype(self._spec.dtype) if element == "table" else getattr(numba, element)
        )
        return numba.types.Array(scalar, dimensions[0], "C") if dimensions else scalar


def _parameters(function: Kernel) -> list[Any]:
    return [parameter.annotation for parameter in inspect.signature(function).parameters.values()]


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
