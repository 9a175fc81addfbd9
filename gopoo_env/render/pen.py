"""Outlined, cartoon shapes on a sheet of 100 by 100 units."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from PIL import Image, ImageDraw

INK, WHITE = "#3b2a22", "#ffffff"
OUTLINE = 2.6
OVERSAMPLING = 4  # Pillow's shapes have hard edges, so they are drawn large and shrunk

Point = tuple[float, float]


@dataclass(frozen=True)
class Pen:
    """Paths are flat lists of coordinates: x, y, x, y, ..."""

    sheet: ImageDraw.ImageDraw
    unit: Point  # pixels, across and down
    origin: Point = (0, 0)

    def at(self, left: float, top: float, width: float, height: float | None = None) -> Self:
        """A pen whose 100 by 100 units map to this rectangle of the current sheet."""
        unit = (self.unit[0] * width / 100, self.unit[1] * (height or width) / 100)
        return replace(self, unit=unit, origin=self._pixels([left, top])[0])

    def oval(
        self,
        x: float,
        y: float,
        across: float,
        down: float,
        fill: str | None,
        edge: str | None = INK,
    ) -> None:
        self.shape(_around(x, y, across, down, 0, 360), fill, edge)

    def dot(self, x: float, y: float, radius: float, fill: str = INK) -> None:
        self.oval(x, y, radius, radius, fill, None)

    def box(
        self, corners: Sequence[float], radius: float, fill: str, edge: str | None = INK
    ) -> None:
        left, top, right, bottom = corners
        path = [
            *_around(right - radius, bottom - radius, radius, radius, 0, 90),
            *_around(left + radius, bottom - radius, radius, radius, 90, 180),
            *_around(left + radius, top + radius, radius, radius, 180, 270),
            *_around(right - radius, top + radius, radius, radius, 270, 360),
        ]
        self.shape(path, fill, edge)

    def shape(self, path: Sequence[float], fill: str | None, edge: str | None = INK) -> None:
        if fill:
            self.sheet.polygon(self._pixels(path), fill)
        if edge:
            self.line([*path, *path[:2]], edge)

    def blob(self, path: Sequence[float], fill: str, edge: str | None = INK) -> None:
        """A shape with its corners rounded away."""
        self.shape(_smoothed(path, closed=True), fill, edge)

    def slice(self, x: float, y: float, across: float, down: float, start: int, fill: str) -> None:
        """Half an oval, clockwise from `start` degrees: 0 gives a bowl and 180 a dome."""
        self.shape(_around(x, y, across, down, start, start + 180), fill)

    def star(
        self, x: float, y: float, radii: Point, rays: int, fill: str, edge: str | None = INK
    ) -> None:
        self.shape(spikes(x, y, radii, rays), fill, edge)

    def line(self, path: Sequence[float], colour: str = INK, width: float = OUTLINE) -> None:
        points, radius = self._pixels(path), width * sum(self.unit) / 4
        self.sheet.line(points, colour, round(2 * radius))
        for x, y in points:
            self.sheet.ellipse((x - radius, y - radius, x + radius, y + radius), colour)

    def curve(self, path: Sequence[float], colour: str = INK, width: float = OUTLINE) -> None:
        self.line(_smoothed(path, closed=False), colour, width)

    def tube(self, path: Sequence[float], fill: str, width: float) -> None:
        """A thick curve with an outline."""
        self.curve(path, INK, width + 2 * OUTLINE)
        self.curve(path, fill, width)

    def _pixels(self, path: Sequence[float]) -> list[Point]:
        (left, top), (across, down) = self.origin, self.unit
        return [(left + x * across, top + y * down) for x, y in _pairs(path)]


@functools.lru_cache(maxsize=1024)
def sprite(paint: Callable[..., None], size: int, *arguments: Any) -> Image.Image:
    """What `paint(pen, *arguments)` draws, as a square picture that callers must not change."""
    large = Image.new("RGBA", (size * OVERSAMPLING, size * OVERSAMPLING))
    unit = large.width / 100
    paint(Pen(ImageDraw.Draw(large), (unit, unit)), *arguments)
    return large.reduce(OVERSAMPLING)


def spikes(x: float, y: float, radii: Point, rays: int) -> list[float]:
    """A path that alternates between two distances from a point."""
    path = []
    for corner in range(2 * rays):
        angle, radius = math.pi * corner / rays, radii[corner % 2]
        path += [x + radius * math.sin(angle), y - radius * math.cos(angle)]
    return path


def _around(x: float, y: float, across: float, down: float, start: int, end: int) -> list[float]:
    angles = [math.radians(angle) for angle in range(start, end + 1, 10)]
    return [value for a in angles for value in (x + across * math.cos(a), y + down * math.sin(a))]


def _pairs(path: Sequence[float]) -> list[Point]:
    return list(zip(path[::2], path[1::2], strict=True))


def _smoothed(path: Sequence[float], closed: bool) -> list[float]:
    """Chaikin's method: cut every corner, a few times over."""
    for _ in range(3):
        points = _pairs([*path, *path[:2]] if closed else path)
        cut = [
            value
            for (x, y), (next_x, next_y) in zip(points, points[1:], strict=False)  # noqa: RUF007
            for share in (0.25, 0.75)
            for value in (x + share * (next_x - x), y + share * (next_y - y))
        ]
        path = cut if closed else [*path[:2], *cut, *path[-2:]]
    return list(path)
