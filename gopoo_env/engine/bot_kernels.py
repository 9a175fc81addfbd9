"""The kernels behind `Setup.run_bots`. They are written like those in `kernels`."""

from typing import Any

import numpy as np

from gopoo_env.engine.contract import (
    count_actions,
    count_outcome,
    mover_count,
)
from gopoo_env.engine.events import has_room, resolve_logged
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.kernels import (
    Bools2,
    Bytes2,
    Doubles2,
    Int,
    Ints1,
    Ints2,
    Ints3,
    Seeds2,
    Shorts1,
    States,
    Words2,
    Words3,
    bot_choice,
    draw_bits,
)
from gopoo_env.engine.record import (
    LIVE,
    OUTSIDE,
    UNCHOSEN,
    packed,
)
from gopoo_env.engine.referee import reward

ACTIONS = FEATURES = 0  # the linker fills these in
STEPS_PER_CALL = 500_000  # Python sees Ctrl-C only between calls: about a tenth of a second


@rule
def play_on(index: int, steps: int, state: Any, outputs: Any, log: Any) -> int:
    """Plays a table until it ends, fills its `moves`, or is `waiting` for an OUTSIDE seat.

    Gives how many of `steps` are left, or -1 if those or the event log ran out first.
    """
    tables, levels, deck_counts, streams, observation, probabilities = state
    waiting, rewards, play_stats, moves, moved = outputs
    table = tables[index]
    for seat in range(table["num_players"]):
        waiting[index, seat] = False
    while table["status"] == LIVE and not 0 < moves.shape[1] == moved[index]:
        if steps == 0 or not has_room(log):
            return -1
        ready, move = True, 0
        for mover in range(mover_count(table)):
            seat = table["mover"] + mover
            level = levels[index, seat]
            if table["choices"][mover] == UNCHOSEN and level == OUTSIDE:
                waiting[index, seat] = True
                ready = False
            elif table["choices"][mover] == UNCHOSEN:
                bits = draw_bits(streams[index], seat)
                choice = bot_choice(
                    table, seat, level, bits, deck_counts, observation, probabilities
                )
                table["choices"][mover] = choice
            move |= packed(int(table["choices"][mover]), mover)
        if not ready:
            break
        if moves.shape[1]:
            moves[index, moved[index]] = move
            moved[index] += 1
        count_actions(table, play_stats[index])
        resolve_logged(table, log)
        steps -= 1
        if table["dense"] or table["status"] != LIVE:
            for seat in range(table["num_players"]):
                rewards[index, seat] += reward(table, seat)
        if table["status"] != LIVE:
            count_outcome(table, play_stats[index])
    return steps


def play_bots(
    first: Int,
    tables: States,
    levels: Bytes2,
    deck_counts: Shorts1,
    streams: Seeds2,
    waiting: Bools2,
    rewards: Doubles2,
    play_stats: Ints3,
    moves: Ints2,
    moved: Ints1,
) -> int:
    """Plays on from table `first`, and gives the table to go on from. See `Setup.run_bots`."""
    state = (tables, levels, deck_counts, streams, np.empty(FEATURES, np.int16), np.empty(ACTIONS))
    outputs, steps = (waiting, rewards, play_stats, moves, moved), STEPS_PER_CALL
    for index in range(first, len(tables)):
        steps = play_on(index, steps, state, outputs, None)
        if steps < 0:
            return index
    return len(tables)


def play_bots_logged(
    first: Int,
    tables: States,
    levels: Bytes2,
    deck_counts: Shorts1,
    streams: Seeds2,
    waiting: Bools2,
    rewards: Doubles2,
    play_stats: Ints3,
    moves: Ints2,
    moved: Ints1,
    entries: Words3,
    counts: Words2,
) -> int:
    """Plays on from table `first`, and gives the table to go on from. See `Setup.run_bots`."""
    state = (tables, levels, deck_counts, streams, np.empty(FEATURES, np.int16), np.empty(ACTIONS))
    outputs, steps = (waiting, rewards, play_stats, moves, moved), STEPS_PER_CALL
    for index in range(first, len(tables)):
        steps = play_on(index, steps, state, outputs, (entries, counts, index))
        if steps < 0:
            return index
    return len(tables)
