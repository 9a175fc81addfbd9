"""Go Poo! in OpenSpiel: each card is a chance node, when it is dealt or drawn."""

from collections import Counter
from typing import Any

import numpy as np

from gopoo_env.games.gopoo.cards import (
    ACTION_NAMES,
    ASK,
    ATTACK,
    CARD_NAMES,
    CATEGORIES,
    CATEGORY_NAMES,
    DRAW,
    GIVE,
    HAND_SIZE,
    VALUES,
)
from gopoo_env.games.history import History
from gopoo_env.games.options import MAX_CYCLES
from gopoo_env.games.setup import Setup
from gopoo_env.games.spec import Event
from gopoo_env.openspiel.adapter import Numbers, Weights, cards_left, first_record
from gopoo_env.openspiel.gopoo_deals import sample_deal

PRIVATE_FIELDS: tuple[str, ...] = ("hand", "held", "holds")


def resolve(
    setup: Setup, record: bytes | None, actions: Numbers, outcomes: Numbers
) -> bytes | Weights:
    if record is None:
        left = cards_left(setup.deck_counts.tolist(), outcomes)
        if len(outcomes) < HAND_SIZE * setup.num_players:
            return left
        return first_record(setup, (*outcomes, *Counter(left).elements()))
    stepped = bytearray(record)
    state = setup.state_in(stepped)
    if actions[0] == DRAW and (count := state["toilet"]):
        toilet = state["deck"][state["deck_size"] - count : state["deck_size"]]
        cards = toilet.tolist()  # sorted: a card has no place until it is drawn
        if not outcomes:
            return Counter(cards)
        cards.remove(outcomes[0])
        toilet[:] = outcomes[0], *cards
    setup.step_one(stepped, actions[0])
    return bytes(stepped)


def outcome_names(setup: Setup) -> tuple[str, ...]:
    return CARD_NAMES


def longest_game(setup: Setup) -> tuple[int, int]:
    """A turn is finite: each ask and answer but its last takes a card from another hand."""
    cards = int(setup.deck_counts.sum())
    return (setup.options.max_cycles or MAX_CYCLES) * 2 * (cards + 1), cards


def points_range(setup: Setup) -> tuple[int, int]:
    """A truncated game can leave a seat below zero."""
    limits = setup.options.limits()
    return -limits["diarrhea points"], max(limits["story points"], 1)


def token_names(setup: Setup) -> tuple[str, ...]:
    stories = (f"story {seat}" for seat in range(setup.num_players))
    return (*ACTION_NAMES, *CARD_NAMES, "refuse", "give", *stories)


def tokens(setup: Setup, event: Event) -> tuple[str, ...]:
    match event.kind:
        case "deal":
            return event.cards
        case "draw" | "pass":
            return (ACTION_NAMES[DRAW], *event.cards)
        case "ask":
            return (ACTION_NAMES[_ask_in(setup, event)],)
        case "give" | "attack" if event.cards:
            return (ACTION_NAMES[_answer_in(event, CARD_NAMES.index(event.cards[0]))],)
        case "give" | "refuse":
            return (event.kind,)
        case "story":
            return (f"story {event.seat}", *event.cards)
    return ()


def most_tokens(setup: Setup) -> int:
    """Each turn's asks, answers and draw; and in the whole game, the seat's cards and stories."""
    options, limits = setup.options.to_dict(), setup.options.limits()
    asks = limits["cards"] + 1 if options["repeat_asks"] else CATEGORIES * (setup.num_players - 1)
    stories = (1 + CATEGORIES) * limits["smallest category"]
    return (options["max_cycles"] or MAX_CYCLES) * (2 * asks + 1) + limits["cards"] + stories


def replay(state: Any, setup: Setup, seat: int, seen: History, rng: np.random.Generator) -> None:
    deck, gifts = map(iter, sample_deal(setup, seen, rng))
    for event in seen:
        match event.kind:
            case "deal":
                for _ in range(HAND_SIZE):
                    state.apply_action(next(deck))
            case "draw":
                state.apply_action(DRAW)
                state.apply_action(next(deck))
            case "pass":
                state.apply_action(DRAW)
            case "ask":
                state.apply_action(_ask_in(setup, event))
            case "give" | "attack":
                card = CARD_NAMES.index(event.cards[0]) if event.cards else next(gifts)
                state.apply_action(_answer_in(event, card))


def _ask_in(setup: Setup, event: Event) -> int:
    skipped = (event.target - event.seat - 1) % setup.num_players  # type: ignore[operator]
    return ASK + CATEGORIES * skipped + CATEGORY_NAMES.index(event.topic)


def _answer_in(event: Event, card: int) -> int:
    return (GIVE if event.kind == "give" else ATTACK) + card % VALUES + 1
