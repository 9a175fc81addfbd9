"""The render modes, for every door."""

from typing import Any, Self

from gopoo_env._checks import brief, one_of, whole_number
from gopoo_env.games.game import Game
from gopoo_env.games.scene import Scene
from gopoo_env.games.wording import Words, checked_language

RENDER_MODES = ("ansi", "human")
RENDER_FPS = 2
SPECTATOR = "spectator"


class Renderer:
    """Shows the acting seat's view, unless `view` names a seat or the spectator."""

    def __init__(
        self, mode: str | None = None, view: int | str | None = None, language: str = "en"
    ) -> None:
        self.mode = None if mode is None else one_of("render_mode", mode, RENDER_MODES)
        self.view = view
        self.language = checked_language(language)

    @classmethod
    def take_from(cls, options: dict[str, Any]) -> Self:
        """Removes the rendering arguments from a door's options."""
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

    def require_mode(self) -> None:
        if self.mode is None:
            raise RuntimeError(f"to render, make the env with a render_mode from {RENDER_MODES}")

    def render(self, game: Game, acting_seat: int) -> Any:
        self.require_mode()
        viewer = acting_seat if self.view is None else self.view
        scene = Scene.of_game(game, None if isinstance(viewer, str) else viewer)
        text = Words.for_scene(scene, self.language).describe(scene)
        if self.mode == "ansi":
            return text
        print(text)
        return None

    def close(self) -> None:
        """Text holds nothing open."""
