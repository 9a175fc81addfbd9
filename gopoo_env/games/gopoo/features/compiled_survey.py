"""What the compiled frames work out from an observation, before they write any input."""

from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.games.gopoo import observation as at
from gopoo_env.games.gopoo.cards import CATEGORIES, DIARRHEA, VALUES

# Where `survey` leaves its whole numbers.
UNSEEN, UNSEEN_POINTS, LOOSE, NEED, UNKNOWN, POOL, FRESH, KNOWN, ORDER = range(0, 72, 8)
SURVEY_SIZE = 72


@rule
def survey(seen: Counts, deck_counts: Counts, seats: int, found: Counts) -> None:
    """Counts the cards whose place is unknown, and sorts the categories by need."""
    for category in range(CATEGORIES + 1):
        cards, points = 0, 0
        for value in range(VALUES):
            card = VALUES * category + value
            copies = deck_counts[card] - seen[at.FACE_UP + card] - seen[at.HAND + card]
            cards += copies
            points += copies * (value + 1)
        found[UNSEEN + category], found[UNSEEN_POINTS + category] = cards, points
    for category in range(CATEGORIES):
        loose = found[UNSEEN + category]
        for seat in range(1, seats):
            loose -= seen[at.AT_LEAST + CATEGORIES * seat + category]
        found[LOOSE + category] = max(loose, 0)
        held = seen[at.HELD + category] - 128 * seen[at.ASKED_CATEGORY + category]
        found[NEED + category] = 8 * (128 * held + found[LOOSE + category]) + category
    for category in range(CATEGORIES):
        rank = 0
        for other in range(CATEGORIES):
            rank += found[NEED + other] < found[NEED + category]
        found[ORDER + rank] = category
    for seat in range(seats):
        placed, known, pool = 0, 0, found[UNSEEN + DIARRHEA]
        for category in range(CATEGORIES):
            pair = CATEGORIES * seat + category
            placed += seen[at.AT_LEAST + pair]
            known += seen[at.AT_LEAST + pair] > 0
            pool += found[LOOSE + category] * (seen[at.AT_MOST + pair] > seen[at.AT_LEAST + pair])
        found[UNKNOWN + seat] = max(seen[at.HAND_SIZES + seat] - placed, 0)
        found[FRESH + seat] = min(found[UNKNOWN + seat], seen[at.FRESH_CARDS + seat])
        found[KNOWN + seat], found[POOL + seat] = known, max(pool, 1)


@rule
def odds_of(seen: Counts, found: Counts, seat: int, category: int) -> float:
    """That an opponent holds the category."""
    pair = CATEGORIES * seat + category
    least, most = seen[at.AT_LEAST + pair], seen[at.AT_MOST + pair]
    wanted, cards = found[LOOSE + category] * (most > 0), min(found[UNKNOWN + seat], most)
    return max(any_of(wanted, found[POOL + seat], cards), least > 0)


@rule
def margin_over(seen: Counts, seat: int) -> int:
    """My lead, less the diarrhea in my own hand."""
    margin = seen[at.STORY_POINTS] - seen[at.DIARRHEA_POINTS]
    margin -= seen[at.STORY_POINTS + seat] - seen[at.DIARRHEA_POINTS + seat]
    for value in range(VALUES):
        margin -= seen[at.HAND + VALUES * DIARRHEA + value] * (value + 1)
    return margin * seen[at.SEATED + seat]


@rule
def any_of(wanted: int, pool: int, cards: int) -> float:
    """The power is taken by squaring, in a fixed number of steps that mispredict no branch."""
    miss, all_miss = max(1 - wanted / pool, 1e-4), 1.0
    for bit in range(7):
        all_miss *= miss if cards >> bit & 1 else 1.0
        miss = max(miss * miss, 1e-30)
    return 1 - all_miss
