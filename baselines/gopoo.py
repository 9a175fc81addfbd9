"""Go Poo!'s bots in plain Python: their specification, and a start for your own agent.

A test holds the compiled bots to these action probabilities. From the repository's root:

    gopoo eval baselines.gopoo:smart --against normal --games 200
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from baselines.plain import Fields, PlainBot, evenly, legal_actions
from gopoo_env import gopoo_v0

CATEGORIES = ["person", "size", "color", "consistency", "smell"]
DIARRHEA = 5
POINTS = np.arange(1, 6)

DRAW = gopoo_v0.parse_action("draw")
ASKS = {
    gopoo_v0.parse_action(f"ask +{seat} for {name}"): (seat, category)
    for seat in (1, 2, 3)
    for category, name in enumerate(CATEGORIES)
}
GIFTS = [gopoo_v0.parse_action(f"give {points}") for points in range(1, 6)]
ATTACKS = [gopoo_v0.parse_action(f"attack {points}") for points in range(2, 6)]


class GoPooBot(PlainBot):
    game = gopoo_v0
    attack_rate: float

    def policy(self, seen: Fields, mask: np.ndarray) -> dict[int, float]:
        if mask[DRAW]:
            return self.turn(seen, legal_actions(mask, ASKS))
        gifts, attacks = self.answers(legal_actions(mask, GIFTS), legal_actions(mask, ATTACKS))
        rate = self.attack_rate if attacks else 0.0
        return evenly(gifts, 1 - rate) | evenly(attacks, rate)

    def answers(self, gifts: list[int], attacks: list[int]) -> tuple[list[int], list[int]]:
        """The cards that it would part with: its lowest gift, its costliest diarrhea."""
        return gifts[:1], attacks[-1:]

    def turn(self, seen: Fields, asks: list[int]) -> dict[int, float]:
        raise NotImplementedError


class NeverAsks(GoPooBot):
    """Always draws, and attacks whenever it can: a check on agents that ask too freely."""

    attack_rate = 1.0

    def turn(self, seen: Fields, asks: list[int]) -> dict[int, float]:
        return {DRAW: 1.0}


class AlwaysAsks(GoPooBot):
    """Asks at random, and draws only when it must: a check on agents that let a game stall."""

    attack_rate = 0.3

    def turn(self, seen: Fields, asks: list[int]) -> dict[int, float]:
        return evenly(asks or [DRAW])


class Easy(GoPooBot):
    """Tosses a coin between drawing and asking, and picks any ask and any card."""

    attack_rate = 0.1

    def answers(self, gifts: list[int], attacks: list[int]) -> tuple[list[int], list[int]]:
        return gifts, attacks

    def turn(self, seen: Fields, asks: list[int]) -> dict[int, float]:
        return {DRAW: 0.5} | evenly(asks, 0.5) if asks else {DRAW: 1.0}


class Normal(GoPooBot):
    """Asks only for what it lacks: takes what is known to be there, or opens with one guess."""

    attack_rate = 0.3

    def turn(self, seen: Fields, asks: list[int]) -> dict[int, float]:
        needed = [ask for ask in asks if not seen["holds"][ASKS[ask][1]]]
        sure = [ask for ask in needed if seen["at_least"][ASKS[ask]] > 0]
        guesses = [ask for ask in needed if seen["at_most"][ASKS[ask]] > 0]
        return evenly(sure or ([] if seen["asked"].any() else guesses) or [DRAW])


@dataclass(frozen=True)
class SmartWeights:
    """What `Smart` thinks things are worth, as `baselines.tune_smart` finds them."""

    caution: float  # added to a draw when well ahead, taken from it when well behind
    needed_card: float
    completion: float  # shared among the categories that it still lacks
    spare_card: float  # one of a category that it holds already
    late_spare: float  # on top of that, as the Toilet runs low
    scarcity: float  # for a category with few cards left unplaced
    denial: float  # for what may be the last such card in a nearly full hand
    unchecked_hand: float  # for asking a hand that could hold any category
    being_attacked: float
    safe_first: float  # a gift keeps the turn, so likely gifts are asked for first
    surplus: float = 0.0  # added to a spare card, for each spare one that it has already
    boldness: float = 0.0  # an attack hurts this much less when well behind, and more when ahead
    late_boldness: float = 0.0  # on top of that, as the Toilet runs low
    own_diarrhea: float = 0.0  # added to being attacked, for each such card in its own hand
    suspicion: float = 0.5  # how far cards count as possible diarrhea once their holder has given
    trust: float = 0.0  # how much safer an opponent is for giving more often than it attacks
    card_in_hand: float = 0.0  # in points, when it judges who leads; less as the Toilet runs low
    silent_table: float = 0.0  # added to being attacked, until opponents ask too
    draw: float = 4.0  # what a refusal loses


# Against one opponent every card taken is a card denied, and each attack drawn out leaves its
# hand more open: it pays to ask through the diarrhea. In a crowd, the bystanders would profit.
DUEL = SmartWeights(0.3, 2.8, 1.6, 1.9, 2.4, 0.9, 0.7, 0.9, being_attacked=2.5, safe_first=3.4)
# So there it asks for what it lacks, and risks an attack when behind or holding diarrhea itself.
THREE_SEATS = SmartWeights(
    caution=0.09,
    needed_card=0.33,
    completion=7.65,
    spare_card=-6.66,
    late_spare=0.72,
    scarcity=1.7,
    denial=-1.29,
    unchecked_hand=1.39,
    being_attacked=-7.43,
    safe_first=3.31,
    surplus=0.66,
    boldness=10.21,
    late_boldness=-3.89,
    own_diarrhea=0.86,
    suspicion=0.79,
    trust=0.14,
    card_in_hand=0.5,
    silent_table=-4.5,
)
FOUR_SEATS = SmartWeights(
    caution=0.64,
    needed_card=0.46,
    completion=6.64,
    spare_card=-3.16,
    late_spare=-0.52,
    scarcity=-0.41,
    denial=3.6,
    unchecked_hand=0.38,
    being_attacked=-8.21,
    safe_first=6.46,
    surplus=-1.19,
    boldness=4.1,
    late_boldness=19.69,
    own_diarrhea=2.19,
    suspicion=0.55,
    trust=0.02,
    card_in_hand=0.25,
    silent_table=-4.68,
)
# Tuned on wins alone, these make it wait for others to ask, so a table of its kind is silent.
CROWD_V0 = SmartWeights(0.9, 0.6, 8.5, 1.3, 1.0, 0.1, 0.3, 0.0, being_attacked=-5.1, safe_first=3.1)
TIE = 1e-9


class Smart(GoPooBot):
    """Weighs each ask's odds of a gift, an attack and a refusal; draws when none beats drawing."""

    attack_rate = 0.5
    worths = DUEL, THREE_SEATS, FOUR_SEATS

    def __init__(self, seed: int | None = None, **options: Any) -> None:
        super().__init__(seed, **options)
        self.deck = np.array(list(self.options["deck"].values()))

    def turn(self, seen: Fields, asks: list[int]) -> dict[int, float]:
        worths = {ask: self.worth(seen, *ASKS[ask]) for ask in asks}
        best = max(worths.values(), default=0.0)
        return evenly([ask for ask in asks if worths[ask] > best - TIE] if best > TIE else [DRAW])

    def worth(self, seen: Fields, seat: int, category: int) -> float:
        """How much better than drawing this ask is; 0 if it is no better."""
        worth = self.worths[seen["seated"].sum() - 2]
        least, most = seen["at_least"][seat], seen["at_most"][seat]

        # The cards whose place is unknown, and those of them that could be in this hand.
        loose = (self.deck - seen["face_up"] - seen["hand"]).sum(axis=1)
        loose[:DIARRHEA] -= seen["at_least"][1:].sum(axis=0)
        pool = loose[:DIARRHEA][most > least].sum() + loose[DIARRHEA]
        unknown = seen["hand_sizes"][seat] - least.sum()

        def any_of(wanted: int, cards: int) -> float:
            return 1 - (1 - wanted / max(pool, 1)) ** cards

        holds = 1.0 if least[category] else any_of(loose[category], min(unknown, most[category]))
        # Its last gift hints that it had no diarrhea then, so older cards count for less.
        fresh = min(unknown, seen["fresh_cards"][seat])
        risk = (1 - worth.suspicion) * any_of(loose[DIARRHEA], fresh)
        risk += worth.suspicion * any_of(loose[DIARRHEA], unknown)
        risk /= 1 + worth.trust * seen["gifts"][seat] / (1 + seen["attacks"][seat])

        lateness = 4 / (4 + seen["toilet"])
        ahead = lead(seen, worth.card_in_hand * (1 - lateness))
        if held := seen["held"][category]:
            gain = worth.spare_card + worth.late_spare * lateness + worth.surplus * (held - 1)
        else:
            gain = worth.needed_card + worth.completion / (seen["holds"] == 0).sum()
        gain += worth.scarcity / (1 + loose[category])
        gain += worth.denial * (least > 0).sum() / 4 * (least[category] <= 1)
        gain += worth.unchecked_hand * most.all()

        attacked = worth.being_attacked - (worth.boldness + worth.late_boldness * lateness) * ahead
        attacked += worth.own_diarrhea * seen["held"][DIARRHEA]
        attacked += worth.silent_table * 4 / (4 + seen["asks"][1:].sum())
        lost_draw = worth.draw + worth.caution * ahead

        gift, attack, refusal = holds * (1 - risk), holds * risk, 1 - holds
        total = gift * gain + attack * attacked - refusal * lost_draw
        return total + worth.safe_first * gift if total > TIE else 0.0


class SmartV0(Smart):
    """The Smart of the first release, for its figures. It hardly asks at three and four seats."""

    worths = DUEL, CROWD_V0, CROWD_V0


def lead(seen: Fields, card_in_hand: float) -> float:
    """From -1, ten points behind the best opponent, to 1, ten ahead."""
    standings = seen["story_points"] - seen["diarrhea_points"] + card_in_hand * seen["hand_sizes"]
    mine, *others = standings[seen["seated"] == 1]
    return float(np.clip((mine - seen["hand"][DIARRHEA] @ POINTS - max(others)) / 10, -1, 1))


easy, normal, never_asks, always_asks = Easy(0), Normal(0), NeverAsks(0), AlwaysAsks(0)
smart = smart_v1 = Smart(0)
smart_v0 = SmartV0(0)
