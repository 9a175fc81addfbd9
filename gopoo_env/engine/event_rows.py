"""The integer encoding of events, and the functions with which a game's rules log them.

An event is a row of COLUMNS, with seats relative to the observer. The log packs each row into one
int32, an "entry". Every column but `number` holds 1 + an index, so 0 means none, and a row of zeros
is padding.
"""

from typing import Any

import numpy as np

from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.record import SEATS

COLUMNS = ("kind", "seat", "target", "topic", "card", "number")
SHIFTS = (0, 4, 7, 10, 14, 19, 31)  # where each column starts in an entry, and the last one ends
SEAT_AT, TARGET_AT, TOPIC_AT, CARD_AT, NUMBER_AT = SHIFTS[1:6]

COMMON_KINDS = ("forfeit", "end", "deal")  # each game's own kinds follow
FORFEIT, END, DEAL = range(3)

NONE = -1  # in place of a seat, a topic or a card
IGNORED = -1  # in place of a count of events: this seat's are not logged
MOST_PER_STEP = 32  # rows for one seat; the most is 23, when a round of Poopyhead ends


def seat_column(seat: int, observer: int, players: int) -> int:
    """1 for the observer, 2 for the next seat clockwise, and so on."""
    return 0 if seat == NONE else 1 + (seat - observer) % players


def _rotations() -> np.ndarray:
    """What to add to an entry to make its seats relative, by (players, seats, observer)."""
    rotations = np.zeros((SEATS + 1, 1 << TOPIC_AT - SEAT_AT, SEATS), np.int16)
    for players in range(2, SEATS + 1):
        for seat, target, observer in np.ndindex(players + 1, players + 1, players):
            absolute = seat << SEAT_AT | target << TARGET_AT
            relative = seat_column(seat - 1, observer, players) << SEAT_AT
            relative |= seat_column(target - 1, observer, players) << TARGET_AT
            rotations[players, absolute >> SEAT_AT, observer] = relative - absolute
    return rotations


ROTATIONS = _rotations()


@rule
def event(kind: int, seat: int) -> int:
    """A new entry, with an absolute seat. Combine it with the `with_` functions' by `|`."""
    return kind + 1 | seat + 1 << SEAT_AT


@rule
def with_target(seat: int) -> int:
    return seat + 1 << TARGET_AT


@rule
def with_topic(topic: int) -> int:
    return topic + 1 << TOPIC_AT


@rule
def with_card(card: int) -> int:
    return card + 1 << CARD_AT


@rule
def with_number(number: int) -> int:
    return number << NUMBER_AT


@rule
def log_for(log: Any, observer: int, entry: int) -> None:
    """Adds a row to one seat's log."""
    append(log, observer, entry + ROTATIONS.flat[rotation_index(log, entry) + observer])


@rule
def log_for_all(log: Any, entry: int) -> None:
    first, players = rotation_index(log, entry), log[1].shape[1]
    for observer in range(SEATS):  # a constant length unrolls
        if observer < players:
            append(log, observer, entry + ROTATIONS.flat[first + observer])


@rule
def rotation_index(log: Any, entry: int) -> int:
    seats = (entry & (1 << TOPIC_AT) - 1) >> SEAT_AT
    return ((log[1].shape[1] << TOPIC_AT - SEAT_AT) + seats) * SEATS


@rule
def append(log: Any, seat: int, entry: int) -> None:
    entries, counts, env = log
    positions, num_envs, players = entries.shape
    place = env * players + seat  # flat indices are not tested for being negative
    count = counts.flat[place]
    if count >= 0:
        # A row that does not fit is counted all the same, so that reading the log fails.
        counts.flat[place] = count + 1
        entries.flat[min(count, positions - 1) * (num_envs * players) + place] = entry


@rule
def unpack_entry(entry: int, row: Counts) -> None:
    for column in range(len(COLUMNS)):
        width = SHIFTS[column + 1] - SHIFTS[column]
        row[column] = entry >> SHIFTS[column] & (1 << width) - 1
