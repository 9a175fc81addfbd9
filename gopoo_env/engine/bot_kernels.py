"""The compiled loop in which bots play whole games. `kernels` explains the conventions.

`levels` gives each seat's bot. Python code chooses for the seats marked OUTSIDE.
"""

from typing import Any

import numpy as np

from gopoo_env.engine.bits import count_bits, nth_bit
from gopoo_env.engine.contract import count_actions, count_outcome, mover_count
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
from gopoo_env.engine.record import LIVE, OUTSIDE, OUTSIDE_UNLESS_FORCED, UNCHOSEN, packed
from gopoo_env.engine.referee import reward

ACTIONS = FEATURES = 0  # the linker fills these in
STEPS_PER_CALL = 500_000  # Python sees Ctrl-C only between calls: about a tenth of a second


@rule
def play_on(env: int, steps: int, inputs: Any, outputs: Any, event_log: Any) -> int:
    """Plays one env until it ends, fills its row of `moves`, or waits for an OUTSIDE seat.

    Returns how many of `steps` are left, or -1 if those or the event log ran out first.
    """
    states, levels, deck_counts, streams, observation, probabilities = inputs
    waiting, rewards, play_stats, moves, moved = outputs
    state, log = states[env], log_of(event_log, env)
    for seat in range(state["num_players"]):
        waiting[env, seat] = False
    while state["status"] == LIVE and not 0 < moves.shape[1] == moved[env]:
        if steps == 0 or not has_room(log):
            return -1
        ready, move = True, 0
        for mover in range(mover_count(state)):
            seat = state["mover"] + mover
            level, legal = levels[env, seat], int(state["legal"][mover])
            if state["choices"][mover] == UNCHOSEN:
                forced = count_bits(legal) == 1
                if level == OUTSIDE or (level == OUTSIDE_UNLESS_FORCED and not forced):
                    waiting[env, seat] = True
                    ready = False
                else:
                    bits = draw_bits(streams[env], seat)  # drawn even for a forced move
                    state["choices"][mover] = (
                        nth_bit(legal, 0)
                        if forced
                        else bot_choice(
                            state, seat, level, bits, deck_counts, observation, probabilities
                        )
                    )
            move |= packed(int(state["choices"][mover]), mover)
        if not ready:
            break
        if moves.shape[1]:
            moves[env, moved[env]] = move
            moved[env] += 1
        count_actions(state, play_stats[env])
        resolve_logged(state, log)
        steps -= 1
        if state["dense"] or state["status"] != LIVE:
            for seat in range(state["num_players"]):
                rewards[env, seat] += reward(state, seat)
        if state["status"] != LIVE:
            count_outcome(state, play_stats[env])
    return steps


def play_bots(
    first: Int,
    states: States,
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
    """Plays the envs from `first` on. Returns the env to resume from, or their number if done."""
    inputs = (states, levels, deck_counts, streams, np.empty(FEATURES, np.int16), np.empty(ACTIONS))
    outputs, steps = (waiting, rewards, play_stats, moves, moved), STEPS_PER_CALL
    for env in range(first, len(states)):
        steps = play_on(env, steps, inputs, outputs, event_log)
        if steps < 0:
            return env
    return len(states)
