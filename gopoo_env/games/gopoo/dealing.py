"""Shuffling and dealing Go Poo!."""

from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.random_streams import DEAL, open_stream, shuffle
from gopoo_env.engine.record import NOBODY
from gopoo_env.games.gopoo.cards import HAND_SIZE, KINDS
from gopoo_env.games.gopoo.hands import add_card, empty_hand
from gopoo_env.games.gopoo.memory import remember_deal
from gopoo_env.games.gopoo.rules import lay_story
from gopoo_env.games.gopoo.state import State


@rule
def open_game(state: State) -> None:
    sort_deck(state)  # so that the deal depends on the seed alone, and not on the last game
    shuffle(state["deck"], 0, int(state["deck_size"]), open_stream(state["seed"], DEAL, 0))
    state["deals"] = 1
    deal(state)


@rule
def deal(state: State) -> None:
    for card in range(KINDS):
        state["face_up"][card] = 0
    for seat in range(state["num_players"]):
        empty_hand(state, seat)
        state["hand_sizes"][seat] = state["skipping"][seat] = state["asked"][seat] = 0
        state["story_counts"][seat] = state["story_points"][seat] = 0
        state["diarrhea_points"][seat] = 0
        remember_deal(state, seat)
        for place in range(HAND_SIZE * seat, HAND_SIZE * (seat + 1)):
            add_card(state, seat, int(state["deck"][place]))
        lay_story(state, seat)
    state["toilet"] = state["deck_size"] - HAND_SIZE * state["num_players"]
    state["on_turn"] = state["mover"] = 0
    state["asked_category"] = NOBODY


@rule
def sort_deck(state: State) -> None:
    copies = state["face_up"]  # borrowed, as a rule cannot allocate; `deal` clears it
    for card in range(KINDS):
        copies[card] = 0
    for place in range(state["deck_size"]):
        copies[state["deck"][place]] += 1
    place = 0
    for card in range(KINDS):
        for _ in range(copies[card]):
            state["deck"][place] = card
            place += 1
