"""A drawing for each Go Poo! card."""

from collections.abc import Callable

from gopoo_env.render.art import BROWN, GOLD, PINK, RED, WATER, crown, eyes, face, poo, smile
from gopoo_env.render.pen import INK, WHITE, Pen, spikes

GREEN, LEAF, ORANGE, GREY = "#7ccf5a", "#3f9a45", "#ff9838", "#d9d9de"
MUD, STINK, SKY = "#8a5528", "#7aa832", "#3d8fe0"


def head(pen: Pen, skin: str) -> None:
    pen.oval(17, 60, 7, 8, skin)
    pen.oval(83, 60, 7, 8, skin)
    pen.oval(50, 60, 33, 33, skin)
    pen.dot(28, 69, 5, PINK)
    pen.dot(72, 69, 5, PINK)


def baby(pen: Pen) -> None:
    head(pen, "#ffdcbc")
    pen.curve([50, 28, 42, 16, 52, 6, 62, 14, 53, 19], width=3.5)
    eyes(pen, 50, 53, 13, 6.5)
    pen.oval(50, 75, 13, 8, WATER)
    pen.oval(50, 81, 6, 7, None)


def grandpa(pen: Pen) -> None:
    for x, y in ((18, 44), (82, 44), (24, 33), (76, 33)):
        pen.oval(x, y, 11, 11, GREY)
    head(pen, "#d9a173")
    for side in (-1, 1):
        pen.oval(50 + side * 14, 53, 11, 11, WHITE)
        pen.dot(50 + side * 13, 54, 3.5)
        pen.blob([50, 66, 50 + side * 16, 64, 50 + side * 30, 84, 50, 80], WHITE)
    pen.line([47, 52, 53, 52])


def pirate(pen: Pen) -> None:
    head(pen, "#f2bd8f")
    pen.shape([80, 38, 97, 30, 96, 52], RED)
    pen.slice(50, 45, 34, 30, 180, RED)
    for x, y in ((34, 34), (50, 25), (66, 34)):
        pen.dot(x, y, 3.5, WHITE)
    pen.line([40, 46, 82, 64])
    pen.dot(63, 57, 9)
    pen.dot(37, 57, 4)
    pen.slice(50, 73, 12, 10, 0, WHITE)


def queen(pen: Pen) -> None:
    for x, y in ((22, 42), (78, 42), (15, 62), (85, 62), (21, 81), (79, 81)):
        pen.oval(x, y, 13, 13, "#9a62d6")
    pen.oval(50, 62, 30, 31, "#c48d62")
    face(pen, 50, 61, 13)
    crown(pen.at(21, -4, 58))


def dino(pen: Pen) -> None:
    for x, y in ((17, 50), (25, 30), (46, 22)):
        pen.star(x, y, (15, 8), 3, ORANGE)
    pen.blob([18, 97, 14, 30, 56, 16, 72, 42, 100, 44, 98, 82, 58, 80, 62, 97], GREEN)
    pen.line([22, 44, 70, 44])
    pen.star(43, 45, (15, 8), 5, "#e85fd0")
    pen.star(68, 43, (13, 7), 5, "#e85fd0")
    pen.curve([50, 64, 64, 73, 92, 68])
    pen.shape([68, 71, 72, 78, 77, 71], WHITE)
    pen.dot(87, 55, 2.2)


def pea(pen: Pen) -> None:
    pen.blob([0, 58, 24, 96, 76, 96, 100, 54, 94, 54, 50, 72, 6, 58], LEAF)
    pen.oval(50, 56, 19, 19, GREEN)
    face(pen, 50, 53, 7.5)


def sausage(pen: Pen) -> None:
    pen.shape([15, 42, 3, 26, 19, 22], "#e07a5f")
    pen.shape([85, 42, 97, 26, 81, 22], "#e07a5f")
    pen.tube([19, 46, 30, 68, 70, 68, 81, 46], "#e07a5f", 26)
    face(pen, 50, 62, 9)


def pumpkin(pen: Pen) -> None:
    pen.tube([50, 30, 50, 16, 60, 11], LEAF, 6)
    pen.oval(30, 60, 25, 32, ORANGE)
    pen.oval(70, 60, 25, 32, ORANGE)
    pen.oval(50, 60, 24, 34, ORANGE)
    face(pen, 50, 56, 11)


def bus(pen: Pen) -> None:
    pen.box((3, 16, 97, 80), 10, RED)
    for left in (10, 31, 52, 73):
        pen.box((left, 24, left + 16, 38), 3, WATER)
        pen.box((left, 46, left + 16, 60), 3, WATER)
    for x in (26, 74):
        pen.oval(x, 80, 11, 11, INK)
        pen.dot(x, 80, 5, GREY)


def moon(pen: Pen) -> None:
    pen.oval(50, 52, 44, 44, "#fff0a0")
    for x, y, size in ((30, 27, 7), (72, 30, 9), (22, 68, 6), (72, 78, 6)):
        pen.dot(x, y, size, "#e6cc62")
    face(pen, 49, 51, 13)


def sparkling(pen: Pen) -> None:
    poo(pen, GOLD)
    for x, y, size in ((15, 24, 13), (86, 20, 10), (91, 48, 7)):
        pen.star(x, y, (size, 0.35 * size), 4, WHITE)


def lumpy(pen: Pen) -> None:
    for x, y, size in ((50, 22, 14), (31, 40, 15), (70, 40, 16), (19, 76, 16), (81, 76, 16)):
        pen.oval(x, y, size, size, MUD)
    pen.blob(spikes(50, 64, (42, 26), 7), BROWN)
    eyes(pen, 50, 57, 11, 7)
    smile(pen, 50, 73, 9)


def squishy(pen: Pen) -> None:
    pen.blob([0, 84, 24, 74, 76, 74, 100, 84, 84, 98, 16, 98], MUD)
    poo(pen.at(2, 40, 96, 54))
    pen.shape([43, 4, 57, 4, 57, 18, 68, 18, 50, 36, 32, 18, 43, 18], SKY)


def wobbly(pen: Pen) -> None:
    pen.oval(50, 85, 44, 9, WHITE)
    pen.blob([14, 88, 26, 64, 18, 46, 36, 14, 76, 20, 70, 50, 84, 66, 82, 88], "#c98444")
    eyes(pen, 50, 46, 11, 7)
    pen.curve([37, 68, 43, 61, 50, 72, 57, 61, 63, 68])
    pen.curve([14, 20, 5, 34, 13, 46, 6, 60], SKY, 4)
    pen.curve([87, 20, 95, 34, 86, 46, 94, 60], SKY, 4)


def bouncy(pen: Pen) -> None:
    pen.line([50, 60, 32, 68, 68, 74, 32, 82, 68, 88, 34, 95], SKY, 5)
    poo(pen.at(17, 0, 66))


def fizzy(pen: Pen) -> None:
    poo(pen.at(12, 22, 76))
    for x, y, size in ((16, 38, 9), (28, 14, 7), (78, 18, 11), (89, 46, 7), (57, 9, 5), (8, 62, 4)):
        pen.oval(x, y, size, size, WATER)
        pen.dot(x - size / 3, y - size / 3, size / 4, WHITE)


def stink(pen: Pen, *places: float) -> None:
    for x in places:
        pen.curve([x, 34, x - 8, 25, x + 8, 14, x, 4], STINK, 4)


def sock(pen: Pen) -> None:
    stink(pen.at(0, 16, 100), 14, 32)
    pen.blob([50, 6, 50, 58, 10, 62, 8, 94, 50, 96, 92, 88, 86, 46, 86, 6], WHITE)
    pen.box((48, 4, 88, 18), 4, RED)
    pen.line([53, 28, 83, 28], SKY, 5)
    pen.oval(22, 79, 7, 8, PINK)
    face(pen, 66, 60, 8)


def soup(pen: Pen) -> None:
    stink(pen, 26, 50, 74)
    for x, y in ((34, 50), (64, 50), (50, 47)):
        pen.oval(x, y, 14, 11, GREEN)
    pen.slice(50, 54, 44, 39, 0, SKY)
    face(pen, 50, 68, 11)


def cheese(pen: Pen) -> None:
    stink(pen, 16, 38, 88)
    pen.shape([6, 60, 66, 28, 94, 54], "#ffe588")
    pen.shape([6, 60, 94, 54, 94, 88, 6, 94], GOLD)
    for x, y, size in ((20, 80, 7), (80, 70, 7), (64, 44, 5), (70, 83, 3)):
        pen.dot(x, y, size, "#d99a1c")
    face(pen, 48, 70, 9)


def fish(pen: Pen) -> None:
    stink(pen, 22, 44, 66)
    pen.shape([70, 66, 96, 46, 91, 66, 96, 86], SKY)
    pen.oval(41, 66, 36, 24, WATER)
    pen.line([20, 56, 29, 65])
    pen.line([29, 56, 20, 65])
    pen.curve([8, 72, 18, 78, 26, 74])
    pen.shape([44, 66, 60, 57, 60, 77], SKY)


def dragon(pen: Pen) -> None:
    pen.shape([46, 58, 70, 36, 72, 48, 96, 40, 86, 58, 98, 72, 80, 72, 82, 92], ORANGE)
    pen.shape([54, 59, 78, 54, 72, 62, 76, 74], GOLD, None)
    pen.shape([10, 34, 6, 8, 24, 28], GOLD)
    pen.shape([25, 28, 28, 6, 38, 30], GOLD)
    pen.blob(
        [2, 92, 0, 24, 36, 20, 44, 38, 68, 38, 64, 56, 30, 58, 62, 70, 52, 82, 34, 78, 34, 96], RED
    )
    pen.oval(27, 41, 6, 7, WHITE)
    pen.dot(29, 42, 3)
    pen.dot(55, 45, 2)


def drop(pen: Pen, x: float, y: float, size: float) -> None:
    tip = [x, y - 1.9 * size] * 2
    pen.blob(
        [*tip, x + 1.3 * size, y + size / 3, x, y + 1.4 * size, x - 1.3 * size, y + size / 3], BROWN
    )


def worried(pen: Pen, x: float, y: float) -> None:
    eyes(pen, x, y, 10, 6.5)
    pen.oval(x, y + 16, 5, 4.5, INK)


def rumble(pen: Pen) -> None:
    pen.blob(spikes(50, 54, (46, 28), 7), BROWN)
    worried(pen, 50, 48)
    pen.line([5, 26, 12, 20, 9, 13, 18, 8], RED, 3.5)
    pen.line([95, 26, 88, 20, 91, 13, 82, 8], RED, 3.5)


def squirt(pen: Pen) -> None:
    for x, y, size in ((13, 34, 7), (87, 30, 7), (50, 64, 27)):
        drop(pen, x, y, size)
    pen.box((23, 52, 77, 68), 8, INK)
    eyes(pen, 50, 60, 11, 6)
    smile(pen, 52, 77, 7)


def mudslide(pen: Pen) -> None:
    crest = [2, 94, 2, 94, 6, 40, 40, 6, 84, 14, 88, 44, 64, 32, 56, 62, 98, 76, 98, 94, 98, 94]
    pen.blob(crest, BROWN)
    worried(pen, 34, 54)
    drop(pen, 78, 57, 5)
    drop(pen, 92, 54, 4)


def volcano(pen: Pen) -> None:
    pen.shape([4, 95, 36, 42, 64, 42, 96, 95], "#9b93a8")
    plume = [28, 62, 42, 34, 14, 30, 24, 8, 42, 18, 50, -4, 58, 18, 76, 8, 86, 30, 58, 34, 72, 62]
    pen.blob([*plume, 56, 50, 50, 64, 44, 50], BROWN)
    worried(pen, 50, 71)
    drop(pen, 12, 52, 5)
    drop(pen, 88, 52, 5)


def painted(*colours: str) -> Callable[[Pen], None]:
    return lambda pen: poo(pen, *colours)


# From 1 point to 5. No deck has a 1-point diarrhea card.
DRAWINGS: dict[str, tuple[Callable[[Pen], None], ...]] = {
    "person": (baby, grandpa, pirate, queen, dino),
    "size": (pea, sausage, pumpkin, bus, moon),
    "color": (poo, painted(GREEN), painted(PINK), sparkling, painted(RED, GOLD, GREEN, SKY)),
    "consistency": (lumpy, squishy, wobbly, bouncy, fizzy),
    "smell": (sock, soup, cheese, fish, dragon),
    "diarrhea": (rumble, rumble, squirt, mudslide, volcano),
}
