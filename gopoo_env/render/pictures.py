"""A picture of any game's table. It needs the [render] extra."""

from collections.abc import Callable

from PIL import Image

from gopoo_env.games.scene import Scene
from gopoo_env.games.text.wording import Words
from gopoo_env.render.gopoo import picture as gopoo
from gopoo_env.render.poopyhead import picture as poopyhead

PAINTERS: dict[str, Callable[..., Image.Image]] = {"gopoo": gopoo.draw, "poopyhead": poopyhead.draw}


def draw(scene: Scene, words: Words) -> Image.Image:
    return PAINTERS[scene.setup.spec.name](scene, words)
