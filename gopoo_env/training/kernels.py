"""The compiled part of a rollout: all that happens between one network's choice and the next."""

from typing import Any

import numpy as np

from gopoo_env.engine import kernels as engine
from gopoo_env.engine.bits import count_bits, nth_bit
from gopoo_env.engine.contract import mover_count
from gopoo_env.engine.events import begin_logged, has_room, resolve_logged
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.kernels import bot_choice, copy_state, draw_bits, open_bot_streams
from gopoo_env.engine.record import LIVE, OUTSIDE, SEATS, TERMINATED, UNCHOSEN, State
from gopoo_env.engine.referee import next_seed, reward
from gopoo_env.training.rewards import ENDED, POINTS, TRUNCATED, WON

ACTIONS = FEATURES = 0  # the linker fills these in
MOST_STEPS = 200  # at one table in one call: under some options a seat never has a choice


def advance(
    tables: engine.States,
    words: engine.Ints2,
    levels: engine.Bytes2,
    deck_counts: engine.Shorts1,
    streams: engine.Seeds2,
    outcomes: engine.Floats2,
    endings: engine.Ints2,
    results: engine.Ints3,
    waiting: engine.Ints1,
    entries: engine.Words3,
    counts: engine.Words2,
) -> int:
    """Plays bots and forced moves, and deals again, until each table needs a choice from outside.

    Lists those places in `waiting`, and gives their number. `endings` may have no rows.
    """
    state = (tables, words, levels, deck_counts, streams, outcomes, endings, results, waiting)
    scratch, found = (np.empty(FEATURES, np.int16), np.empty(ACTIONS)), 0
    for index in range(len(tables)):
        found = play_on(index, found, state, scratch, None)
    return found


def advance_logged(
    tables: engine.States,
    words: engine.Ints2,
    levels: engine.Bytes2,
    deck_counts: engine.Shorts1,
    streams: engine.Seeds2,
    outcomes: engine.Floats2,
    endings: engine.Ints2,
    results: engine.Ints3,
    waiting: engine.Ints1,
    entries: engine.Words3,
    counts: engine.Words2,
) -> int:
    """The same, keeping the events. A table whose log is full waits for the next call."""
    state = (tables, words, levels, deck_counts, streams, outcomes, endings, results, waiting)
    scratch, found = (np.empty(FEATURES, np.int16), np.empty(ACTIONS)), 0
    for index in range(len(tables)):
        found = play_on(index, found, state, scratch, (entries, counts, index))
    return found


@rule
def play_on(index: int, found: int, state: Any, scratch: Any, log: Any) -> int:
    tables, words, levels, deck_counts, streams, outcomes, endings, results, waiting = state
    table, (seen, probabilities), before = tables[index], scratch, found
    for _ in range(MOST_STEPS):
        for mover in range(mover_count(table)):
            seat, legal = table["mover"] + mover, int(table["legal"][mover])
            level = levels[index, seat]
            if table["choices"][mover] != UNCHOSEN:
                continue
            if count_bits(legal) == 1:
                table["choices"][mover] = nth_bit(legal, 0)
            elif level == OUTSIDE:
                waiting[found] = SEATS * index + seat
                found += 1
            else:
                bits = draw_bits(streams[index], seat)
                choice = bot_choice(table, seat, level, bits, deck_counts, seen, probabilities)
                table["choices"][mover] = choice
        if found > before or not has_room(log):
            break
        resolve_logged(table, log)
        if table["dense"] or table["status"] != LIVE:
            settle(table, index, words, outcomes, endings, results)
        if table["status"] != LIVE:
            begin_logged(table, next_seed(table["seed"]), log)
            open_bot_streams(streams[index], table["seed"])
    return found


@rule
def settle(table: State, index: int, words: Any, outcomes: Any, endings: Any, results: Any) -> None:
    """A game in which a seat has not chosen yet is no outcome of its last decision."""
    over, whole = table["status"] != LIVE, table["status"] == TERMINATED
    for seat in range(table["num_players"]):
        place, won = SEATS * index + seat, whole and table["winners"] >> seat & 1 == 1
        results[index, seat, 0] += over
        results[index, seat, 1] += won
        results[index, seat, 2] += over and not whole
        if not outcomes[place, ENDED]:
            outcomes[place, POINTS] += reward(table, seat)
            outcomes[place, WON], outcomes[place, ENDED] = won, over
            outcomes[place, TRUNCATED] = over and not whole
            if over and len(endings):
                copy_state(words[index], endings[place])
