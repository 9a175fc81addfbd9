"""Classifies decisions by the kind of move and by the stage of the game."""

from collections.abc import Callable

import numpy as np

from gopoo_env.games.gopoo import cards as gopoo
from gopoo_env.games.poopyhead import cards as poopyhead
from gopoo_env.games.setup import Setup

STAGES = ("early", "middle", "late")  # Each is a third of the game.
FORFEIT = "forfeit"

Fields = dict[str, np.ndarray]


def kind_of(setup: Setup, action: int) -> str:
    """In Go Poo! it is draw, ask, give or attack; in Poopyhead, wait, play or press."""
    return setup.spec.action_names[action].split()[0]


def stages_of(setup: Setup, observations: np.ndarray) -> list[str]:
    progress = PROGRESS[setup.spec.name](setup, setup.observed.decode(observations))
    thirds = np.minimum(progress * len(STAGES), len(STAGES) - 1).astype(int)
    return [STAGES[third] for third in thirds]


def _share_drawn(setup: Setup, observed: Fields) -> np.ndarray:
    """The share of the draw pile, which the game calls the toilet, that has been drawn."""
    dealt = gopoo.HAND_SIZE * setup.num_players
    return 1 - observed["toilet"] / (int(setup.deck_counts.sum()) - dealt)


def _share_of_rounds(setup: Setup, observed: Fields) -> np.ndarray:
    cards = poopyhead.HAND_SIZE * setup.num_players
    rounds_left = observed["rounds_left"] - observed["played"].sum(axis=(1, 2)) / cards
    return 1 - rounds_left / setup.options.to_dict()["rounds"]


# How far a game has gone, from 0 to 1.
PROGRESS: dict[str, Callable[[Setup, Fields], np.ndarray]] = {
    "gopoo": _share_drawn,
    "poopyhead": _share_of_rounds,
}
