"""What Go Poo!'s second frame adds to its first.

The first says little of a hand's points beyond its best cards, or of what the others know about
it. Those matter against a strong opponent, and cost a beginner more time than they repay.
"""

import numpy as np

from gopoo_env.games.features import Fields, reordered, rows
from gopoo_env.games.gopoo.cards import CATEGORIES, DIARRHEA, VALUES

EPSILON = 0.02  # keeps a ratio of two chances steady where both are near zero


def details(
    obs: Fields,
    unseen: np.ndarray,
    unplaced: np.ndarray,
    p_holds: np.ndarray,
    margin: np.ndarray,
    order: np.ndarray,
) -> list[np.ndarray]:
    """Two blocks of inputs. The arguments are as in `features.frame`."""
    hand, held, holds = obs["hand"][:CATEGORIES], obs["held"][:CATEGORIES], obs["holds"]
    least, most, toilet = obs["at_least"], obs["at_most"], obs["toilet"]
    others = obs["seated"][1:]

    # My worst card is what an ask would cost me, and my second best what a story would leave me.
    above = best = second = worst = 0 * held
    for value in reversed(range(VALUES)):
        above = above + hand[:, value]
        best, second = best + (above > 0), second + (above > 1)
        worst = worst + holds * (above == held)

    # No hand has all five categories, or it would have laid them down.
    has_all = p_holds[:, 0]
    for category in range(1, CATEGORIES):
        has_all = has_all * p_holds[:, category]
    lacks = (1 - p_holds) / (1 + EPSILON - has_all[:, None]) * others[:, None]

    diarrhea = unseen[DIARRHEA].sum(0)
    cards = np.maximum(unplaced.sum(0) + diarrhea, 1)
    by_category = [
        *(worst / 3, second / 3, best > 3),
        unseen[:CATEGORIES, 2:].sum(1) / 4,
        unseen[:CATEGORIES, 3:].sum(1) / 2,
        *(unplaced == 0, 3 * unplaced / cards),
        *(np.minimum(least[0], 4) / 3, held > least[0], obs["recent_asks"][0]),
        *(np.minimum(most, 6) / 4),
        *lacks,
    ]

    pending = best.sum(0)
    stories_left = -(-(held + unseen[:CATEGORIES].sum(1))).max(0)
    wanted = (unplaced * (1 - holds)).sum(0) / cards
    story_lead = obs["story_counts"][0] - obs["story_counts"][1:]
    overall = rows(
        *(pending / 12, np.minimum(stories_left, 4) / 4, stories_left == 0, stories_left == 1),
        *(2 * wanted, 3 * wanted * (holds.sum(0) == CATEGORIES - 1), 3 * diarrhea / cards),
        *(toilet == 4, toilet == 5, toilet == 6, np.minimum(obs["held"][DIARRHEA], 4) / 3),
        *(obs["asks"][0] / 10, obs["gifts"][0] / 10, obs["attacks"][0] / 4),
        np.clip(margin / 14, -1, 1),
        np.clip((margin + pending) / 10, -1, 1) * others,
        np.clip(story_lead, -1, 1) * others,
        lacks.sum(1) / 3,
    )
    return [reordered(by_category, order), overall]
