"""Helpers for compiled code: writing fields of an observation, and sets stored as bitmasks.

These are the portable versions. On a CPU, `jit.simd` replaces most of them, by name, with vector
instructions. A "run" is a slice of an array whose length is a compile-time constant.
"""

import numpy as np

from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.record import SEATS


@rule
def widened(number: int) -> int:
    """An int8 field as an int64, to initialise a variable that later holds larger values.

    In compiled code `int()` keeps the narrow type, and only arithmetic widens it.
    """
    return int(number) + 0


@rule
def as_index(number: int) -> int:
    """A number in 0..127, masked so that the compiler drops its check for negative indices."""
    return int(number) & 0x7F


@rule
def copy_run(target: Counts, at: int, source: Counts, length: int) -> None:
    """target[at : at + length] = source[:length]."""
    for index in range(length):
        target[at + index] = source[index]


@rule
def copy_padded(target: Counts, at: int, source: Counts, length: int) -> None:
    """Like `copy_run`, but a CPU rounds the length up to a multiple of 8, which is faster.

    So the source must lie inside a record, and the caller must write the next 7 entries of the
    target afterwards.
    """
    copy_run(target, at, source, length)


@rule
def flags_padded(target: Counts, at: int, source: Counts, length: int) -> None:
    """Like `copy_padded`, but writes 1 for any count above 0."""
    for index in range(length):
        target[at + index] = source[index] > 0


@rule
def one_hot_padded(target: Counts, at: int, position: int, length: int) -> None:
    """A one-hot vector of up to 16 entries, all zeros for NOBODY. Padded like `copy_padded`."""
    for index in range(length):
        target[at + index] = index == position


@rule
def scale_run(target: Counts, source: Counts, scale: Counts, length: int) -> None:
    for index in range(length):
        target[index] = np.float32(source[index]) * scale[index]


@rule
def scale_all(target: Counts, source: Counts, scale: Counts, length: int) -> None:
    """Like `scale_run`, for a length that varies and a target of any shape."""
    entries = target.flat
    for index in range(length):
        entries[index] = np.float32(source[index]) * scale[index]


@rule
def scale_past_cache(target: Counts, source: Counts, scale: Counts, length: int) -> None:
    """Like `scale_all`, but a CPU uses non-temporal stores, which go straight to memory.

    So the target must start at a multiple of 4 floats, and the length must be one too.
    """
    scale_all(target, source, scale, length)


@rule
def add_product(
    target: Counts, left: Counts, row_step: int, column_step: int, right: Counts
) -> None:
    """target += left @ right, for small matrices. The steps say how to read `left.flat`."""
    for row in range(len(target)):
        for inner in range(len(right)):
            factor = left.flat[row * row_step + inner * column_step]
            for column in range(target.shape[1]):
                target[row, column] += factor * right[inner, column]


@rule
def spread_bits(target: Counts, at: int, bits: int, length: int) -> None:
    """Writes each of the low `length` bits as a 0 or a 1."""
    for index in range(length):
        target[at + index] = bits >> index & 1


@rule
def seat_seen_at(steps: int, seat: int, players: int) -> int:
    """The seat `steps` places clockwise from `seat`, or an unused one if `steps >= players`."""
    other = seat + steps - (players if seat + steps >= players else 0)
    return other if steps < players else steps


@rule
def copy_by_seat(target: Counts, at: int, source: Counts, seat: int, players: int) -> None:
    """Writes a value per seat, clockwise from `seat`. Unused seats hold zeros."""
    for steps in range(SEATS):
        target[at + steps] = source[seat_seen_at(steps, seat, players)]


@rule
def spread_by_seat(
    target: Counts, at: int, source: Counts, seat: int, players: int, length: int
) -> None:
    """Like `copy_by_seat`, where each seat has a byte of `length` flags."""
    for steps in range(SEATS):
        bits = int(source[seat_seen_at(steps, seat, players)])
        spread_bits(target, at + length * steps, bits, length)


@rule
def rows_by_seat_padded(
    target: Counts, at: int, source: Counts, seat: int, players: int, length: int
) -> None:
    """Like `copy_by_seat`, with a row of up to 8 values per seat. Padded like `copy_padded`."""
    for steps in range(SEATS):
        copy_run(target, at + length * steps, source[seat_seen_at(steps, seat, players)], length)


@rule
def flag_seat(target: Counts, at: int, other: int, seat: int, players: int) -> None:
    """One-hot encodes the seat `other`, clockwise from `seat`. All zeros for NOBODY."""
    for steps in range(SEATS):
        target[at + steps] = seat_seen_at(steps, seat, players) == other


@rule
def flag_seated(target: Counts, at: int, players: int) -> None:
    for steps in range(SEATS):
        target[at + steps] = steps < players


@rule
def count_bits(bits: int) -> int:
    """How many of the low 32 bits are set."""
    bits = bits - (bits >> 1 & 0x55555555)
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333)
    return ((bits + (bits >> 4) & 0x0F0F0F0F) * 0x01010101) >> 24 & 0xFF


@rule
def nth_bit(bits: int, n: int) -> int:
    """The position of set bit number `n`, counting from 0. It has no branch to mispredict."""
    position = 0
    for halving in range(5):
        width = 16 >> halving
        below = count_bits(bits >> position & (1 << width) - 1)
        above = (below - n - 1) >> 8  # all ones if the bit is in the upper half
        n -= below & above
        position += width & above
    return position


@rule
def run_at(array: Counts, at: int, length: int) -> Counts:
    """array[at : at + length], which must be in bounds: a CPU skips the slice's checks."""
    return array[at : at + length]


@rule
def prefetch(row: Counts, length: int) -> None:
    """Hints that the first `length` entries will be written soon. It does nothing on a GPU."""


@rule
def opaque_index(index: int) -> int:
    """Returns `index`, which must not be negative, and hides from LLVM that it counts a loop.

    Otherwise LLVM keeps a pointer to each field that the rules touch, and advances them all.
    """
    return index


@rule
def share_evenly(probabilities: Counts, actions: int, total: float) -> None:
    """Divides the probability `total` equally among the actions in the bitmask."""
    each = total / max(count_bits(actions), 1)
    while actions:
        lowest = actions & -actions
        probabilities[count_bits(lowest - 1)] = each
        actions -= lowest
