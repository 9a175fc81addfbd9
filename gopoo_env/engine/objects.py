"""Lets a single game's kernels take and return Python's own objects.

Most of a `Game`'s step would otherwise be Python, checking arguments and making arrays. These are
the plain versions; `jit.c_api` replaces each with calls to Python's C API. Whatever a kernel makes
here it must return, since compiled code counts no references.
"""

from typing import Annotated, Any

import numpy as np

from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.record import State

Object = Annotated[Any, "object"]

STATE_DTYPE: Any = 0  # the linker fills in the game's own


@rule
def state_in(record: Object) -> State:
    """The state that a `bytearray` holds, which is far quicker to copy than an array is."""
    return np.frombuffer(record, STATE_DTYPE)[0]


@rule
def small_int(value: Object) -> int:
    """An `int` from 0 to 255, and -1 for all else: a bool or one of NumPy's integers too."""
    return value if type(value) is int and 0 <= value < 256 else -1


@rule
def tuple_length(values: Object) -> int:
    return len(values)


@rule
def tuple_item(values: Object, index: int) -> Object:
    return values[index]


@rule
def new_floats(length: int) -> tuple[Object, Counts]:
    """An uninitialised array, twice: as an object to return, and as an array to write."""
    array = np.empty(length, np.float32)
    return array, array


@rule
def new_bytes(length: int) -> tuple[Object, Counts]:
    array = np.empty(length, np.int8)
    return array, array


@rule
def new_pair(first: Object, second: Object) -> Object:
    return first, second


@rule
def new_list(length: int) -> Object:
    """Every item must then be set."""
    return [0] * length


@rule
def set_item(numbers: Object, index: int, number: int) -> None:
    numbers[index] = int(number)


@rule
def new_none() -> Object:
    return None
