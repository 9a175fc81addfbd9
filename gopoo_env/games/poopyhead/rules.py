"""The rules of Poopyhead: the tick, what may be played, the end of a round and the score.

`dealing` sets each round up.
"""

from gopoo_env.engine.bits import count_bits, nth_bit, widened
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.random_streams import RACE, below, open_stream
from gopoo_env.engine.record import NOBODY, TERMINATED, seat_after
from gopoo_env.games.poopyhead.cards import (
    COLOURS,
    KINDS,
    ORANGE_TOILET,
    PATIENCE,
    PLAY,
    PRESS,
    SYMBOLS,
    WAIT,
    WINDOW,
)
from gopoo_env.games.poopyhead.dealing import open_round
from gopoo_env.games.poopyhead.state import State

# The tick.


@rule
def play(table: State) -> None:
    """One card lands, if any was played. If not, an open call runs down, or one is made."""
    players, pressers = 0, 0
    for seat in range(table["num_players"]):
        choice = table["choices"][seat]
        players |= int((choice != WAIT) & (choice != PRESS)) << seat
        pressers |= int(choice == PRESS) << seat

    ender = NOBODY
    if players:
        seat = race(table, players)
        land_card(table, seat, int(table["choices"][seat]) - PLAY)
        if table["hand_sizes"][seat] == 0:
            ender = seat
    elif table["window"] > 0:
        table["window"] -= 1
        if table["window"] == 0:
            ender = int(table["caller"])
    elif pressers:
        table["caller"] = race(table, pressers)
        table["window"] = WINDOW
        table["quiet"] = 0
    else:
        table["quiet"] += 1
    table["cycles"] += 1
    if ender != NOBODY:
        end_round(table, ender)


@rule
def race(table: State, runners: int) -> int:
    """The quickest of these seats, by lot."""
    seat = widened(table["fixed_race"])
    if seat == NOBODY or not runners >> seat & 1:
        lot = open_stream(table["seed"], RACE, int(table["cycles"]))
        seat = nth_bit(runners, int(below(lot, count_bits(runners))))
    table["quickest"] = seat
    return seat


@rule
def land_card(table: State, seat: int, kind: int) -> None:
    table["hand"][seat, kind] -= 1
    table["hand_sizes"][seat] -= 1
    table["played"][kind] += 1
    table["top"] = kind
    table["caller"] = NOBODY
    table["window"] = table["quiet"] = 0


# What a seat may do, as a bit for each action.


@rule
def mover_count(table: State) -> int:
    return table["num_players"]


@rule
def legal_bits(table: State, seat: int) -> int:
    plays = playable_bits(table, seat)
    # `&` and `|`, unlike `and` and `or`, compile to no branch.
    open_table = table["window"] == 0
    may_press = open_table & (plays == 0)
    somebody_must_move = open_table & (table["quiet"] == PATIENCE)
    last_chance = (table["window"] == 1) & (plays != 0)
    may_wait = not (somebody_must_move | last_chance)
    return plays | int(may_press) << PRESS | int(may_wait) << WAIT


@rule
def playable_bits(table: State, seat: int) -> int:
    digit = 4 * (int(table["top"]) - NOBODY)
    one, two = FIRST_FOLLOWERS >> digit & 0xF, SECOND_FOLLOWERS >> digit & 0xF
    hand = table["hand"][seat]
    return int(hand[one] > 0) << (PLAY + one) | int(hand[two] > 0) << (PLAY + two)


@rule
def followers(top: int) -> tuple[int, int]:
    """The two kinds that may land on `top`: the next symbol, in the other colours."""
    if top == NOBODY:
        return ORANGE_TOILET, ORANGE_TOILET
    first = COLOURS * ((top // COLOURS + 1) % SYMBOLS)
    return first + (top + 1) % COLOURS, first + (top + 2) % COLOURS


# `followers` as tables, with a hexadecimal digit for each top card, since dividing is slow.
FIRST_FOLLOWERS, SECOND_FOLLOWERS = (
    sum(kind << 4 * digit for digit, kind in enumerate(kinds))
    for kinds in zip(*map(followers, range(NOBODY, KINDS)), strict=True)
)

# The end of a round, and the score.


@rule
def end_round(table: State, ender: int) -> None:
    """The fullest hand but the ender's takes a pile; of equals, the first clockwise."""
    slowest = seat_after(table, ender, 1)
    for steps in range(2, table["num_players"]):
        seat = seat_after(table, ender, steps)
        if table["hand_sizes"][seat] > table["hand_sizes"][slowest]:
            slowest = seat
    table["piles"][slowest] += 1
    table["rounds_left"] -= 1
    if table["rounds_left"] > 0:
        open_round(table)
    else:
        table["caller"] = NOBODY
        table["status"] = TERMINATED


@rule
def score(table: State, seat: int) -> int:
    return table["piles"][seat]


@rule
def winner_bits(table: State) -> int:
    """Everyone but the seats with the most piles."""
    most, winners = 0, 0
    for seat in range(table["num_players"]):
        most = max(most, table["scores"][seat])
    for seat in range(table["num_players"]):
        winners |= int(table["scores"][seat] < most) << seat
    return winners


@rule
def dense_points(table: State, seat: int) -> int:
    return -table["piles"][seat]


@rule
def forfeit(table: State, seat: int) -> int:
    """The offender takes the pile of every round not yet finished."""
    table["piles"][seat] += table["rounds"] - table["deals"] + 1
    table["rounds_left"] = 0
    return dense_points(table, seat)
