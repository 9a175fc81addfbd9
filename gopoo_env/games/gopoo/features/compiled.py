"""The twin of `features.frame` that the trainer runs: compiled, and straight from the tables.

It leaves out the inputs that are always zero with `seats` players or fewer, which at two seats is
nearly half of them. A test holds it to `features.frame`, which explains each input.
"""

import functools
from collections.abc import Callable
from types import FunctionType

import numpy as np

from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.kernels import Bools2, Bytes2, Floats2, Int, Ints1, Shorts1, States
from gopoo_env.engine.record import SEATS, seat_after
from gopoo_env.engine.referee import legal_for
from gopoo_env.games.gopoo import observation as at
from gopoo_env.games.gopoo.cards import ACTION_NAMES, ASK, CATEGORIES, DIARRHEA, VALUES
from gopoo_env.games.gopoo.features.compiled_details import DETAILS, write_details
from gopoo_env.games.gopoo.features.compiled_survey import (
    DERIVED_SIZE,
    FRESH,
    KNOWN,
    ORDER,
    POOL,
    UNKNOWN,
    UNPLACED,
    UNSEEN,
    UNSEEN_POINTS,
    any_of,
    derive_counts,
    holding_probability,
    margin_over,
)
from gopoo_env.games.gopoo.observation import observe
from gopoo_env.games.gopoo.state import State

ACTIONS, OBSERVED = len(ACTION_NAMES), at.FULL.size
OTHERS = SEATS - 1
USED_SEATS, VERSION = SEATS, 1  # see `kernel_for`

# The inputs in order, as runs: (length, the seat of its first entry, or None if it is not by seat).
_BY_CATEGORY = [(6, None), (3, 1), (4, 0), (3, 1), (4, 0), (3, 1), (3, 1)]
_OVERALL = [(21, None), (2, 2), (3, 1), *[(4, 0)] * 6, (3, 1), (3, 1), (4, 0)]
_OVERALL += [*[(3, 1)] * 4, (4, 0), (3, 1), (3, 1)]


def kept_inputs(seats: int, version: int = 1) -> np.ndarray:
    """Which of the frame's inputs `frame_tables` writes."""
    runs = _BY_CATEGORY * CATEGORIES + _OVERALL + (DETAILS if version > 1 else [])
    return np.flatnonzero(
        [first is None or first + n < seats for length, first in runs for n in range(length)]
    )


@functools.cache
def kernel_for(seats: int, version: int = 1) -> Callable[..., None]:
    """`frame_tables` with these as constants, which lets the compiler unroll its short loops."""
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
    """`masks` go by the network's outputs. `privileged` must be zeros, or have no columns."""
    obs, derived = np.empty(OBSERVED, np.int16), np.empty(DERIVED_SIZE, np.int64)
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
        if privileged.shape[1]:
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
