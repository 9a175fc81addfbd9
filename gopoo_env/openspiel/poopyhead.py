"""Poopyhead in OpenSpiel: each card dealt is a chance node, and so is each tick's race.

A tick with no race has its node too, or counting nodes would tell a seat what the others chose.
"""

from collections import Counter
from typing import Any

import numpy as np

from gopoo_env.engine.record import FIXED_RACE_SHIFT, NOBODY, move_of
from gopoo_env.games.history import History, apply_deal
from gopoo_env.games.poopyhead.cards import (
    ACTION_NAMES,
    CARD_NAMES,
    HAND_SIZE,
    KINDS,
    PATIENCE,
    PLAY,
    PRESS,
    WAIT,
    WINDOW,
)
from gopoo_env.games.poopyhead.rules import followers
from gopoo_env.games.setup import Setup
from gopoo_env.games.spec import Event
from gopoo_env.openspiel.adapter import Numbers, Weights, cards_left, first_record

NO_RACE = KINDS  # outcomes below it are cards
QUICKEST = NO_RACE + 1  # + seat
TICK_EVENTS = ("play", "call", "countdown", "stuck", "quiet")  # each tick has one
MIXING_SWAPS = 200
PRIVATE_FIELDS: tuple[str, ...] = ("hand",)


def resolve(
    setup: Setup, record: bytes | None, actions: Numbers, outcomes: Numbers
) -> bytes | Weights:
    dealt = outcomes
    if record is not None:
        if not outcomes:
            # The rules say who is in the race: those who can be made to win it.
            trials = {seat: _stepped(setup, record, actions, seat) for seat in range(len(actions))}
            runners = [
                seat for seat, after in trials.items() if setup.state_in(after)["quickest"] == seat
            ]
            return {QUICKEST + seat: 1 for seat in runners} or {NO_RACE: 1}
        stepped, dealt = _stepped(setup, record, actions, outcomes[0] - QUICKEST), outcomes[1:]
        if stepped[setup.deals_at] == record[setup.deals_at]:
            return bytes(stepped)
    if left := cards_left([setup.num_players] * KINDS, dealt):
        return left
    if record is None:
        return first_record(setup, dealt)
    apply_deal(setup, stepped, bytes(dealt))
    return bytes(stepped)


def _stepped(setup: Setup, record: bytes, actions: Numbers, quickest: int) -> bytearray:
    stepped = bytearray(record)
    setup.step_one(stepped, move_of(actions) | quickest + 1 << FIXED_RACE_SHIFT)
    return stepped


def outcome_names(setup: Setup) -> tuple[str, ...]:
    return (*CARD_NAMES, *map(_race_name, (None, *range(setup.num_players))))


def _race_name(quickest: int | None) -> str:
    return "no race" if quickest is None else f"seat {quickest} is quickest"


def longest_game(setup: Setup) -> tuple[int, int]:
    rounds, players = setup.options.limits()["rounds"], setup.num_players
    ticks = rounds * (PATIENCE + 1 + WINDOW) * ((HAND_SIZE - 1) * players + 1)
    ticks = min(ticks, setup.options.max_cycles or ticks)
    return ticks, ticks + rounds * HAND_SIZE * players


def points_range(setup: Setup) -> tuple[int, int]:
    return -setup.options.limits()["rounds"], 0


def token_names(setup: Setup) -> tuple[str, ...]:
    return (*ACTION_NAMES, *outcome_names(setup))


def tokens(setup: Setup, event: Event) -> tuple[str, ...]:
    match event.kind:
        case "deal":
            return event.cards
        case "choose":
            return (str(event.topic),)
        case "play" | "call":
            return (_race_name(event.seat), *event.cards)
    return (_race_name(None),) if event.kind in TICK_EVENTS else ()


def most_tokens(setup: Setup) -> int:
    """Each tick's choice and race; and in each round, the seat's hand and the cards that land."""
    cards = HAND_SIZE * (1 + setup.num_players)
    return 2 * longest_game(setup)[0] + setup.options.limits()["rounds"] * cards


def replay(state: Any, setup: Setup, seat: int, seen: History, rng: np.random.Generator) -> None:
    starts = [at for at, event in enumerate(seen) if event.kind == "round"]
    for start, end in zip(starts, [*starts[1:], len(seen)], strict=True):
        events = seen[start:end]
        for hand in _sample_hands(setup.num_players, events, rng):
            for card in rng.permutation(hand).tolist():
                state.apply_action(card)
        choices = (ACTION_NAMES.index(event.topic) for event in events if event.kind == "choose")
        ticks = (event for event in events if event.kind in TICK_EVENTS)
        for choice, tick in zip(choices, ticks, strict=True):
            actions = [_unseen_choice(state, n, tick.kind, rng) for n in range(setup.num_players)]
            actions[seat] = choice
            outcome = NO_RACE
            if tick.kind in ("play", "call") and tick.seat is not None:
                actions[tick.seat] = PLAY + CARD_NAMES.index(tick.cards[0]) if tick.cards else PRESS
                outcome = QUICKEST + tick.seat
            state.apply_actions(actions)
            state.apply_action(outcome)


def _unseen_choice(state: Any, seat: int, tick: str, rng: np.random.Generator) -> int:
    """A random action consistent with the tick: a card hides all others, a call hides presses."""
    if tick not in ("play", "call"):
        return WAIT
    possible = [a for a in state.legal_actions(seat) if tick == "play" or a in (WAIT, PRESS)]
    return int(possible[int(rng.random() * len(possible))])


def _sample_hands(players: int, events: History, rng: np.random.Generator) -> list[list[int]]:
    """Samples a round's deal: what each seat played, plus random cards that fit the calls."""
    hands: list[list[int]] = [[] for _ in range(players)]
    lacked: list[set[int]] = [set() for _ in range(players)]
    top, quiet = NOBODY, 0
    for event in events:
        cards = [CARD_NAMES.index(card) for card in event.cards]
        if event.seat is None:
            quiet += event.kind == "quiet"
        elif event.kind == "deal":
            hands[event.seat] = cards
        elif event.kind == "play":
            if len(hands[event.seat]) < HAND_SIZE:  # otherwise it is the observer's
                hands[event.seat] += cards
            top, quiet = cards[0], 0
        elif event.kind in ("call", "stuck"):
            # A caller holds nothing playable; nor does anyone, when nobody was allowed to wait.
            forced = event.kind == "stuck" or quiet == PATIENCE
            for seat in range(players) if forced else [event.seat]:
                lacked[seat].update(followers(top))
            quiet = 0

    rest = [*Counter(cards_left([players] * KINDS, tuple(sum(hands, [])))).elements()]  # noqa: RUF017
    rng.shuffle(rest)
    holders = [seat for seat, hand in enumerate(hands) for _ in range(HAND_SIZE - len(hand))]
    barred = [lacked[seat] for seat in holders]
    fitted = not any(barred)
    while not fitted:  # swap until consistent, then for one more pass to mix
        fitted = not any(card in bar for card, bar in zip(rest, barred, strict=True))
        for one, two in rng.integers(len(rest), size=(MIXING_SWAPS, 2)).tolist():
            before = (rest[one] in barred[one]) + (rest[two] in barred[two])
            if (rest[two] in barred[one]) + (rest[one] in barred[two]) <= before:
                rest[one], rest[two] = rest[two], rest[one]
    for seat, card in zip(holders, rest, strict=True):
        hands[seat].append(card)
    return hands
