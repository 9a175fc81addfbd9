"""A desktop window for `render_mode="human"`."""

import os
import sys
import time
from typing import Any

import numpy as np

from gopoo_env._extras import needs_extra

NO_SCREEN = ("dummy", "offscreen")  # SDL's drivers that show nothing


class Window:
    """Shows frames at a pace that people can follow. Once the user closes it, it shows nothing."""

    def __init__(self, pygame: Any, title: str, fps: int) -> None:
        self._pygame = pygame
        self._title = title
        self._seconds = 1 / fps
        self._due = 0.0
        self._dismissed = False

    def show(self, frame: np.ndarray) -> None:
        if self._dismissed:
            return
        pygame = self._pygame
        picture = pygame.surfarray.make_surface(frame.swapaxes(0, 1))
        if pygame.display.get_surface() is None:  # not yet opened, or closed by another env
            pygame.display.init()
            pygame.display.set_mode(picture.get_size())
        while True:
            if any(event.type == pygame.QUIT for event in pygame.event.get()):
                self._dismissed = True
                return self.close()
            if time.monotonic() >= self._due:
                break
            time.sleep(0.01)
        pygame.display.set_caption(self._title)
        pygame.display.get_surface().blit(picture, (0, 0))
        pygame.display.flip()
        self._due = time.monotonic() + self._seconds

    def close(self) -> None:
        self._pygame.display.quit()


def open_window(title: str, fps: int) -> Window | None:
    """None where there is no display. Raises ImportError without the extra."""
    named = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")))
    if sys.platform == "linux" and not named:
        return None
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    with needs_extra("render", "A window"):
        import PIL  # noqa: F401
        import pygame

    try:
        pygame.display.init()
    except pygame.error:
        return None
    return None if pygame.display.get_driver() in NO_SCREEN else Window(pygame, title, fps)
