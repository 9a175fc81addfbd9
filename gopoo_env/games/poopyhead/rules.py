"""The rules of Poopyhead: the deal, the tick, legal actions, the end of a round and the score.

A tick is a step in which all seats act at once. A seat with no playable card may press the cushion
to call "No more possible!", which ends the round unless a card lands within WINDOW ticks.
"""

from gopoo_env.engine.bits import count_bits, nth_bit, widened
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.random_streams import DEAL, RACE, below, open_stream, shuffle
from gopoo_env.engine.record import NOBODY, SEATS, TERMINATED, seat_after
from gopoo_env.games.poopyhead.cards import (
    COLOURS,
    HAND_SIZE,
    KINDS,
    ORANGE_TOILET,
    PATIENCE,
    PLAY,
    PRESS,
    SYMBOLS,
    WAIT,
    WINDOW,
)
from gopoo_env.games.poopyhead.state import State

# The deal.


@rule
def open_game(state: State) -> None:
    for seat in range(SEATS):
        state["piles"][seat] = 0
    state["rounds_left"] = state["rounds"]
    open_round(state)


@rule
def open_round(state: State) -> None:
    size = int(state["deck_size"])
    for place in range(size):
        state["deck"][place] = place % KINDS
    shuffle(state["deck"], 0, size, open_stream(state["seed"], DEAL, int(state["deals"])))
    state["deals"] += 1
    deal(state)


@rule
def deal(state: State) -> None:
    for kind in range(KINDS):
        state["played"][kind] = 0
    for seat in range(state["num_players"]):
        for kind in range(KINDS):
            state["hand"][seat, kind] = 0
        for place in range(HAND_SIZE * seat, HAND_SIZE * (seat + 1)):
            state["hand"][seat, state["deck"][place]] += 1
        state["hand_sizes"][seat] = HAND_SIZE
    state["top"] = state["caller"] = NOBODY
    state["window"] = state["quiet"] = 0


# The tick.


@rule
def play(state: State) -> None:
    """One played card lands. If none was played, an open call counts down, or a new one is made."""
    players, pressers = 0, 0
    for seat in range(state["num_players"]):
        choice = state["choices"][seat]
        players |= int((choice != WAIT) & (choice != PRESS)) << seat
        pressers |= int(choice == PRESS) << seat

    ender = NOBODY
    if players:
        seat = race(state, players)
        land_card(state, seat, int(state["choices"][seat]) - PLAY)
        if state["hand_sizes"][seat] == 0:
            ender = seat
    elif state["window"] > 0:
        state["window"] -= 1
        if state["window"] == 0:
            ender = int(state["caller"])
    elif pressers:
        state["caller"] = race(state, pressers)
        state["window"] = WINDOW
        state["quiet"] = 0
    else:
        state["quiet"] += 1
    state["cycles"] += 1
    if ender != NOBODY:
        end_round(state, ender)


@rule
def race(state: State, runners: int) -> int:
    """Picks the winner uniformly from a bitmask of seats, unless `fixed_race` names one of them."""
    seat = widened(state["fixed_race"])
    if seat == NOBODY or not runners >> seat & 1:
        bits = open_stream(state["seed"], RACE, int(state["cycles"]))
        seat = nth_bit(runners, int(below(bits, count_bits(runners))))
    state["quickest"] = seat
    return seat


@rule
def land_card(state: State, seat: int, kind: int) -> None:
    state["hand"][seat, kind] -= 1
    state["hand_sizes"][seat] -= 1
    state["played"][kind] += 1
    state["top"] = kind
    state["caller"] = NOBODY
    state["window"] = state["quiet"] = 0


# What a seat may do, as a bit for each action.


@rule
def mover_count(state: State) -> int:
    return state["num_players"]


@rule
def legal_bits(state: State, seat: int) -> int:
    plays = playable_bits(state, seat)
    # `&` and `|`, unlike `and` and `or`, compile to no branch.
    no_call_open = state["window"] == 0
    may_press = no_call_open & (plays == 0)
    somebody_must_move = no_call_open & (state["quiet"] == PATIENCE)
    last_chance = (state["window"] == 1) & (plays != 0)
    may_wait = not (somebody_must_move | last_chance)
    return plays | int(may_press) << PRESS | int(may_wait) << WAIT


@rule
def playable_bits(state: State, seat: int) -> int:
    digit = 4 * (int(state["top"]) - NOBODY)
    one, two = FIRST_FOLLOWERS >> digit & 0xF, SECOND_FOLLOWERS >> digit & 0xF
    hand = state["hand"][seat]
    return int(hand[one] > 0) << (PLAY + one) | int(hand[two] > 0) << (PLAY + two)


@rule
def followers(top: int) -> tuple[int, int]:
    """The two kinds that may land on `top`: the next symbol, in the other colours."""
    if top == NOBODY:
        return ORANGE_TOILET, ORANGE_TOILET
    first = COLOURS * ((top // COLOURS + 1) % SYMBOLS)
    return first + (top + 1) % COLOURS, first + (top + 2) % COLOURS


# `followers` as lookups, with a hexadecimal digit for each top card, since dividing is slow.
FIRST_FOLLOWERS, SECOND_FOLLOWERS = (
    sum(kind << 4 * digit for digit, kind in enumerate(kinds))
    for kinds in zip(*map(followers, range(NOBODY, KINDS)), strict=True)
)

# The end of a round, and the score.


@rule
def end_round(state: State, ender: int) -> None:
    """Of the other seats, the one with most cards takes a pile. Ties go to the first clockwise."""
    slowest = seat_after(state, ender, 1)
    for steps in range(2, state["num_players"]):
        seat = seat_after(state, ender, steps)
        if state["hand_sizes"][seat] > state["hand_sizes"][slowest]:
            slowest = seat
    state["piles"][slowest] += 1
    state["rounds_left"] -= 1
    if state["rounds_left"] > 0:
        open_round(state)
    else:
        state["caller"] = NOBODY
        state["status"] = TERMINATED


@rule
def score(state: State, seat: int) -> int:
    return state["piles"][seat]


@rule
def winner_bits(state: State) -> int:
    """Everyone but the seats with the most piles."""
    most, winners = 0, 0
    for seat in range(state["num_players"]):
        most = max(most, state["scores"][seat])
    for seat in range(state["num_players"]):
        winners |= int(state["scores"][seat] < most) << seat
    return winners


@rule
def dense_points(state: State, seat: int) -> int:
    return -state["piles"][seat]


@rule
def forfeit(state: State, seat: int) -> int:
    """The offender takes the pile of every round not yet finished."""
    state["piles"][seat] += state["rounds"] - state["deals"] + 1
    state["rounds_left"] = 0
    return dense_points(state, seat)
