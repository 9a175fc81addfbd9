"""Go Poo!'s features for the built-in networks, with the categories in a canonical order."""

import functools

import numpy as np

from gopoo_env.games.features import Features, Fields, reordered, rows
from gopoo_env.games.features.events import Channel, Slots
from gopoo_env.games.gopoo.cards import (
    ACTION_NAMES,
    ASK,
    CATEGORIES,
    DIARRHEA,
    DRAW,
    GIVE,
    VALUES,
    is_ask,
    steps_to_asked,
)
from gopoo_env.games.gopoo.features import belief, compiled, layout
from gopoo_env.games.gopoo.observation import TOILET
from gopoo_env.games.setup import Setup

LAST_CARDS = 6
BELIEF = belief
COMPILED, LAYOUT = compiled, layout.LAYOUT
SLOTS = Slots(
    number=CATEGORIES,
    column="topic",
    channels=(
        *map(Channel, ("ask", "refuse", "give", "attack", "draw")),
        Channel("give", "target"),
        Channel("story", weight=1 / CATEGORIES),  # it has a row for each card
    ),
    fields=("held", "holds", "asked_category"),
    first_action=ASK,
)
CAN_STALL = True
# By a network's output: how many seats clockwise it asks, or 0 if it is no ask.
ASKED_SEATS = np.array([steps_to_asked(a) if is_ask(a) else 0 for a in range(len(ACTION_NAMES))])


def stalemates(setup: Setup, observations: np.ndarray) -> tuple[np.ndarray, int]:
    """Which positions could stall, and the action that ends a stall.

    Near the end of the deck, every player may prefer that someone else draws.
    """
    return np.rint(observations[:, TOILET] * setup.full.limits[TOILET]) <= LAST_CARDS, DRAW


def without_memory(obs: Fields) -> Fields:
    """Resets the fields that `memory=False` hides, as if no earlier event had been seen."""
    sizes, no_pairs = obs["hand_sizes"], 0 * obs["asked"]
    bounds = {"at_least": no_pairs, "at_most": no_pairs + sizes[:, None], "recent_asks": no_pairs}
    tallies = dict.fromkeys(("asks", "gifts", "attacks"), 0 * sizes)
    return obs | bounds | tallies | {"fresh_cards": sizes}


def canonical_form(obs: Fields, deck_counts: np.ndarray, detailed: bool = False) -> Features:
    hand, held, holds = obs["hand"], obs["held"], obs["holds"]
    least, most, toilet, seated = obs["at_least"], obs["at_most"], obs["toilet"], obs["seated"]
    points = np.arange(1, VALUES + 1, dtype=np.float32, like=hand)[:, None]

    # The probability that each opponent holds each category, and diarrhea.
    unseen = (
        np.asarray(deck_counts, np.float32, like=hand).reshape(-1, VALUES, 1)
        - obs["face_up"]
        - hand
    )
    unseen_counts = unseen.sum(1)
    mean_unseen_points = (unseen * points).sum(1) / np.maximum(unseen_counts, 1)
    unplaced = np.maximum(unseen_counts[:CATEGORIES] - least[1:].sum(0), 0)
    unknown = np.maximum(obs["hand_sizes"] - least.sum(1), 0)
    open_ = most[1:] > least[1:]
    pool = np.maximum((unplaced * open_).sum(1) + unseen_counts[DIARRHEA], 1)
    p_holds = _any_of(unplaced * open_, pool[:, None], np.minimum(unknown[1:, None], most[1:]))
    known = least > 0
    p_holds = np.maximum(p_holds, known[1:])
    fresh = np.minimum(unknown, obs["fresh_cards"])

    by_category = [
        1 - holds,
        held[:CATEGORIES] > 1,
        held[:CATEGORIES] / 4,
        ((hand[:CATEGORIES] > 0) * points).max(1) / 4,
        unplaced / 6,
        mean_unseen_points[:CATEGORIES] / 3,
        *p_holds,
        *known,
        *(np.minimum(least[1:], 4) / 3),
        *((most == 0) * seated[:, None]),
        *obs["asked"][1:],
        *obs["recent_asks"][1:],
    ]
    # Sort the categories: the asked one first, then by fewest held, then by fewest unseen.
    tie_break = np.arange(CATEGORIES, dtype=np.float32, like=hand)[:, None] / 8
    need = 128 * (held[:CATEGORIES] - 128 * obs["asked_category"]) + unplaced + tie_break
    order = np.argsort(need.T, axis=1)

    shown = obs["story_points"] - obs["diarrhea_points"]
    bad_points = (hand[DIARRHEA] * points).sum(0)
    margin = (shown[0] - bad_points - shown[1:]) * seated[1:]
    missing = CATEGORIES - holds.sum(0)
    overall = rows(
        np.minimum(hand[DIARRHEA, 1:], 2),
        np.minimum((hand[:CATEGORIES] * obs["asked_category"][:, None]).sum(0), 2),
        *(held[DIARRHEA] > 0, bad_points / 8, missing / 3, missing == 1, 1 - obs["on_turn"][0]),
        *(toilet / 25, 4 / (4 + toilet), toilet <= 1, toilet == 2, toilet == 3),
        *(unseen_counts[DIARRHEA] / 6, mean_unseen_points[DIARRHEA] / 3),
        *(seated[2:], obs["on_turn"][1:], obs["skipping"], obs["hand_sizes"] / 8, unknown / 6),
        *(obs["story_points"] / 25, obs["diarrhea_points"] / 12, obs["story_counts"] / 3),
        *(margin / 25, np.clip(margin / 6, -1, 1), known.sum(1) / 3),
        *(obs["asks"][1:] / 10, np.minimum(obs["asks"][1:], 2) / 2),
        *(obs["gifts"][1:] / 10, obs["attacks"][1:] / 4, fresh / 5),
        _any_of(unseen_counts[DIARRHEA], pool, unknown[1:]),
        _any_of(unseen_counts[DIARRHEA], pool, fresh[1:]),
    )
    more = details(obs, unseen, unplaced, p_holds, margin, order) if detailed else []
    inputs = np.concatenate([reordered(by_category, order), overall, *more], axis=1)

    actions = np.tile(np.arange(len(ACTION_NAMES), like=order), (len(order), 1))
    for first in range(ASK, GIVE, CATEGORIES):
        actions[:, first : first + CATEGORIES] = first + order
    return Features(
        inputs, actions, _privileged(obs, order, points) if "other_hands" in obs else None
    )


VERSIONS = canonical_form, functools.partial(canonical_form, detailed=True)


def _privileged(obs: Fields, order: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The opponents' true hands, for the critic."""
    hands = obs["other_hands"]
    held = np.minimum(hands.sum(2), 2)
    lacking = (held[:, :CATEGORIES] == 0).sum(1)
    bad_points = (hands[:, DIARRHEA] * points).sum(1)
    overall = rows(held[:, DIARRHEA], bad_points / 8, lacking / 3, lacking == 1)
    return np.concatenate([reordered([*held[:, :CATEGORIES]], order), overall], axis=1)


def _any_of(wanted: np.ndarray, pool: np.ndarray, cards: np.ndarray) -> np.ndarray:
    """Roughly the probability that `cards` draws from the pool include a wanted card."""
    return 1 - np.exp(cards * np.log(np.maximum(1 - wanted / pool, 1e-4)))


def details(
    obs: Fields,
    unseen: np.ndarray,
    unplaced: np.ndarray,
    p_holds: np.ndarray,
    margin: np.ndarray,
    order: np.ndarray,
) -> list[np.ndarray]:
    """The two blocks of inputs that version 2 adds. `canonical_form` computes the arguments."""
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
    lacks = (1 - p_holds) / (1 + compiled.EPSILON - has_all[:, None]) * others[:, None]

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
