"""The part of a table's state record that every game has."""

from collections.abc import Iterable
from typing import Annotated, TypedDict, get_args

import numpy as np

from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.random_streams import Bits

SEATS = 4  # the largest table; smaller ones leave zeros
LIVE, TERMINATED, TRUNCATED = range(3)
NOBODY = -1
UNCHOSEN = -1

# Compiled bots, by their number in the kernels. Python chooses for the other seats: at every
# turn for an OUTSIDE one, and for an OUTSIDE_UNLESS_FORCED one where several actions are legal.
LEVELS = ("random", "easy", "normal", "smart")
RANDOM, EASY, NORMAL, SMART = range(4)
OUTSIDE, OUTSIDE_UNLESS_FORCED = -1, -2

# A move is a step as one integer: a byte for each mover's action, then 1 + a fixed race's winner.
ACTION_BITS = 8
MOVE_SHIFTS = tuple(ACTION_BITS * mover for mover in range(SEATS))  # for where a call is too slow
FIXED_RACE_SHIFT = ACTION_BITS * SEATS


# A field's annotation gives its NumPy type, then its shape. Integers are signed, because compiled
# code widens those to int64 without surprises.
Byte = Annotated[int, "i1"]
BytesBySeat = Annotated[np.ndarray, "i1", SEATS]
ShortsBySeat = Annotated[np.ndarray, "i2", SEATS]


class State(TypedDict):
    """One record of a NumPy structured array, which reads like a dict. Each game adds fields.

    Pickles hold records as bytes, so a change to any field needs a new `PICKLE_FORMAT`.
    """

    seed: Annotated[Bits, "u8"]
    cycles: Annotated[int, "i4"]  # finished turns or ticks
    max_cycles: Annotated[int, "i4"]  # 0: no limit
    legal: Annotated[np.ndarray, "i4", "movers"]  # a bit for each legal action of each mover
    paid: ShortsBySeat  # dense points so far
    earned: ShortsBySeat  # dense points of the last step
    scores: ShortsBySeat  # set when the game ends
    status: Byte
    mover: Byte  # who acts next; where all seats act at once, 0
    deals: Byte  # how many times the cards were dealt
    num_players: Byte
    dense: Byte
    winners: Byte  # a bit a seat
    offenders: Byte  # a bit a seat
    quickest: Byte  # who won the last step's race
    fixed_race: Byte  # who is to win the next one, in a replay
    choices: Annotated[np.ndarray, "i1", "movers"]
    deck_size: Byte
    deck: Annotated[np.ndarray, "i1", "cards"]  # the latest deal, in dealing order


def dtype_of(state_type: type, **lengths: int) -> np.dtype:
    """A game's record, from its `Table` and the lengths that the fields name."""
    fields = []
    for name, annotation in state_type.__annotations__.items():
        _, element, *shape = get_args(annotation)
        fields.append((name, element, tuple(lengths.get(length, length) for length in shape)))
    return np.dtype(fields, align=True)


def words_of(states: np.ndarray) -> np.ndarray:
    """The same memory as (N, words) integers, which NumPy copies far quicker than records."""
    return np.frombuffer(states, np.int64).reshape(-1, states.itemsize // 8)


@rule
def packed(action: int, mover: int) -> int:
    """One mover's part of a move."""
    return (action & 0xFF) << ACTION_BITS * mover


@rule
def unpacked(move: int, mover: int) -> int:
    return move >> ACTION_BITS * mover & 0xFF


def move_of(actions: Iterable[int]) -> int:
    return sum(packed(action, mover) for mover, action in enumerate(actions))


def actions_of(move: int, movers: int) -> tuple[int, ...]:
    return tuple(move.to_bytes(8, "little")[:movers])


@rule
def seat_after(state: State, seat: int, steps: int) -> int:
    """The seat that many places clockwise, for steps up to a full circle."""
    other = seat + steps
    other -= state["num_players"] if other >= state["num_players"] else 0
    return other & SEATS - 1  # so that it is plainly not negative, and indexes without a test
