"""Go Poo!'s cards and actions, and how they are numbered."""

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
