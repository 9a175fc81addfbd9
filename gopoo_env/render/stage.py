"""What both games' pictures share: a mat for each seat, card backs, and the panel of events."""

from collections.abc import Callable, Sequence

from PIL import Image

from gopoo_env.games.scene import Scene
from gopoo_env.games.text.wording import Words
from gopoo_env.render import art
from gopoo_env.render.canvas import Box, Canvas, can_write, spread, text_width
from gopoo_env.render.pen import INK, WHITE, Pen

WIDTH, HEIGHT = 960, 688  # multiples of 16, as video encoders like
MARGIN = 10
FELT, MAT, FAINT, BACK = "#2f8f83", "#fff6e2", "#75655a", "#6a5acd"
FAR = Box(MARGIN, MARGIN, WIDTH - 2 * MARGIN, 212)
MIDDLE = Box(MARGIN, 232, WIDTH - 2 * MARGIN, 150)
NEAR = Box(MARGIN, 392, WIDTH - 2 * MARGIN, 286)
SMALL_CARD = (34, 46)


class Stage(Canvas):
    """The viewer sits at the bottom, and the others along the top, clockwise from the left."""

    def __init__(self, scene: Scene, words: Words) -> None:
        super().__init__(WIDTH, HEIGHT, FELT)
        if not all(map(can_write, words.names)):
            words = Words.for_scene(scene, words.language)
        self.scene, self.words = scene, words
        near, *far = scene.seats
        width = (FAR.width + MARGIN) // len(far) - MARGIN
        self.mats = {near: NEAR} | {
            seat: FAR._replace(left=FAR.left + place * (width + MARGIN), width=width)
            for place, seat in enumerate(far)
        }

    def frame(self) -> Image.Image:
        return self.image.convert("RGB")

    def has_won(self, seat: int) -> bool:
        result = self.scene.result
        return result is not None and not result.truncated and seat in result.winners

    def mat(self, seat: int, lit: bool) -> Box:
        lit = lit or self.has_won(seat)
        self.box(self.mats[seat], 16, MAT, art.GOLD if lit else None, 6)
        return self.mats[seat]

    def tag(
        self,
        left: float,
        y: int,
        text: str,
        fill: str,
        icon: Callable[[Pen], None] | None = None,
        colour: str = INK,
    ) -> float:
        """A word in a pill. Returns where the next one may start."""
        indent = 24 if icon else 9
        box = Box(round(left), y - 10, indent + text_width(text, 13) + 9, 21)
        self.box(box, 10, fill)
        if icon:
            self.art(icon, box.left + 14, y, 15)
        self.text(box.left + indent, y, text, 13, colour, "l")
        return box.right + 4

    def small_hand(self, box: Box, count: int, faces: Sequence[Image.Image] | None) -> None:
        """Draws an opponent's cards, face down if `faces` is None."""
        width, height = SMALL_CARD
        for place, left in enumerate(spread(count, box.left, box.width, width, 2)):
            if faces is None:
                self.box(Box(round(left), box.top, width, height), 5, BACK, WHITE)
                self.art(art.poo, left + width / 2, box.top + height / 2, 22, "#b9b0f5")
            else:
                self.paste(faces[place], left, box.top)

    def event_panel(self, left: int) -> None:
        """Draws the latest events, or the final scores, above a status line."""
        scene, words = self.scene, self.words
        panel = MIDDLE._replace(left=left, width=MIDDLE.right - left)
        self.box(panel, 16, WHITE)
        x, room = panel.centre[0], panel.width - 28
        self.box(Box(left + 6, panel.bottom - 36, panel.width - 12, 30), 12, "#ffeeb3")
        self.text(x, panel.bottom - 21, words.status(scene), 17, room=room)
        told = [words.event(event) for event in words.worth_telling(scene.history)[-3:]]
        if scene.result is not None:
            step = min(30, 104 // len(scene.seats))
            for row, seat in enumerate(scene.seats):
                y = panel.top + 58 + step * (row - (len(scene.seats) - 1) / 2)
                self.art(art.animal, left + 28, y, 24, seat)
                line = words.labelled(words.who(seat), words.score_sum(scene, seat))
                self.text(left + 46, y, line, 17, align="l", room=panel.width - 60)
        elif told:
            for row, earlier in enumerate(reversed(told[:-1])):
                self.text(x, panel.top + 37 - 20 * row, earlier, 15, FAINT, room=room)
            self.paragraph(Box(left + 14, panel.top + 52, room, 58), told[-1], 23)
