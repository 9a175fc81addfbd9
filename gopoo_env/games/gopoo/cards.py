"""Go Poo!'s cards and actions, and how they are numbered."""

from gopoo_env.engine.bits import as_index
from gopoo_env.engine.jit.decorators import rule

CATEGORY_NAMES = ("person", "size", "color", "consistency", "smell", "diarrhea")
CATEGORIES = 5  # those that make a story
DIARRHEA = 5
VALUES = 5
KINDS = 30  # card = VALUES * category + points - 1
HAND_SIZE = 5
MAX_DECK = 120

CARD_NAMES = tuple(f"{name}-{points}" for name in CATEGORY_NAMES for points in range(1, 6))

# Copies worth 1 to 5 points, by category.
DEFAULT_DECK = (
    (4, 3, 2, 1, 1),
    (4, 3, 2, 1, 1),
    (3, 3, 2, 1, 1),
    (3, 3, 2, 1, 1),
    (3, 3, 2, 1, 1),
    (0, 4, 3, 2, 2),
)

DRAW = 0
ASK = 1  # + CATEGORIES * (seats clockwise - 1) + category
GIVE = 15  # + points
ATTACK = 19  # + points
FIRST_GIFT = GIVE + 1
FIRST_ATTACK = ATTACK + 2  # no diarrhea is worth 1

ACTION_NAMES = (
    "draw",
    *(f"ask +{steps} for {name}" for steps in (1, 2, 3) for name in CATEGORY_NAMES[:CATEGORIES]),
    *(f"give {points}" for points in range(1, 6)),
    *(f"attack {points}" for points in range(2, 6)),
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
