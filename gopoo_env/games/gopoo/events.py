"""Go Poo!'s events, twice: compiled for the event log, and as `Event` objects for histories.

| kind | seat | target | topic | cards |
|---|---|---|---|---|
| deal | who | | | its hand, seen by it alone |
| draw | who | | | the card, seen by it alone |
| pass | who | | | |
| ask | asker | asked | category | |
| refuse | asked | asker | category | |
| give | giver | asker | category | the card, seen by those two |
| attack | attacker | asker | category | the diarrhea card |
| story | who | | | five cards, in category order |
| skip | who is passed over | | | |
"""

from typing import Any

from gopoo_env.engine.bits import as_index
from gopoo_env.engine.event_rows import (
    COMMON_KINDS,
    DEAL,
    event,
    log_for,
    log_for_all,
    with_card,
    with_target,
    with_topic,
)
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.record import SEATS, seat_after
from gopoo_env.games.decks import names_in
from gopoo_env.games.gopoo.cards import (
    CARD_NAMES,
    CATEGORIES,
    CATEGORY_NAMES,
    DRAW,
    HAND_SIZE,
    KINDS,
    attack_card,
    category_asked,
    category_of,
    gift_card,
    is_ask,
    is_gift,
    steps_to_asked,
)
from gopoo_env.games.gopoo.state import State, best_card, top_of_toilet
from gopoo_env.games.spec import Event

EVENT_KINDS = (*COMMON_KINDS, "draw", "pass", "ask", "refuse", "give", "attack", "story", "skip")
DREW, PASSED, ASKED, REFUSED, GAVE, ATTACKED, STORY, SKIPPED = range(3, len(EVENT_KINDS))
EVENT_TOPICS = CATEGORY_NAMES[:CATEGORIES]


@rule
def log_deal(state: State, log: Any) -> None:
    for seat in range(state["num_players"]):
        for observer in range(state["num_players"]):
            for rank in range(HAND_SIZE if observer == seat else 1):
                card = with_card(dealt_card(state, seat, rank)) if observer == seat else 0
                log_for(log, observer, event(DEAL, seat) | card)
    for seat in range(state["num_players"]):
        for rank in range(HAND_SIZE * state["story_counts"][seat]):
            log_for_all(log, event(STORY, seat) | with_card(dealt_card(state, seat, rank)))


@rule
def dealt_card(state: State, seat: int, rank: int) -> int:
    """The card at index `rank` of a seat's dealt hand, if that were sorted."""
    chosen = KINDS
    for place in range(HAND_SIZE * seat, HAND_SIZE * (seat + 1)):
        card, no_higher = int(state["deck"][place]), 0
        for other in range(HAND_SIZE * seat, HAND_SIZE * (seat + 1)):
            no_higher += state["deck"][other] <= card
        chosen = min(chosen, card if no_higher > rank else KINDS)
    return chosen


@rule
def log_choices(state: State, log: Any) -> tuple[int, int]:
    """Returns whose turn it is, and the bitmask of seats that are due to miss a turn."""
    action, mover = as_index(state["choices"][0]), as_index(state["mover"])
    on_turn, skipping = as_index(state["on_turn"]), 0
    for seat in range(SEATS):
        skipping |= int(state["skipping"][seat]) << seat
    if not state["legal"][0] >> action & 1:
        return on_turn, skipping
    if is_ask(action):
        asked, category = seat_after(state, mover, steps_to_asked(action)), category_asked(action)
        log_for_all(log, event(ASKED, mover) | with_target(asked) | with_topic(category))
        if state["held"][asked, category] == 0:
            log_for_all(log, event(REFUSED, asked) | with_target(mover) | with_topic(category))
    elif action == DRAW and state["toilet"] == 0:
        log_for_all(log, event(PASSED, mover))
    elif action == DRAW:
        log_gain(state, log, event(DREW, mover), top_of_toilet(state))
    else:
        category = int(state["asked_category"])
        answer = with_target(on_turn) | with_topic(category)
        if is_gift(action):
            log_gain(state, log, event(GAVE, mover) | answer, gift_card(action, category))
        else:
            log_for_all(log, event(ATTACKED, mover) | answer | with_card(attack_card(action)))
            skipping |= 1 << on_turn
    return on_turn, skipping


@rule
def log_gain(state: State, log: Any, entry: int, card: int) -> None:
    """Logs a card that only its giver and taker see, then any story that it completes."""
    taker, lacking = as_index(state["on_turn"]), 0
    witnesses = 1 << taker | 1 << int(state["mover"])
    for observer in range(state["num_players"]):
        log_for(log, observer, entry | with_card(card) * (witnesses >> observer & 1))
    for category in range(CATEGORIES):
        lacking |= int(state["held"][taker, category] == 0) << category
    if lacking == 1 << category_of(card):
        for category in range(CATEGORIES):
            laid = card if category == category_of(card) else best_card(state, taker, category)
            log_for_all(log, event(STORY, taker) | with_card(laid))


@rule
def log_outcome(state: State, before: tuple[int, int], log: Any) -> None:
    on_turn, skipping = before
    for seat in range(SEATS):
        skipping -= int(state["skipping"][seat]) << seat
    if skipping:
        for steps in range(1, state["num_players"] + 1):
            seat = seat_after(state, on_turn, steps)
            if skipping >> seat & 1:
                log_for_all(log, event(SKIPPED, seat))


# The same events as `Event` objects, from the states before and after a step.


def deal_events(state: State) -> list[Event]:
    deals, stories = [], []
    for seat in range(state["num_players"]):
        dealt = sorted(state["deck"][HAND_SIZE * seat : HAND_SIZE * (seat + 1)])
        cards = tuple(CARD_NAMES[card] for card in dealt)
        deals.append(Event("deal", seat, cards=cards))
        if state["story_counts"][seat]:
            stories.append(Event("story", seat, cards=cards))
    return deals + stories


def step_events(before: State, actions: tuple[int, ...], after: State) -> list[Event]:
    if after["offenders"]:
        return []
    on_turn, num_players = int(before["on_turn"]), int(before["num_players"])
    events = _move_events(before, actions[0], after)
    if after["story_counts"][on_turn] > before["story_counts"][on_turn]:
        cards = names_in(after["face_up"] - before["face_up"], CARD_NAMES)
        events.append(Event("story", on_turn, cards=cards))
    for steps in range(1, num_players + 1):
        seat = (on_turn + steps) % num_players
        marked = before["skipping"][seat] or (seat == on_turn and events[0].kind == "attack")
        if marked and not after["skipping"][seat]:
            events.append(Event("skip", seat))
    return events


def _move_events(before: State, action: int, after: State) -> list[Event]:
    mover, on_turn = int(before["mover"]), int(before["on_turn"])
    if action == DRAW:
        if not before["toilet"]:
            return [Event("pass", mover)]
        return [Event("draw", mover, cards=(CARD_NAMES[top_of_toilet(before)],))]
    if is_ask(action):
        category = category_asked(action)
        asked = (mover + steps_to_asked(action)) % int(before["num_players"])
        events = [Event("ask", mover, asked, CATEGORY_NAMES[category])]
        if after["asked_category"] != category:
            events.append(Event("refuse", asked, mover, CATEGORY_NAMES[category]))
        return events
    category = int(before["asked_category"])
    if is_gift(action):
        kind, card = "give", gift_card(action, category)
    else:
        kind, card = "attack", attack_card(action)
    return [Event(kind, mover, on_turn, CATEGORY_NAMES[category], (CARD_NAMES[card],))]


def as_seen(event: Event, seat: int) -> Event:
    if event.kind in ("deal", "draw", "give") and seat not in (event.seat, event.target):
        return event._replace(cards=())
    return event
