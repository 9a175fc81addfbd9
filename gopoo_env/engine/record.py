"""The fields that every game's state has. A state is one fixed-size NumPy record.

A "seat" is a player's index. The "movers" are the seats that act in a step: one in a turn-based
game, and all of them in a simultaneous one.
"""

from collections.abc import Iterable
from typing import Annotated, TypedDict, get_args

import numpy as np

from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.random_streams import Bits

SEATS = 4  # the most players; the entries of unused seats are zeros
LIVE, TERMINATED, TRUNCATED = range(3)
NOBODY = -1
UNCHOSEN = -1

# Compiled bots, by their number in the kernels. Python chooses for the other seats: at every
# turn for an OUTSIDE one, and for an OUTSIDE_UNLESS_FORCED one where several actions are legal.
LEVELS = ("random", "easy", "normal", "smart")
RANDOM, EASY, NORMAL, SMART = range(4)
OUTSIDE, OUTSIDE_UNLESS_FORCED = -1, -2

# A "move" packs a step into one integer: a byte for each mover's action, then 1 + `fixed_race`.
ACTION_BITS = 8
MOVE_SHIFTS = tuple(ACTION_BITS * mover for mover in range(SEATS))  # `packed`, without the call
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
    paid: ShortsBySeat  # the return so far, if `dense`
    earned: ShortsBySeat  # the last step's reward, if `dense`
    scores: ShortsBySeat  # set when the game ends
    status: Byte
    mover: Byte  # who acts next; where all seats act at once, 0
    deals: Byte  # how many times the cards were dealt
    num_players: Byte
    dense: Byte  # whether reward="score"
    winners: Byte  # a bitmask of seats
    offenders: Byte  # a bitmask of the seats that chose an illegal action
    quickest: Byte  # the last step's chance outcome: who won the race among simultaneous actions
    fixed_race: Byte  # forces the next race's winner, as a replay must
    choices: Annotated[np.ndarray, "i1", "movers"]  # each mover's action, or UNCHOSEN
    deck_size: Byte
    deck: Annotated[np.ndarray, "i1", "cards"]  # the latest deal, in dealing order


def dtype_of(state_type: type, **lengths: int) -> np.dtype:
    """A game's dtype, from its `State` class and the lengths that its annotations name."""
    fields = []
    for name, annotation in state_type.__annotations__.items():
        _, element, *shape = get_args(annotation)
        fields.append((name, element, tuple(lengths.get(length, length) for length in shape)))
    return np.dtype(fields, align=True)


def words_of(states: np.ndarray) -> np.ndarray:
    """A view of the records as (N, words) int64, which NumPy copies much faster."""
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
    return other & SEATS - 1  # the mask lets the compiler drop its check for negative indices
