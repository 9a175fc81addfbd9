"""The bookkeeping of a Go Poo! hand, which is kept by card, by category and as a size."""

from gopoo_env.engine.jit.decorators import rule
from gopoo_env.games.gopoo.cards import CATEGORIES, KINDS, VALUES
from gopoo_env.games.gopoo.numbering import card_of, category_of
from gopoo_env.games.gopoo.state import State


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
    """Of any story category."""
    fewest = state["held"][seat, 0]
    for category in range(1, CATEGORIES):
        fewest = min(fewest, state["held"][seat, category])
    return fewest


@rule
def best_card(state: State, seat: int, category: int) -> int:
    """In a category that the seat holds."""
    card = card_of(category, VALUES)
    while state["hand"][seat, card] == 0:
        card -= 1
    return card


@rule
def top_of_toilet(state: State) -> int:
    return int(state["deck"][state["deck_size"] - state["toilet"]])
