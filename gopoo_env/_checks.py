"""Checks of what callers pass. Each error names the cause and what is accepted."""

import operator
import reprlib
import secrets
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

MAX_SEED = 2**64 - 1


class _ShortRepr(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        # Python refuses to print a number of thousands of digits.
        return "a huge number" if x.bit_length() > 256 else super().repr_int(x, level)


def brief(value: object) -> str:
    """A repr that stays short, whatever was passed."""
    return repr(value[:200]) if isinstance(value, str) else _ShortRepr().repr(value)


def whole_number(name: str, value: Any, lowest: int, highest: int) -> int:
    """`value` as an int. NumPy integers and 0-d arrays count; bools and floats do not."""
    try:
        if isinstance(value, bool | np.bool_) or getattr(value, "shape", ()) != ():
            raise TypeError
        value = operator.index(value)
        if lowest <= value <= highest:
            return value
        error: type[Exception] = ValueError
    except TypeError:
        error = TypeError
    raise error(f"{name} must be a whole number from {lowest:,} to {highest:,}, not {brief(value)}")


def as_array(name: str, values: Any) -> np.ndarray:
    try:
        return np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} must be an array, not rows of uneven length") from None


def whole_numbers(name: str, values: Any, shape: tuple[int, ...], highest: int) -> np.ndarray:
    """`values` as a private int64 array, each from 0 to `highest`, safe for compiled code."""
    array = as_array(name, values)
    if array.dtype.kind not in "iu":
        raise TypeError(f"{name} must be integers, not {array.dtype}: {brief(values)}")
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    if isinstance(values, list | tuple) and _holds_bools(values):
        raise TypeError(f"{name} must be integers, not True or False: {brief(values)}")
    numbers = array.astype(np.int64, order="C")
    unsigned = numbers.view(np.uint64)  # negatives become huge, so one pass checks both ends
    if numbers.size and unsigned.max() > highest:
        at = [int(index) for index in np.argwhere(unsigned > highest)[0]]
        raise ValueError(f"{name} must be from 0 to {highest}, but entry {at} is {array[*at]}")
    return numbers


def _holds_bools(values: Any) -> bool:
    """Among integers, NumPy would quietly read them as 0 and 1."""
    return not {bool, np.bool_}.isdisjoint(map(type, np.asarray(values, object).flat))


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {brief(value)}")
    return bool(value)


def one_of(name: str, value: Any, accepted: Collection[str]) -> str:
    if not isinstance(value, str) or value not in accepted:
        choices = ", ".join(map(repr, accepted))
        raise ValueError(f"{name} must be one of {choices}, not {brief(value)}")
    return str(value)


def seed_or_entropy(seed: Any) -> int:
    """The checked seed, or an unpredictable one for None."""
    return secrets.randbits(64) if seed is None else whole_number("seed", seed, 0, MAX_SEED)


def checked_options(options: object) -> dict[str, Any]:
    if options is not None and not isinstance(options, Mapping):
        raise TypeError(f"options must be a dict of the game's options, not {brief(options)}")
    return dict(options or {})
