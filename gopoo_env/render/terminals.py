"""By game, the module that draws a position in a terminal."""

from types import ModuleType

from gopoo_env.render.gopoo import terminal as gopoo
from gopoo_env.render.poopyhead import terminal as poopyhead

TERMINAL_VIEWS: dict[str, ModuleType] = {"gopoo": gopoo, "poopyhead": poopyhead}
