"""What one GPU thread does: it calls the CPU's own rules, for one table or one observation.

As in `engine.kernels`, annotations are signatures and arguments are trusted. Arrays may have any
strides. There may be more threads than work, so every kernel starts by finding its place.
"""

import numpy as np
from numba_cuda_mlir import cuda

from gopoo_env.engine.contract import mover_count, observe, observe_hidden
from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.kernels import (
    Bools1,
    Bools2,
    Bytes3,
    Floats1,
    Floats2,
    Floats3,
    Int,
    Ints1,
    Ints2,
    Seeds1,
    Seeds2,
    Shorts1,
    States,
    Words2,
    bot_choice,
    copy_state,
    draw_bits,
    encode,
    open_bot_streams,
    spell_mask,
)
from gopoo_env.engine.record import LIVE, TERMINATED, TRUNCATED, State
from gopoo_env.engine.referee import begin, legal_for, next_seed, resolve, reward

ACTIONS = FEATURES = 0  # the linker fills these in


@rule
def start_game(table: State, seed: int, streams: Counts) -> None:
    begin(table, seed)
    open_bot_streams(streams, seed)


@rule
def note_movers(table: State, seats: Counts) -> None:
    for mover in range(mover_count(table)):
        seats[mover] = table["mover"] + mover


def start(tables: States, seeds: Seeds1, follow: Int, streams: Seeds2, seats: Ints2) -> None:
    """Deals from `seeds`; or, to `follow`, each table's next game."""
    index = cuda.grid(1)
    if index < len(tables):
        table = tables[index]
        start_game(table, next_seed(table["seed"]) if follow else seeds[index], streams[index])
        note_movers(table, seats[index])


def check(tables: States, actions: Ints2, objection: Ints1) -> None:
    """Sets `objection` if any action is masked out, or outside the space."""
    index = cuda.grid(1)
    if index < len(tables):
        table = tables[index]
        for mover in range(mover_count(table)):
            action = actions[index, mover]
            if not (0 <= action < ACTIONS and table["legal"][mover] >> action & 1):
                objection[0] = 1  # threads that race here all write the same


def step(
    tables: States,
    table_words: Ints2,
    finished_words: Ints2,
    streams: Seeds2,
    actions: Ints2,
    seats: Ints2,
    rewards: Floats2,
    terminated: Bools1,
    truncated: Bools1,
    scores: Words2,
    winners: Bools2,
    offenders: Bools2,
) -> None:
    """A table that finishes is copied aside, and starts its next game."""
    index = cuda.grid(1)
    if index < len(tables):
        table = tables[index]
        for mover in range(mover_count(table)):
            table["choices"][mover] = actions[index, mover]
        resolve(table)
        terminated[index] = table["status"] == TERMINATED
        truncated[index] = table["status"] == TRUNCATED
        # A live table has no scores, winners or offenders: these are zeros until it finishes.
        for seat in range(table["num_players"]):
            rewards[index, seat] = reward(table, seat)
            scores[index, seat] = table["scores"][seat]
            winners[index, seat] = table["winners"] >> seat & 1
            offenders[index, seat] = table["offenders"] >> seat & 1
        if table["status"] != LIVE:
            copy_state(table_words[index], finished_words[index])
            start_game(table, next_seed(table["seed"]), streams[index])
        note_movers(table, seats[index])


def observe_some(
    tables: States, seats: Ints2, scale: Floats1, observations: Floats3, masks: Bytes3
) -> None:
    """A thread for each entry of `seats`."""
    observation = cuda.local.array(FEATURES, np.int16)
    index, column = divmod(cuda.grid(1), seats.shape[1])
    if index < len(tables):
        table, seat = tables[index], seats[index, column]
        observe(table, seat, observation)
        encode(observation, scale, observations[index, column])
        spell_mask(int(legal_for(table, seat)), masks[index, column])


def reveal(tables: States, seats: Ints2, scale: Floats1, observations: Floats3) -> None:
    """Like `observe_some`, for the state. `observations` must be zeros."""
    index, column = divmod(cuda.grid(1), seats.shape[1])
    if index < len(tables):
        table, seat, encoded = tables[index], seats[index, column], observations[index, column]
        observe(table, seat, encoded)
        observe_hidden(table, seat, encoded)
        encode(encoded, scale, encoded)


def bot_actions(
    tables: States, level: Int, deck_counts: Shorts1, streams: Seeds2, where: Bools2, actions: Ints2
) -> None:
    """A thread for each entry of `actions`."""
    observation = cuda.local.array(FEATURES, np.int16)
    probabilities = cuda.local.array(ACTIONS, np.float64)
    index, mover = divmod(cuda.grid(1), actions.shape[1])
    if index < len(tables):
        actions[index, mover] = 0
        if where[index, mover]:
            table = tables[index]
            seat = table["mover"] + mover
            bits = draw_bits(streams[index], seat)
            actions[index, mover] = bot_choice(
                table, seat, level, bits, deck_counts, observation, probabilities
            )
