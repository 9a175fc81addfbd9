"""The games, and the core they share. Nothing here knows of RL libraries."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from gopoo_env._checks import one_of

if TYPE_CHECKING:
    from gopoo_env.games.setup import Setup


class Entry(NamedTuple):
    """What the registries need to know without loading a game."""

    gymnasium_id: str
    parallel: bool


# By the name of each game's folder; its public module adds "_v0".
GAMES = {"gopoo": Entry("GoPoo-v0", False), "poopyhead": Entry("Poopyhead-v0", True)}


def set_up(game: str, /, **options: Any) -> "Setup":
    """The named game under checked options: what every door starts from."""
    name = one_of("game", game.strip().lower() if isinstance(game, str) else game, GAMES)
    return import_module(f"gopoo_env.games.{name}").Game.set_up(**options)
