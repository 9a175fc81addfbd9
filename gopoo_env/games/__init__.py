"""The games: their rules, observations, bots and text. Nothing here imports an RL library."""

from typing import NamedTuple

from gopoo_env.games import gopoo, poopyhead
from gopoo_env.games.setup import set_up

__all__ = ["GAMES", "Entry", "set_up"]


class Entry(NamedTuple):
    """How a game is registered with Gymnasium and PettingZoo."""

    gymnasium_id: str
    parallel: bool


# By each game's name; its public module adds "_v0".
GAMES = {
    spec.name: Entry(gymnasium_id, parallel=spec.simultaneous)
    for spec, gymnasium_id in ((gopoo.Game.spec, "GoPoo-v0"), (poopyhead.Game.spec, "Poopyhead-v0"))
}
