"""Tallies of how a Go Poo! seat plays, for reports."""

from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.games.gopoo.cards import ASK, FIRST_ATTACK, FIRST_GIFT
from gopoo_env.games.gopoo.state import State

PLAY_STATS = ("draws", "asks", "gifts", "attacks", "stories")
STORIES = PLAY_STATS.index("stories")


@rule
def count_actions(state: State, play_stats: Counts) -> None:
    action = int(state["choices"][0])
    # Counted without a branch: the first four statistics are in the order of their actions.
    stat = int(action >= ASK) + int(action >= FIRST_GIFT) + int(action >= FIRST_ATTACK)
    play_stats[state["mover"], stat] += 1


@rule
def count_outcome(state: State, play_stats: Counts) -> None:
    for seat in range(state["num_players"]):
        play_stats[seat, STORIES] += state["story_counts"][seat]
