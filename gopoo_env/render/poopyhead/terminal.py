"""A Poopyhead table in a terminal."""

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from gopoo_env.games.poopyhead.cards import SYMBOL_NAMES
from gopoo_env.games.poopyhead.scene import playable_cards, top_card
from gopoo_env.games.poopyhead.words import Words
from gopoo_env.games.scene import Cards, Scene
from gopoo_env.render.poopyhead import COLOURS

EVENT_STYLES = {
    "round": "bold cyan",
    "done": "bold green",
    "call": "bold yellow",
    "countdown": "yellow",
    "pile": "bold red",
    "slow": "dim",
    "quiet": "dim",
}


def headline(scene: Scene, words: Words) -> str:
    return words.progress(scene)


def board(scene: Scene, words: Words) -> Group:
    seats = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
    for heading in ("", words.say("hand"), words.say("piles"), ""):
        seats.add_column(heading, overflow="fold")
    for seat in scene.seats:
        seats.add_row(
            Text(f"  {words.who(seat)}", "bold"),
            words.card_count(int(scene.of_seat("hand_sizes", seat))),
            Text(str(scene.of_seat("piles", seat)), "bold"),
            Text(words.say("caller") if seat == scene.flagged("caller") else "", "bold yellow"),
        )
    top = top_card(scene)
    pile = Text.assemble(
        "\n",
        (words.labelled(words.say("top"), ""), "bold"),
        _card(top, words.card_name(top)) if top else words.say("empty"),
    )
    parts: list[Table | Text] = [seats, pile]
    playable = playable_cards(scene) if scene.result is None else ()
    for seat in scene.seats:
        if hand := scene.hands[seat]:
            parts += [Text(f"\n{words.hand_title(seat)}", "bold"), _hand(hand, playable, words)]
    return Group(*parts)


def _hand(hand: Cards, playable: Cards, words: Words) -> Table:
    """Symbols down and colours across. Arrows mark what can be played."""
    rows = Table.grid(padding=(0, 1))
    for symbol in SYMBOL_NAMES:
        cells = []
        for colour in COLOURS:
            card = f"{symbol}-{colour}"
            copies = hand.count(card)
            face = _card(card, words.say("copies", card=words.say(colour), count=copies))
            marks = "><" if card in playable else "  "
            cells.append(Text.assemble(marks[0], face, marks[1]) if copies else Text("  -", "dim"))
        rows.add_row(f"  {words.say(symbol)}", *cells)
    return rows


def _card(card: str, label: str) -> Text:
    return Text(f" {label} ", f"bright_white on {COLOURS[card.split('-')[1]]}")
