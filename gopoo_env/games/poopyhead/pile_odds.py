"""Monte Carlo estimates of who loses the round after each action, if all then play as `smart`.

Actions differ by a percentage point or two, so most of this is variance reduction. All actions
share the same deals and chance outcomes (common random numbers), and the action's own race is
averaged over exactly, not sampled.
"""

from typing import Any

import numpy as np

from gopoo_env.engine.bits import count_bits, nth_bit
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.kernels import Floats3, Int, Ints1, Ints2, Seed, States, copy_state
from gopoo_env.engine.random_streams import Bits, bits_at
from gopoo_env.engine.record import LIVE, NOBODY, seat_after
from gopoo_env.games.poopyhead.cards import PLAY, PRESS, WAIT
from gopoo_env.games.poopyhead.hidden import conceal, determinize
from gopoo_env.games.poopyhead.rules import followers, legal_bits, play, playable_bits
from gopoo_env.games.poopyhead.state import State

CONCEALED, DEALT, PLAYED = range(3)  # indices of the scratch states
SCRATCH_STATES = 3


def count_piles(
    positions: Ints2,
    seats: Ints1,
    deals: Int,
    seed: Seed,
    scratch: States,
    scratch_words: Ints2,
    probabilities: Floats3,
) -> None:
    """Adds to the (N, actions, seats) `probabilities`, with seats clockwise from the acting one."""
    concealed, dealt, played = scratch[CONCEALED], scratch[DEALT], scratch[PLAYED]
    for row in range(len(positions)):
        seat = seats[row]
        copy_state(positions[row], scratch_words[CONCEALED])
        conceal(concealed, seat)
        concealed["rounds_left"] = 1
        for other in range(concealed["num_players"]):
            concealed["piles"][other] = 0
        moves = legal_bits(concealed, seat) & ~(1 << WAIT)
        for deal in range(deals):
            stream = bits_at(seed, row * deals + deal)
            copy_state(scratch_words[CONCEALED], scratch_words[DEALT])
            dealt["seed"] = bits_at(stream, 0)
            determinize(dealt, seat, bits_at(stream, 1))
            # A seat that loses the race might as well have waited.
            copy_state(scratch_words[DEALT], scratch_words[PLAYED])
            if_slower = pile_taker(played, seat, WAIT, stream)
            probabilities[row, WAIT, if_slower] += 1 / deals
            for number in range(count_bits(moves)):
                move = nth_bit(moves, number)
                copy_state(scratch_words[DEALT], scratch_words[PLAYED])
                quickest = 1 / (1 + rivals(dealt, seat, move))
                probabilities[row, move, pile_taker(played, seat, move, stream)] += quickest / deals
                probabilities[row, move, if_slower] += (1 - quickest) / deals


@rule
def rivals(state: State, seat: int, move: int) -> int:
    """How many other seats race against this move: to play a card, or to press the cushion."""
    count = 0
    for steps in range(1, state["num_players"]):
        count += (move == PRESS) | (playable_bits(state, seat_after(state, seat, steps)) != 0)
    return count


@rule
def pile_taker(state: State, seat: int, move: int, stream: Bits) -> int:
    """Rolls out the round, with `seat` winning this race. Returns the loser, counted from it."""
    tie_breaks: Any = np.int64(bits_at(stream, 2) >> np.uint64(1))
    choose_at_once(state, tie_breaks)
    state["choices"][seat], state["fixed_race"] = move, seat
    play(state)
    state["fixed_race"] = NOBODY
    while state["status"] == LIVE:
        tie_breaks >>= 1
        choose_at_once(state, tie_breaks)
        play(state)
    taker = 0
    for steps in range(state["num_players"]):
        taker += steps * state["piles"][seat_after(state, seat, steps)]
    return taker


@rule
def choose_at_once(state: State, tie_breaks: int) -> None:
    """Chooses as `smart` does, but from the hands: observing would take most of the time."""
    one, two = followers(int(state["top"]))
    for seat in range(state["num_players"]):
        ones, twos = state["hand"][seat, one], state["hand"][seat, two]
        kind = one if ones + (tie_breaks & 1) > twos else two
        state["choices"][seat] = PLAY + kind if ones + twos else PRESS
