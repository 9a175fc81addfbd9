"""The way in to all that leans on Numba's internals, so that their moving costs only speed."""

import contextlib
import functools
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numba


@contextlib.contextmanager
def optional(what: str) -> Iterator[None]:
    """Goes on without `what` if the block fails, which moved internals can make it do anyhow."""
    try:
        yield
    except Exception as error:
        warn_of_fallback(what, error)


def warn_of_fallback(what: str, error: Exception) -> None:
    _warn_once(what, f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}")


@functools.cache
def _warn_once(what: str, cause: str) -> None:
    warnings.warn(
        f"gopoo-env cannot use {what} with Numba {numba.__version__} ({cause}). It is slower, "
        "and its results are the same. Update gopoo-env, or install an older Numba.",
        RuntimeWarning,
        stacklevel=1,
    )


def fast_rules() -> dict[str, Any]:
    """Substitutes for plain rules, by name."""
    rules: dict[str, Any] = {}
    with optional("vector instructions"):
        from gopoo_env.engine.jit import simd

        rules |= simd.simd_rules()
    with optional("threads"):
        from gopoo_env.engine.jit import work_stealing

        rules["parallel_for"] = work_stealing.parallel_for
    return rules


def cache_on_disk(dispatcher: Any, on_miss: Callable[[], None]) -> None:
    with optional("its compile cache"):
        from gopoo_env.engine.jit.cache import attach_cache

        attach_cache(dispatcher, on_miss)


def entry_point(dispatcher: Any) -> Any:
    """The compiled function, without the test of its arguments' types."""
    with optional("direct calls"):
        return dispatcher.get_overload(dispatcher.signatures[0])
    return dispatcher


@functools.cache
def helper_loop() -> Callable[..., int] | None:
    """`handover.serve`, compiled; or None where the kernels cannot share their work."""
    config: Any = numba.config
    if not (config.DISABLE_JIT or config.BOUNDSCHECK):
        with optional("threads"):
            from gopoo_env.engine.jit import work_stealing

            serve: Any = numba.njit(nogil=True)(work_stealing.serve)
            cache_on_disk(serve, on_miss=lambda: None)  # too quick to announce
            serve.compile((numba.int64[:, ::1], numba.int64, numba.int64))
            return serve
    return None
