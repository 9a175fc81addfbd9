"""What each seat has seen and not yet been handed, kept by compiled rules.

A kernel that may keep events takes a `Log`, and calls `begin_logged` and `resolve_logged` in
place of the referee's `begin` and `resolve`. It is written once and compiled twice, on demand:
with None for a log, Numba drops all the logging, which then costs neither speed nor compile time.
"""

from typing import Any

from gopoo_env.engine.contract import log_choices, log_deal, log_outcome
from gopoo_env.engine.event_rows import (
    END,
    FORFEIT,
    IGNORED,
    MOST_PER_STEP,
    event,
    log_for_all,
    with_number,
)
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.random_streams import Bits
from gopoo_env.engine.record import LIVE, State
from gopoo_env.engine.referee import begin, resolve

LOGS_EVENTS = 0  # the linker fills this in


@rule
def log_of(event_log: Any, env: int) -> Any:
    """One game's part of a `Log`, as the other rules here take it.

    Call it from a rule, not from a kernel: a kernel would release arrays that it never acquired.
    """
    if LOGS_EVENTS:
        return event_log[0], event_log[1], env
    return None


@rule
def begin_logged(state: State, seed: Bits, log: Any) -> None:
    """Deals a game. What was left unread of the last one is dropped."""
    begin(state, seed)
    if log is not None:
        for seat in range(state["num_players"]):
            mark_read(log, seat)
        log_deal(state, log)


@rule
def resolve_logged(state: State, log: Any) -> None:
    """One step. Ask `has_room` first."""
    if log is not None:
        deals, before = state["deals"], log_choices(state, log)
    resolve(state)
    if log is not None:
        if not state["offenders"]:
            log_outcome(state, before, log)
        if state["deals"] != deals:
            log_deal(state, log)
        if state["status"] != LIVE:
            log_ending(state, log)


@rule
def log_ending(state: State, log: Any) -> None:
    for seat in range(state["num_players"]):
        if state["offenders"] >> seat & 1:
            log_for_all(log, event(FORFEIT, seat))
    for seat in range(state["num_players"]):
        log_for_all(log, event(END, seat) | with_number(int(state["scores"][seat])))


@rule
def has_room(log: Any) -> bool:
    """Whether any step fits. If not, return to Python, and call `EventLog.make_room`."""
    if log is None:
        return True
    entries, counts, env = log
    most = 0
    for seat in range(counts.shape[1]):
        most = max(most, counts[env, seat])
    return most + MOST_PER_STEP <= len(entries)


@rule
def mark_read(log: Any, seat: int) -> None:
    if log is not None:
        _, counts, env = log
        counts[env, seat] = IGNORED if counts[env, seat] == IGNORED else 0
