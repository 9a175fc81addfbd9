"""Go Poo!'s state record."""

from typing import Annotated

from numpy import ndarray

from gopoo_env.engine import record
from gopoo_env.engine.record import SEATS, Byte, BytesBySeat, ShortsBySeat
from gopoo_env.games.gopoo.cards import CATEGORIES, KINDS, MAX_DECK


class State(record.State):
    # The options.
    repeat_asks: Byte
    play_on: Byte
    largest_category: Byte
    # Hidden: the hands, and the Toilet, which is the tail of the deck.
    hand: Annotated[ndarray, "i1", SEATS, KINDS]
    held: Annotated[ndarray, "i1", SEATS, CATEGORIES + 1]  # the hands again, summed by category
    # On the table.
    toilet: Byte
    face_up: Annotated[ndarray, "i1", KINDS]
    hand_sizes: BytesBySeat
    story_counts: BytesBySeat
    story_points: ShortsBySeat
    diarrhea_points: ShortsBySeat
    # The turn. While an answer is awaited, `mover` is the asked seat.
    on_turn: Byte
    asked_category: Byte
    skipping: BytesBySeat
    asked: BytesBySeat  # a bit a category
    # What a watchful player remembers.
    at_least: Annotated[ndarray, "i1", SEATS, CATEGORIES]
    at_most: Annotated[ndarray, "i1", SEATS, CATEGORIES]
    recent_asks: BytesBySeat  # a bit a category
    asks: BytesBySeat
    gifts: BytesBySeat
    attacks: BytesBySeat
    fresh_cards: BytesBySeat


STATE_DTYPE = record.dtype_of(State, movers=1, cards=MAX_DECK)
