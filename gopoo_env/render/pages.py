"""By game, the module that describes a position for a review's HTML page."""

from types import ModuleType

from gopoo_env.render.gopoo import page as gopoo
from gopoo_env.render.poopyhead import page as poopyhead

PAGE_VIEWS: dict[str, ModuleType] = {"gopoo": gopoo, "poopyhead": poopyhead}
