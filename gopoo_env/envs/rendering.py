"""The render modes, for every environment."""

import warnings
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gopoo_env._checks import brief, one_of, whole_number
from gopoo_env._extras import needs_extra
from gopoo_env.games.game import Game
from gopoo_env.games.scene import Scene
from gopoo_env.games.text.wording import Words, checked_language

if TYPE_CHECKING:
    from gopoo_env.render.window import Window

RENDER_MODES = ("ansi", "human", "rgb_array")
LIST_MODES = ("ansi_list", "rgb_array_list")  # `render` gives the frames since it was last called
RENDER_FPS = 2
SPECTATOR = "spectator"


class Renderer:
    """Shows the acting seat's view, unless `view` names a seat or the spectator."""

    def __init__(
        self, mode: str | None = None, view: int | str | None = None, language: str = "en"
    ) -> None:
        self.mode = None if mode is None else one_of("render_mode", mode, RENDER_MODES + LIST_MODES)
        self.view = view
        self.language = checked_language(language)
        self._window: Window | None = None
        self._may_open_window = self.mode == "human"
        self.follows = self.mode in ("human", *LIST_MODES)  # whether `follow` needs calling
        self._frames: dict[int, list[Any]] = {}  # by env
        if self.mode in ("rgb_array", "rgb_array_list"):
            with needs_extra("render", "render_mode='rgb_array'"):
                import PIL  # noqa: F401

    @classmethod
    def take_from(cls, options: dict[str, Any]) -> Self:
        """Removes the rendering arguments from an environment's options."""
        return cls(
            options.pop("render_mode", None),
            options.pop("render_view", None),
            options.pop("render_language", "en"),
        )

    def check_view(self, num_players: int) -> None:
        if isinstance(self.view, str) and self.view != SPECTATOR:
            raise ValueError(f"render_view is a seat number or 'spectator', not {brief(self.view)}")
        if self.view is not None and not isinstance(self.view, str):
            self.view = whole_number("render_view", self.view, 0, num_players - 1)

    def follow(self, game: Game, acting_seat: int, is_new: bool, env: int = 0) -> None:
        """Shows or keeps the frame after a deal or a step. A deal drops the last game's frames."""
        frame = self._draw(game, acting_seat, env)
        if is_new:
            self._frames.pop(env, None)
        if self.mode in LIST_MODES:
            self._frames.setdefault(env, []).append(frame)

    def render(self, game: Game, acting_seat: int, env: int = 0) -> Any:
        if self.mode is None:
            return warn_of_no_mode()
        if self.mode in LIST_MODES:
            return self._frames.pop(env, [])
        return self._draw(game, acting_seat, env)

    def _draw(self, game: Game, acting_seat: int, env: int) -> Any:
        """Of several envs, a window shows the first."""
        viewer = acting_seat if self.view is None else self.view
        scene = Scene.of_game(game, None if isinstance(viewer, str) else viewer)
        words = Words.for_scene(scene, self.language)
        if self.mode in ("ansi", "ansi_list"):
            return words.describe(scene)
        if self.mode != "human":
            return _frame(scene, words)
        if self._may_open_window:
            self._window, self._may_open_window = _open_window(game.spec.title), False
        if self._window is None:
            print(words.describe(scene))
        elif env == 0:
            self._window.show(_frame(scene, words))
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy opens its own window."""
        return type(self), (self.mode, self.view, self.language)


def warn_of_no_mode() -> Any:
    warnings.warn(f"to render, make the env with a render_mode from {RENDER_MODES}", stacklevel=3)


def _frame(scene: Scene, words: Words) -> np.ndarray:
    from gopoo_env.render.pictures import draw  # needs the [render] extra

    return np.array(draw(scene, words))


def _open_window(title: str) -> "Window | None":
    from gopoo_env.render.window import open_window

    try:
        return open_window(title, RENDER_FPS)
    except ImportError as error:
        warnings.warn(f"Showing text instead. {error}", stacklevel=2)
        return None
