"""A Poopyhead position as our networks take it, with the kinds counted from the top card."""

import numpy as np

from gopoo_env.games.features import Features, Fields, reordered, rows
from gopoo_env.games.features.events import Channel, Slots
from gopoo_env.games.poopyhead.cards import ACTION_NAMES, COLOURS, KINDS, PLAY, SYMBOLS, WAIT
from gopoo_env.games.poopyhead.features.lookahead import look_ahead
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
WASH_BLUE = KINDS - 1  # stands in for the empty pile, which puts the orange toilet first

BELIEF = None  # all play at once if they can, so a move says little of a hand
COMPILED = None  # it learns by fitting, where the features are a small part of the work
SLOTS = Slots(
    number=KINDS,
    column="card",
    channels=tuple(map(Channel, ("play", "call", "quiet", "round"))),
    fields=("hand", "played", "top"),
    first_action=PLAY,
)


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
