"""The compiled entry points: loops over tables, written once for every game.

Their annotations are their compiled signatures. They trust their arguments, so callers check
everything first. `linker` fills in the game's rules and the sizes below.
"""

from typing import Annotated, Any

import numpy as np

from gopoo_env.engine.bits import count_bits, fresh_index, nth_bit, prefetch, scale_run, spread_bits
from gopoo_env.engine.contract import (
    bot_policy,
    conceal,
    deal,
    determinize,
    log_deal,
    mover_count,
    note_habits,
    note_outcome,
    observe,
    observe_hidden,
)
from gopoo_env.engine.event_rows import unpack_entry
from gopoo_env.engine.events import begin_logged, has_room, mark_read, resolve_logged
from gopoo_env.engine.jit.decorators import Counts, Table, rule
from gopoo_env.engine.random_streams import (
    BOT,
    LEARNER_SEAT,
    SAMPLE,
    below,
    bits_at,
    fraction,
    open_stream,
)
from gopoo_env.engine.record import (
    FIXED_RACE_SHIFT,
    LIVE,
    NOBODY,
    OUTSIDE,
    RANDOM,
    SEATS,
    TERMINATED,
    TRUNCATED,
    UNCHOSEN,
    packed,
    unpacked,
)
from gopoo_env.engine.referee import begin, legal_for, next_seed, offer_moves, resolve, reward

ACTIONS = 0  # the game's number of actions
WORDS = 0  # the size of its record, in 8 bytes
FEATURES = 0  # the length of its full observation
STEPS_PER_CALL = 500_000  # Python sees Ctrl-C only between calls: about a tenth of a second

Int = Annotated[int, "int64"]
Seed = Annotated[Any, "uint64"]
Tables = Annotated[np.ndarray, "table", 1]
Bools1 = Annotated[np.ndarray, "boolean", 1]
Bools2 = Annotated[np.ndarray, "boolean", 2]
Bytes1 = Annotated[np.ndarray, "int8", 1]
Bytes2 = Annotated[np.ndarray, "int8", 2]
Bytes3 = Annotated[np.ndarray, "int8", 3]
Shorts1 = Annotated[np.ndarray, "int16", 1]
Shorts2 = Annotated[np.ndarray, "int16", 2]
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
Doubles1 = Annotated[np.ndarray, "float64", 1]
Doubles2 = Annotated[np.ndarray, "float64", 2]


@rule
def encode(seen: Counts, scale: Counts, vector: Counts) -> None:
    """Whole numbers to [0, 1]. A shorter vector gets a prefix, as `memory=False` wants."""
    if len(vector) == FEATURES:
        scale_run(vector, seen, scale, FEATURES)  # a constant length unrolls
    else:
        for index in range(len(vector)):
            vector[index] = np.float32(seen[index]) * scale[index]


@rule
def spell_mask(legal: int, mask: Counts) -> None:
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
    table: Table,
    seat: int,
    level: int,
    bits: Any,
    deck_counts: Counts,
    seen: Counts,
    chances: Counts,
) -> int:
    """A bot's move. It is handed the seat's observation and mask, never the table."""
    legal = int(legal_for(table, seat))
    if level == RANDOM:
        return any_legal(legal, bits)
    observe(table, seat, seen)
    for action in range(ACTIONS):
        chances[action] = 0.0
    bot_policy(level, seen, legal, deck_counts, chances)
    left = fraction(bits)
    chosen = 0
    for action in range(ACTIONS):
        if chances[action] > 0.0 and left >= 0.0:
            chosen = action
            left -= chances[action]
    return chosen


@rule
def copy_table(source: Counts, target: Counts) -> None:
    for index in range(len(source)):
        target[index] = source[index]


# One table: `Game`, and the environments built on it.


def start_one(tables: Tables, seed: Seed) -> None:
    begin(tables[0], seed)


def deal_one(tables: Tables, cards: Bytes1) -> None:
    """Replaces the deal just made."""
    table = tables[0]
    for place in range(len(cards)):
        table["deck"][place] = cards[place]
    deal(table)
    offer_moves(table)


def step_one(tables: Tables, move: Int) -> int:
    """Gives the first seat that moves next, or NOBODY."""
    table = tables[0]
    for mover in range(mover_count(table)):
        table["choices"][mover] = unpacked(move, mover)
    table["fixed_race"] = (move >> FIXED_RACE_SHIFT) - 1
    resolve(table)
    return table["mover"] if table["status"] == LIVE else NOBODY


def observe_one(tables: Tables, seat: Int, scale: Floats1, vector: Floats1, mask: Bytes1) -> None:
    table = tables[0]
    observe(table, seat, vector)
    encode(vector, scale, vector)
    spell_mask(int(legal_for(table, seat)), mask)


def conceal_one(tables: Tables, seat: Int) -> None:
    table = tables[0]
    table["seed"] = 0
    table["quickest"] = NOBODY
    for mover in range(mover_count(table)):
        if table["mover"] + mover != seat:
            table["legal"][mover] = 0
    conceal(table, seat)


def determinize_all(tables: Tables, seat: Int, seed: Seed) -> None:
    """Turns each copy of a concealed table into a game of its own."""
    for index in range(len(tables)):
        table = tables[index]
        stream = open_stream(seed, SAMPLE, index)
        table["seed"] = bits_at(stream, 0)
        determinize(table, seat, bits_at(stream, 1))
        offer_moves(table)


# Many tables.


def start_some(
    tables: Tables, which: Ints1, seeds: Seeds1, streams: Seeds2, bot_seeds: Seeds1
) -> None:
    for index in range(len(which)):
        begin(tables[which[index]], seeds[index])
        open_bot_streams(streams[which[index]], bot_seeds[index])


def follow_seeds(seeds: Seeds1) -> None:
    for index in range(len(seeds)):
        seeds[index] = next_seed(seeds[index])


def draw_fractions(streams: Seeds2, which: Ints1, seats: Ints1, fractions: Doubles1) -> None:
    for row in range(len(which)):
        fractions[row] = fraction(draw_bits(streams[which[row]], seats[row]))


def draw_seats(seeds: Seeds1, num_players: Int, seats: Ints1) -> None:
    for index in range(len(seeds)):
        seats[index] = below(open_stream(seeds[index], LEARNER_SEAT, 0), num_players)


def observe_some(
    tables: Tables, which: Ints1, seats: Ints1, scale: Floats1, vectors: Floats2, masks: Bytes2
) -> None:
    seen = np.empty(FEATURES, np.int16)
    for row in range(len(which)):
        table = tables[which[row]]
        observe(table, seats[row], seen)
        encode(seen, scale, vectors[row])
        spell_mask(int(legal_for(table, seats[row])), masks[row])


def reveal_some(
    tables: Tables, which: Ints1, seats: Ints1, scale: Floats1, vectors: Floats2
) -> None:
    """The state: the full observation, then everything that it hides."""
    seen = np.empty(len(scale), np.int16)
    for row in range(len(which)):
        for index in range(FEATURES, len(seen)):
            seen[index] = 0
        observe(tables[which[row]], seats[row], seen)
        observe_hidden(tables[which[row]], seats[row], seen)
        encode(seen, scale, vectors[row])


def first_illegal(legal: Words2, actions: Ints2) -> int:
    """The flat index of the first masked-out action, or -1."""
    for index in range(legal.shape[0]):
        for mover in range(legal.shape[1]):
            if not legal[index, mover] >> actions[index, mover] & 1:
                return index * legal.shape[1] + mover
    return -1


@rule
def step_table(index: int, end: int, state: Any, outputs: Any, log: Any) -> None:
    """Steps a table of a batch. One that finishes is copied aside and starts its next game."""
    tables, table_words, finished_words, streams, legal, actions, scale = state
    vectors, masks, seats, rewards, terminated, truncated, seen = outputs
    table = tables[index]
    # Memory is slower than the rules, so it is fetched while they run.
    prefetch(table_words[min(index + 2, end - 1)], WORDS)
    for mover in range(mover_count(table)):
        prefetch(vectors[index, mover], FEATURES)
        table["choices"][mover] = actions[index, mover]
        mark_read(log, table["mover"] + mover)
    resolve_logged(table, log)
    if table["dense"] or table["status"] != LIVE:
        for seat in range(table["num_players"]):
            rewards[index, seat] = reward(table, seat)
    if table["status"] != LIVE:
        terminated[index] = table["status"] == TERMINATED
        truncated[index] = table["status"] == TRUNCATED
        copy_table(table_words[index], finished_words[index])
        begin_logged(table, next_seed(table["seed"]), log)
        open_bot_streams(streams[index], table["seed"])
    for mover in range(mover_count(table)):
        seat = table["mover"] + mover
        seats[index, mover] = seat
        legal[index, mover] = table["legal"][mover]
        observe(table, seat, seen)
        encode(seen, scale, vectors[index, mover])
        spell_mask(int(table["legal"][mover]), masks[index, mover])


def step_batch(
    first: Int,
    end: Int,
    tables: Tables,
    table_words: Ints2,
    finished_words: Ints2,
    streams: Seeds2,
    legal: Words2,
    actions: Ints2,
    scale: Floats1,
    vectors: Floats3,
    masks: Bytes3,
    seats: Ints2,
    rewards: Floats2,
    terminated: Bools1,
    truncated: Bools1,
) -> None:
    """Steps tables[first:end]. `rewards` and the two flags must be zeros."""
    state = (tables, table_words, finished_words, streams, legal, actions, scale)
    outputs = (vectors, masks, seats, rewards, terminated, truncated, np.empty(FEATURES, np.int16))
    for counter in range(first, end):
        index = fresh_index(counter)
        step_table(index, end, state, outputs, None)


def step_batch_logged(
    first: Int,
    end: Int,
    tables: Tables,
    table_words: Ints2,
    finished_words: Ints2,
    streams: Seeds2,
    legal: Words2,
    actions: Ints2,
    scale: Floats1,
    vectors: Floats3,
    masks: Bytes3,
    seats: Ints2,
    rewards: Floats2,
    terminated: Bools1,
    truncated: Bools1,
    entries: Words3,
    counts: Words2,
) -> None:
    """Steps tables[first:end]. `rewards` and the two flags must be zeros."""
    state = (tables, table_words, finished_words, streams, legal, actions, scale)
    outputs = (vectors, masks, seats, rewards, terminated, truncated, np.empty(FEATURES, np.int16))
    for counter in range(first, end):
        index = fresh_index(counter)
        step_table(index, end, state, outputs, (entries, counts, index))


def log_deals(tables: Tables, which: Ints1, entries: Words3, counts: Words2) -> None:
    for index in which:
        log_deal(tables[index], (entries, counts, index))


def read_events(entries: Words3, which: Ints1, seats: Ints1, counts: Ints1, rows: Shorts2) -> None:
    row = 0
    for pair in range(len(which)):
        for position in range(counts[pair]):
            unpack_entry(entries[position, which[pair], seats[pair]], rows[row])
            row += 1


def report_endings(
    tables: Tables,
    which: Ints1,
    scale: Floats1,
    scores: Words2,
    winners: Bools2,
    offenders: Bools2,
    vectors: Floats3,
) -> None:
    seen = np.empty(FEATURES, np.int16)
    for row in range(len(which)):
        index = which[row]
        table = tables[index]
        for seat in range(table["num_players"]):
            scores[index, seat] = table["scores"][seat]
            winners[index, seat] = table["winners"] >> seat & 1
            offenders[index, seat] = table["offenders"] >> seat & 1
            observe(table, seat, seen)
            encode(seen, scale, vectors[row, seat])


def random_actions(
    first: Int,
    end: Int,
    legal: Words2,
    seats: Ints2,
    streams: Seeds2,
    where: Bools2,
    actions: Ints2,
) -> None:
    """The `random` bot needs only the masks, so it leaves the tables out of the CPU's cache."""
    for counter in range(first, end):
        index = fresh_index(counter)
        for mover in range(legal.shape[1]):
            if where[index, mover]:
                bits = draw_bits(streams[index], seats[index, mover])
                actions[index, mover] = any_legal(int(legal[index, mover]), bits)


def bot_actions(
    first: Int,
    end: Int,
    tables: Tables,
    level: Int,
    deck_counts: Shorts1,
    streams: Seeds2,
    where: Bools2,
    actions: Ints2,
) -> None:
    seen = np.empty(FEATURES, np.int16)
    chances = np.empty(ACTIONS)
    for index in range(first, end):
        table = tables[index]
        for mover in range(mover_count(table)):
            if where[index, mover]:
                seat = table["mover"] + mover
                bits = draw_bits(streams[index], seat)
                actions[index, mover] = bot_choice(
                    table, seat, level, bits, deck_counts, seen, chances
                )


def bot_chances(
    level: Int, seen: Shorts2, legal: Ints1, deck_counts: Shorts1, chances: Doubles2
) -> None:
    for row in range(len(legal)):
        bot_policy(level, seen[row], legal[row], deck_counts, chances[row])


@rule
def play_on(index: int, steps: int, state: Any, outputs: Any, log: Any) -> int:
    """Plays a table until it ends, fills its `moves`, or is `waiting` for an OUTSIDE seat.

    Gives how many of `steps` are left, or -1 if those or the event log ran out first.
    """
    tables, levels, deck_counts, streams, seen, chances = state
    waiting, rewards, habits, moves, moved = outputs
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
                choice = bot_choice(table, seat, level, bits, deck_counts, seen, chances)
                table["choices"][mover] = choice
            move |= packed(int(table["choices"][mover]), mover)
        if not ready:
            break
        if moves.shape[1]:
            moves[index, moved[index]] = move
            moved[index] += 1
        note_habits(table, habits[index])
        resolve_logged(table, log)
        steps -= 1
        if table["dense"] or table["status"] != LIVE:
            for seat in range(table["num_players"]):
                rewards[index, seat] += reward(table, seat)
        if table["status"] != LIVE:
            note_outcome(table, habits[index])
    return steps


def play_bots(
    first: Int,
    tables: Tables,
    levels: Bytes2,
    deck_counts: Shorts1,
    streams: Seeds2,
    waiting: Bools2,
    rewards: Doubles2,
    habits: Ints3,
    moves: Ints2,
    moved: Ints1,
) -> int:
    """Plays on from table `first`, and gives the table to go on from. See `Setup.run_bots`."""
    state = (tables, levels, deck_counts, streams, np.empty(FEATURES, np.int16), np.empty(ACTIONS))
    outputs, steps = (waiting, rewards, habits, moves, moved), STEPS_PER_CALL
    for index in range(first, len(tables)):
        steps = play_on(index, steps, state, outputs, None)
        if steps < 0:
            return index
    return len(tables)


def play_bots_logged(
    first: Int,
    tables: Tables,
    levels: Bytes2,
    deck_counts: Shorts1,
    streams: Seeds2,
    waiting: Bools2,
    rewards: Doubles2,
    habits: Ints3,
    moves: Ints2,
    moved: Ints1,
    entries: Words3,
    counts: Words2,
) -> int:
    """Plays on from table `first`, and gives the table to go on from. See `Setup.run_bots`."""
    state = (tables, levels, deck_counts, streams, np.empty(FEATURES, np.int16), np.empty(ACTIONS))
    outputs, steps = (waiting, rewards, habits, moves, moved), STEPS_PER_CALL
    for index in range(first, len(tables)):
        steps = play_on(index, steps, state, outputs, (entries, counts, index))
        if steps < 0:
            return index
    return len(tables)


def run_bots(
    tables: Tables,
    levels: Bytes2,
    deck_counts: Shorts1,
    streams: Seeds2,
    waiting: Bools2,
    rewards: Doubles2,
    habits: Ints3,
    log: Ints2,
    logged: Ints1,
) -> None:
    """Plays each table on until it ends, fills its log, or is `waiting` for an OUTSIDE seat.

    Adds to `rewards` and `habits`. A log of no columns records nothing.
    """
    seen = np.empty(FEATURES, np.int16)
    chances = np.empty(ACTIONS)
    for index in range(len(tables)):
        table = tables[index]
        logged[index] = 0
        for seat in range(table["num_players"]):
            waiting[index, seat] = False
        while table["status"] == LIVE and not 0 < log.shape[1] == logged[index]:
            ready = True
            move = 0
            for mover in range(mover_count(table)):
                seat = table["mover"] + mover
                level = levels[index, seat]
                if table["choices"][mover] == UNCHOSEN and level == OUTSIDE:
                    waiting[index, seat] = True
                    ready = False
                elif table["choices"][mover] == UNCHOSEN:
                    bits = draw_bits(streams[index], seat)
                    choice = bot_choice(table, seat, level, bits, deck_counts, seen, chances)
                    table["choices"][mover] = choice
                move |= packed(int(table["choices"][mover]), mover)
            if not ready:
                break
            if log.shape[1]:
                log[index, logged[index]] = move
                logged[index] += 1
            note_habits(table, habits[index])
            resolve(table)
            if table["dense"] or table["status"] != LIVE:
                for seat in range(table["num_players"]):
                    rewards[index, seat] += reward(table, seat)
            if table["status"] != LIVE:
                note_outcome(table, habits[index])
