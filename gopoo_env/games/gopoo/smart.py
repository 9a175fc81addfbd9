"""The turn of the `smart` bot. `baselines/gopoo.py` is its readable twin, and explains it."""

from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.record import SEATS
from gopoo_env.games.gopoo.cards import ASK, CATEGORIES, DIARRHEA, DRAW, VALUES
from gopoo_env.games.gopoo.observation import (
    AT_LEAST,
    AT_MOST,
    DIARRHEA_POINTS,
    FACE_UP,
    FRESH_CARDS,
    HAND,
    HAND_SIZES,
    HELD,
    SEATED,
    STORY_POINTS,
    TOILET,
)

# What things are worth: against one opponent, and against several.
A_DRAW = 4.0
CAUTION = (0.3, 0.9)
NEEDED_CARD = (2.8, 0.6)
COMPLETION = (1.6, 8.5)
SPARE_CARD = (1.9, 1.3)
LATE_SPARE = (2.4, 1.0)
SCARCITY = (0.9, 0.1)
DENIAL = (0.7, 0.3)
UNCHECKED_HAND = (0.9, 0.0)
BEING_ATTACKED = (2.5, -5.1)
SAFE_FIRST = (3.4, 3.1)
TIE = 1e-9


@rule
def smart_turn(seen: Counts, legal: int, deck_counts: Counts) -> int:
    """The actions that it chooses among, as bits."""
    crowd = 1 if seen[SEATED + 2] else 0
    loose = (
        unplaced(seen, deck_counts, 0),
        unplaced(seen, deck_counts, 1),
        unplaced(seen, deck_counts, 2),
        unplaced(seen, deck_counts, 3),
        unplaced(seen, deck_counts, 4),
    )
    diarrhea = unplaced(seen, deck_counts, DIARRHEA)
    missing = 0
    for category in range(CATEGORIES):
        missing += int(seen[HELD + category] == 0)
    lateness = 4 / (4 + int(seen[TOILET]))
    lost_draw = A_DRAW + CAUTION[crowd] * lead(seen)

    best, choices = 0.0, 1 << DRAW
    for other in range(1, SEATS):
        row = CATEGORIES * other
        unknown, pool, known, possible = int(seen[HAND_SIZES + other]) + 0, diarrhea, 0, 0
        for category in range(CATEGORIES):
            least, most = int(seen[AT_LEAST + row + category]), int(seen[AT_MOST + row + category])
            unknown -= least
            pool += loose[category] if most > least else 0
            known += int(least > 0)
            possible += int(most > 0)
        if possible == 0:
            continue
        fresh = min(unknown, int(seen[FRESH_CARDS + other]))
        risk = (any_of(diarrhea, pool, fresh) + any_of(diarrhea, pool, unknown)) / 2

        for category in range(CATEGORIES):
            action = ASK + row - CATEGORIES + category
            least, most = int(seen[AT_LEAST + row + category]), int(seen[AT_MOST + row + category])
            if not legal >> action & 1 or most == 0:
                continue
            holds = 1.0 if least else any_of(loose[category], pool, min(unknown, most))
            if seen[HELD + category] == 0:
                gain = NEEDED_CARD[crowd] + COMPLETION[crowd] / missing
            else:
                gain = SPARE_CARD[crowd] + LATE_SPARE[crowd] * lateness
            gain += SCARCITY[crowd] / (1 + loose[category])
            gain += DENIAL[crowd] * known / 4 if least <= 1 else 0.0
            gain += UNCHECKED_HAND[crowd] if possible == CATEGORIES else 0.0
            gift = holds * (1 - risk)
            worth = gift * gain + holds * risk * BEING_ATTACKED[crowd] - (1 - holds) * lost_draw
            if worth > TIE:
                worth += SAFE_FIRST[crowd] * gift
                if worth > best + TIE:
                    best, choices = worth, 0
                if worth > best - TIE:
                    choices |= 1 << action
    return choices


@rule
def unplaced(seen: Counts, deck_counts: Counts, category: int) -> int:
    """Cards of a category whose place is unknown."""
    count = 0 - int(seen[HELD + category])
    for card in range(VALUES * category, VALUES * (category + 1)):
        count += int(deck_counts[card]) - int(seen[FACE_UP + card])
    if category != DIARRHEA:
        for other in range(1, SEATS):
            count -= int(seen[AT_LEAST + CATEGORIES * other + category])
    return max(count, 0)


@rule
def any_of(wanted: int, pool: int, cards: int) -> float:
    """Roughly the chance that some of `cards` from the pool are among the wanted ones."""
    miss, all_miss = 1 - wanted / max(pool, 1), 1.0
    for _ in range(cards):
        all_miss *= miss
    return 1 - all_miss


@rule
def lead(seen: Counts) -> float:
    """From -1, ten points behind the best opponent, to 1, ten ahead."""
    mine = int(seen[STORY_POINTS]) - int(seen[DIARRHEA_POINTS])
    for points in range(1, VALUES + 1):
        mine -= points * int(seen[HAND + VALUES * DIARRHEA + points - 1])
    best = int(seen[STORY_POINTS + 1]) - int(seen[DIARRHEA_POINTS + 1])
    for other in range(2, SEATS):
        if seen[SEATED + other]:
            best = max(best, int(seen[STORY_POINTS + other]) - int(seen[DIARRHEA_POINTS + other]))
    return min(max((mine - best) / 10, -1.0), 1.0)
