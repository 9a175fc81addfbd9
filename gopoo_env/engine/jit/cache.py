"""Numba's disk cache, made fault tolerant: damage or a read-only disk costs only a compilation."""

import contextlib
import hashlib
import pickle
from collections.abc import Callable
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps


def _checksum(payload: bytes, target_context: Any) -> bytes:
    """Hashes the machine code together with the CPU model.

    Numba's index tells CPUs apart, but its data files are only numbered, so two machines that share
    a folder can write different code under one name.
    """
    cpu = repr(target_context.codegen().magic_tuple())
    return hashlib.sha256(cpu.encode() + payload).digest()


class _ChecksummedResults(CompileResultCacheImpl):
    """Stores machine code with a checksum, since damaged code, or another CPU's, would crash."""

    def reduce(self, cres: Any) -> Any:
        payload = dumps(super().reduce(cres))
        return _checksum(payload, cres.target_context), payload

    def rebuild(self, target_context: Any, payload: Any) -> Any:
        checksum, data = payload
        if _checksum(data, target_context) != checksum:
            return None
        return super().rebuild(target_context, pickle.loads(data))


class _FaultTolerantCache(FunctionCache):
    _impl_class = _ChecksummedResults
    on_miss: Callable[[], None]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            result = super().load_overload(sig, target_context)
        except Exception:  # a damaged file can raise anything
            result = None
            with contextlib.suppress(OSError):
                self.flush()
        if result is None:
            self.on_miss()
        return result

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(sig, data)


def attach_cache(dispatcher: Any, on_miss: Callable[[], None]) -> None:
    """Caches beside the package, else in the user's cache folder, else not at all."""
    try:
        cache = _FaultTolerantCache(dispatcher.py_func)
    except (RuntimeError, OSError):  # Numba found no folder that it may write to
        on_miss()
        return
    cache.on_miss = on_miss
    dispatcher._cache = cache
