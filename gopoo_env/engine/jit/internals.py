"""Guards every use of Numba's private API, so that a change in Numba costs only speed."""

import contextlib
import functools
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np


@contextlib.contextmanager
def optional(what: str) -> Iterator[None]:
    """Warns and continues without `what` if the block raises. A changed API can raise anything."""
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
    """Vectorised, threaded and ready-made replacements for portable functions, by name."""
    rules: dict[str, Any] = {}
    with optional("vector instructions"):
        from gopoo_env.engine.jit import simd

        rules |= simd.simd_rules()
    with optional("its shorter pipeline"):
        from gopoo_env.engine.jit import pipeline

        rules |= pipeline.BUILT_INS
    with optional("threads"):
        from gopoo_env.engine.jit import work_stealing

        rules["parallel_for"] = work_stealing.parallel_for
    return rules


def object_rules(dtype: np.dtype) -> dict[str, Any]:
    """The compiled forms of `engine.objects`. Without them, its kernels run as plain Python."""
    with optional("Python's C API"):
        from gopoo_env.engine.jit import c_api

        return c_api.object_rules(dtype)
    return {}


def rule_options() -> dict[str, Any]:
    """Numba's options that make a rule quicker to compile."""
    with optional("its shorter pipeline"):
        from gopoo_env.engine.jit.pipeline import RuleCompiler

        return {"pipeline_class": RuleCompiler}
    return {}


def cache_on_disk(dispatcher: Any, on_miss: Callable[[], None]) -> None:
    with optional("its compile cache"):
        from gopoo_env.engine.jit.cache import attach_cache

        attach_cache(dispatcher, on_miss)


def entry_point(dispatcher: Any) -> Any:
    """The compiled function, without the check of its arguments' types."""
    with optional("direct calls"):
        return dispatcher.get_overload(dispatcher.signatures[0])
    return dispatcher


@functools.cache
def helper_loop() -> Callable[..., int] | None:
    """`work_stealing.serve`, compiled, or None if the kernels cannot use threads."""
    config: Any = numba.config
    if not (config.DISABLE_JIT or config.BOUNDSCHECK):
        with optional("threads"):
            from gopoo_env.engine.jit import work_stealing

            serve: Any = numba.njit(nogil=True)(work_stealing.serve)
            cache_on_disk(serve, on_miss=lambda: None)  # too quick to announce
            serve.compile((numba.int64[:, ::1], numba.int64, numba.int64))
            return serve
    return None
