"""A picture of a Poopyhead table."""

import functools
from collections.abc import Callable

from PIL import Image

from gopoo_env.games.poopyhead.cards import SYMBOL_NAMES
from gopoo_env.games.poopyhead.scene import playable_cards, top_card
from gopoo_env.games.poopyhead.words import Words
from gopoo_env.games.scene import Cards, Scene
from gopoo_env.render import art
from gopoo_env.render.canvas import Box, Canvas, spread
from gopoo_env.render.pen import INK, WHITE, Pen
from gopoo_env.render.poopyhead import COLOURS
from gopoo_env.render.stage import FAINT, MIDDLE, NEAR, SMALL_CARD, Stage

TINTS = {"orange": "#ffd9a8", "green": "#c9efb5", "blue": "#c3e0ff"}
DRAWN_PILES = 5  # on one head; the count is written too


def draw(scene: Scene, words: Words) -> Image.Image:
    stage = Stage(scene, words)
    caller = scene.flagged("caller")
    for seat in scene.seats:
        mat, hand = stage.mat(seat, lit=seat == caller), scene.hands[seat]
        count, piles = int(scene.of_seat("hand_sizes", seat)), int(scene.of_seat("piles", seat))
        left = mat.left + (132 if mat == NEAR else 104)
        _head(stage, seat, piles, mat._replace(width=left - mat.left))
        room = mat.right - left - 12
        stage.text(left, mat.top + 26, stage.words.who(seat), 20, align="l", room=room)
        counts = words.listed([words.card_count(count), words.pile_count(piles)])
        stage.text(left, mat.top + 52, counts, 15, FAINT, "l", room)
        if seat == caller:
            stage.tag(left, mat.top + 78, words.say("caller"), art.GOLD, art.pointer)
        if stage.has_won(seat):
            stage.tag(left, mat.top + 78, words.say("winner"), art.GOLD, art.crown)
        if mat == NEAR:
            _near_hand(stage, hand or (), Box(left, mat.top + 106, room, 164))
        else:
            for row, start in enumerate((0, 6)):
                faces = hand and [small_card(card) for card in hand[start : start + 6]]
                place = Box(left, mat.top + 100 + 51 * row, room, 46)
                stage.small_hand(place, min(6, max(count - start, 0)), faces or None)
    stage.text(NEAR.right - 18, NEAR.top + 26, words.progress(scene), 20, align="r")
    _symbol_order(stage, NEAR.right - 18, NEAR.top + 66)
    _pile(stage)
    _cushion(stage)
    stage.event_panel(364)
    return stage.frame()


def _head(stage: Stage, seat: int, piles: int, column: Box) -> None:
    x, size = column.centre[0] + 2, column.width - 22
    y = column.bottom - size / 2 - 12
    stage.art(art.animal, x, y, size, seat)
    drawn, lowest = min(piles, DRAWN_PILES), y - 0.48 * size
    step = min(0.42 * size, (lowest - column.top - 0.33 * size) / max(drawn - 1, 1))
    for level in range(drawn):
        stage.art(
            art.poo, x + 4 * (-1) ** level * bool(level), lowest - level * step, size * 4 // 7
        )


def _near_hand(stage: Stage, hand: Cards, area: Box) -> None:
    """Cards that can be played stick out, under an arrow."""
    playable = playable_cards(stage.scene) if stage.scene.result is None else ()
    width = min(96, max(64, area.width // max(len(hand), 1) - 3))
    lefts = spread(len(hand), area.left, area.width, width, 3)
    for card, left in zip(hand, lefts, strict=True):
        top = area.top + (14 if card in playable else 40)
        stage.paste(_named_card(stage, card, width, 122), left, top)
        if card in playable:
            stage.art(arrow_up, left + width / 2, top - 12, 22)


def _symbol_order(stage: Stage, right: int, y: int) -> None:
    order = (*SYMBOL_NAMES, SYMBOL_NAMES[0])
    for place, symbol in enumerate(reversed(order)):
        stage.art(SYMBOLS[symbol], right - 18 - 56 * place, y, 36)
        if place:
            stage.art(art.pointer, right + 10 - 56 * place, y, 12)


def _pile(stage: Stage) -> None:
    scene, place = stage.scene, Box(MIDDLE.left + 10, MIDDLE.top + 4, 102, 138)
    top = top_card(scene)
    if top is None:
        stage.box(place, 10, None, WHITE)
        stage.text(*place.centre, stage.words.say("the pile"), 20, WHITE)
    else:
        for depth in range(min(int(scene.fields["played"].sum()) - 1, 2), 0, -1):
            under = place._replace(left=place.left - 4 * depth, top=place.top + 3 * depth)
            stage.box(under, 10, WHITE, INK, 1)
        stage.paste(_named_card(stage, top, place.width, place.height), place.left, place.top)
    if scene.result is None:
        stage.text(place.right + 38, MIDDLE.top + 16, stage.words.say("next"), 16, WHITE)
        for row, card in enumerate(playable_cards(scene)):
            stage.paste(small_card(card), place.right + 21, MIDDLE.top + 36 + 52 * row)


def _cushion(stage: Stage) -> None:
    seconds = int(stage.scene.fields["window"]) if stage.scene.result is None else 0
    x, y = 276, MIDDLE.top + 62
    stage.art(cushion, x, y, 140, bool(seconds))
    if seconds:
        stage.text(x - 11, y + 19, str(seconds), 48)
    stage.text(x - 10, MIDDLE.bottom - 12, stage.words.say("cushion"), 16, WHITE)


def _named_card(stage: Stage, card: str, width: int, height: int) -> Image.Image:
    symbol, colour = map(stage.words.say, card.split("-"))
    return large_card(card, symbol, colour, width, height)


@functools.lru_cache(maxsize=512)
def large_card(
    card: str, symbol_name: str, colour_name: str, width: int, height: int
) -> Image.Image:
    symbol, colour = card.split("-")
    canvas = Canvas(width, height)
    canvas.box(Box(0, 0, width, height), 10, COLOURS[colour], INK, 1)
    canvas.box(Box(4, 24, width - 8, height - 28), 7, TINTS[colour])
    canvas.art(badge, 12, 13, 15, colour)
    canvas.text(21, 13, colour_name, 14, WHITE, "l", width - 24)
    canvas.art(SYMBOLS[symbol], width / 2, height / 2 + 1, min(width - 12, height - 52))
    canvas.text(width / 2, height - 16, symbol_name, 15, room=width - 12)
    return canvas.image


@functools.cache
def small_card(card: str) -> Image.Image:
    symbol, colour = card.split("-")
    width, height = SMALL_CARD
    canvas = Canvas(width, height)
    canvas.box(Box(0, 0, width, height), 5, COLOURS[colour], INK, 1)
    canvas.box(Box(2, 15, width - 4, height - 17), 4, TINTS[colour])
    canvas.art(badge, 10, 8, 12, colour)
    canvas.art(SYMBOLS[symbol], width / 2, 29, 28)
    return canvas.image


def badge(pen: Pen, colour: str) -> None:
    """Each colour has a shape, for eyes that cannot tell them apart."""
    if colour == "orange":
        pen.dot(50, 50, 44, WHITE)
    elif colour == "green":
        pen.shape([50, 2, 100, 92, 0, 92], WHITE, None)
    else:
        pen.box((10, 10, 90, 90), 0, WHITE, None)


def paper(pen: Pen) -> None:
    pen.box((10, 12, 84, 64), 16, WHITE)
    pen.shape([10, 36, 62, 36, 62, 94, 53, 87, 45, 94, 36, 87, 27, 94, 19, 87, 10, 94], WHITE, None)
    pen.line([62, 38, 62, 94, 53, 87, 45, 94, 36, 87, 27, 94, 19, 87, 10, 94, 10, 34])
    pen.oval(77, 38, 15, 26, "#e9e6ef")
    pen.oval(77, 38, 6, 11, art.BROWN)
    art.face(pen, 36, 48, 11)


def wash(pen: Pen) -> None:
    skin = "#f6c79b"
    fingers = (
        [34, 62, 29, 28],
        [46, 60, 45, 18],
        [58, 60, 61, 20],
        [68, 64, 75, 34],
        [36, 78, 14, 58],
    )
    for finger in fingers:
        pen.tube(finger, skin, 10)
    pen.oval(51, 72, 25, 23, skin)
    pen.oval(51, 62, 21, 15, skin, None)
    art.face(pen, 51, 68, 9)
    for x, y, size in (
        (13, 30, 9),
        (86, 15, 9),
        (86, 72, 11),
        (20, 87, 9),
        (22, 10, 5),
        (74, 89, 7),
    ):
        pen.oval(x, y, size, size, art.WATER)
        pen.dot(x - size / 3, y - size / 3, size / 4, WHITE)


def cushion(pen: Pen, pressed: bool) -> None:
    """A whoopee cushion, with its nozzle in the air."""
    squash = 8 if pressed else 0
    pen.tube([58, 46, 72, 34, 76, 22], art.PINK, 12)
    pen.oval(77, 19, 11, 5, art.RED)
    pen.oval(42, 60 + squash / 2, 39, 31 - squash / 2, art.PINK)
    pen.oval(42, 60 + squash / 2, 33, 25 - squash / 2, "#ffc2d1", "#e06a8a")
    if pressed:
        for x, y, size in ((62, 9, 6), (93, 9, 5), (78, 6, 4)):
            pen.oval(x, y, size, size, "#d5ee9b")
    else:
        art.face(pen, 42, 54, 13)


def arrow_up(pen: Pen) -> None:
    pen.shape([50, 14, 94, 84, 6, 84], INK)


SYMBOLS: dict[str, Callable[[Pen], None]] = {
    "toilet": art.toilet,
    "poop": art.poo,
    "paper": paper,
    "wash": wash,
}
