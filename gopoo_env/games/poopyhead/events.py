"""Poopyhead's events, read off the table before and after a tick.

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

from gopoo_env.engine.record import NOBODY
from gopoo_env.games.poopyhead.cards import ACTION_NAMES, CARD_NAMES, PLAY, PRESS
from gopoo_env.games.poopyhead.state import State
from gopoo_env.games.spec import Event, hands_as_dealt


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
