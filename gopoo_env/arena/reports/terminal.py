"""A ladder's standings, for the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gopoo_env.arena.reports import wording
from gopoo_env.arena.reports.wording import Figures

WIDE = 76  # From this many columns, a row fits on one line with room for a name.


def print_standings(results: Figures, console: Console) -> None:
    console.print(Text(wording.benchmark_title(results), "bold"))
    console.print(Text(f"In brackets are 95% intervals. {wording.aliases(results)}", "dim"))
    for table in results["tables"]:
        games = min(row["games"] for row in table["standings"])
        detail = f"{games:,} games each against the panel, par {table['par']:.1%}"
        console.print(Text.assemble("\n", (wording.table_title(table), "bold"), f": {detail}"))
        console.print(_standings(table, console))
        for sentence in wording.seeds(table):
            console.print(Text(sentence))
        for key, what in (("truncated", "Truncated"), ("illegal", "Forfeited")):
            counts = [f"{row['agent']} {row[key]:,}" for row in table["standings"] if row[key]]
            if counts:
                console.print(Text(f"{what} games: {', '.join(counts)}"))
        if unplayed := wording.unplayed_replies(table):
            console.print(Text(unplayed))


def _standings(table: Figures, console: Console) -> Table:
    """In a narrow terminal, each interval and verdict goes under its figure."""
    gap = " " if console.width >= WIDE else "\n"
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    grid.add_column("Agent", overflow="fold")
    for heading in ("Win rate", "Rating", f"Lead{gap}over next"):
        grid.add_column(heading, no_wrap=True)
    leads = wording.leads_over_next(table)
    for row in table["standings"]:
        name, lead = row["agent"], leads.get(row["agent"])
        # Characters that the terminal cannot encode are escaped before Rich measures the columns,
        # so that these stay aligned.
        shown = name.encode(console.encoding, "backslashreplace").decode(console.encoding)
        grid.add_row(
            Text(shown, "" if name in table["panel"] else "bold cyan"),
            _with_interval(*wording.win_rate(row), width=6, gap=gap),
            _with_interval(*wording.rating(row), width=4, gap=gap),
            Text(f"{wording.lead(lead)[0]:>5}{gap}{wording.verdict(lead)}" if lead else ""),
        )
    return grid


def _with_interval(figure: str, interval: str, width: int, gap: str) -> Text:
    return Text.assemble(figure.rjust(width), (f"{gap}({interval})" if interval else "", "dim"))
