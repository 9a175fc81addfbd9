"""A picture of a Go Poo! table."""

import functools

from PIL import Image

from gopoo_env.games.gopoo.scene import (
    BAD,
    STORY_CATEGORIES,
    Standing,
    cards_in,
    category_of,
    points_of,
    total,
)
from gopoo_env.games.scene import Cards, Scene
from gopoo_env.games.text.wording import Words
from gopoo_env.render import art
from gopoo_env.render.canvas import Box, Canvas, spread
from gopoo_env.render.gopoo import COLOURS
from gopoo_env.render.gopoo.art import DRAWINGS
from gopoo_env.render.pen import INK, WHITE
from gopoo_env.render.stage import FAINT, MIDDLE, NEAR, SMALL_CARD, Stage

TINTS = dict(
    zip(COLOURS, ("#dcebff", "#ffe9cf", "#f6e0ff", "#d3f4f1", "#e6f5cf", "#f3d2c6"), strict=True)
)
ROW = 10  # cards that fit side by side in the near hand


def draw(scene: Scene, words: Words) -> Image.Image:
    stage = Stage(scene, words)
    for seat in scene.seats:
        standing = Standing.of(scene, seat)
        mat = stage.mat(seat, lit=standing.on_turn)
        if mat == NEAR:
            _heading(stage, seat, standing, mat._replace(width=306))
            _stories(stage, standing.stories, Box(320, mat.top + 11, 440, 46))
            _received(stage, standing.received, Box(780, mat.top + 11, 156, 46))
            _near_hand(stage, standing.hand or (), Box(22, mat.top + 64, mat.width - 24, 212))
        else:
            _heading(stage, seat, standing, mat)
            _far_seat(stage, standing, mat)
    x = MIDDLE.left + 72
    stage.art(art.toilet, x, MIDDLE.centre[1], 144)
    stage.text(x + 112, MIDDLE.top + 46, words.say("toilet"), 20, WHITE)
    stage.text(x + 112, MIDDLE.top + 92, str(scene.fields["toilet"]), 48, WHITE)
    stage.event_panel(250)
    return stage.frame()


def _heading(stage: Stage, seat: int, standing: Standing, mat: Box) -> None:
    words, result = stage.words, stage.scene.result
    stage.art(art.animal, mat.left + 34, mat.top + 33, 46, seat)
    left: float = mat.left + 64
    stage.text(left, mat.top + 21, words.who(seat), 18, align="l", room=mat.width - 134)
    y = mat.top + 45
    if stage.has_won(seat):
        stage.tag(left, y, words.say("winner"), art.GOLD, art.crown)
    if standing.on_turn:
        left = stage.tag(left, y, words.say("on turn"), art.GOLD, art.pointer)
    if standing.answering:
        left = stage.tag(left, y, words.say("answering"), art.WATER)
    if standing.skipping:
        stage.tag(left, y, words.say("skipping"), COLOURS[BAD], art.paused, WHITE)
    points = standing.face_up_points if result is None else result.scores[seat]
    stage.text(mat.right - 36, mat.top + 25, str(points), 26)
    stage.text(mat.right - 36, mat.top + 47, words.say("points"), 11, FAINT)


def _far_seat(stage: Stage, standing: Standing, mat: Box) -> None:
    words = stage.words
    rows = [Box(mat.left + 66, mat.top + 60 + 49 * n, mat.width - 78, 46) for n in range(3)]
    labels = words.card_count(standing.hand_size), words.say("stories"), words.say(BAD)
    for row, label in zip(rows, labels, strict=True):
        stage.text(mat.left + 36, row.centre[1], label, 13, FAINT, room=52)
    faces = None if standing.hand is None else [small_card(card) for card in standing.hand]
    stage.small_hand(rows[0], standing.hand_size, faces)
    _stories(stage, standing.stories, rows[1])
    _received(stage, standing.received, rows[2])


def _stories(stage: Stage, stories: tuple[Cards, ...], row: Box) -> None:
    """Each is a fan of five cards, as wide as there is room for, with its total on top."""
    width = SMALL_CARD[0]
    slot = min(row.width / max(len(stories), 1), 5 * width + 34)
    for place, story in enumerate(stories):
        start = row.left + place * slot
        lefts = spread(len(story), start, slot - 28, width, 0)
        for card, left in zip(story, lefts, strict=True):
            stage.paste(small_card(card), left, row.top)
    for place, story in enumerate(stories):
        x = round(row.left + (place + 1) * slot) - 32
        stage.box(Box(x, row.top + 18, 28, 28), 14, art.GOLD, INK)
        stage.text(x + 14, row.top + 32, str(total(story)), 15)


def _received(stage: Stage, cards: Cards, row: Box) -> None:
    lefts = spread(len(cards), row.left, row.width, SMALL_CARD[0], 2)
    for card, left in zip(cards, lefts, strict=True):
        stage.paste(small_card(card), left, row.top)


def _near_hand(stage: Stage, hand: Cards, area: Box) -> None:
    """By category. Where the row has room, an outline stands for each one that is missing."""
    slots: list[str] = []
    for category in COLOURS:
        wanted = category in STORY_CATEGORIES and stage.scene.result is None
        slots += cards_in(category, hand) or ([category] if wanted else [])
    if len(slots) > 2 * ROW:
        slots = [slot for slot in slots if slot in hand]
    half = (len(slots) + 1) // 2
    rows = [slots] if len(slots) <= ROW else [slots[:half], slots[half:]]
    width = min(126, (area.width + 4) // max(len(rows[0]), 1) - 4) if len(rows) == 1 else 88
    height = round(1.42 * width) if len(rows) == 1 else 104
    top = area.centre[1] - ((height + 4) * len(rows) - 4) // 2
    for number, row in enumerate(rows):
        room = min(area.width, len(row) * (width + 4) - 4)
        lefts = spread(len(row), area.centre[0] - room / 2, room, width)
        for slot, left in zip(row, lefts, strict=True):
            box = Box(round(left), top + number * (height + 4), width, height)
            if slot in hand:
                labels = stage.words.say(category_of(slot)), stage.words.card_name(slot)
                stage.paste(large_card(slot, *labels, width, height), box.left, box.top)
            else:
                stage.box(box, 10, None, "#dccfb4")
                stage.text(
                    box.centre[0], box.top + 16, stage.words.say(slot), 14, FAINT, room=width - 8
                )
                stage.text(*box.centre, "?", 40, "#dccfb4")


@functools.lru_cache(maxsize=512)
def large_card(card: str, category: str, name: str, width: int, height: int) -> Image.Image:
    kind, points = category_of(card), points_of(card)
    canvas, band = Canvas(width, height), max(22, height // 6)
    canvas.box(Box(0, 0, width, height), 10, COLOURS[kind])
    canvas.box(Box(3, band, width - 6, height - band - 3), 7, TINTS[kind])
    digits = canvas.text(7, band / 2, str(points), band - 5, WHITE, "l")
    canvas.text(width - 6, band / 2, category, band // 2 + 1, WHITE, "r", width - digits - 16)
    size = min(width - 14, height - 2 * band - 4)
    canvas.art(DRAWINGS[kind][abs(points) - 1], width / 2, height / 2 + 1, size)
    canvas.text(width / 2, height - band / 2 - 3, name, band // 2 + 1, room=width - 9)
    canvas.box(Box(0, 0, width, height), 10, None, INK, 1)
    return canvas.image


@functools.cache
def small_card(card: str) -> Image.Image:
    kind, points = category_of(card), points_of(card)
    width, height = SMALL_CARD
    canvas = Canvas(width, height)
    canvas.box(Box(0, 0, width, height), 5, COLOURS[kind], INK, 1)
    canvas.box(Box(2, 15, width - 4, height - 17), 4, TINTS[kind])
    canvas.text(3, 8, str(points), 13, WHITE, "l")
    canvas.art(DRAWINGS[kind][abs(points) - 1], width / 2, 29, 28)
    return canvas.image
