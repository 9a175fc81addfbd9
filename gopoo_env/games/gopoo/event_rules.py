"""Go Poo!'s events as compiled rules: what happens, and who sees which card."""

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
from gopoo_env.games.gopoo.cards import CATEGORIES, CATEGORY_NAMES, DRAW, HAND_SIZE, KINDS
from gopoo_env.games.gopoo.hands import best_card, top_of_toilet
from gopoo_env.games.gopoo.numbering import (
    attack_card,
    category_asked,
    category_of,
    gift_card,
    is_ask,
    is_gift,
    steps_to_asked,
)
from gopoo_env.games.gopoo.state import State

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
    """One of the cards that a seat was dealt, counting from the lowest."""
    chosen = KINDS
    for place in range(HAND_SIZE * seat, HAND_SIZE * (seat + 1)):
        card, no_higher = int(state["deck"][place]), 0
        for other in range(HAND_SIZE * seat, HAND_SIZE * (seat + 1)):
            no_higher += state["deck"][other] <= card
        chosen = min(chosen, card if no_higher > rank else KINDS)
    return chosen


@rule
def log_choices(state: State, log: Any) -> tuple[int, int]:
    """Gives whose turn it is, and a bit for each seat that is then to miss one."""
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
    """A card that only its giver and taker see, and the story that it is about to finish."""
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
