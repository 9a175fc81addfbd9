"""The kernels: compiled functions that Python calls, written once for every game.

A kernel's annotations are its compiled signature. It trusts its arguments, so callers validate them
first. It calls `@rule` functions, which are inlined; `jit.linker` fills in the game's own, and the
sizes below. `game_kernels`, `batch_kernels`, `bot_kernels` and `events` hold more kernels.
"""

from typing import Annotated, Any

import numpy as np

from gopoo_env.engine.bits import count_bits, nth_bit, scale_run, spread_bits
from gopoo_env.engine.contract import (
    bot_policy,
    determinize,
    observe,
    observe_hidden,
)
from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.random_streams import (
    BOT,
    LEARNER_SEAT,
    OPPONENT,
    SAMPLE,
    below,
    bits_at,
    fraction,
    open_stream,
)
from gopoo_env.engine.record import (
    RANDOM,
    SEATS,
    State,
)
from gopoo_env.engine.referee import begin, legal_for, next_seed, update_legal_actions

ACTIONS = 0  # the game's number of actions
FEATURES = 0  # the length of its full observation

Int = Annotated[int, "int64"]
Seed = Annotated[Any, "uint64"]
States = Annotated[np.ndarray, "state", 1]
Bools1 = Annotated[np.ndarray, "boolean", 1]
Bools2 = Annotated[np.ndarray, "boolean", 2]
Bytes1 = Annotated[np.ndarray, "int8", 1]
Bytes2 = Annotated[np.ndarray, "int8", 2]
Bytes3 = Annotated[np.ndarray, "int8", 3]
Shorts1 = Annotated[np.ndarray, "int16", 1]
Shorts2 = Annotated[np.ndarray, "int16", 2]
Shorts3 = Annotated[np.ndarray, "int16", 3]
Words1 = Annotated[np.ndarray, "int32", 1]
Words2 = Annotated[np.ndarray, "int32", 2]
Words3 = Annotated[np.ndarray, "int32", 3]
Ints1 = Annotated[np.ndarray, "int64", 1]
Ints2 = Annotated[np.ndarray, "int64", 2]
Ints3 = Annotated[np.ndarray, "int64", 3]
Seeds1 = Annotated[np.ndarray, "uint64", 1]
Seeds2 = Annotated[np.ndarray, "uint64", 2]
Floats1 = Annotated[np.ndarray, "float32", 1]
Floats2 = Annotated[np.ndarray, "float32", 2]
Floats3 = Annotated[np.ndarray, "float32", 3]
Floats4 = Annotated[np.ndarray, "float32", 4]
Doubles1 = Annotated[np.ndarray, "float64", 1]
Doubles2 = Annotated[np.ndarray, "float64", 2]
Log = Annotated[Any, "log"]  # `EventLog.for_kernels()`, or None: see `events`


@rule
def encode(observation: Counts, scale: Counts, encoded: Counts) -> None:
    """Scales integers to [0, 1]. A shorter `encoded` gets a prefix, for `memory=False`."""
    if len(encoded) == FEATURES:
        scale_run(encoded, observation, scale, FEATURES)  # a constant length unrolls
    else:
        for index in range(len(encoded)):
            encoded[index] = np.float32(observation[index]) * scale[index]


@rule
def write_mask(legal: int, mask: Counts) -> None:
    spread_bits(mask, 0, legal, ACTIONS)


@rule
def open_bot_streams(streams: Counts, seed: Any) -> None:
    for seat in range(SEATS):
        streams[seat] = open_stream(seed, BOT, seat)


@rule
def draw_bits(streams: Counts, seat: int) -> Any:
    streams[seat] = bits_at(streams[seat], 0)
    return streams[seat]


@rule
def any_legal(legal: int, bits: Any) -> int:
    return nth_bit(legal, below(bits, count_bits(legal)))


@rule
def bot_choice(
    state: State,
    seat: int,
    level: int,
    bits: Any,
    deck_counts: Counts,
    observation: Counts,
    probabilities: Counts,
) -> int:
    """Samples a bot's action. Its policy sees only the seat's observation and mask."""
    legal = int(legal_for(state, seat))
    if level == RANDOM:
        return any_legal(legal, bits)
    observe(state, seat, observation)
    for action in range(ACTIONS):
        probabilities[action] = 0.0
    bot_policy(level, observation, legal, deck_counts, probabilities)
    left = fraction(bits)
    chosen = 0
    for action in range(ACTIONS):
        if probabilities[action] > 0.0 and left >= 0.0:
            chosen = action
            left -= probabilities[action]
    return chosen


@rule
def copy_state(source: Counts, target: Counts) -> None:
    for index in range(len(source)):
        target[index] = source[index]


# The kernels. `envs` are indices into `states`.


def determinize_all(states: States, seat: Int, seed: Seed) -> None:
    """Samples hidden cards and a new seed for each copy of a concealed state."""
    for index in range(len(states)):
        state = states[index]
        stream = open_stream(seed, SAMPLE, index)
        state["seed"] = bits_at(stream, 0)
        determinize(state, seat, bits_at(stream, 1))
        update_legal_actions(state)


def start_some(
    states: States, envs: Ints1, seeds: Seeds1, streams: Seeds2, bot_seeds: Seeds1
) -> None:
    for index in range(len(envs)):
        begin(states[envs[index]], seeds[index])
        open_bot_streams(streams[envs[index]], bot_seeds[index])


def follow_seeds(seeds: Seeds1) -> None:
    for index in range(len(seeds)):
        seeds[index] = next_seed(seeds[index])


def draw_uniform(streams: Seeds2, envs: Ints1, seats: Ints1, fractions: Doubles1) -> None:
    """Draws a uniform random number in [0, 1) from the stream of each (env, seat) pair."""
    for row in range(len(envs)):
        fractions[row] = fraction(draw_bits(streams[envs[row]], seats[row]))


def draw_seats(seeds: Seeds1, num_players: Int, seats: Ints1) -> None:
    for index in range(len(seeds)):
        seats[index] = below(open_stream(seeds[index], LEARNER_SEAT, 0), num_players)


def draw_opponents(seeds: Seeds1, totals: Doubles1, chosen: Ints1) -> None:
    """An index into a pool for each game. `totals` are the running sums of its shares."""
    for index in range(len(seeds)):
        point = fraction(open_stream(seeds[index], OPPONENT, 0)) * totals[-1]
        chosen[index] = 0
        for total in totals[:-1]:
            chosen[index] += total <= point


def replace_illegal(
    streams: Seeds2, envs: Ints1, seats: Ints1, legal: Words1, actions: Ints1
) -> None:
    """Each illegal action becomes a legal one, drawn evenly from that seat's stream."""
    for row in range(len(envs)):
        if not legal[row] >> actions[row] & 1:
            actions[row] = any_legal(int(legal[row]), draw_bits(streams[envs[row]], seats[row]))


def observe_some(
    states: States, envs: Ints1, seats: Ints1, scale: Floats1, observations: Floats2, masks: Bytes2
) -> None:
    observation = np.empty(FEATURES, np.int16)
    for row in range(len(envs)):
        state = states[envs[row]]
        observe(state, seats[row], observation)
        encode(observation, scale, observations[row])
        write_mask(int(legal_for(state, seats[row])), masks[row])


def observe_all_seats(states: States, envs: Ints1, scale: Floats1, observations: Floats3) -> None:
    observation = np.empty(FEATURES, np.int16)
    for row in range(len(envs)):
        for seat in range(observations.shape[1]):
            observe(states[envs[row]], seat, observation)
            encode(observation, scale, observations[row, seat])


def reveal_some(
    states: States, envs: Ints1, seats: Ints1, scale: Floats1, observations: Floats2
) -> None:
    """Writes what `state()` returns: the full observation, then the hidden information."""
    observation = np.empty(len(scale), np.int16)
    for row in range(len(envs)):
        for index in range(FEATURES, len(observation)):
            observation[index] = 0
        observe(states[envs[row]], seats[row], observation)
        observe_hidden(states[envs[row]], seats[row], observation)
        encode(observation, scale, observations[row])


def first_illegal(legal: Words2, actions: Ints2) -> int:
    """The flat index of the first masked-out action, or -1."""
    for index in range(legal.shape[0]):
        for mover in range(legal.shape[1]):
            if not legal[index, mover] >> actions[index, mover] & 1:
                return index * legal.shape[1] + mover
    return -1


def bot_probabilities(
    level: Int, observation: Shorts2, legal: Ints1, deck_counts: Shorts1, probabilities: Doubles2
) -> None:
    for row in range(len(legal)):
        bot_policy(level, observation[row], legal[row], deck_counts, probabilities[row])
