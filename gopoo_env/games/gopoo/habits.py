"""Tallies of how a Go Poo! seat plays, for reports."""

from gopoo_env.engine.jit.decorators import Counts, Table, rule
from gopoo_env.games.gopoo.cards import DRAW, GIVE, VALUES

HABITS = ("draws", "asks", "gifts", "attacks", "stories")
STORIES = HABITS.index("stories")


@rule
def note_habits(table: Table, habits: Counts) -> None:
    action = table["choices"][0]
    # The first four habits are in the order of their actions.
    habits[
        table["mover"], int(action > DRAW) + int(action > GIVE) + int(action > GIVE + VALUES)
    ] += 1


@rule
def note_outcome(table: Table, habits: Counts) -> None:
    for seat in range(table["num_players"]):
        habits[seat, STORIES] += table["story_counts"][seat]
