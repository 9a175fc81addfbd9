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
def open_game(table: State) -> None:
    sort_deck(table)  # so that the deal depends on the seed alone, and not on the last game
    shuffle(table["deck"], 0, int(table["deck_size"]), open_stream(table["seed"], DEAL, 0))
    table["deals"] = 1
    deal(table)


@rule
def deal(table: State) -> None:
    for card in range(KINDS):
        table["face_up"][card] = 0
    for seat in range(table["num_players"]):
        empty_hand(table, seat)
        table["hand_sizes"][seat] = table["skipping"][seat] = table["asked"][seat] = 0
        table["story_counts"][seat] = table["story_points"][seat] = 0
        table["diarrhea_points"][seat] = 0
        remember_deal(table, seat)
        for place in range(HAND_SIZE * seat, HAND_SIZE * (seat + 1)):
            add_card(table, seat, int(table["deck"][place]))
        lay_story(table, seat)
    table["toilet"] = table["deck_size"] - HAND_SIZE * table["num_players"]
    table["on_turn"] = table["mover"] = 0
    table["asked_category"] = NOBODY


@rule
def sort_deck(table: State) -> None:
    copies = table["face_up"]  # borrowed, as a rule cannot allocate; `deal` clears it
    for card in range(KINDS):
        copies[card] = 0
    for place in range(table["deck_size"]):
        copies[table["deck"][place]] += 1
    place = 0
    for card in range(KINDS):
        for _ in range(copies[card]):
            table["deck"][place] = card
            place += 1
