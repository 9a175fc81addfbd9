"""The kernels of a single `Game`, whose record is a `bytearray`. `kernels` has the conventions.

Those that take a user's argument handle a plain, valid `int` and refuse all else, changing nothing.
`Game` then converts the argument, or says what is wrong with it.
"""

from gopoo_env.engine.bits import count_bits
from gopoo_env.engine.contract import conceal, deal, mover_count, observe
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.kernels import Bytes1, Floats1, Int, Seed, encode, write_mask
from gopoo_env.engine.objects import (
    Object,
    new_bytes,
    new_floats,
    new_list,
    new_none,
    new_pair,
    set_item,
    small_int,
    state_in,
    tuple_item,
    tuple_length,
)
from gopoo_env.engine.record import FIXED_RACE_SHIFT, LIVE, NOBODY, SEATS, State, packed, unpacked
from gopoo_env.engine.referee import begin, legal_for, resolve, update_legal_actions

ACTIONS = FEATURES = 0  # the linker fills these in
NEXT_BITS = 3  # enough for a seat, or for SEATS, which means that the game is over


def start_one(record: Object, seed: Seed) -> None:
    begin(state_in(record), seed)


def deal_one(record: Object, cards: Bytes1) -> None:
    """Replaces the deal just made."""
    state = state_in(record)
    for place in range(len(cards)):
        state["deck"][place] = cards[place]
    deal(state)
    update_legal_actions(state)


def step_one(record: Object, move: Int) -> int:
    """Plays a packed move, unchecked. Returns `move << NEXT_BITS | the first seat to act next`."""
    return play_packed(state_in(record), move)


def try_step_one(record: Object, actions: Object) -> int:
    """Plays a tuple with a legal action for each mover, as `step_one` does. Else it returns -1."""
    state, move = state_in(record), 0
    if tuple_length(actions) != mover_count(state):
        return -1
    for mover in range(mover_count(state)):
        action = small_int(tuple_item(actions, mover))
        if not (0 <= action < ACTIONS and int(state["legal"][mover]) >> action & 1):
            return -1
        move |= packed(action, mover)
    return play_packed(state, move)


@rule
def play_packed(state: State, move: int) -> int:
    for mover in range(mover_count(state)):
        state["choices"][mover] = unpacked(move, mover)
    state["fixed_race"] = (move >> FIXED_RACE_SHIFT) - 1
    resolve(state)
    return move << NEXT_BITS | (int(state["mover"]) if state["status"] == LIVE else SEATS)


def observe_one(record: Object, given_seat: Object, scale: Floats1) -> Object:
    """A seat's full observation and its mask, or None."""
    state, seat = state_in(record), small_int(given_seat)
    if not 0 <= seat < state["num_players"]:
        return new_none()
    (observation, entries), (mask, flags) = new_floats(FEATURES), new_bytes(ACTIONS)
    observe(state, seat, entries)
    encode(entries, scale, entries)
    write_mask(int(legal_for(state, seat)), flags)
    return new_pair(observation, mask)


def list_legal_one(record: Object, given_seat: Object) -> Object:
    """A seat's legal actions as a list, or None."""
    state, seat = state_in(record), small_int(given_seat)
    if not 0 <= seat < state["num_players"]:
        return new_none()
    legal = int(legal_for(state, seat))
    actions = new_list(count_bits(legal))
    for index in range(count_bits(legal)):
        lowest = legal & -legal
        set_item(actions, index, count_bits(lowest - 1))
        legal -= lowest
    return actions


def conceal_one(record: Object, seat: Int) -> None:
    state = state_in(record)
    state["seed"] = 0
    state["quickest"] = NOBODY
    for mover in range(mover_count(state)):
        if state["mover"] + mover != seat:
            state["legal"][mover] = 0
    conceal(state, seat)
