"""Poopyhead's options and chosen deals."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gopoo_env._checks import whole_number
from gopoo_env.games.decks import listed, read_cards
from gopoo_env.games.layout import Layout
from gopoo_env.games.options import Options
from gopoo_env.games.poopyhead import observation
from gopoo_env.games.poopyhead.cards import CARD_NAMES, HAND_SIZE, KINDS, MAX_ROUNDS
from gopoo_env.games.poopyhead.state import State


@dataclass(frozen=True)
class PoopyheadOptions(Options):
    rounds: int = 5

    @classmethod
    def checked(cls, given: dict[str, Any]) -> dict[str, Any]:
        rounds = whole_number("rounds", given["rounds"], 1, MAX_ROUNDS)
        return super().checked(given) | {"rounds": rounds}

    def configure(self, state: State) -> None:
        super().configure(state)
        state["rounds"] = self.rounds
        state["deck_size"] = HAND_SIZE * self.num_players

    def observed_layout(self) -> Layout:
        return observation.FULL

    def state_layout(self) -> Layout:
        return observation.STATE

    def largest_event_number(self) -> int:
        return max(self.rounds, HAND_SIZE)

    def limits(self) -> dict[str, int]:
        return {"rounds": self.rounds}

    def par(self) -> float:
        """Each pile goes to a uniformly random seat, and a seat wins if another has more."""

        @functools.cache
        def ways(piles: int, seats: int, most: int) -> int:
            """Ways to give out these piles, in order, with no seat above `most`."""
            if seats == 0:
                return int(piles == 0)
            taken = range(min(piles, most) + 1)
            return sum(math.comb(piles, n) * ways(piles - n, seats - 1, most) for n in taken)

        rounds, others = self.rounds, self.num_players - 1
        losses = sum(math.comb(rounds, n) * ways(rounds - n, others, n) for n in range(rounds + 1))
        return 1 - losses / self.num_players**rounds


def read_deal(deal: Any, options: PoopyheadOptions) -> tuple[bytes, ...]:
    rounds, players = listed(deal, "the deal (a list of rounds)"), options.num_players
    if not 1 <= len(rounds) <= options.rounds:
        raise ValueError(f"the deal must list 1 to {options.rounds} rounds, not {len(rounds)}")
    decks = []
    for number, hands in enumerate(rounds, 1):
        what = f"round {number} of the deal"
        hands = [listed(hand, f"each hand in {what}") for hand in listed(hands, what)]
        if len(hands) != players or any(len(hand) != HAND_SIZE for hand in hands):
            raise ValueError(f"{what} must be {players} hands of {HAND_SIZE} cards each")
        cards = [card for hand in hands for card in hand]
        decks.append(read_cards(cards, CARD_NAMES, [players] * KINDS, what))
    return tuple(decks)


def write_deal(decks: Sequence[bytes]) -> list[list[list[str]]]:
    rounds = [[CARD_NAMES[card] for card in deck] for deck in decks]
    return [
        [cards[at : at + HAND_SIZE] for at in range(0, len(cards), HAND_SIZE)] for cards in rounds
    ]
