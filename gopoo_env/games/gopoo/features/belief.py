"""The inputs and targets of the belief network, which predicts Go Poo!'s hidden hands.

Its inputs are recent events as tokens. Its targets are the "traits" of each opponent's hand:
features in which the log-odds of a deal are linear. Weights files depend on both layouts.
"""

import math

import numpy as np

from gopoo_env.engine.event_rows import COLUMNS
from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.kernels import (
    Bytes2,
    Floats2,
    Floats3,
    Ints1,
    Ints2,
    Seed,
    Shorts2,
    Shorts3,
    States,
    copy_state,
)
from gopoo_env.engine.random_streams import Bits, below, bits_at, fraction, shuffle
from gopoo_env.engine.record import NOBODY, SEATS, seat_after
from gopoo_env.games.gopoo.cards import ASK, CATEGORIES, DIARRHEA, VALUES, category_of, points_of
from gopoo_env.games.gopoo.events import DREW, REFUSED, STORY
from gopoo_env.games.gopoo.hidden import conceal, determinize, holder, swap, unseen_places
from gopoo_env.games.gopoo.state import State

# The traits of each category: flags for at least one, two and three cards, then copies by points.
LEVELS = 3
TRAITS = LEVELS + VALUES
HAND_TRAITS = (CATEGORIES + 1) * TRAITS

CONTEXT_LENGTH = 64  # how many of the latest events are input
# How an event relates to a category: one of these two, or 1 + the points of its card.
OTHER_CATEGORY, UNSEEN_CARD = 0, 1
RELATIONS = 2 + VALUES
TOKENS = 1 + (2 + STORY - REFUSED) * SEATS * (1 + SEATS) * RELATIONS
KIND, SEAT, TARGET, TOPIC, CARD = map(COLUMNS.index, ("kind", "seat", "target", "topic", "card"))

FIRST_SWAPS, SWAPS = 60, 16  # Metropolis proposals per opponent: burn-in, and between samples


def write_tokens(rows: Shorts2, counts: Ints1, tokens: Shorts3) -> None:
    """Writes (N, RECALLED, CATEGORIES) tokens for N histories, the newest event first.

    `tokens` must be zeros. Asks are left out, since the answer implies the ask.
    """
    end = 0
    for history in range(len(counts)):
        end, age = end + counts[history], 0
        for at in range(end - 1, end - 1 - counts[history], -1):
            kind, card = rows[at, KIND] - 1, rows[at, CARD] - 1
            if age < CONTEXT_LENGTH and (kind == DREW or REFUSED <= kind <= STORY):
                actor = max(1 + kind - REFUSED, 0) * SEATS + rows[at, SEAT] - 1
                first = 1 + (actor * (1 + SEATS) + rows[at, TARGET]) * RELATIONS
                topic, relation = rows[at, TOPIC] - 1, UNSEEN_CARD
                if card >= 0:
                    topic, relation = category_of(card) if topic < 0 else topic, 1 + points_of(card)
                for category in range(CATEGORIES):
                    mine = category == topic
                    tokens[history, age, category] = first + (relation if mine else OTHER_CATEGORY)
                age += 1


def write_traits(
    states: States, envs: Ints1, seats: Ints1, actions: Bytes2, traits: Floats2
) -> None:
    """(N, others x HAND_TRAITS), with the categories in the canonical order of `actions`."""
    for row in range(len(envs)):
        state, place = states[envs[row]], 0
        for steps in range(1, state["num_players"]):
            other = seat_after(state, seats[row], steps)
            for rank in range(CATEGORIES + 1):
                category = category_at(actions[row], rank)
                for level in range(LEVELS):
                    traits[row, place + level] = state["held"][other, category] > level
                for value in range(VALUES):
                    copies = state["hand"][other, VALUES * category + value]
                    traits[row, place + LEVELS + value] = copies
                place += TRAITS


def deal_by_belief(
    states: States, words: Ints2, seats: Ints1, actions: Bytes2, beliefs: Floats2, seed: Seed
) -> None:
    """Samples many deals for each of N positions, with the log-odds `traits @ belief`.

    `states` is N groups of equal size. Only the first of each is read, and only what its seat sees.
    A Metropolis chain leads from one deal to the next, which is much faster than dealing afresh.
    """
    deals = len(states) // len(seats)
    log_odds = np.zeros((SEATS, CATEGORIES + 1, TRAITS), np.float32)
    for row in range(len(seats)):
        seat, first = seats[row], row * deals
        state = states[first]
        conceal(state, seat)
        determinize(state, seat, bits_at(seed, 2 * first))
        for steps in range(1, state["num_players"]):
            for rank in range(CATEGORIES + 1):
                other, category = seat_after(state, seat, steps), category_at(actions[row], rank)
                for trait in range(TRAITS):
                    place = (steps - 1) * HAND_TRAITS + rank * TRAITS + trait
                    log_odds[other, category, trait] = beliefs[row, place]
        for index in range(first, first + deals):
            if index > first:
                copy_state(words[index - 1], words[index])
            swaps = (SWAPS if index > first else FIRST_SWAPS) * (state["num_players"] - 1)
            metropolis_walk(states[index], seat, log_odds, swaps, bits_at(seed, 2 * index + 1))


@rule
def category_at(actions: Counts, rank: int) -> int:
    return actions[ASK + rank] - ASK if rank < CATEGORIES else DIARRHEA


@rule
def metropolis_walk(state: State, seat: int, log_odds: Floats3, swaps: int, stream: Bits) -> None:
    size = int(state["deck_size"])
    first, in_hands = unseen_places(state, seat)
    for attempt in range(swaps if in_hands else 0):
        one = below(bits_at(stream, 3 * attempt + 1), in_hands)
        two = below(bits_at(stream, 3 * attempt + 2), size - first)
        giver, taker = holder(state, seat, one), holder(state, seat, two)
        if giver != taker:
            card, other_card = int(state["deck"][first + one]), int(state["deck"][first + two])
            gain = log_odds_change(state, log_odds, giver, card, other_card)
            gain += log_odds_change(state, log_odds, taker, other_card, card)
            taken = gain >= 0 or fraction(bits_at(stream, 3 * attempt + 3)) < math.exp(gain)
            if taken and swap(state, seat, first, one, two) > 0:
                swap(state, seat, first, one, two)
    shuffle(state["deck"], first + in_hands, size, bits_at(stream, 0))


@rule
def log_odds_change(state: State, log_odds: Floats3, seat: int, lost: int, gained: int) -> float:
    if seat == NOBODY:
        return 0.0
    old, new = category_of(lost), category_of(gained)
    change = 1.0 * log_odds[seat, new, LEVELS + points_of(gained) - 1]
    change -= log_odds[seat, old, LEVELS + points_of(lost) - 1]
    if old != new:
        level = state["held"][seat, new]
        change += log_odds[seat, new, level] if level < LEVELS else 0.0
        level = state["held"][seat, old] - 1
        change -= log_odds[seat, old, level] if level < LEVELS else 0.0
    return change
