"""A Go Poo! table in a terminal."""

from rich import box
from rich.columns import Columns
from rich.console import Group
from rich.table import Table
from rich.text import Text

from gopoo_env.games.gopoo.scene import (
    BAD,
    Standing,
    cards_in,
    category_of,
    points_of,
    total,
)
from gopoo_env.games.gopoo.words import Words, known
from gopoo_env.games.scene import Cards, Scene
from gopoo_env.render.gopoo import COLOURS

EVENT_STYLES = {"story": "bold green", "attack": "bold red", "refuse": "yellow", "skip": "yellow"}


def headline(scene: Scene, words: Words) -> str:
    return words.labelled(words.say("toilet"), words.card_count(int(scene.fields["toilet"])))


def board(scene: Scene, words: Words) -> Group:
    seats = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
    seats.add_column(overflow="fold")
    for key in ("hand", "stories", "diarrhea", "points"):
        seats.add_column(words.say(key), justify="right" if key == "points" else "left")
    seats.add_column()
    for seat in scene.seats:
        standing = Standing.of(scene, seat)
        points = scene.result.scores[seat] if scene.result else standing.face_up_points
        seats.add_row(
            Text(("> " if standing.on_turn else "  ") + words.who(seat), "bold"),
            words.card_count(standing.hand_size),
            Text(" ".join(f"+{total(story)}" for story in standing.stories), "green"),
            Text(" ".join(str(points_of(card)) for card in standing.received), "red"),
            Text(str(points), "bold"),
            Text(words.say("skipping") if standing.skipping else "", "bold yellow"),
        )
    parts: list[Table | Text] = [seats]
    for seat in scene.seats:
        if deduced := words.say("semicolon").join(deductions(scene, words, seat)):
            parts.append(Text(f"  {words.who(seat)}  {deduced}", "dim"))
    for seat in scene.seats:
        if (hand := scene.hands[seat]) is not None:
            parts += [Text(f"\n{words.hand_title(seat)}", "bold"), _hand(hand, words, seat)]
    return Group(*parts)


def deductions(scene: Scene, words: Words, seat: int) -> list[str]:
    """What the asks have shown of a hidden hand."""
    return [
        words.labelled(words.say(key).lower(), words.listed(map(words.say, categories)))
        for key, categories in known(scene, seat)
        if categories and scene.hands[seat] is None
    ]


def _hand(hand: Cards, words: Words, seat: int) -> Table:
    """A row for each category. The viewer's empty rows stay, to show what a story lacks."""
    rows = Table.grid(padding=(0, 1))
    rows.add_column(no_wrap=True)
    for category in COLOURS:
        cards = cards_in(category, hand)
        if cards or (category != BAD and seat == words.viewer):
            faces = [_card(card, cards.count(card), words) for card in dict.fromkeys(cards)]
            label = Text(f"  {words.say(category)}", "" if cards else "dim")
            rows.add_row(label, Columns(faces) if cards else Text("-", "dim"))
    return rows


def _card(card: str, copies: int, words: Words) -> Text:
    name = words.card_name(card) + (f" x{copies}" if copies > 1 else "")
    style = f"bright_white on {COLOURS[category_of(card)]}"
    return Text(f"[{points_of(card)}] {name} ", style)
