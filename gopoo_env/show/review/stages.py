"""How decisions are sorted: by the kind of move, and by the stage of the game."""

from collections.abc import Callable

import numpy as np

from gopoo_env.games.gopoo import cards as gopoo
from gopoo_env.games.poopyhead import cards as poopyhead
from gopoo_env.games.setup import Setup

STAGES = ("early", "middle", "late")  # thirds
FORFEIT = "forfeit"

Fields = dict[str, np.ndarray]


def kind_of(setup: Setup, action: int) -> str:
    """draw, ask, give or attack; wait, play or press."""
    return setup.spec.action_names[action].split()[0]


def stages_of(setup: Setup, observations: np.ndarray) -> list[str]:
    progress = PROGRESS[setup.spec.name](setup, setup.observed.decode(observations))
    thirds = np.minimum(progress * len(STAGES), len(STAGES) - 1).astype(int)
    return [STAGES[third] for third in thirds]


def _share_drawn(setup: Setup, seen: Fields) -> np.ndarray:
    dealt = gopoo.HAND_SIZE * setup.num_players
    return 1 - seen["toilet"] / (int(setup.deck_counts.sum()) - dealt)


def _share_of_rounds(setup: Setup, seen: Fields) -> np.ndarray:
    cards = poopyhead.HAND_SIZE * setup.num_players
    rounds_left = seen["rounds_left"] - seen["played"].sum(axis=(1, 2)) / cards
    return 1 - rounds_left / setup.options.to_dict()["rounds"]


PROGRESS: dict[str, Callable[[Setup, Fields], np.ndarray]] = {
    "gopoo": _share_drawn,
    "poopyhead": _share_of_rounds,
}
