"""Poopyhead's events, twice: compiled for the event log, and as `Event` objects for histories.

| kind | seat | other fields |
|---|---|---|
| round | | numbers: which round begins, from 1 |
| deal | who | cards: its hand, seen by it alone |
| choose | who | topic: the action's name; the whole event is seen by it alone |
| play | whose card landed | cards: that card |
| done | who played its last card | |
| call | who pressed the cushion | |
| countdown | | numbers: ticks left in the window |
| stuck | the caller, who has ended the round | |
| quiet | | numbers: quiet ticks in a row |
| pile | who takes it | numbers: the cards left in each hand |
"""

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
from gopoo_env.games.poopyhead.cards import ACTION_NAMES, CARD_NAMES, KINDS, PLAY, PRESS
from gopoo_env.games.poopyhead.state import State
from gopoo_env.games.spec import Event, hands_as_dealt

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
    """Logs each seat's action, and returns the fields that the step may overwrite."""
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


# The same events as `Event` objects, from the states before and after a step.


def deal_events(state: State) -> list[Event]:
    return [Event("round", numbers=(int(state["deals"]),)), *hands_as_dealt(state, CARD_NAMES)]


def step_events(before: State, actions: tuple[int, ...], after: State) -> list[Event]:
    events = [Event("choose", seat, topic=ACTION_NAMES[a]) for seat, a in enumerate(actions)]
    if after["offenders"]:
        return events
    quickest, window = int(after["quickest"]), int(before["window"])
    cards_left = before["hand_sizes"][: len(actions)].tolist()
    if quickest != NOBODY and actions[quickest] == PRESS:
        events.append(Event("call", quickest))
    elif quickest != NOBODY:
        events.append(Event("play", quickest, cards=(CARD_NAMES[actions[quickest] - PLAY],)))
        cards_left[quickest] -= 1
        if not cards_left[quickest]:
            events.append(Event("done", quickest))
    elif window > 1:
        events.append(Event("countdown", numbers=(window - 1,)))
    elif window == 1:
        events.append(Event("stuck", int(before["caller"])))
    else:
        events.append(Event("quiet", numbers=(int(after["quiet"]),)))
    if after["rounds_left"] < before["rounds_left"]:
        slowest = int((after["piles"] - before["piles"]).argmax())
        events.append(Event("pile", slowest, numbers=tuple(cards_left)))
    return events


def as_seen(event: Event, seat: int) -> Event | None:
    if event.seat == seat or event.kind not in ("deal", "choose"):
        return event
    return event._replace(cards=()) if event.kind == "deal" else None
