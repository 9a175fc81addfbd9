"""`features.canonical_form`, compiled and reading state records directly, for training speed.

It leaves out the inputs that are always zero with `seats` players or fewer, which at two seats is
nearly half of them. A test compares it with `canonical_form`, where each input is easier to read.
"""

import functools
from collections.abc import Callable
from types import FunctionType

import numpy as np

from gopoo_env.engine.jit import local
from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.kernels import Bools2, Bytes2, Floats2, Int, Ints1, Shorts1, States
from gopoo_env.engine.record import SEATS, seat_after
from gopoo_env.engine.referee import legal_for
from gopoo_env.games.gopoo import observation as at
from gopoo_env.games.gopoo.cards import ACTION_NAMES, ASK, CATEGORIES, DIARRHEA, VALUES
from gopoo_env.games.gopoo.observation import observe
from gopoo_env.games.gopoo.state import State

ACTIONS, OBSERVED = len(ACTION_NAMES), at.FULL.size
OTHERS = SEATS - 1
USED_SEATS, VERSION = SEATS, 1  # see `kernel_for`

# The inputs in order, as runs: (length, the seat of its first entry, or None if it is not by seat).
_BY_CATEGORY = [(6, None), (3, 1), (4, 0), (3, 1), (4, 0), (3, 1), (3, 1)]
_OVERALL = [(21, None), (2, 2), (3, 1), *[(4, 0)] * 6, (3, 1), (3, 1), (4, 0)]
_OVERALL += [*[(3, 1)] * 4, (4, 0), (3, 1), (3, 1)]
_DETAILS = [(10, None), (4, 0), (3, 1)] * CATEGORIES + [(14, None), *[(3, 1)] * 4]

# Offsets into the `derived` array, which `derive_counts` fills.
UNSEEN, UNSEEN_POINTS, UNPLACED, NEED, UNKNOWN, POOL, FRESH, KNOWN, ORDER = range(0, 72, 8)
DERIVED_SIZE = 72

EPSILON = 0.02  # keeps a ratio of two probabilities stable where both are near zero


def kept_inputs(seats: int, version: int = 1) -> np.ndarray:
    """The indices of the inputs of `canonical_form` that `write_features` writes."""
    runs = _BY_CATEGORY * CATEGORIES + _OVERALL + (_DETAILS if version > 1 else [])
    return np.flatnonzero(
        [first is None or first + n < seats for length, first in runs for n in range(length)]
    )


@functools.cache
def kernel_for(seats: int, version: int = 1) -> Callable[..., None]:
    """`write_features` with these as constants, which lets the compiler unroll its short loops."""
    kernel = FunctionType(
        write_features.__code__, globals() | {"USED_SEATS": seats, "VERSION": version}
    )
    kernel.__annotations__ = write_features.__annotations__
    return kernel


def write_features(
    states: States,
    envs: Ints1,
    viewers: Ints1,
    deck_counts: Shorts1,
    remembers: Int,
    inputs: Floats2,
    actions: Bytes2,
    masks: Bools2,
    privileged: Floats2,
) -> None:
    """`masks` are in the network's output order. `privileged` must be zeros, or have no columns."""
    obs, derived = local.array(OBSERVED, np.int16), local.array(DERIVED_SIZE, np.int64)
    seats = USED_SEATS
    for row in range(len(envs)):
        state = states[envs[row]]
        observe(state, viewers[row], obs)
        if not remembers:
            clear_memory(obs)
        derive_counts(obs, deck_counts, seats, derived)
        place = 0
        for rank in range(CATEGORIES):
            place = write_category(obs, derived, derived[ORDER + rank], seats, inputs[row], place)
        place = write_overall(obs, derived, seats, inputs[row], place)
        if VERSION > 1:
            write_details(obs, deck_counts, derived, seats, inputs[row, place:])
        for action in range(ACTIONS):
            actions[row, action] = action
        for first in range(ASK, ASK + CATEGORIES * OTHERS, CATEGORIES):
            for rank in range(CATEGORIES):
                actions[row, first + rank] = first + derived[ORDER + rank]
        legal = int(legal_for(state, viewers[row]))
        for output in range(ACTIONS):
            masks[row, output] = legal >> actions[row, output] & 1
        if privileged.shape[1] > 0:  # the GPU's compiler takes an even length for false
            write_privileged(state, viewers[row], derived, privileged[row])


@rule
def clear_memory(obs: Counts) -> None:
    """As `features.without_memory` does."""
    for entry in range(at.AT_LEAST, OBSERVED):
        obs[entry] = 0
    for seat in range(SEATS):
        obs[at.FRESH_CARDS + seat] = obs[at.HAND_SIZES + seat]
        for category in range(CATEGORIES):
            obs[at.AT_MOST + CATEGORIES * seat + category] = obs[at.HAND_SIZES + seat]


@rule
def write_category(
    obs: Counts, derived: Counts, category: int, seats: int, out: Counts, place: int
) -> int:
    held, best, others = obs[at.HELD + category], 0, seats - 1
    for value in range(VALUES):
        best = max(best, (value + 1) * (obs[at.HAND + VALUES * category + value] > 0))
    out[place], out[place + 1], out[place + 2] = held == 0, held > 1, held / 4
    out[place + 3], out[place + 4] = best / 4, derived[UNPLACED + category] * (1 / 6)
    out[place + 5] = mean_unseen_points(derived, category)
    p_holds = place + 6
    known = p_holds + others
    least_held = known + seats
    has_none = least_held + others
    asked = has_none + seats
    recent = asked + others
    for seat in range(seats):
        pair = CATEGORIES * seat + category
        least, most = obs[at.AT_LEAST + pair], obs[at.AT_MOST + pair]
        out[known + seat] = least > 0
        out[has_none + seat] = (most == 0) * obs[at.SEATED + seat]
        if seat:
            out[p_holds + seat - 1] = holding_probability(obs, derived, seat, category)
            out[least_held + seat - 1] = min(least, 4) * (1 / 3)
            out[asked + seat - 1] = obs[at.ASKED + pair]
            out[recent + seat - 1] = obs[at.RECENT_ASKS + pair]
    return recent + others


@rule
def write_overall(obs: Counts, derived: Counts, seats: int, out: Counts, place: int) -> int:
    bad_points, missing, toilet, others = 0, CATEGORIES, obs[at.TOILET], seats - 1
    for value in range(VALUES):
        copies, asked_for = obs[at.HAND + VALUES * DIARRHEA + value], 0
        bad_points += copies * (value + 1)
        if value:
            out[place + value - 1] = min(copies, 2)
        for category in range(CATEGORIES):
            copies = obs[at.HAND + VALUES * category + value]
            asked_for += copies * obs[at.ASKED_CATEGORY + category]
        out[place + 4 + value] = min(asked_for, 2)
    for category in range(CATEGORIES):
        missing -= obs[at.HOLDS + category]
    out[place + 9], out[place + 10] = obs[at.HELD + DIARRHEA] > 0, bad_points / 8
    out[place + 11], out[place + 12] = missing * (1 / 3), missing == 1
    out[place + 13] = 1 - obs[at.ON_TURN]
    out[place + 14], out[place + 15] = toilet * (1 / 25), 4 / (4 + toilet)
    out[place + 16], out[place + 17], out[place + 18] = toilet <= 1, toilet == 2, toilet == 3
    out[place + 19] = derived[UNSEEN + DIARRHEA] * (1 / 6)
    out[place + 20] = mean_unseen_points(derived, DIARRHEA)
    place = write_run(out, place + 21, obs, at.SEATED + 2, seats - 2, 1.0)
    place = write_run(out, place, obs, at.ON_TURN + 1, others, 1.0)
    place = write_run(out, place, obs, at.SKIPPING, seats, 1.0)
    place = write_run(out, place, obs, at.HAND_SIZES, seats, 1 / 8)
    place = write_run(out, place, derived, UNKNOWN, seats, 1 / 6)
    place = write_run(out, place, obs, at.STORY_POINTS, seats, 1 / 25)
    place = write_run(out, place, obs, at.DIARRHEA_POINTS, seats, 1 / 12)
    place = write_run(out, place, obs, at.STORY_COUNTS, seats, 1 / 3)
    for seat in range(1, seats):
        margin = margin_over(obs, seat)
        out[place + seat - 1] = margin * (1 / 25)
        out[place + others + seat - 1] = min(max(margin, -6), 6) * (1 / 6)
    place = write_run(out, place + 2 * others, derived, KNOWN, seats, 1 / 3)
    place = write_run(out, place, obs, at.ASKS + 1, others, 1 / 10)
    for seat in range(1, seats):
        out[place + seat - 1] = min(obs[at.ASKS + seat], 2) / 2
    place = write_run(out, place + others, obs, at.GIFTS + 1, others, 1 / 10)
    place = write_run(out, place, obs, at.ATTACKS + 1, others, 1 / 4)
    place = write_run(out, place, derived, FRESH, seats, 1 / 5)
    for seat in range(1, seats):
        diarrhea, pool = derived[UNSEEN + DIARRHEA], derived[POOL + seat]
        out[place + seat - 1] = any_of(diarrhea, pool, derived[UNKNOWN + seat])
        out[place + others + seat - 1] = any_of(diarrhea, pool, derived[FRESH + seat])
    return place + 2 * others


@rule
def write_privileged(state: State, viewer: int, derived: Counts, out: Counts) -> None:
    overall = CATEGORIES * OTHERS
    for other in range(OTHERS):
        lacking = CATEGORIES
        if other + 1 < state["num_players"]:
            seat, bad_points = seat_after(state, viewer, other + 1), 0
            for rank in range(CATEGORIES):
                held = state["held"][seat, derived[ORDER + rank]]
                out[OTHERS * rank + other] = min(held, 2)
                lacking -= held > 0
            for value in range(VALUES):
                bad_points += state["hand"][seat, VALUES * DIARRHEA + value] * (value + 1)
            out[overall + other] = min(state["held"][seat, DIARRHEA], 2)
            out[overall + OTHERS + other] = bad_points / 8
        out[overall + 2 * OTHERS + other] = lacking * (1 / 3)
        out[overall + 3 * OTHERS + other] = lacking == 1


@rule
def write_run(
    out: Counts, place: int, counts: Counts, first: int, length: int, scale: float
) -> int:
    for entry in range(length):
        out[place + entry] = counts[first + entry] * scale
    return place + length


@rule
def mean_unseen_points(derived: Counts, category: int) -> float:
    return derived[UNSEEN_POINTS + category] / (3 * max(derived[UNSEEN + category], 1))


# What both versions work out from an observation before they write any input.


@rule
def derive_counts(obs: Counts, deck_counts: Counts, seats: int, derived: Counts) -> None:
    """Counts the cards whose place is unknown, and sorts the categories by need."""
    for category in range(CATEGORIES + 1):
        cards, points = 0, 0
        for value in range(VALUES):
            card = VALUES * category + value
            copies = deck_counts[card] - obs[at.FACE_UP + card] - obs[at.HAND + card]
            cards += copies
            points += copies * (value + 1)
        derived[UNSEEN + category], derived[UNSEEN_POINTS + category] = cards, points
    for category in range(CATEGORIES):
        unplaced = derived[UNSEEN + category]
        for seat in range(1, seats):
            unplaced -= obs[at.AT_LEAST + CATEGORIES * seat + category]
        derived[UNPLACED + category] = max(unplaced, 0)
        held = obs[at.HELD + category] - 128 * obs[at.ASKED_CATEGORY + category]
        derived[NEED + category] = 8 * (128 * held + derived[UNPLACED + category]) + category
    for category in range(CATEGORIES):
        rank = 0
        for other in range(CATEGORIES):
            rank += derived[NEED + other] < derived[NEED + category]
        derived[ORDER + rank] = category
    for seat in range(seats):
        placed, known, pool = 0, 0, derived[UNSEEN + DIARRHEA]
        for category in range(CATEGORIES):
            pair = CATEGORIES * seat + category
            placed += obs[at.AT_LEAST + pair]
            known += obs[at.AT_LEAST + pair] > 0
            pool += derived[UNPLACED + category] * (
                obs[at.AT_MOST + pair] > obs[at.AT_LEAST + pair]
            )
        derived[UNKNOWN + seat] = max(obs[at.HAND_SIZES + seat] - placed, 0)
        derived[FRESH + seat] = min(derived[UNKNOWN + seat], obs[at.FRESH_CARDS + seat])
        derived[KNOWN + seat], derived[POOL + seat] = known, max(pool, 1)


@rule
def holding_probability(obs: Counts, derived: Counts, seat: int, category: int) -> float:
    """The approximate probability that this opponent holds the category."""
    pair = CATEGORIES * seat + category
    least, most = obs[at.AT_LEAST + pair], obs[at.AT_MOST + pair]
    wanted, cards = derived[UNPLACED + category] * (most > 0), min(derived[UNKNOWN + seat], most)
    return max(any_of(wanted, derived[POOL + seat], cards), 1.0 if least > 0 else 0.0)


@rule
def margin_over(obs: Counts, seat: int) -> int:
    """My lead, less the diarrhea in my own hand."""
    margin = obs[at.STORY_POINTS] - obs[at.DIARRHEA_POINTS]
    margin -= obs[at.STORY_POINTS + seat] - obs[at.DIARRHEA_POINTS + seat]
    for value in range(VALUES):
        margin -= obs[at.HAND + VALUES * DIARRHEA + value] * (value + 1)
    return margin * obs[at.SEATED + seat]


@rule
def any_of(wanted: int, pool: int, cards: int) -> float:
    """As `features._any_of`. The power is by repeated squaring, which mispredicts no branch."""
    miss, all_miss = max(1 - wanted / pool, 1e-4), 1.0
    for bit in range(7):
        all_miss *= miss if cards >> bit & 1 else 1.0
        miss = max(miss * miss, 1e-30)
    return 1 - all_miss


# What version 2 adds. `features.details` explains each input.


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
    """Writes the inputs about one category's points, and returns those of my best card."""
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
    """Writes the probability that the seat lacks each category, and returns their sum."""
    has_all, total = 1.0, 0.0
    for rank in range(CATEGORIES):
        p_holds = holding_probability(obs, derived, seat, derived[ORDER + rank])
        has_all *= p_holds
        out[first + step * rank] = 1 - p_holds
    for rank in range(CATEGORIES):
        out[first + step * rank] *= obs[at.SEATED + seat] / (1 + EPSILON - has_all)
        total += out[first + step * rank]
    return total
