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
class Worths:
    """What `Smart` thinks things are worth, found by an evolution strategy in self-play."""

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
    draw: float = 4.0  # what a refusal loses


# Against one opponent every card taken is a card denied, and each attack drawn out leaves its
# hand more open: it pays to ask through the diarrhea. In a crowd, the bystanders would profit.
DUEL = Worths(0.3, 2.8, 1.6, 1.9, 2.4, 0.9, 0.7, 0.9, being_attacked=2.5, safe_first=3.4)
CROWD = Worths(0.9, 0.6, 8.5, 1.3, 1.0, 0.1, 0.3, 0.0, being_attacked=-5.1, safe_first=3.1)
TIE = 1e-9


class Smart(GoPooBot):
    """Weighs each ask's odds of a gift, an attack and a refusal; draws when none beats drawing."""

    attack_rate = 0.5

    def __init__(self, seed: int | None = None, **options: Any) -> None:
        super().__init__(seed, **options)
        self.deck = np.array(list(self.options["deck"].values()))

    def turn(self, seen: Fields, asks: list[int]) -> dict[int, float]:
        worths = {ask: self.worth(seen, *ASKS[ask]) for ask in asks}
        best = max(worths.values(), default=0.0)
        return evenly([ask for ask in asks if worths[ask] > best - TIE] if best > TIE else [DRAW])

    def worth(self, seen: Fields, seat: int, category: int) -> float:
        """How much better than drawing this ask is; 0 if it is no better."""
        worth = DUEL if seen["seated"].sum() == 2 else CROWD
        least, most = seen["at_least"][seat], seen["at_most"][seat]

        # The cards whose place is unknown, and those of them that could be in this hand.
        loose = (self.deck - seen["face_up"] - seen["hand"]).sum(axis=1)
        loose[:DIARRHEA] -= seen["at_least"][1:].sum(axis=0)
        pool = loose[:DIARRHEA][most > least].sum() + loose[DIARRHEA]
        unknown = seen["hand_sizes"][seat] - least.sum()

        def any_of(wanted: int, cards: int) -> float:
            return 1 - (1 - wanted / max(pool, 1)) ** cards

        holds = 1.0 if least[category] else any_of(loose[category], min(unknown, most[category]))
        # Its last gift hints that it had no diarrhea then, so older cards count half.
        fresh = min(unknown, seen["fresh_cards"][seat])
        risk = (any_of(loose[DIARRHEA], fresh) + any_of(loose[DIARRHEA], unknown)) / 2

        if seen["holds"][category]:
            gain = worth.spare_card + worth.late_spare * 4 / (4 + seen["toilet"])
        else:
            gain = worth.needed_card + worth.completion / (seen["holds"] == 0).sum()
        gain += worth.scarcity / (1 + loose[category])
        gain += worth.denial * (least > 0).sum() / 4 * (least[category] <= 1)
        gain += worth.unchecked_hand * most.all()

        gift, attack, refusal = holds * (1 - risk), holds * risk, 1 - holds
        lost_draw = worth.draw + worth.caution * lead(seen)
        total = gift * gain + attack * worth.being_attacked - refusal * lost_draw
        return total + worth.safe_first * gift if total > TIE else 0.0


def lead(seen: Fields) -> float:
    """From -1, ten points behind the best opponent, to 1, ten ahead."""
    mine, *others = (seen["story_points"] - seen["diarrhea_points"])[seen["seated"] == 1]
    return float(np.clip((mine - seen["hand"][DIARRHEA] @ POINTS - max(others)) / 10, -1, 1))


easy, normal, never_asks = Easy(0), Normal(0), NeverAsks(0)
smart = smart_v1 = smart_v0 = Smart(0)
