"""Poopyhead's features for the built-in networks, with the cards ordered from the top card on."""

from typing import NamedTuple

import numpy as np

from gopoo_env.games.features import Features, Fields, reordered, rows
from gopoo_env.games.features.events import Channel, Slots
from gopoo_env.games.poopyhead.cards import ACTION_NAMES, COLOURS, KINDS, PLAY, SYMBOLS, WAIT
from gopoo_env.games.poopyhead.features import compiled, layout
from gopoo_env.games.poopyhead.features.compiled import NOT_HELD_PENALTY, WASH_BLUE
from gopoo_env.games.poopyhead.rules import followers
from gopoo_env.games.setup import Setup


def _orders(mirrored: bool) -> list[list[int]]:
    """For each top card, the kinds from the next symbol on, with the two playable ones first."""
    shifts = (2, 1, 0) if mirrored else (1, 2, 0)
    return [
        [
            COLOURS * ((top // COLOURS + ahead) % SYMBOLS) + (top + shift) % COLOURS
            for ahead in range(1, SYMBOLS + 1)
            for shift in shifts
        ]
        for top in range(KINDS)
    ]


ORDERS = np.array(_orders(False) + _orders(True))
FOLLOWS = np.array([[kind in followers(top) for kind in range(KINDS)] for top in range(KINDS)])

BELIEF = None  # everyone plays as soon as they can, so an action reveals little of a hand
COMPILED, LAYOUT = compiled, layout.LAYOUT
SLOTS = Slots(
    number=KINDS,
    column="card",
    channels=tuple(map(Channel, ("play", "call", "quiet", "round"))),
    fields=("hand", "played", "top"),
    first_action=PLAY,
)
CAN_STALL = False
ASKED_SEATS = None


def stalemates(setup: Setup, observations: np.ndarray) -> tuple[np.ndarray, int]:
    """There are none: the rules end every round."""
    return np.zeros(len(observations), bool), WAIT


def canonical_form(obs: Fields, deck_counts: np.ndarray) -> Features:
    hand, top = obs["hand"].reshape(KINDS, -1), obs["top"].reshape(KINDS, -1)
    sizes, piles, seated = obs["hand_sizes"], obs["piles"], obs["seated"]
    unseen = seated.sum(0) - hand - obs["played"].reshape(KINDS, -1)
    follows, orders = np.asarray(FOLLOWS, np.float32, like=hand), np.asarray(ORDERS, like=hand)

    # The two playable colours are alike, so the one that I hold more of comes first.
    empty = top.sum(0) == 0
    top_kind = np.where(empty, WASH_BLUE, top.argmax(0))
    positions = np.arange(len(top_kind), like=top_kind)
    first, second = hand[orders[top_kind, 0], positions], hand[orders[top_kind, 1], positions]
    order = orders[top_kind + KINDS * ((second > first) & ~empty)]

    # Who could follow each kind, and which of my cards lead to a kind that only I could follow.
    mine, theirs = follows @ hand, follows @ unseen
    free_run = (hand > 0) & (theirs == 0)
    by_kind = [hand > 0, hand / 2, unseen > 0, unseen / 2, mine > 0, theirs > 0, free_run]

    others, window, quiet = seated[1:], obs["window"], obs["quiet"]
    behind, rounds_left = (sizes[0] - sizes[1:]) * others, obs["rounds_left"]
    most_piles, fullest = piles[1:].max(0), sizes[1:].max(0)
    safety = most_piles - piles[0]
    overall = rows(
        *(empty, seated[2:], obs["caller"], window == 1, window == 2, window == 3, quiet / 3),
        *(sizes / 6, sizes == 1, sizes == 2, behind / 4, np.clip(behind, -1, 1)),
        *(np.clip((sizes[0] - fullest) / 2, -2, 2), sizes[1:] == fullest),
        *(np.clip((piles[1:] - piles[0]) * others / 2, -2, 2), (piles[1:] == most_piles) * others),
        *(np.clip(safety / rounds_left.clip(1), -2, 2), safety > 0, safety < 0),
        *(safety > rounds_left, -safety >= rounds_left),
        *(np.minimum(rounds_left, 5) / 3, rounds_left == 1),
    )
    canonical = hand[order.T, positions], unseen[order.T, positions]
    ahead = look_ahead(*canonical, np.maximum(others.sum(0), 1))
    inputs = np.concatenate([reordered(by_kind, order), overall, ahead], axis=1)

    actions = np.tile(np.arange(len(ACTION_NAMES), like=order), (len(order), 1))
    actions[:, PLAY : PLAY + KINDS] = PLAY + order
    if "other_hands" not in obs:
        return Features(inputs, actions, None)
    hands = obs["other_hands"].reshape(-1, KINDS, len(order))
    return Features(inputs, actions, reordered([*np.minimum(hands, 2)], order))


VERSIONS = (canonical_form,)


# Lookahead features, since chains of cards are hard for a small network to see.

ONE, OTHER = [1, 2, 0], [2, 0, 1]  # the two colours that may follow each colour


class NextCard(NamedTuple):
    """Rough probabilities of whose card lands next, by the top colour, if nobody waits."""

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
    for symbol in range(SYMBOLS):  # after a full cycle, one card of each symbol will be gone
        kept = 1 - 1 / np.maximum(held[symbol] + elsewhere[symbol], 1)
        next_cards.append(_next_card(hand[symbol] * kept, unseen[symbol] * kept, opponents))

    features = []
    for lap in (next_cards[: SYMBOLS - 1], next_cards):
        # My lead in cards shed, and the probability of a dead end if I avoid one or seek one.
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
