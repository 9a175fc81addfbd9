"""A Pillow image with methods to draw boxes, sprites and text. Coordinates are in pixels."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image, ImageDraw, ImageFont

from gopoo_env.render.pen import INK, OVERSAMPLING, sprite

FONT = Path(__file__).with_name("letters.otf")
SMALLEST_TEXT = 9
# A line may break after a space or a Chinese character, but not before punctuation.
UNBREAKABLE = re.compile(r"[“（]*(?:[!-~]+|.)[，。！？：；、”）…]* *")


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def centre(self) -> tuple[int, int]:
        return self.left + self.width // 2, self.top + self.height // 2


class Canvas:
    def __init__(self, width: int, height: int, colour: str | None = None) -> None:
        self.image = Image.new("RGBA", (width, height), colour)
        self._sheet = ImageDraw.Draw(self.image)

    def paste(self, picture: Image.Image, left: float, top: float) -> None:
        self.image.alpha_composite(picture, (round(left), round(top)))

    def art(self, paint: Callable[..., None], x: float, y: float, size: int, *args: Any) -> None:
        """A pen drawing, centred on a point."""
        self.paste(sprite(paint, size, *args), x - size / 2, y - size / 2)

    def box(
        self, box: Box, radius: int, fill: str | None, edge: str | None = None, width: int = 2
    ) -> None:
        self.paste(_rounded(box.width, box.height, radius, fill, edge, width), box.left, box.top)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: int,
        colour: str = INK,
        align: str = "m",
        room: float | None = None,
    ) -> int:
        """Draws one line centred on `y`, shrunk to the width `room`, and returns its width.

        `align` is "l", "m" or "r".
        """
        while room and size > SMALLEST_TEXT and text_width(text, size) > room:
            size -= 1
        while room and len(text) > 2 and text_width(text, size) > room:
            text = text[:-2] + "…"
        baseline = round(y + 0.37 * size)
        self._sheet.text((round(x), baseline), text, colour, font(size), anchor=f"{align}s")
        return text_width(text, size)

    def paragraph(self, box: Box, text: str, size: int, colour: str = INK) -> None:
        """Wrapped, shrunk to fit, and centred in the box."""
        lines = _wrapped(text, size, box.width)
        while size > SMALLEST_TEXT and len(lines) * 1.25 * size > box.height:
            size -= 1
            lines = _wrapped(text, size, box.width)
        x, y = box.centre
        for row, line in enumerate(lines):
            level = y + 1.25 * size * (row - (len(lines) - 1) / 2)
            self.text(x, level, line, size, colour, room=box.width)


def spread(count: int, left: float, room: float, width: float, gap: float = 4) -> list[float]:
    """The left edges of `count` items in a row, which overlap if `room` is too narrow."""
    step = min(width + gap, max(room - width, 0) / max(count - 1, 1))
    return [left + step * place for place in range(count)]


@functools.cache
def font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONT, size, layout_engine=ImageFont.Layout.BASIC)


@functools.lru_cache(maxsize=4096)
def text_width(text: str, size: int) -> int:
    return round(font(size).getlength(text))


@functools.lru_cache(maxsize=1024)
def can_write(text: str) -> bool:
    """The font has Western letters, and only the Chinese that the games use."""
    missing = bytes(font(20).getmask("\U0010ffff"))
    return all(bytes(font(20).getmask(letter)) != missing for letter in set(text))


def _wrapped(text: str, size: int, room: int) -> list[str]:
    lines = [""]
    for piece in UNBREAKABLE.findall(text):
        if lines[-1] and text_width((lines[-1] + piece).rstrip(), size) > room:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines]


@functools.lru_cache(maxsize=256)
def _rounded(
    width: int, height: int, radius: int, fill: str | None, edge: str | None, thickness: int
) -> Image.Image:
    large = Image.new("RGBA", (width * OVERSAMPLING, height * OVERSAMPLING))
    corners = (0, 0, large.width - 1, large.height - 1)
    ImageDraw.Draw(large).rounded_rectangle(
        corners, radius * OVERSAMPLING, fill, edge, thickness * OVERSAMPLING
    )
    return large.reduce(OVERSAMPLING)
