"""Poopyhead's events as compiled rules: what happens, and who sees it."""

from typing import Any

from gopoo_env.engine.event_rows import (
    COMMON_KINDS,
    DEAL,
    NONE,
    event,
    tell,
    tell_all,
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
def log_deal(table: State, log: Any) -> None:
    tell_all(log, event(ROUND, NONE) | with_number(int(table["deals"])))
    for seat in range(table["num_players"]):
        for observer in range(table["num_players"]):
            if observer != seat:
                tell(log, observer, event(DEAL, seat))
        for kind in range(KINDS):
            for _ in range(table["hand"][seat, kind]):
                tell(log, seat, event(DEAL, seat) | with_card(kind))


@rule
def log_choices(table: State, log: Any) -> Before:
    """Gives what the tick may overwrite."""
    for seat in range(table["num_players"]):
        tell(log, seat, event(CHOSE, seat) | with_topic(int(table["choices"][seat])))
    choices, hand_sizes = by_seat(table["choices"]), by_seat(table["hand_sizes"])
    piles = by_seat(table["piles"])
    return choices, hand_sizes, piles, int(table["window"]), int(table["caller"])


@rule
def log_outcome(table: State, before: Before, log: Any) -> None:
    choices, hand_sizes, piles, window, caller = before
    quickest = int(table["quickest"])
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
        outcome = event(QUIET, NONE) | with_number(int(table["quiet"]))
    tell_all(log, outcome)
    if by_seat(table["piles"]) != piles:  # the round is over
        for seat in range(table["num_players"]):
            if unpacked(hand_sizes, seat) == 0:
                tell_all(log, event(DONE, seat))
        for seat in range(table["num_players"]):
            if table["piles"][seat] != unpacked(piles, seat):
                tell_all(log, event(PILE, seat))
        for seat in range(table["num_players"]):
            tell_all(log, event(LEFT, seat) | with_number(unpacked(hand_sizes, seat)))


@rule
def by_seat(field: Counts) -> int:
    """A byte for each seat as one number, packed as a move is."""
    number = 0
    for seat in range(SEATS):
        number |= packed(int(field[seat]), seat)
    return number
