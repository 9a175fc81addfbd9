"""Tallies of how a Go Poo! seat plays, for reports."""

from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.games.gopoo.cards import ASK, FIRST_ATTACK, FIRST_GIFT
from gopoo_env.games.gopoo.state import Table

HABITS = ("draws", "asks", "gifts", "attacks", "stories")
STORIES = HABITS.index("stories")


@rule
def note_habits(table: Table, habits: Counts) -> None:
    action = int(table["choices"][0])
    # Counted without a branch: the first four habits are in the order of their actions.
    habit = int(action >= ASK) + int(action >= FIRST_GIFT) + int(action >= FIRST_ATTACK)
    habits[table["mover"], habit] += 1


@rule
def note_outcome(table: Table, habits: Counts) -> None:
    for seat in range(table["num_players"]):
        habits[seat, STORIES] += table["story_counts"][seat]
