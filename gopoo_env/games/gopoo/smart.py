"""How the `smart` bots choose to ask or draw. `baselines/gopoo.py` explains it in plain Python."""

from typing import NamedTuple

from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.record import SEATS
from gopoo_env.games.gopoo.cards import ASK, CATEGORIES, DIARRHEA, DRAW, VALUES
from gopoo_env.games.gopoo.observation import (
    ASKS,
    AT_LEAST,
    AT_MOST,
    ATTACKS,
    DIARRHEA_POINTS,
    FACE_UP,
    FRESH_CARDS,
    GIFTS,
    HAND,
    HAND_SIZES,
    HELD,
    SEATED,
    STORY_POINTS,
    TOILET,
)


class SmartWeights(NamedTuple):
    """The heuristic's weights, where a draw is worth 4. `baselines.tune_smart` fits them."""

    caution: float
    needed_card: float
    completion: float
    spare_card: float
    late_spare: float
    scarcity: float
    denial: float
    unchecked_hand: float
    being_attacked: float
    safe_first: float
    surplus: float = 0.0
    boldness: float = 0.0
    late_boldness: float = 0.0
    own_diarrhea: float = 0.0
    suspicion: float = 0.5
    trust: float = 0.0
    card_in_hand: float = 0.0
    silent_table: float = 0.0


TWO_SEATS = SmartWeights(0.3, 2.8, 1.6, 1.9, 2.4, 0.9, 0.7, 0.9, 2.5, 3.4)
MULTIPLAYER_V0 = SmartWeights(0.9, 0.6, 8.5, 1.3, 1.0, 0.1, 0.3, 0.0, -5.1, 3.1)
THREE_SEATS = SmartWeights(
    *(0.09, 0.33, 7.65, -6.66, 0.72, 1.7, -1.29, 1.39, -7.43, 3.31),
    *(0.66, 10.21, -3.89, 0.86, 0.79, 0.14, 0.5, -4.5),
)
FOUR_SEATS = SmartWeights(
    *(0.64, 0.46, 6.64, -3.16, -0.52, -0.41, 3.6, 0.38, -8.21, 6.46),
    *(-1.19, 4.1, 19.69, 2.19, 0.55, 0.02, 0.25, -4.68),
)
DRAW_VALUE = 4.0
TIE = 1e-9


@rule
def weights_for(obs: Counts, is_v0: bool) -> SmartWeights:
    if not obs[SEATED + 2]:
        return TWO_SEATS
    if is_v0:
        return MULTIPLAYER_V0
    return FOUR_SEATS if obs[SEATED + 3] else THREE_SEATS


@rule
def smart_turn(obs: Counts, legal: int, deck_counts: Counts, weights: SmartWeights) -> int:
    """The bitmask of best actions, among which the bot chooses uniformly."""
    unplaced_counts = (
        unplaced(obs, deck_counts, 0),
        unplaced(obs, deck_counts, 1),
        unplaced(obs, deck_counts, 2),
        unplaced(obs, deck_counts, 3),
        unplaced(obs, deck_counts, 4),
    )
    diarrhea = unplaced(obs, deck_counts, DIARRHEA)
    missing = 0
    for category in range(CATEGORIES):
        missing += int(obs[HELD + category] == 0)
    lateness = 4 / (4 + int(obs[TOILET]))
    ahead = lead(obs, weights.card_in_hand * (1 - lateness))
    lost_draw = DRAW_VALUE + weights.caution * ahead
    attacked = (
        weights.being_attacked - (weights.boldness + weights.late_boldness * lateness) * ahead
    )
    attacked += weights.own_diarrhea * int(obs[HELD + DIARRHEA])
    their_asks = int(obs[ASKS + 1]) + int(obs[ASKS + 2]) + int(obs[ASKS + 3])
    attacked += weights.silent_table * 4 / (4 + their_asks)

    best, choices = 0.0, 1 << DRAW
    for other in range(1, SEATS):
        row = CATEGORIES * other
        unknown, pool, known, possible = int(obs[HAND_SIZES + other]) + 0, diarrhea, 0, 0
        for category in range(CATEGORIES):
            least, most = int(obs[AT_LEAST + row + category]), int(obs[AT_MOST + row + category])
            unknown -= least
            pool += unplaced_counts[category] if most > least else 0
            known += int(least > 0)
            possible += int(most > 0)
        if possible == 0:
            continue
        fresh = min(unknown, int(obs[FRESH_CARDS + other]))
        risk = (1 - weights.suspicion) * any_of(diarrhea, pool, fresh)
        risk += weights.suspicion * any_of(diarrhea, pool, unknown)
        risk /= 1 + weights.trust * int(obs[GIFTS + other]) / (1 + int(obs[ATTACKS + other]))

        for category in range(CATEGORIES):
            action = ASK + row - CATEGORIES + category
            least, most = int(obs[AT_LEAST + row + category]), int(obs[AT_MOST + row + category])
            if not legal >> action & 1 or most == 0:
                continue
            holds = 1.0 if least else any_of(unplaced_counts[category], pool, min(unknown, most))
            held = int(obs[HELD + category])
            if held == 0:
                gain = weights.needed_card + weights.completion / missing
            else:
                gain = weights.spare_card + weights.late_spare * lateness
                gain += weights.surplus * (held - 1)
            gain += weights.scarcity / (1 + unplaced_counts[category])
            gain += weights.denial * known / 4 if least <= 1 else 0.0
            gain += weights.unchecked_hand if possible == CATEGORIES else 0.0
            gift = holds * (1 - risk)
            value = gift * gain + holds * risk * attacked - (1 - holds) * lost_draw
            if value > TIE:
                value += weights.safe_first * gift
                if value > best + TIE:
                    best, choices = value, 0
                if value > best - TIE:
                    choices |= 1 << action
    return choices


@rule
def unplaced(obs: Counts, deck_counts: Counts, category: int) -> int:
    """How many cards of a category are in an unknown location."""
    count = 0 - int(obs[HELD + category])
    for card in range(VALUES * category, VALUES * (category + 1)):
        count += int(deck_counts[card]) - int(obs[FACE_UP + card])
    if category != DIARRHEA:
        for other in range(1, SEATS):
            count -= int(obs[AT_LEAST + CATEGORIES * other + category])
    return max(count, 0)


@rule
def any_of(wanted: int, pool: int, cards: int) -> float:
    """Roughly the probability that `cards` draws from the pool include a wanted card."""
    miss, all_miss = 1 - wanted / max(pool, 1), 1.0
    for _ in range(cards):
        all_miss *= miss
    return 1 - all_miss


@rule
def standing(obs: Counts, seat: int, card_in_hand: float) -> float:
    """A seat's face-up points, plus a bonus per card in hand for future stories."""
    points = int(obs[STORY_POINTS + seat]) - int(obs[DIARRHEA_POINTS + seat])
    return points + card_in_hand * int(obs[HAND_SIZES + seat])


@rule
def lead(obs: Counts, card_in_hand: float) -> float:
    """From -1, ten points behind the best opponent, to 1, ten ahead."""
    mine = standing(obs, 0, card_in_hand)
    for points in range(1, VALUES + 1):
        mine -= points * int(obs[HAND + VALUES * DIARRHEA + points - 1])
    best = standing(obs, 1, card_in_hand)
    for other in range(2, SEATS):
        if obs[SEATED + other]:
            best = max(best, standing(obs, other, card_in_hand))
    return min(max((mine - best) / 10, -1.0), 1.0)
