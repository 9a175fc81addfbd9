"""Shuffling and dealing Poopyhead."""

from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.random_streams import DEAL, open_stream, shuffle
from gopoo_env.engine.record import NOBODY, SEATS
from gopoo_env.games.poopyhead.cards import HAND_SIZE, KINDS
from gopoo_env.games.poopyhead.state import State


@rule
def open_game(table: State) -> None:
    for seat in range(SEATS):
        table["piles"][seat] = 0
    table["rounds_left"] = table["rounds"]
    open_round(table)


@rule
def open_round(table: State) -> None:
    size = int(table["deck_size"])
    for place in range(size):
        table["deck"][place] = place % KINDS
    shuffle(table["deck"], 0, size, open_stream(table["seed"], DEAL, int(table["deals"])))
    table["deals"] += 1
    deal(table)


@rule
def deal(table: State) -> None:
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
