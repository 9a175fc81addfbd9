"""The runner's compiled loop, in which the bots play. It is written like those in `kernels`."""

from typing import Any

import numpy as np

from gopoo_env.engine.bits import count_bits, nth_bit
from gopoo_env.engine.contract import (
    count_actions,
    count_outcome,
    mover_count,
)
from gopoo_env.engine.events import has_room, log_of, resolve_logged
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.kernels import (
    Bools2,
    Bytes2,
    Doubles2,
    Int,
    Ints1,
    Ints2,
    Ints3,
    Log,
    Seeds2,
    Shorts1,
    States,
    bot_choice,
    draw_bits,
)
from gopoo_env.engine.record import (
    LIVE,
    OUTSIDE,
    OUTSIDE_UNLESS_FORCED,
    UNCHOSEN,
    packed,
)
from gopoo_env.engine.referee import reward

ACTIONS = FEATURES = 0  # the linker fills these in
STEPS_PER_CALL = 500_000  # Python sees Ctrl-C only between calls: about a tenth of a second


@rule
def play_on(index: int, steps: int, state: Any, outputs: Any, event_log: Any) -> int:
    """Plays a table until it ends, fills its `moves`, or is `waiting` for an OUTSIDE seat.

    Gives how many of `steps` are left, or -1 if those or the event log ran out first.
    """
    tables, levels, deck_counts, streams, observation, probabilities = state
    waiting, rewards, play_stats, moves, moved = outputs
    table, log = tables[index], log_of(event_log, index)
    for seat in range(table["num_players"]):
        waiting[index, seat] = False
    while table["status"] == LIVE and not 0 < moves.shape[1] == moved[index]:
        if steps == 0 or not has_room(log):
            return -1
        ready, move = True, 0
        for mover in range(mover_count(table)):
            seat = table["mover"] + mover
            level, legal = levels[index, seat], int(table["legal"][mover])
            if table["choices"][mover] == UNCHOSEN:
                forced = count_bits(legal) == 1
                if level == OUTSIDE or (level == OUTSIDE_UNLESS_FORCED and not forced):
                    waiting[index, seat] = True
                    ready = False
                else:
                    bits = draw_bits(streams[index], seat)  # each turn has its own, forced or not
                    table["choices"][mover] = (
                        nth_bit(legal, 0)
                        if forced
                        else bot_choice(
                            table, seat, level, bits, deck_counts, observation, probabilities
                        )
                    )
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
    event_log: Log,
) -> int:
    """Plays on from table `first`, and gives the table to go on from."""
    state = (tables, levels, deck_counts, streams, np.empty(FEATURES, np.int16), np.empty(ACTIONS))
    outputs, steps = (waiting, rewards, play_stats, moves, moved), STEPS_PER_CALL
    for index in range(first, len(tables)):
        steps = play_on(index, steps, state, outputs, event_log)
        if steps < 0:
            return index
    return len(tables)
