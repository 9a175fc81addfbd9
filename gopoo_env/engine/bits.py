"""Small tools of the compiled code: runs of counts, and sets kept as bits."""

import numpy as np

from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.record import SEATS


@rule
def copy_run(target: Counts, at: int, source: Counts, length: int) -> None:
    """target[at : at + length] = source[:length], for a constant length.

    On a CPU the compiler swaps this loop for vector instructions.
    """
    for index in range(length):
        target[at + index] = source[index]


@rule
def scale_run(target: Counts, source: Counts, scale: Counts, length: int) -> None:
    for index in range(length):
        target[index] = np.float32(source[index]) * scale[index]


@rule
def spread_bits(target: Counts, at: int, bits: int, length: int) -> None:
    """Writes the low `length` bits as flags. Like `copy_run`, it becomes vector instructions."""
    for index in range(length):
        target[at + index] = bits >> index & 1


@rule
def seat_seen_at(steps: int, seat: int, players: int) -> int:
    """Who is `steps` places clockwise from `seat`. Past the table's size, an unused seat."""
    other = seat + steps - (players if seat + steps >= players else 0)
    return other if steps < players else steps


@rule
def copy_by_seat(target: Counts, at: int, source: Counts, seat: int, players: int) -> None:
    """Writes a count for each seat, starting from `seat`. Unused seats hold zeros, the padding."""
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
def seat_bit(other: int, seat: int, players: int) -> int:
    """One bit, for how far clockwise `other` is from `seat`. No bit for nobody."""
    steps = other - seat + (players if other < seat else 0)
    return int(other >= 0) << (steps & SEATS - 1)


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
def prefetch(row: Counts, length: int) -> None:
    """A hint, which only a CPU takes, that the first `length` entries will be written soon."""


@rule
def fresh_index(index: int) -> int:
    """`index`, which is not negative. On a CPU it also hides that this is a loop's counter.

    Otherwise LLVM keeps a pointer to each field that the rules touch, and advances them all.
    """
    return index


@rule
def share_evenly(chances: Counts, actions: int, total: float) -> None:
    """Divides a probability among the actions whose bits are set."""
    each = total / max(count_bits(actions), 1)
    while actions:
        lowest = actions & -actions
        chances[count_bits(lowest - 1)] = each
        actions -= lowest
