"""An event as a row of integers, from one seat's side, and how a game's rules report one.

In the log a row is packed into one entry. Every column but `number` holds 1 + an index, so 0 is
"none", and a row of zeros can pad.
"""

from typing import Any

from gopoo_env.engine.jit.decorators import Counts, Table, rule

COLUMNS = ("kind", "seat", "target", "topic", "card", "number")
SHIFTS = (0, 4, 7, 10, 14, 19, 31)  # where each column starts in an entry, and the last one ends

COMMON_KINDS = ("forfeit", "end", "deal")  # each game's own kinds follow
FORFEIT, END, DEAL = range(3)

NONE = -1  # in place of a seat, a topic or a card
IGNORED = -1  # in place of a count: nothing is kept for this seat
MOST_PER_STEP = 32  # rows for one seat; the most is 23, when a round of Poopyhead ends


@rule
def tell(
    table: Table,
    log: Any,
    observer: int,
    kind: int,
    seat: int,
    target: int,
    topic: int,
    card: int,
    number: int,
) -> None:
    """Adds a row to one seat's log. The seats given are absolute."""
    entries, counts, index = log
    count, players = counts[index, observer], int(table["num_players"])
    if count != IGNORED:
        # A row that does not fit is counted all the same, so that reading the log fails.
        counts[index, observer] = count + 1
        entries[min(count, len(entries) - 1), index, observer] = (
            kind + 1
            | seat_column(seat, observer, players) << SHIFTS[1]
            | seat_column(target, observer, players) << SHIFTS[2]
            | topic + 1 << SHIFTS[3]
            | card + 1 << SHIFTS[4]
            | number << SHIFTS[5]
        )


@rule
def tell_all(
    table: Table, log: Any, kind: int, seat: int, target: int, topic: int, card: int, number: int
) -> None:
    for observer in range(table["num_players"]):
        tell(table, log, observer, kind, seat, target, topic, card, number)


@rule
def seat_column(seat: int, observer: int, players: int) -> int:
    """1 for the observer, 2 for the next seat clockwise, and so on."""
    steps = seat - observer + (players if seat < observer else 0)
    return 0 if seat == NONE else 1 + steps


@rule
def unpack_entry(entry: int, row: Counts) -> None:
    for column in range(len(COLUMNS)):
        width = SHIFTS[column + 1] - SHIFTS[column]
        row[column] = entry >> SHIFTS[column] & (1 << width) - 1
