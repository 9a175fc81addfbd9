"""Samples an order of the Go Poo! deck under which a seat would have seen exactly what it saw.

`View.sample` deals only the current hands. OpenSpiel needs a whole history, which has to fit every
refusal, gift and story on the way. So the events become constraints on the hands, and a compiled
Metropolis search swaps unseen cards until none is violated.
"""

import functools
import math
from collections import Counter
from typing import Any

import numpy as np

from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.kernels import Int, Ints1, Ints2, Seed
from gopoo_env.engine.random_streams import Bits, below, bits_at, fraction
from gopoo_env.engine.record import NOBODY, SEATS
from gopoo_env.games.gopoo.cards import (
    CARD_NAMES,
    CATEGORIES,
    CATEGORY_NAMES,
    HAND_SIZE,
    KINDS,
    VALUES,
)
from gopoo_env.games.history import History
from gopoo_env.games.setup import Setup
from gopoo_env.games.spec import GameSpec

# A constraint is (kind, seat, card, receiver). By kind, the seat:
TAKES = 0  # gets the card at that index of the deck
LACKS, HOLDS = 1, 2  # has no card, or some card, of that card's category
SHOWS = 3  # holds that card and gives it up
LAYS = 4  # lays down that card, which must be its best of the category
GIVES = 5  # gives an unseen card: this guess, or else the next that it holds of the category
NO_STORY = 6  # lacks at least one category
KIND, SEAT, CARD, RECEIVER = range(4)

MIXING_TRIES = 400  # proposals after the first consistent order, so that the chain mixes
MOST_TRIES = 10_000_000
INVERSE_TEMPERATURE = 7.5  # a proposal that adds a violation is kept with probability exp(-7.5)
LOOK_BACK = 5  # how many gifts before a violation a proposal goes back, on average


def sample_deal(
    setup: Setup, seen: History, rng: np.random.Generator
) -> tuple[list[int], list[int]]:
    """The deck in dealing order, and the cards of the gifts that the seat did not see."""
    listed, dealt = _constraints(seen)
    unseen = Counter(dict(enumerate(setup.deck_counts.tolist()))) - Counter(dealt)
    deck = np.array(dealt + [NOBODY] * (unseen.total() - dealt.count(NOBODY)), np.int64)
    free = np.flatnonzero(deck == NOBODY)
    deck[free] = rng.permutation([*unseen.elements()])
    constraints, given = np.array(listed, np.int64), np.zeros(len(listed), np.int64)
    gifts = np.flatnonzero(constraints[:, KIND] == GIVES)
    constraints[gifts, CARD] += rng.integers(VALUES, size=len(gifts))
    seed = rng.integers(2**64, dtype=np.uint64)
    if _compiled(setup.spec)(constraints, deck, free, dealt.count(NOBODY), gifts, given, seed):
        raise RuntimeError(f"no deal that fits this history was found in {MOST_TRIES:,} tries")
    return deck.tolist(), given[gifts].tolist()


def _constraints(seen: History) -> tuple[list[tuple[int, ...]], list[int]]:
    """The constraints in order, and the cards dealt and drawn so far: NOBODY for those not seen."""
    constraints: list[Any] = []
    dealt: list[int] = []
    known = set()  # since a hand last changed: asks can repeat for hundreds of turns
    unchecked: list[Any] = []  # seats that have just gained a card
    for event, following in zip(seen, (*seen[1:], None), strict=True):
        kind, seat = event.kind, event.seat
        cards = [CARD_NAMES.index(card) for card in event.cards]
        next_kind = following.kind if following else None
        if kind in ("deal", "draw"):
            for card in cards or [NOBODY] * (HAND_SIZE if kind == "deal" else 1):
                constraints.append((TAKES, seat, len(dealt), NOBODY))
                dealt.append(card)
            unchecked.append(seat)
        elif kind == "ask" and next_kind != "give":
            answer = LACKS if next_kind == "refuse" else HOLDS
            constraint = answer, event.target, _first_card(event.topic), NOBODY
            if constraint not in known:
                constraints.append(constraint)
                known.add(constraint)
        elif kind == "give":
            card = cards[0] if cards else _first_card(event.topic)
            constraints.append((SHOWS if cards else GIVES, seat, card, event.target))
            unchecked.append(event.target)
        elif kind in ("attack", "story"):
            constraints += [
                (SHOWS if kind == "attack" else LAYS, seat, card, NOBODY) for card in cards
            ]
        if kind in ("draw", "give", "story"):
            known.clear()
        if next_kind not in ("deal", "story"):
            constraints += [(NO_STORY, gainer, 0, NOBODY) for gainer in unchecked]
            unchecked.clear()
    return constraints, dealt


def _first_card(category: str | None) -> int:
    return VALUES * CATEGORY_NAMES.index(category)


@functools.cache
def _compiled(spec: GameSpec) -> Any:
    return spec.kernels.compile(fit_deal)


def fit_deal(
    constraints: Ints2, deck: Ints1, free: Ints1, taken: Int, gifts: Ints1, given: Ints1, seed: Seed
) -> int:
    """Metropolis search. Returns the violations left, and writes each gift's card in `given`.

    A proposal either swaps two `free` indices of the deck, the first `taken` of which went to
    hands, or guesses a new card for one of the constraints that `gifts` indexes.
    """
    hands = np.zeros((SEATS, KINDS + CATEGORIES + 1), np.int64)
    broken = np.zeros(len(constraints), np.int64)
    newly_broken = np.zeros(len(constraints), np.int64)
    violations = count_violations(
        constraints, deck, given, hands, broken, len(deck) * len(constraints)
    )
    mixed = 0
    for tries in range(MOST_TRIES):
        stream = bits_at(seed, tries)
        allowed, gift = violations, NOBODY
        if violations:
            allowed += int(-math.log(1 - fraction(bits_at(stream, 0))) / INVERSE_TEMPERATURE)
        if len(gifts) and tries % 2:
            gift = gifts[below(bits_at(stream, 1), len(gifts))]
            if violations:
                violation = broken[below(bits_at(stream, 2), min(violations, len(broken)))]
                gift = gift_before(constraints, violation, gift, bits_at(stream, 3))
        one = free[below(bits_at(stream, 4), taken)]
        two = free[below(bits_at(stream, 5), len(free))]
        guess = constraints[gift, CARD]
        if gift == NOBODY:
            deck[one], deck[two] = deck[two], deck[one]
        else:
            constraints[gift, CARD] = guess - guess % VALUES + below(bits_at(stream, 6), VALUES)
        found = count_violations(constraints, deck, given, hands, newly_broken, allowed)
        if found <= allowed:
            violations, broken, newly_broken = found, newly_broken, broken
        elif gift == NOBODY:
            deck[one], deck[two] = deck[two], deck[one]
        else:
            constraints[gift, CARD] = guess
        mixed += violations == 0
        if mixed == MIXING_TRIES:
            break
    return count_violations(constraints, deck, given, hands, broken, 0)


@rule
def gift_before(constraints: Counts, violation: int, otherwise: int, stream: Bits) -> int:
    """An unseen gift of the same category shortly before a violation: its likeliest cause."""
    gift = otherwise
    for at in range(violation - 1, 0, -1):
        if (
            constraints[at, KIND] == GIVES
            and constraints[at, CARD] // VALUES == constraints[violation, CARD] // VALUES
        ):
            gift = at
            if below(bits_at(stream, at), LOOK_BACK) == 0:
                break
    return gift


@rule
def count_violations(
    constraints: Counts, deck: Counts, given: Counts, hands: Counts, broken: Counts, limit: int
) -> int:
    """Replays the constraints and lists the violated ones in `broken`. Stops above `limit`.

    A hand is its copies of each card, then of each category. A card that violates a constraint is
    dropped, so that it counts only once.
    """
    for seat in range(SEATS):
        for entry in range(hands.shape[1]):
            hands[seat, entry] = 0
    violations = 0
    for at in range(len(constraints)):
        kind, seat, card = constraints[at, KIND], constraints[at, SEAT], constraints[at, CARD]
        first, wrong = card - card % VALUES, 0
        if kind == TAKES:
            change(hands, seat, deck[card], 1)
        elif kind == NO_STORY:
            wrong = 1
            for category in range(CATEGORIES):
                wrong = min(wrong, hands[seat, KINDS + category])
        elif not hands[seat, KINDS + card // VALUES]:
            wrong = int(kind != LACKS)
        elif kind == LACKS:
            wrong = drop(hands, seat, first, first + VALUES)
        elif kind != HOLDS:
            while kind == GIVES and not hands[seat, card]:
                card = first + (card + 1) % VALUES
            wrong = int(not hands[seat, card])
            change(hands, seat, card, wrong - 1)
            if kind == LAYS:
                wrong += drop(hands, seat, card + 1, first + VALUES)
        if constraints[at, RECEIVER] != NOBODY:
            change(hands, constraints[at, RECEIVER], card, 1)
            given[at] = card
        for _ in range(wrong):
            broken[min(violations, len(broken) - 1)] = at
            violations += 1
        if violations > limit:
            break
    return violations


@rule
def change(hands: Counts, seat: int, card: int, copies: int) -> None:
    hands[seat, card] += copies
    hands[seat, KINDS + card // VALUES] += copies


@rule
def drop(hands: Counts, seat: int, first: int, end: int) -> int:
    dropped = 0
    for card in range(first, end):
        dropped += hands[seat, card]
        change(hands, seat, card, -hands[seat, card])
    return dropped
