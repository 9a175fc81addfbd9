"""The part of a table's state record that every game has."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gopoo_env.engine.jit.decorators import Table, rule

SEATS = 4  # the largest table; smaller ones leave zeros
LIVE, TERMINATED, TRUNCATED = range(3)
NOBODY = -1
UNCHOSEN = -1

# Compiled bots, by their number in the kernels. A seat that none of them plays is OUTSIDE.
LEVELS = ("random", "easy", "normal", "smart")
RANDOM, EASY, NORMAL, SMART = range(4)
OUTSIDE = -1

# A move is a step as one integer: a byte for each mover's action, then 1 + a fixed race's winner.
ACTION_BITS = 8
MOVE_SHIFTS = tuple(ACTION_BITS * mover for mover in range(SEATS))  # for where a call is too slow
FIXED_RACE_SHIFT = ACTION_BITS * SEATS


def table_dtype(movers: int, deck: int, fields: list[tuple[Any, ...]]) -> np.dtype:
    """A game's record: the common fields, then its own.

    Integers are signed, because compiled code widens those to int64 without surprises.
    """
    common: list[tuple[Any, ...]] = [
        ("seed", "u8"),
        ("cycles", "i4"),  # finished turns or ticks
        ("max_cycles", "i4"),  # 0: no limit
        ("legal", "i4", (movers,)),  # a bit for each legal action of each mover
        ("paid", "i2", SEATS),  # dense points so far
        ("earned", "i2", SEATS),  # dense points of the last step
        ("scores", "i2", SEATS),  # set when the game ends
        ("status", "i1"),
        ("mover", "i1"),  # who acts next; where all seats act at once, 0
        ("deals", "i1"),  # how many times the cards were dealt
        ("num_players", "i1"),
        ("dense", "i1"),
        ("winners", "i1"),  # a bit a seat
        ("offenders", "i1"),  # a bit a seat
        ("quickest", "i1"),  # who won the last step's race
        ("fixed_race", "i1"),  # who is to win the next one, in a replay
        ("choices", "i1", (movers,)),
        ("deck_size", "i1"),
        ("deck", "i1", deck),  # the latest deal, in dealing order
    ]
    return np.dtype(common + fields, align=True)


@rule
def packed(action: int, mover: int) -> int:
    """One mover's part of a move."""
    return (action & 0xFF) << ACTION_BITS * mover


@rule
def unpacked(move: int, mover: int) -> int:
    return move >> ACTION_BITS * mover & 0xFF


def move_of(actions: Iterable[int]) -> int:
    return sum(packed(action, mover) for mover, action in enumerate(actions))


@rule
def seat_after(table: Table, seat: int, steps: int) -> int:
    """The seat that many places clockwise, for steps up to a full circle."""
    other = seat + steps
    return other - table["num_players"] if other >= table["num_players"] else other
