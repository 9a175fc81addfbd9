"""The bookkeeping of a Go Poo! hand, which is kept by card, by category and as a size."""

from gopoo_env.engine.jit.decorators import rule
from gopoo_env.games.gopoo.cards import CATEGORIES, KINDS, VALUES
from gopoo_env.games.gopoo.numbering import card_of, category_of
from gopoo_env.games.gopoo.state import State


@rule
def add_card(table: State, seat: int, card: int) -> None:
    table["hand"][seat, card] += 1
    table["held"][seat, category_of(card)] += 1
    table["hand_sizes"][seat] += 1


@rule
def remove_card(table: State, seat: int, card: int) -> None:
    table["hand"][seat, card] -= 1
    table["held"][seat, category_of(card)] -= 1
    table["hand_sizes"][seat] -= 1


@rule
def empty_hand(table: State, seat: int) -> None:
    """Removes the cards, and leaves the public hand size alone."""
    for card in range(KINDS):
        table["hand"][seat, card] = 0
    for category in range(CATEGORIES + 1):
        table["held"][seat, category] = 0


@rule
def fewest_held(table: State, seat: int) -> int:
    """Of any story category."""
    fewest = table["held"][seat, 0]
    for category in range(1, CATEGORIES):
        fewest = min(fewest, table["held"][seat, category])
    return fewest


@rule
def best_card(table: State, seat: int, category: int) -> int:
    """In a category that the seat holds."""
    card = card_of(category, VALUES)
    while table["hand"][seat, card] == 0:
        card -= 1
    return card


@rule
def top_of_toilet(table: State) -> int:
    return int(table["deck"][table["deck_size"] - table["toilet"]])
