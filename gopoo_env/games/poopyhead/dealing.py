"""Shuffling and dealing Poopyhead."""

from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.random_streams import DEAL, open_stream, shuffle
from gopoo_env.engine.record import NOBODY, SEATS
from gopoo_env.games.poopyhead.cards import HAND_SIZE, KINDS
from gopoo_env.games.poopyhead.state import State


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
