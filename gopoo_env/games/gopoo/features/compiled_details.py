"""The compiled twin of `details`, which explains each input."""

from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.games.gopoo import observation as at
from gopoo_env.games.gopoo.cards import CATEGORIES, DIARRHEA, VALUES
from gopoo_env.games.gopoo.features.compiled_survey import (
    ORDER,
    UNPLACED,
    UNSEEN,
    holding_probability,
    margin_over,
)
from gopoo_env.games.gopoo.features.details import EPSILON

# As `compiled_features` lists the first frame's.
DETAILS = [(10, None), (4, 0), (3, 1)] * CATEGORIES + [(14, None), *[(3, 1)] * 4]


@rule
def write_details(
    obs: Counts, deck_counts: Counts, derived: Counts, seats: int, out: Counts
) -> None:
    others, width = seats - 1, 9 + 2 * seats
    cards, pending, wanted, missing, stories_left = derived[UNSEEN + DIARRHEA], 0, 0, 0, 4
    for category in range(CATEGORIES):
        held = obs[at.HELD + category]
        cards += derived[UNPLACED + category]
        wanted += derived[UNPLACED + category] * (held == 0)
        missing += held == 0
        stories_left = min(stories_left, held + derived[UNSEEN + category])
    share = 1 / max(cards, 1)
    for rank in range(CATEGORIES):
        category, place = derived[ORDER + rank], width * rank
        pending += write_points(obs, deck_counts, category, out, place)
        unplaced, least = derived[UNPLACED + category], obs[at.AT_LEAST + category]
        out[place + 5], out[place + 6] = unplaced == 0, 3 * unplaced * share
        out[place + 7], out[place + 8] = min(least, 4) * (1 / 3), obs[at.HELD + category] > least
        out[place + 9] = obs[at.RECENT_ASKS + category]
        for seat in range(seats):
            out[place + 10 + seat] = min(obs[at.AT_MOST + CATEGORIES * seat + category], 6) / 4

    place = width * CATEGORIES
    out[place], out[place + 1] = pending * (1 / 12), stories_left / 4
    out[place + 2], out[place + 3] = stories_left == 0, stories_left == 1
    out[place + 4], out[place + 5] = 2 * wanted * share, 3 * wanted * share * (missing == 1)
    out[place + 6] = 3 * derived[UNSEEN + DIARRHEA] * share
    for extra in range(3):
        out[place + 7 + extra] = obs[at.TOILET] == 4 + extra
    out[place + 10] = min(obs[at.HELD + DIARRHEA], 4) * (1 / 3)
    out[place + 11], out[place + 12] = obs[at.ASKS] * (1 / 10), obs[at.GIFTS] * (1 / 10)
    out[place + 13] = obs[at.ATTACKS] / 4
    for seat in range(1, seats):
        first, seated, margin = place + 13 + seat, obs[at.SEATED + seat], margin_over(obs, seat)
        story_lead = obs[at.STORY_COUNTS] - obs[at.STORY_COUNTS + seat]
        out[first] = min(max(margin, -14), 14) * (1 / 14)
        out[first + others] = min(max(margin + pending, -10), 10) * (1 / 10) * seated
        out[first + 2 * others] = min(max(story_lead, -1), 1) * seated
        out[first + 3 * others] = write_lacks(obs, derived, seat, out, 9 + seats + seat, width) / 3


@rule
def write_points(obs: Counts, deck_counts: Counts, category: int, out: Counts, place: int) -> int:
    """Gives the points of my best card."""
    held, above, best, second, worst, good, great = obs[at.HELD + category], 0, 0, 0, 0, 0, 0
    for value in range(VALUES - 1, -1, -1):
        card = VALUES * category + value
        above += obs[at.HAND + card]
        best += above > 0
        second += above > 1
        worst += (above == held) * (held > 0)
        unseen = deck_counts[card] - obs[at.FACE_UP + card] - obs[at.HAND + card]
        good += unseen * (value > 1)
        great += unseen * (value > 2)
    out[place], out[place + 1], out[place + 2] = worst * (1 / 3), second * (1 / 3), best > 3
    out[place + 3], out[place + 4] = good / 4, great / 2
    return best


@rule
def write_lacks(
    obs: Counts, derived: Counts, seat: int, out: Counts, first: int, step: int
) -> float:
    """The chance that the seat lacks each category. Gives their sum."""
    has_all, total = 1.0, 0.0
    for rank in range(CATEGORIES):
        p_holds = holding_probability(obs, derived, seat, derived[ORDER + rank])
        has_all *= p_holds
        out[first + step * rank] = 1 - p_holds
    for rank in range(CATEGORIES):
        out[first + step * rank] *= obs[at.SEATED + seat] / (1 + EPSILON - has_all)
        total += out[first + step * rank]
    return total
