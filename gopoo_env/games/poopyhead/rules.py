"""The rules of Poopyhead, in ticks."""

from gopoo_env.engine.bits import count_bits, nth_bit
from gopoo_env.engine.jit.decorators import Table, rule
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


@rule
def mover_count(table: Table) -> int:
    return table["num_players"]


@rule
def open_game(table: Table) -> None:
    for seat in range(SEATS):
        table["piles"][seat] = 0
    table["rounds_left"] = table["rounds"]
    open_round(table)


@rule
def open_round(table: Table) -> None:
    size = int(table["deck_size"])
    for place in range(size):
        table["deck"][place] = place % KINDS
    shuffle(table["deck"], 0, size, open_stream(table["seed"], DEAL, int(table["deals"])))
    table["deals"] += 1
    deal(table)


@rule
def deal(table: Table) -> None:
    for kind in range(KINDS):
        table["played"][kind] = 0
    for seat in range(table["num_players"]):
        for kind in range(KINDS):
            table["hand"][seat, kind] = 0
        for place in range(HAND_SIZE * seat, HAND_SIZE * (seat + 1)):
            table["hand"][seat, table["deck"][place]] += 1
        table["hand_sizes"][seat] = HAND_SIZE
    table["top"] = table["caller"] = NOBODY
    table["window"] = table["quiet"] = 0


@rule
def followers(top: int) -> tuple[int, int]:
    """The two kinds that may land on `top`: the next symbol, in the other colours."""
    if top == NOBODY:
        return ORANGE_TOILET, ORANGE_TOILET
    first = COLOURS * ((top // COLOURS + 1) % SYMBOLS)
    return first + (top + 1) % COLOURS, first + (top + 2) % COLOURS


@rule
def playable_bits(table: Table, seat: int) -> int:
    one, two = followers(int(table["top"]))
    hand = table["hand"][seat]
    return int(hand[one] > 0) << PLAY + one | int(hand[two] > 0) << PLAY + two


@rule
def legal_bits(table: Table, seat: int) -> int:
    plays = playable_bits(table, seat)
    open_table = table["window"] == 0
    may_press = open_table & (plays == 0)
    somebody_must_move = open_table & (table["quiet"] == PATIENCE)
    last_chance = (table["window"] == 1) & (plays != 0)
    return plays | int(may_press) << PRESS | int(not somebody_must_move | last_chance) << WAIT


@rule
def play(table: Table) -> None:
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
def race(table: Table, runners: int) -> int:
    """The quickest of these seats, by lot."""
    seat = int(table["fixed_race"]) + 0
    if seat == NOBODY or not runners >> seat & 1:
        lot = open_stream(table["seed"], RACE, int(table["cycles"]))
        seat = nth_bit(runners, int(below(lot, count_bits(runners))))
    table["quickest"] = seat
    return seat


@rule
def land_card(table: Table, seat: int, kind: int) -> None:
    table["hand"][seat, kind] -= 1
    table["hand_sizes"][seat] -= 1
    table["played"][kind] += 1
    table["top"] = kind
    table["caller"] = NOBODY
    table["window"] = table["quiet"] = 0


@rule
def end_round(table: Table, ender: int) -> None:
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
def score(table: Table, seat: int) -> int:
    return table["piles"][seat]


@rule
def winner_bits(table: Table) -> int:
    """Everyone but the seats with the most piles."""
    most, winners = 0, 0
    for seat in range(table["num_players"]):
        most = max(most, table["scores"][seat])
    for seat in range(table["num_players"]):
        winners |= int(table["scores"][seat] < most) << seat
    return winners


@rule
def dense_points(table: Table, seat: int) -> int:
    return -table["piles"][seat]


@rule
def forfeit(table: Table, seat: int) -> int:
    """The offender takes the pile of every round not yet finished."""
    table["piles"][seat] += table["rounds"] - table["deals"] + 1
    table["rounds_left"] = 0
    return dense_points(table, seat)
