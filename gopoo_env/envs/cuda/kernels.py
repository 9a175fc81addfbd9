"""The GPU kernels. Each thread calls the same rules as the CPU, for one env or one observation.

As in `engine.kernels`, annotations are signatures and arguments are trusted. Arrays may have any
strides. There may be more threads than work, so every kernel first checks its index.
"""

from typing import Any

import numpy as np
from numba_cuda_mlir import cuda

from gopoo_env.engine.contract import mover_count, observe, observe_hidden
from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.kernels import (
    Bools1,
    Bools2,
    Bytes2,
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
    write_mask,
)
from gopoo_env.engine.record import LIVE, TERMINATED, TRUNCATED, State
from gopoo_env.engine.referee import begin, legal_for, next_seed, resolve, reward

ACTIONS = FEATURES = 0  # the linker fills these in
write_features: Any = None  # and `Compiler` this


@rule
def start_game(state: State, seed: int, streams: Counts) -> None:
    begin(state, seed)
    open_bot_streams(streams, seed)


@rule
def write_movers(state: State, seats: Counts) -> None:
    for mover in range(mover_count(state)):
        seats[mover] = state["mover"] + mover


def start(states: States, seeds: Seeds1, follow: Int, streams: Seeds2, seats: Ints2) -> None:
    """Starts a game from each of `seeds`, or if `follow` is set, each env's next game."""
    env = cuda.grid(1)
    if env < len(states):
        state = states[env]
        start_game(state, next_seed(state["seed"]) if follow else seeds[env], streams[env])
        write_movers(state, seats[env])


def check(states: States, actions: Ints2, rejected: Ints1) -> None:
    """Sets `rejected[0]` if any action is masked out, or outside the space."""
    env = cuda.grid(1)
    if env < len(states):
        state = states[env]
        for mover in range(mover_count(state)):
            action = actions[env, mover]
            if not (0 <= action < ACTIONS and state["legal"][mover] >> action & 1):
                rejected[0] = 1  # threads that race here all write the same value


def step(
    states: States,
    state_words: Ints2,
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
    """Plays `actions`. An env that finishes saves its final state, then autoresets."""
    env = cuda.grid(1)
    if env < len(states):
        state = states[env]
        for mover in range(mover_count(state)):
            state["choices"][mover] = actions[env, mover]
        resolve(state)
        terminated[env] = state["status"] == TERMINATED
        truncated[env] = state["status"] == TRUNCATED
        # Scores, winners and offenders are zeros until the game finishes.
        for seat in range(state["num_players"]):
            rewards[env, seat] = reward(state, seat)
            scores[env, seat] = state["scores"][seat]
            winners[env, seat] = state["winners"] >> seat & 1
            offenders[env, seat] = state["offenders"] >> seat & 1
        if state["status"] != LIVE:
            copy_state(state_words[env], finished_words[env])
            start_game(state, next_seed(state["seed"]), streams[env])
        write_movers(state, seats[env])


def observe_some(
    states: States, seats: Ints2, scale: Floats1, observations: Floats3, masks: Bytes3
) -> None:
    """A thread for each entry of `seats`."""
    observation = cuda.local.array(FEATURES, np.int16)
    env, column = divmod(cuda.grid(1), seats.shape[1])
    if env < len(states):
        state, seat = states[env], seats[env, column]
        observe(state, seat, observation)
        encode(observation, scale, observations[env, column])
        write_mask(int(legal_for(state, seat)), masks[env, column])


def reveal(states: States, seats: Ints2, scale: Floats1, observations: Floats3) -> None:
    """Like `observe_some`, with the hidden information too. `observations` must be zeros."""
    env, column = divmod(cuda.grid(1), seats.shape[1])
    if env < len(states):
        state, seat, encoded = states[env], seats[env, column], observations[env, column]
        observe(state, seat, encoded)
        observe_hidden(state, seat, encoded)
        encode(encoded, scale, encoded)


def features(
    states: States,
    envs: Ints1,
    viewers: Ints1,
    deck_counts: Shorts1,
    remembers: Int,
    inputs: Floats2,
    actions: Bytes2,
    masks: Bools2,
    privileged: Floats2,
) -> None:
    """Each thread runs the CPU's kernel for the features on one row."""
    row = cuda.grid(1)
    if row < len(envs):
        end = row + 1
        write_features(
            states,
            envs[row:end],
            viewers[row:end],
            deck_counts,
            remembers,
            inputs[row:end],
            actions[row:end],
            masks[row:end],
            privileged[row:end],
        )


def bot_actions(
    states: States, levels: Ints2, deck_counts: Shorts1, streams: Seeds2, actions: Ints2
) -> None:
    """A thread for each entry of `actions`. Where the level is negative, the action is 0."""
    observation = cuda.local.array(FEATURES, np.int16)
    probabilities = cuda.local.array(ACTIONS, np.float64)
    env, mover = divmod(cuda.grid(1), actions.shape[1])
    if env < len(states):
        actions[env, mover] = 0
        level = levels[env, mover]
        if level >= 0:
            state = states[env]
            seat = state["mover"] + mover
            bits = draw_bits(streams[env], seat)
            actions[env, mover] = bot_choice(
                state, seat, level, bits, deck_counts, observation, probabilities
            )
