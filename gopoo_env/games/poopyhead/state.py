"""Poopyhead's state record."""

from typing import Annotated

from numpy import ndarray

from gopoo_env.engine import record
from gopoo_env.engine.record import SEATS, Byte, BytesBySeat
from gopoo_env.games.poopyhead.cards import HAND_SIZE, KINDS


class State(record.State):
    rounds: Byte
    hand: Annotated[ndarray, "i1", SEATS, KINDS]  # hidden
    played: Annotated[ndarray, "i1", KINDS]
    hand_sizes: BytesBySeat
    piles: BytesBySeat
    top: Byte  # the kind of the last card played
    caller: Byte  # who called "No more possible!"
    rounds_left: Byte
    window: Byte  # ticks left to answer that call
    quiet: Byte  # ticks in a row in which nobody moved


STATE_DTYPE = record.dtype_of(State, movers=SEATS, cards=HAND_SIZE * SEATS)
