"""The compiled kernels of the batch environment. `kernels` explains the conventions.

Each kernel splits its envs among the threads of `work_queue`, through `parallel_for`. A "mover" is
one of the seats that act in a step.
"""

from typing import Any, NamedTuple

import numpy as np

from gopoo_env.engine.bits import opaque_index, prefetch, run_at, scale_all, scale_past_cache
from gopoo_env.engine.contract import mover_count, observe
from gopoo_env.engine.events import begin_logged, log_of, mark_read, resolve_logged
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
    Ints2,
    Log,
    Seeds2,
    Shorts1,
    States,
    Words2,
    any_legal,
    bot_choice,
    copy_state,
    draw_bits,
    open_bot_streams,
    write_mask,
)
from gopoo_env.engine.parallel_for import parallel_for, thread_count
from gopoo_env.engine.record import LIVE, SEATS, TERMINATED, TRUNCATED, State
from gopoo_env.engine.referee import next_seed, reward

ACTIONS = FEATURES = 0  # the linker fills these in

CHUNK = 128  # envs that a thread takes at a time
LARGE_CHUNK = 1024  # the same, for work that takes a few nanoseconds per env
BLOCK = 4  # envs that go through each stage of a step together; a multiple of 4, for alignment
SPACING = 32  # unused entries, which keep the threads' scratch arrays out of one cache line


class Batch(NamedTuple):
    """The arrays that a batch keeps between steps, with a row per env."""

    states: States  # the state records
    words: Ints2  # the same memory as integers, for fast copies
    finished_words: Ints2  # the record of each env's last finished game
    streams: Seeds2  # the bots' random streams, by seat
    # Copies of two fields, so that choosing and checking actions need not touch every record.
    legal: Words2
    seats: Ints2
    actions: Bytes2  # for the next step, already validated
    scale: Floats1  # the observation's scale factors, repeated BLOCK times for each mover
    outgrows_cache: Int  # whether its arrays are too large to stay in the CPU's cache


class Outputs(NamedTuple):
    """The fields of a `BatchStep` that have a row per env. A step writes every entry."""

    observations: Floats3
    masks: Bytes3
    seats: Ints2
    rewards: Floats2
    terminated: Bools1
    truncated: Bools1
    scores: Words2
    winners: Bools2
    offenders: Bools2


# Stepping.


def step_batch(work_queue: Ints2, batch: Batch, outputs: Outputs, event_log: Log) -> None:
    """Plays `batch.actions`. An env that finishes saves its final state, then autoresets."""
    scratch = np.empty((thread_count(work_queue), (BLOCK * SEATS + 1) * FEATURES), np.int16)
    parallel_for(
        work_queue, step_envs, len(batch.states), CHUNK, (batch, outputs, scratch, event_log)
    )


@rule
def step_envs(first: int, end: int, thread: int, job: Any) -> None:
    """Steps BLOCK envs, then observes them: a wide read right after narrow writes stalls a CPU."""
    batch, outputs, scratch, event_log = job
    clear_endings(outputs, first, end)
    for start in range(first, end, BLOCK):
        stop = min(start + BLOCK, end)
        for counter in range(start, stop):
            env = opaque_index(counter)
            state, log = batch.states[env], log_of(event_log, env)
            for mover in range(mover_count(state)):
                if not batch.outgrows_cache:  # fetch the output row while the rules run
                    prefetch(outputs.observations[env, mover], FEATURES)
                state["choices"][mover] = batch.actions[env, mover]
                mark_read(log, state["mover"] + mover)
            resolve_logged(state, log)
            if state["dense"] or state["status"] != LIVE:
                report_rewards(state, env, outputs)
            if state["status"] != LIVE:
                report_ending(state, env, outputs)
                copy_state(batch.words[env], batch.finished_words[env])
                begin_logged(state, next_seed(state["seed"]), log)
                open_bot_streams(batch.streams[env], state["seed"])
        observe_envs(start, stop, batch, outputs, scratch[thread])


@rule
def observe_envs(start: int, stop: int, batch: Batch, outputs: Outputs, unscaled: Counts) -> None:
    """Writes observations back to back. With `memory=False`, each overwrites the last's tail."""
    _, movers, size = outputs.observations.shape
    legal, seats = batch.legal.flat, batch.seats.flat
    seats_shown, masks = outputs.seats.flat, outputs.masks
    row, at = start * movers, 0
    for counter in range(start, stop):
        env = opaque_index(counter)
        state = batch.states[env]
        for mover in range(mover_count(state)):
            seat = opaque_index(state["mover"] + mover)
            seats[row] = seats_shown[row] = seat
            legal[row] = state["legal"][mover]
            write_mask(int(state["legal"][mover]), masks[env, mover])
            observe(state, seat, run_at(unscaled, at, FEATURES))
            row, at = row + 1, at + size
    if batch.outgrows_cache and stop - start == BLOCK:
        scale_past_cache(outputs.observations[start:stop], unscaled, batch.scale, at)
    else:
        scale_all(outputs.observations[start:stop], unscaled, batch.scale, at)


@rule
def report_rewards(state: State, env: int, outputs: Outputs) -> None:
    for seat in range(state["num_players"]):
        outputs.rewards[env, seat] = reward(state, seat)


@rule
def report_ending(state: State, env: int, outputs: Outputs) -> None:
    outputs.terminated[env] = state["status"] == TERMINATED
    outputs.truncated[env] = state["status"] == TRUNCATED
    for seat in range(state["num_players"]):
        outputs.scores[env, seat] = state["scores"][seat]
        outputs.winners[env, seat] = state["winners"] >> seat & 1
        outputs.offenders[env, seat] = state["offenders"] >> seat & 1


@rule
def clear_endings(outputs: Outputs, first: int, end: int) -> None:
    clear(outputs.rewards[first:end])
    clear(outputs.terminated[first:end])
    clear(outputs.truncated[first:end])
    clear(outputs.scores[first:end])
    clear(outputs.winners[first:end])
    clear(outputs.offenders[first:end])


@rule
def clear(array: Counts) -> None:
    entries = array.flat
    for index in range(array.size):
        entries[index] = 0


def accept_actions(work_queue: Ints2, legal: Words2, actions: Ints2, accepted: Bytes2) -> bool:
    """Copies the actions to `accepted`, and returns whether all are in range and legal."""
    rejected = np.zeros(1, np.int64)
    job = (legal.reshape(-1), actions.reshape(-1), accepted.reshape(-1), rejected)
    parallel_for(work_queue, accept_some, legal.size, 2 * LARGE_CHUNK, job)
    return rejected[0] == 0


@rule
def accept_some(first: int, end: int, thread: int, job: Any) -> None:
    legal, actions, accepted = job[0][first:end], job[1][first:end], job[2][first:end]
    illegal = 0
    for index in range(len(actions)):  # with no branch, this becomes vector instructions
        action = accepted[index] = actions[index]
        illegal |= action >> 5 | ~legal[index] >> (action & 31) & 1
    if illegal:
        job[3][0] = 1  # threads that race here all write the same value


# Choosing.


def random_actions(work_queue: Ints2, batch: Batch, where: Bools2, actions: Ints2) -> None:
    """Samples legal actions uniformly. It reads only the masks, so no state enters the cache."""
    job = (batch.legal, batch.seats, batch.streams, where, actions)
    parallel_for(work_queue, choose_at_random, len(actions), LARGE_CHUNK // 2, job)


@rule
def choose_at_random(first: int, end: int, thread: int, job: Any) -> None:
    legal, seats, streams, where, actions = job
    movers = legal.shape[1]
    for mover in range(movers):
        for env in range(first, end):
            row, action = opaque_index(env * movers + mover), 0
            if where.flat[row]:
                bits = draw_bits(streams.flat, env * SEATS + seats.flat[row])
                action = any_legal(int(legal.flat[row]), bits)
            actions.flat[row] = action


def bot_actions(
    work_queue: Ints2, batch: Batch, level: Int, deck_counts: Shorts1, where: Bools2, actions: Ints2
) -> None:
    observations = np.empty((thread_count(work_queue), FEATURES + SPACING), np.int16)
    probabilities = np.empty((thread_count(work_queue), ACTIONS + SPACING))
    job = (batch.states, batch.streams, level, deck_counts, where, actions)
    parallel_for(work_queue, choose_as_bot, len(actions), CHUNK, (job, observations, probabilities))


@rule
def choose_as_bot(first: int, end: int, thread: int, job: Any) -> None:
    states, streams, level, deck_counts, where, actions = job[0]
    observation, probabilities = job[1][thread][:FEATURES], job[2][thread][:ACTIONS]
    for env in range(first, end):
        state = states[env]
        for mover in range(mover_count(state)):
            seat, action = state["mover"] + mover, 0
            if where[env, mover]:
                bits = draw_bits(streams[env], seat)
                action = bot_choice(
                    state, seat, level, bits, deck_counts, observation, probabilities
                )
            actions[env, mover] = action
