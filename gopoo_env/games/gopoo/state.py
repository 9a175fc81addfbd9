"""Go Poo!'s state record."""

from typing import Annotated

from numpy import ndarray

from gopoo_env.engine import record
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.record import SEATS, Byte, BytesBySeat, ShortsBySeat
from gopoo_env.games.gopoo.cards import CATEGORIES, KINDS, MAX_DECK, VALUES, card_of, category_of


class State(record.State):
    # The options.
    repeat_asks: Byte
    play_on: Byte
    largest_category: Byte
    # Hidden: the hands, and the Toilet, which is the tail of the deck.
    hand: Annotated[ndarray, "i1", SEATS, KINDS]
    held: Annotated[ndarray, "i1", SEATS, CATEGORIES + 1]  # the hands again, summed by category
    # Public.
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
    asked: BytesBySeat  # a bitmask of categories
    # The observation's memory fields: see `memory`.
    at_least: Annotated[ndarray, "i1", SEATS, CATEGORIES]
    at_most: Annotated[ndarray, "i1", SEATS, CATEGORIES]
    recent_asks: BytesBySeat  # a bitmask of categories
    asks: BytesBySeat
    gifts: BytesBySeat
    attacks: BytesBySeat
    fresh_cards: BytesBySeat


STATE_DTYPE = record.dtype_of(State, movers=1, cards=MAX_DECK)


# A hand is stored three times: by card, by category and as a size. These keep them in step.


@rule
def add_card(state: State, seat: int, card: int) -> None:
    state["hand"][seat, card] += 1
    state["held"][seat, category_of(card)] += 1
    state["hand_sizes"][seat] += 1


@rule
def remove_card(state: State, seat: int, card: int) -> None:
    state["hand"][seat, card] -= 1
    state["held"][seat, category_of(card)] -= 1
    state["hand_sizes"][seat] -= 1


@rule
def empty_hand(state: State, seat: int) -> None:
    """Removes the cards, and leaves the public hand size alone."""
    for card in range(KINDS):
        state["hand"][seat, card] = 0
    for category in range(CATEGORIES + 1):
        state["held"][seat, category] = 0


@rule
def fewest_held(state: State, seat: int) -> int:
    """The seat's smallest count of cards in any story category."""
    fewest = state["held"][seat, 0]
    for category in range(1, CATEGORIES):
        fewest = min(fewest, state["held"][seat, category])
    return fewest


@rule
def best_card(state: State, seat: int, category: int) -> int:
    """The seat's highest card of a category, which it must hold."""
    card = card_of(category, VALUES)
    while state["hand"][seat, card] == 0:
        card -= 1
    return card


@rule
def top_of_toilet(state: State) -> int:
    return int(state["deck"][state["deck_size"] - state["toilet"]])
