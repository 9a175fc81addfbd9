"""What the compiled frames work out from an observation, before they write any input."""

from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.games.gopoo import observation as at
from gopoo_env.games.gopoo.cards import CATEGORIES, DIARRHEA, VALUES

# Where `survey` leaves its whole numbers.
UNSEEN, UNSEEN_POINTS, UNPLACED, NEED, UNKNOWN, POOL, FRESH, KNOWN, ORDER = range(0, 72, 8)
DERIVED_SIZE = 72


@rule
def derive_counts(obs: Counts, deck_counts: Counts, seats: int, derived: Counts) -> None:
    """Counts the cards whose place is unknown, and sorts the categories by need."""
    for category in range(CATEGORIES + 1):
        cards, points = 0, 0
        for value in range(VALUES):
            card = VALUES * category + value
            copies = deck_counts[card] - obs[at.FACE_UP + card] - obs[at.HAND + card]
            cards += copies
            points += copies * (value + 1)
        derived[UNSEEN + category], derived[UNSEEN_POINTS + category] = cards, points
    for category in range(CATEGORIES):
        unplaced = derived[UNSEEN + category]
        for seat in range(1, seats):
            unplaced -= obs[at.AT_LEAST + CATEGORIES * seat + category]
        derived[UNPLACED + category] = max(unplaced, 0)
        held = obs[at.HELD + category] - 128 * obs[at.ASKED_CATEGORY + category]
        derived[NEED + category] = 8 * (128 * held + derived[UNPLACED + category]) + category
    for category in range(CATEGORIES):
        rank = 0
        for other in range(CATEGORIES):
            rank += derived[NEED + other] < derived[NEED + category]
        derived[ORDER + rank] = category
    for seat in range(seats):
        placed, known, pool = 0, 0, derived[UNSEEN + DIARRHEA]
        for category in range(CATEGORIES):
            pair = CATEGORIES * seat + category
            placed += obs[at.AT_LEAST + pair]
            known += obs[at.AT_LEAST + pair] > 0
            pool += derived[UNPLACED + category] * (
                obs[at.AT_MOST + pair] > obs[at.AT_LEAST + pair]
            )
        derived[UNKNOWN + seat] = max(obs[at.HAND_SIZES + seat] - placed, 0)
        derived[FRESH + seat] = min(derived[UNKNOWN + seat], obs[at.FRESH_CARDS + seat])
        derived[KNOWN + seat], derived[POOL + seat] = known, max(pool, 1)


@rule
def holding_probability(obs: Counts, derived: Counts, seat: int, category: int) -> float:
    """That an opponent holds the category."""
    pair = CATEGORIES * seat + category
    least, most = obs[at.AT_LEAST + pair], obs[at.AT_MOST + pair]
    wanted, cards = derived[UNPLACED + category] * (most > 0), min(derived[UNKNOWN + seat], most)
    return max(any_of(wanted, derived[POOL + seat], cards), least > 0)


@rule
def margin_over(obs: Counts, seat: int) -> int:
    """My lead, less the diarrhea in my own hand."""
    margin = obs[at.STORY_POINTS] - obs[at.DIARRHEA_POINTS]
    margin -= obs[at.STORY_POINTS + seat] - obs[at.DIARRHEA_POINTS + seat]
    for value in range(VALUES):
        margin -= obs[at.HAND + VALUES * DIARRHEA + value] * (value + 1)
    return margin * obs[at.SEATED + seat]


@rule
def any_of(wanted: int, pool: int, cards: int) -> float:
    """The power is taken by squaring, in a fixed number of steps that mispredict no branch."""
    miss, all_miss = max(1 - wanted / pool, 1e-4), 1.0
    for bit in range(7):
        all_miss *= miss if cards >> bit & 1 else 1.0
        miss = max(miss * miss, 1e-30)
    return 1 - all_miss
