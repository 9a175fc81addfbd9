"""Poopyhead's events as compiled rules: what happens, and who sees it."""

from typing import Any

from gopoo_env.engine.event_rows import COMMON_KINDS, DEAL, NONE, tell, tell_all
from gopoo_env.engine.jit.decorators import Table, rule
from gopoo_env.engine.record import NOBODY, SEATS, packed, unpacked
from gopoo_env.games.poopyhead.cards import ACTION_NAMES, KINDS, PLAY, PRESS

EVENT_KINDS = (
    *COMMON_KINDS,
    *("round", "choose", "play", "done", "call", "countdown", "stuck", "quiet", "pile", "left"),
)
ROUND, CHOSE, PLAYED, DONE, CALLED, COUNTDOWN, STUCK, QUIET, PILE, LEFT = range(3, len(EVENT_KINDS))
EVENT_TOPICS = ACTION_NAMES

Before = tuple[int, int, int, int, int]


@rule
def log_deal(table: Table, log: Any) -> None:
    tell_all(table, log, ROUND, NONE, NONE, NONE, NONE, int(table["deals"]))
    for seat in range(table["num_players"]):
        for observer in range(table["num_players"]):
            if observer != seat:
                tell(table, log, observer, DEAL, seat, NONE, NONE, NONE, 0)
        for kind in range(KINDS):
            for _ in range(table["hand"][seat, kind]):
                tell(table, log, seat, DEAL, seat, NONE, NONE, kind, 0)


@rule
def log_choices(table: Table, log: Any) -> Before:
    """Gives what the tick may overwrite. What every seat has is packed as a move is."""
    for seat in range(table["num_players"]):
        tell(table, log, seat, CHOSE, seat, NONE, int(table["choices"][seat]), NONE, 0)
    choices, hand_sizes, piles = 0, 0, 0
    for seat in range(SEATS):
        choices |= packed(int(table["choices"][seat]), seat)
        hand_sizes |= packed(int(table["hand_sizes"][seat]), seat)
        piles |= packed(int(table["piles"][seat]), seat)
    return choices, hand_sizes, piles, int(table["window"]), int(table["caller"])


@rule
def log_outcome(table: Table, before: Before, log: Any) -> None:
    choices, hand_sizes, piles, window, caller = before
    quickest = int(table["quickest"])
    if quickest != NOBODY and unpacked(choices, quickest) == PRESS:
        tell_all(table, log, CALLED, quickest, NONE, NONE, NONE, 0)
    elif quickest != NOBODY:
        tell_all(table, log, PLAYED, quickest, NONE, NONE, unpacked(choices, quickest) - PLAY, 0)
        hand_sizes -= packed(1, quickest)
        if unpacked(hand_sizes, quickest) == 0:
            tell_all(table, log, DONE, quickest, NONE, NONE, NONE, 0)
    elif window > 1:
        tell_all(table, log, COUNTDOWN, NONE, NONE, NONE, NONE, window - 1)
    elif window == 1:
        tell_all(table, log, STUCK, caller, NONE, NONE, NONE, 0)
    else:
        tell_all(table, log, QUIET, NONE, NONE, NONE, NONE, int(table["quiet"]))
    for slowest in range(table["num_players"]):
        if table["piles"][slowest] != unpacked(piles, slowest):
            tell_all(table, log, PILE, slowest, NONE, NONE, NONE, 0)
            for seat in range(table["num_players"]):
                tell_all(table, log, LEFT, seat, NONE, NONE, NONE, unpacked(hand_sizes, seat))
