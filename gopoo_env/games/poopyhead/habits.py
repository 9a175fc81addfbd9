"""Tallies of how a Poopyhead seat plays, for reports."""

from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.games.poopyhead.cards import PRESS, WAIT
from gopoo_env.games.poopyhead.rules import playable_bits
from gopoo_env.games.poopyhead.state import Table

# Only a wait with a playable card in hand counts. A call is false if another seat could play.
HABITS = ("plays", "waits", "calls", "false calls", "piles")
PLAYS, WAITS, CALLS, FALSE_CALLS, PILES = range(5)


@rule
def note_habits(table: Table, habits: Counts) -> None:
    able = 0
    for seat in range(table["num_players"]):
        able |= int(playable_bits(table, seat) != 0) << seat
    for seat in range(table["num_players"]):
        if table["choices"][seat] == PRESS:
            habits[seat, CALLS] += 1
            habits[seat, FALSE_CALLS] += able != 0
        elif table["choices"][seat] == WAIT:
            habits[seat, WAITS] += able >> seat & 1
        else:
            habits[seat, PLAYS] += 1


@rule
def note_outcome(table: Table, habits: Counts) -> None:
    for seat in range(table["num_players"]):
        habits[seat, PILES] += table["piles"][seat]
