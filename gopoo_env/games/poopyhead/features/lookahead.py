"""Features of where the pile could go: chains of cards are hard for a small network to see."""

from typing import NamedTuple

import numpy as np

from gopoo_env.games.features import rows
from gopoo_env.games.poopyhead.cards import COLOURS, SYMBOLS

ONE, OTHER = [1, 2, 0], [2, 0, 1]  # the two colours that may follow each colour
NOT_HELD_PENALTY = 8  # more than any outlook


class NextCard(NamedTuple):
    """By the colour on top, the rough odds of what lands next, if everyone plays at once."""

    mine: np.ndarray
    their_one: np.ndarray
    their_other: np.ndarray
    nothing: np.ndarray
    not_held: np.ndarray  # by the colour that lands

    def expect(self, after: np.ndarray, sign: int) -> np.ndarray:
        """The mean of `after`, if I choose the card that makes it highest (+1) or lowest (-1)."""
        signed = sign * after - NOT_HELD_PENALTY * self.not_held
        best = sign * np.maximum(signed[ONE], signed[OTHER])
        return self.mine * best + self.their_one * after[ONE] + self.their_other * after[OTHER]


def look_ahead(hand: np.ndarray, unseen: np.ndarray, opponents: np.ndarray) -> np.ndarray:
    """`hand` and `unseen` are (KINDS, N), counted from the next symbol."""
    hand, unseen = hand.reshape(SYMBOLS, COLOURS, -1), unseen.reshape(SYMBOLS, COLOURS, -1)
    held, elsewhere = hand.sum(1), unseen.sum(1)
    next_cards = [_next_card(hand[s], unseen[s], opponents) for s in range(1, SYMBOLS)]
    for symbol in range(SYMBOLS):  # a lap on, one card of each symbol will be gone
        kept = 1 - 1 / np.maximum(held[symbol] + elsewhere[symbol], 1)
        next_cards.append(_next_card(hand[symbol] * kept, unseen[symbol] * kept, opponents))

    features = []
    for lap in (next_cards[: SYMBOLS - 1], next_cards):
        # My lead in cards shed, and the chance of a dead end if I avoid one or seek one.
        lead = avoided = sought = 0 * hand[0]
        for card in reversed(lap):
            lead = card.expect(lead, 1) + card.mine
            lead = lead - (card.their_one + card.their_other) / opponents
            avoided = card.expect(avoided, -1) + card.nothing
            sought = card.expect(sought, 1) + card.nothing
        for value in (lead, 2 * avoided, 2 * sought):  # of the two playable colours
            features += [value[:2], 2 * (value[0] - value[1])]

    # How many cards must land before my hand can be empty, and before another's can.
    ahead = np.arange(SYMBOLS, dtype=np.float32, like=hand)[:, None]
    soonest = (SYMBOLS * held + ahead).max(0)
    theirs = (SYMBOLS * elsewhere + ahead).max(0) / opponents
    race = soonest / 12, np.clip((soonest - theirs) / 4, -2, 2)
    return rows(*features, held / 3, elsewhere / 3, *race)


def _next_card(hand: np.ndarray, unseen: np.ndarray, opponents: np.ndarray) -> NextCard:
    holds = np.minimum(hand, 1)
    their_cards = unseen[ONE] + unseen[OTHER]
    rivals = np.minimum(their_cards, opponents)
    able = 1 - (1 - holds[ONE]) * (1 - holds[OTHER])
    nothing = (1 - able) * (1 - np.minimum(rivals, 1))
    mine = able / (1 + rivals)
    each = (1 - nothing - mine) / (their_cards + 1e-6)
    return NextCard(mine, each * unseen[ONE], each * unseen[OTHER], nothing, holds == 0)
