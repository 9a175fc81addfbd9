"""The compiled side of `games.event_log.EventLog`, which keeps each seat's unread events.

A kernel that can log takes a `Log`, and calls `begin_logged` and `resolve_logged` in place of
`referee.begin` and `referee.resolve`. It is written once and compiled twice, on demand: with None
for a log, Numba drops all the logging, which then costs neither speed nor compile time.
"""

from typing import Any

from gopoo_env.engine.bits import opaque_index
from gopoo_env.engine.contract import log_choices, log_deal, log_outcome
from gopoo_env.engine.event_rows import (
    END,
    FORFEIT,
    IGNORED,
    MOST_PER_STEP,
    event,
    log_for_all,
    unpack_entry,
    with_number,
)
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.kernels import Ints1, Shorts2, States, Words2, Words3
from gopoo_env.engine.random_streams import Bits
from gopoo_env.engine.record import LIVE, State
from gopoo_env.engine.referee import begin, resolve


@rule
def log_of(event_log: Any, env: int) -> Any:
    """The same `Log`, pointing at this env.

    Call it from a `@rule` only: a kernel would release references to arrays that it never acquired.
    """
    if event_log is None:
        return event_log  # with `None` here, Numba would type a real log as optional
    entries, counts, _ = event_log
    return entries, counts, env


@rule
def begin_logged(state: State, seed: Bits, log: Any) -> None:
    """Starts a game, and drops the unread events of the last one."""
    begin(state, seed)
    if log is not None:
        for seat in range(state["num_players"]):
            mark_read(log, seat)
        log_deal(state, log)


@rule
def resolve_logged(state: State, log: Any) -> None:
    """Plays one step and logs its events. Check `has_room` first."""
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
    """Whether any step's events fit. If not, return to Python and call `EventLog.make_room`."""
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


# The kernels that `EventLog` calls.


def log_deals(states: States, envs: Ints1, entries: Words3, counts: Words2) -> None:
    for env in envs:
        log_deal(states[env], (entries, counts, env))


def count_events(entries: Words3, counts: Words2, envs: Ints1, seats: Ints1, found: Ints1) -> int:
    """Writes each (env, seat) pair's count in `found`. Returns the sum, or -1 if one is lost."""
    total = 0
    for pair in range(len(envs)):
        if not (0 <= envs[pair] < counts.shape[0] and 0 <= seats[pair] < counts.shape[1]):
            return -1
        found[pair] = count = counts[envs[pair], seats[pair]]
        if not 0 <= count <= len(entries):
            return -1
        total += count
    return total


def read_events(entries: Words3, envs: Ints1, seats: Ints1, counts: Ints1, rows: Shorts2) -> None:
    row, (_, num_envs, players) = 0, entries.shape
    for pair in range(len(envs)):
        place = envs[pair] * players + seats[pair]
        for _ in range(counts[pair]):
            unpack_entry(entries.flat[place], rows[opaque_index(row)])
            row, place = row + 1, place + num_envs * players
