"""Counters that threads watch without the GIL. Only a batch with several threads imports this."""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from gopoo_env.engine.jit.cache import attach_cache

COMPILED = not numba.config.DISABLE_JIT  # type: ignore[attr-defined]


@intrinsic
def _read_afresh(_: Any, words: Any) -> Any:
    """`words[0]`, which the compiler may not read once for a whole loop."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        return builder.load_atomic(array.data, "acquire", align=8)

    return numba.int64(words), generate


@numba.njit(nogil=True)
def set_and_watch(
    counters: np.ndarray, own: int, value: int, other: int, awaited: int, looks: int
) -> None:
    """Setting the counter here means that whoever sees it finds the GIL free."""
    counters[own, 0] = value
    watched = counters[other]
    for _ in range(looks):
        if _read_afresh(watched) >= awaited:  # type: ignore[call-arg]
            return


if COMPILED:
    attach_cache(set_and_watch, on_miss=lambda: None)  # too quick to announce
