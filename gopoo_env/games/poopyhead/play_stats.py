"""Tallies of how a Poopyhead seat plays, for reports."""

from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.games.poopyhead.cards import PRESS, WAIT
from gopoo_env.games.poopyhead.rules import playable_bits
from gopoo_env.games.poopyhead.state import State

# Only a wait with a playable card in hand counts. A call is false if another seat could play.
PLAY_STATS = ("plays", "waits", "calls", "false calls", "piles")
PLAYS, WAITS, CALLS, FALSE_CALLS, PILES = range(5)


@rule
def count_actions(state: State, play_stats: Counts) -> None:
    able = 0
    for seat in range(state["num_players"]):
        able |= int(playable_bits(state, seat) != 0) << seat
    for seat in range(state["num_players"]):
        if state["choices"][seat] == PRESS:
            play_stats[seat, CALLS] += 1
            play_stats[seat, FALSE_CALLS] += able != 0
        elif state["choices"][seat] == WAIT:
            play_stats[seat, WAITS] += able >> seat & 1
        else:
            play_stats[seat, PLAYS] += 1


@rule
def count_outcome(state: State, play_stats: Counts) -> None:
    for seat in range(state["num_players"]):
        play_stats[seat, PILES] += state["piles"][seat]
