"""Compiles a game's GPU kernels to machine code for one kind of chip, and keeps it on disk."""

import contextlib
import hashlib
import inspect
import os
import sys
import threading
from pathlib import Path
from types import FunctionType
from typing import Any, get_args

import numba_cuda_mlir
from numba_cuda_mlir import cuda, types
from numba_cuda_mlir.numba_cuda.np.numpy_support import from_dtype

from gopoo_env._files import write_atomically
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.jit.fingerprint import fingerprint
from gopoo_env.engine.jit.linker import Linker
from gopoo_env.envs.cuda import kernels, lowering
from gopoo_env.games.spec import GameSpec

# Part of the cache key, since they affect the machine code.
_COMPILER_SOURCES = tuple(Path(file).read_bytes() for file in (__file__, lowering.__file__))
_compiling = threading.Lock()


class Compiler:
    def __init__(self, spec: GameSpec, chip: str, write_features: Any = None) -> None:
        """`write_features` is the CPU's kernel that `kernels.features` is to run."""
        self._spec = spec
        self._globals = vars(kernels) | {"write_features": write_features and rule(write_features)}
        self._chip = chip  # such as "sm_90"
        # The later stages inline everything anyway, and much faster than Numba's inliner does.
        as_rule = cuda.jit(device=True, inline="never", chip=chip)
        self._linker = Linker(spec, as_rule, {"local": cuda.local})

    def compile(self, name: str) -> Any:
        """The compiler's result for that function of `kernels`, with this game's rules."""
        function = self._kernel(name)
        signature = types.void(*(self._type(*parameter) for parameter in parameters(name)))
        with _compiling:
            return cuda.jit(self._linker.link(function), chip=self._chip).compile(signature)

    def machine_code(self, name: str) -> tuple[str, bytes]:
        """A kernel's symbol and cubin. A damaged or read-only cache costs only a compilation."""
        plain = Linker(self._spec, lambda function: function).link(self._kernel(name))
        key = fingerprint(
            plain,
            parameters(name),
            self._spec.dtype,
            numba_cuda_mlir.__version__,
            _COMPILER_SOURCES,
        )
        path = _cache_folder() / f"{self._spec.name}-{name}-{self._chip}-{key}.bin"
        content = _read_verified(path)
        if content is None:
            print(f"gopoo-env: compiling the GPU kernel {name!r}, once...", file=sys.stderr)
            made = self.compile(name).metadata
            content = made["func_name"].encode() + b"\n" + made["cubin"]
            with contextlib.suppress(OSError):
                write_atomically(path, hashlib.sha256(content).digest() + content)
        symbol, _, cubin = content.partition(b"\n")
        return symbol.decode(), cubin

    def _kernel(self, name: str) -> FunctionType:
        return FunctionType(getattr(kernels, name).__code__, self._globals)

    def _type(self, element: str, dimensions: int) -> Any:
        scalar = from_dtype(self._spec.dtype) if element == "state" else getattr(types, element)
        return types.Array(scalar, dimensions, "A") if dimensions else scalar


def parameters(name: str) -> tuple[tuple[str, int], ...]:
    """The element type and the number of dimensions of each of a kernel's arguments."""
    declared = inspect.signature(getattr(kernels, name)).parameters.values()
    annotations: Any = [(*get_args(parameter.annotation), 0) for parameter in declared]
    return tuple((element, dimensions) for _, element, dimensions, *_ in annotations)


def _cache_folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("NUMBA_CACHE_DIR") or home, "gopoo-env", "cuda")


def _read_verified(path: Path) -> bytes | None:
    try:
        data = path.read_bytes()
    except OSError:
        return None
    return data[32:] if hashlib.sha256(data[32:]).digest() == data[:32] else None
