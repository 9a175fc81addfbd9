"""Go Poo!'s events, read off the table before and after a step.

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

from gopoo_env.games.decks import names_in
from gopoo_env.games.gopoo.cards import (
    CARD_NAMES,
    CATEGORY_NAMES,
    DRAW,
    HAND_SIZE,
)
from gopoo_env.games.gopoo.hands import top_of_toilet
from gopoo_env.games.gopoo.numbering import (
    attack_card,
    category_asked,
    gift_card,
    is_ask,
    is_gift,
    steps_to_asked,
)
from gopoo_env.games.gopoo.state import State
from gopoo_env.games.spec import Event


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
