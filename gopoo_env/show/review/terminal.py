"""A review in the terminal. Names are printed as `Text`, so Rich never reads them as markup."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gopoo_env.games.text.wording import printable
from gopoo_env.show.review.stages import STAGES
from gopoo_env.show.review.summary import omissions, summary_sentences, worst_moves_heading
from gopoo_env.show.terminal.screen import MAX_WIDTH

GRAPH_ROWS = 8
STYLES = {"blunder": "bold red", "mistake": "red", "inaccuracy": "yellow", None: ""}

Record = dict[str, Any]


def show(review: Record) -> None:
    """Prints `Review.to_dict()`. A single game also gets its graph and every decision."""
    console = Console(highlight=False, markup=False, emoji=False)
    console.width = min(console.width, MAX_WIDTH)
    for summary in review["summaries"]:
        heading, *lines = map(printable, summary_sentences(summary, review))
        console.print(Text(heading, "bold"), *lines, "", sep="\n")
        if summary["decisions"]:
            console.print(_loss_breakdown(summary), "")
    single = len(review["games"]) == 1
    if review["worst_moves"]:
        console.print(Text(worst_moves_heading(review), "bold"))
        console.print(_moves(review["worst_moves"], numbered=not single), "")
    if not single:
        console.print(Text("The most telling games", "bold"), _games(review["games"]), "")
    if single and (game := review["games"][0])["decisions"]:
        console.print(Text("The chance of winning, from the first decision to the last", "bold"))
        block = "#" if console.options.ascii_only else "█"
        console.print(_graph(game["decisions"], console.width - 6, block), "", sep="\n")
        console.print(Text("Every decision", "bold"), _moves(game["decisions"], False), "")
    for note in omissions(review):
        console.print(Text(printable(note), "yellow"))


def _table(*headings: str, text_columns: tuple[str, ...]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0, header_style="dim")
    for heading in headings:
        wraps = heading in text_columns
        justify: Any = "left" if wraps else "right"
        table.add_column(heading, justify=justify, overflow="fold", no_wrap=not wraps)
    return table


def _loss_breakdown(summary: Record) -> Table:
    """The mean loss and its shares, by kind of move and stage of the game."""
    table = _table("Move", "Count", " Mean loss", " Share", *STAGES, text_columns=("Move",))
    share = sum(stage["share"] for stage in summary["by_stage"])
    everything: Record = {**summary, "kind": "all", "share": share}
    for row in (*summary["by_kind"], everything):
        table.add_row(
            row["kind"],
            f"{row['decisions']:,}",
            _loss(row["loss_per_decision"], row["loss_per_decision_margin"], digits=2),
            *(f"{part['share']:5.0%}" for part in (row, *row["by_stage"])),
            style="bold" if row is everything else "",
        )
    return table


def _moves(decisions: list[Record], numbered: bool) -> Table:
    moves = ("Move made", "Judge's choice")
    table = _table(*["Game"] * numbered, "Step", *moves, "Chance", "Lost", text_columns=moves)
    for move in decisions:
        agreed, grade = move["best"] == move["action"], None if move["by_bot"] else move["grade"]
        table.add_row(
            *([str(move["number"])] if numbered else []),
            str(move["step"]),
            # The grade is in words too, as colours are lost in a pipe.
            Text(move["move"] + " (by a bot)" * move["by_bot"] + f" ({grade})" * bool(grade)),
            Text("the same" if agreed else move["best_move"], "dim" * agreed),
            f"{move['chance']:.0%}",
            "" if agreed else _loss(move["loss"], move["margin"]),
            style="dim" if move["by_bot"] else STYLES[grade],
        )
    return table


def _games(games: list[Record]) -> Table:
    table = _table(
        "Game", "Seat", "Outcome", "Lost", "Verdict", text_columns=("Outcome", "Verdict")
    )
    for game in games:
        loss = _loss(game["loss"], game["margin"])
        table.add_row(
            str(game["number"]), str(game["seat"]), game["outcome"], loss, game["verdict"]
        )
    return table


def _loss(loss: float, margin: float | None, digits: int = 1) -> str:
    return f"{loss:z.{digits}%}" + ("" if margin is None else f" ±{100 * margin:.{digits}f}")


def _graph(decisions: list[Record], width: int, block: str) -> Text:
    columns = [decisions[at * len(decisions) // width]["chance"] for at in range(width)]
    labels = {GRAPH_ROWS: "100%", GRAPH_ROWS // 2: "50%", 1: "0%"}
    lines = [
        f"{labels.get(row, ''):>4} |"
        + "".join(block if value * GRAPH_ROWS >= row - 0.5 else " " for value in columns)
        for row in range(GRAPH_ROWS, 0, -1)
    ]
    return Text("\n".join(map(str.rstrip, lines)), "cyan")
