"""What the number of a Go Poo! action or card means."""

from gopoo_env.engine.bits import as_index
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.games.gopoo.cards import (
    ASK,
    ATTACK,
    CATEGORIES,
    DIARRHEA,
    FIRST_ATTACK,
    FIRST_GIFT,
    GIVE,
    VALUES,
)


@rule
def is_ask(action: int) -> bool:
    return ASK <= action < FIRST_GIFT


@rule
def is_gift(action: int) -> bool:
    return FIRST_GIFT <= action < FIRST_ATTACK


@rule
def first_ask(steps: int) -> int:
    """The action that asks the seat this far clockwise for the first category."""
    return ASK + CATEGORIES * (steps - 1)


@rule
def steps_to_asked(action: int) -> int:
    return as_index(action - ASK) // CATEGORIES + 1


@rule
def category_asked(action: int) -> int:
    return as_index(action - ASK) % CATEGORIES


@rule
def gift_card(action: int, category: int) -> int:
    return card_of(category, action - GIVE)


@rule
def attack_card(action: int) -> int:
    return card_of(DIARRHEA, action - ATTACK)


@rule
def card_of(category: int, points: int) -> int:
    return as_index(VALUES * category + points - 1)


@rule
def category_of(card: int) -> int:
    return as_index(card) // VALUES


@rule
def points_of(card: int) -> int:
    return as_index(card) % VALUES + 1
