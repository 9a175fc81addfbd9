"""The drawings that both games use."""

from gopoo_env.render.pen import INK, WHITE, Pen

BROWN, GOLD, PINK, RED = "#a56a3a", "#ffcb3d", "#ff9fb5", "#e2483d"
WATER, PORCELAIN = "#8fd8f5", "#f4f8fb"
ANIMALS = ("bear", "cat", "frog", "pig")  # by seat


def eyes(pen: Pen, x: float, y: float, apart: float, size: float) -> None:
    for side in (-1, 1):
        pen.oval(x + side * apart, y, size, 1.15 * size, WHITE)
        pen.dot(x + side * (apart - 0.15 * size), y + 0.15 * size, 0.52 * size)


def smile(pen: Pen, x: float, y: float, size: float) -> None:
    pen.curve(
        [x - size, y, x - size / 2, y + 0.7 * size, x + size / 2, y + 0.7 * size, x + size, y]
    )


def face(pen: Pen, x: float, y: float, size: float) -> None:
    """Two beady eyes over a smile."""
    for side in (-1, 1):
        pen.dot(x + side * size, y, 0.28 * size)
    smile(pen, x, y + 0.6 * size, 0.6 * size)


def poo(pen: Pen, *colours: str) -> None:
    """In one colour, or in four from the tip down."""
    tip, top, middle, bottom = (colours or (BROWN,)) * (1 if len(colours) == 4 else 4)
    pen.box((5, 64, 95, 95), 15, bottom)
    pen.blob([36, 36, 38, 22, 52, 16, 50, 3, 54, 3, 68, 16, 66, 36], tip)
    pen.box((27, 25, 73, 50), 12, top)
    pen.box((15, 43, 85, 72), 14, middle)
    eyes(pen, 50, 56, 13, 8)
    pen.slice(50, 77, 12, 11, 0, WHITE)


def toilet(pen: Pen, colour: str = PORCELAIN) -> None:
    pen.box((24, 8, 76, 56), 6, colour)
    pen.box((20, 3, 80, 13), 4, colour)
    face(pen, 50, 25, 10)
    pen.shape([38, 76, 62, 76, 68, 96, 32, 96], colour)
    pen.slice(50, 55, 35, 29, 0, colour)
    pen.oval(50, 54, 37, 11, WHITE)
    pen.oval(50, 54, 25, 5, WATER)


def animal(pen: Pen, seat: int) -> None:
    """A seat's head."""
    kind = ANIMALS[seat]
    fur = {"bear": "#e0a868", "cat": "#c4c9dd", "frog": "#8ed36b", "pig": "#ffc0cb"}[kind]
    for side in (-1, 1):
        if kind in ("cat", "pig"):
            reach = 36 if kind == "cat" else 46
            pen.shape([50 + side * 40, 48, 50 + side * reach, 10, 50 + side * 10, 25], fur)
        else:
            pen.oval(50 + side * 28, 27, 15, 15, fur)
    pen.oval(50, 58, 44, 37, fur)
    for side in (-1, 1):
        pen.dot(50 + side * 31, 67, 6.5, PINK)
    if kind == "frog":
        eyes(pen, 50, 28, 28, 9)
        smile(pen, 50, 62, 20)
        return
    pen.dot(32, 52, 4.5)
    pen.dot(68, 52, 4.5)
    if kind == "pig":
        pen.oval(50, 65, 14, 10, PINK)
        pen.dot(45, 65, 2.4)
        pen.dot(55, 65, 2.4)
        smile(pen, 50, 81, 7)
        return
    if kind == "bear":
        pen.oval(50, 71, 17, 14, "#fbe6c4", None)
    for side in (-1, 1) if kind == "cat" else ():
        pen.line([50 + side * 30, 64, 50 + side * 48, 60])
        pen.line([50 + side * 30, 71, 50 + side * 48, 74])
    pen.oval(50, 64, 5, 3.5, INK)
    smile(pen, 50, 73, 9)


def crown(pen: Pen) -> None:
    pen.shape([14, 80, 6, 28, 31, 50, 50, 16, 69, 50, 94, 28, 86, 80], GOLD)
    for x in (30, 50, 70):
        pen.oval(x, 66, 5, 5, RED)


def pointer(pen: Pen) -> None:
    pen.shape([22, 12, 88, 50, 22, 88], INK)


def paused(pen: Pen) -> None:
    pen.box((18, 12, 42, 88), 5, WHITE, None)
    pen.box((58, 12, 82, 88), 5, WHITE, None)
