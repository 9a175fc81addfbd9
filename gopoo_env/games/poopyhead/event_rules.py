"""Poopyhead's events as compiled rules: what happens, and who sees it."""

from typing import Any

from gopoo_env.engine.event_rows import (
    COMMON_KINDS,
    DEAL,
    NONE,
    event,
    log_for,
    log_for_all,
    with_card,
    with_number,
    with_topic,
)
from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.record import NOBODY, SEATS, packed, unpacked
from gopoo_env.games.poopyhead.cards import ACTION_NAMES, KINDS, PLAY, PRESS
from gopoo_env.games.poopyhead.state import State

EVENT_KINDS = (
    *COMMON_KINDS,
    *("round", "choose", "play", "done", "call", "countdown", "stuck", "quiet", "pile", "left"),
)
ROUND, CHOSE, PLAYED, DONE, CALLED, COUNTDOWN, STUCK, QUIET, PILE, LEFT = range(3, len(EVENT_KINDS))
EVENT_TOPICS = ACTION_NAMES

Before = tuple[int, int, int, int, int]


@rule
def log_deal(state: State, log: Any) -> None:
    log_for_all(log, event(ROUND, NONE) | with_number(int(state["deals"])))
    for seat in range(state["num_players"]):
        for observer in range(state["num_players"]):
            if observer != seat:
                log_for(log, observer, event(DEAL, seat))
        for kind in range(KINDS):
            for _ in range(state["hand"][seat, kind]):
                log_for(log, seat, event(DEAL, seat) | with_card(kind))


@rule
def log_choices(state: State, log: Any) -> Before:
    """Gives what the tick may overwrite."""
    for seat in range(state["num_players"]):
        log_for(log, seat, event(CHOSE, seat) | with_topic(int(state["choices"][seat])))
    choices, hand_sizes = by_seat(state["choices"]), by_seat(state["hand_sizes"])
    piles = by_seat(state["piles"])
    return choices, hand_sizes, piles, int(state["window"]), int(state["caller"])


@rule
def log_outcome(state: State, before: Before, log: Any) -> None:
    choices, hand_sizes, piles, window, caller = before
    quickest = int(state["quickest"])
    if quickest != NOBODY and unpacked(choices, quickest) == PRESS:
        outcome = event(CALLED, quickest)
    elif quickest != NOBODY:
        outcome = event(PLAYED, quickest) | with_card(unpacked(choices, quickest) - PLAY)
        hand_sizes -= packed(1, quickest)
    elif window > 1:
        outcome = event(COUNTDOWN, NONE) | with_number(window - 1)
    elif window == 1:
        outcome = event(STUCK, caller)
    else:
        outcome = event(QUIET, NONE) | with_number(int(state["quiet"]))
    log_for_all(log, outcome)
    if by_seat(state["piles"]) != piles:  # the round is over
        for seat in range(state["num_players"]):
            if unpacked(hand_sizes, seat) == 0:
                log_for_all(log, event(DONE, seat))
        for seat in range(state["num_players"]):
            if state["piles"][seat] != unpacked(piles, seat):
                log_for_all(log, event(PILE, seat))
        for seat in range(state["num_players"]):
            log_for_all(log, event(LEFT, seat) | with_number(unpacked(hand_sizes, seat)))


@rule
def by_seat(field: Counts) -> int:
    """A byte for each seat as one number, packed as a move is."""
    number = 0
    for seat in range(SEATS):
        number |= packed(int(field[seat]), seat)
    return number
