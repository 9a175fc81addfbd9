"""Go Poo!'s events as compiled rules: what happens, and who sees which card."""

from typing import Any

from gopoo_env.engine.event_rows import COMMON_KINDS, DEAL, NONE, tell, tell_all
from gopoo_env.engine.jit.decorators import Table, rule
from gopoo_env.engine.record import seat_after
from gopoo_env.games.gopoo.cards import (
    ASK,
    ATTACK,
    CATEGORIES,
    CATEGORY_NAMES,
    DIARRHEA,
    DRAW,
    GIVE,
    HAND_SIZE,
    KINDS,
    VALUES,
)
from gopoo_env.games.gopoo.rules import best_card, card_of

EVENT_KINDS = (*COMMON_KINDS, "draw", "pass", "ask", "refuse", "give", "attack", "story", "skip")
DREW, PASSED, ASKED, REFUSED, GAVE, ATTACKED, STORY, SKIPPED = range(3, len(EVENT_KINDS))
EVENT_TOPICS = CATEGORY_NAMES[:CATEGORIES]


@rule
def log_deal(table: Table, log: Any) -> None:
    for seat in range(table["num_players"]):
        for observer in range(table["num_players"]):
            if observer != seat:
                tell(table, log, observer, DEAL, seat, NONE, NONE, NONE, 0)
        for rank in range(HAND_SIZE):
            tell(table, log, seat, DEAL, seat, NONE, NONE, dealt_card(table, seat, rank), 0)
    for seat in range(table["num_players"]):
        if table["story_counts"][seat]:
            for rank in range(HAND_SIZE):
                tell_all(table, log, STORY, seat, NONE, NONE, dealt_card(table, seat, rank), 0)


@rule
def dealt_card(table: Table, seat: int, rank: int) -> int:
    """One of the cards that a seat was dealt, counting from the lowest."""
    chosen = KINDS
    for place in range(HAND_SIZE * seat, HAND_SIZE * (seat + 1)):
        card, no_higher = int(table["deck"][place]), 0
        for other in range(HAND_SIZE * seat, HAND_SIZE * (seat + 1)):
            no_higher += table["deck"][other] <= card
        chosen = min(chosen, card if no_higher > rank else KINDS)
    return chosen


@rule
def log_choices(table: Table, log: Any) -> tuple[int, int]:
    """Gives whose turn it is, and a bit for each seat that is then to miss one."""
    action, mover, on_turn = int(table["choices"][0]), int(table["mover"]), int(table["on_turn"])
    category, skipping = int(table["asked_category"]), 0
    for seat in range(table["num_players"]):
        skipping |= int(table["skipping"][seat]) << seat
    if not table["legal"][0] >> action & 1:
        return on_turn, skipping
    if action == DRAW and table["toilet"] == 0:
        tell_all(table, log, PASSED, mover, NONE, NONE, NONE, 0)
    elif action == DRAW:
        card = int(table["deck"][table["deck_size"] - table["toilet"]])
        log_gain(table, log, DREW, mover, NONE, NONE, card)
    elif category == NONE:
        asked = seat_after(table, mover, (action - ASK) // CATEGORIES + 1)
        category = (action - ASK) % CATEGORIES
        tell_all(table, log, ASKED, mover, asked, category, NONE, 0)
        if table["held"][asked, category] == 0:
            tell_all(table, log, REFUSED, asked, mover, category, NONE, 0)
    elif action <= GIVE + VALUES:
        log_gain(table, log, GAVE, mover, on_turn, category, card_of(category, action - GIVE))
    else:
        card = card_of(DIARRHEA, action - ATTACK)
        tell_all(table, log, ATTACKED, mover, on_turn, category, card, 0)
        skipping |= 1 << on_turn
    return on_turn, skipping


@rule
def log_gain(
    table: Table, log: Any, kind: int, seat: int, target: int, topic: int, card: int
) -> None:
    """A card that only `seat` and `target` see, and the story that it is about to finish."""
    for observer in range(table["num_players"]):
        shown = card if (observer == seat) | (observer == target) else NONE
        tell(table, log, observer, kind, seat, target, topic, shown, 0)
    taker, lacking = int(table["on_turn"]), 0
    for category in range(CATEGORIES):
        lacking |= int(table["held"][taker, category] == 0) << category
    if lacking == 1 << card // VALUES:
        for category in range(CATEGORIES):
            laid = card if category == card // VALUES else best_card(table, taker, category)
            tell_all(table, log, STORY, taker, NONE, NONE, laid, 0)


@rule
def log_outcome(table: Table, before: tuple[int, int], log: Any) -> None:
    on_turn, skipping = before
    if skipping:
        for steps in range(1, table["num_players"] + 1):
            seat = seat_after(table, on_turn, steps)
            if skipping >> seat & 1 and not table["skipping"][seat]:
                tell_all(table, log, SKIPPED, seat, NONE, NONE, NONE, 0)
