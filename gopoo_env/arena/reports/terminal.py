"""A ladder's standings, for the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gopoo_env.arena.reports import wording
from gopoo_env.arena.reports.wording import Figures


def print_standings(results: Figures, console: Console) -> None:
    console.print(Text(wording.benchmark_title(results), "bold"))
    console.print(Text("In brackets are 95% intervals.", "dim"))
    for table in results["tables"]:
        games = table["standings"][0]["games"]
        detail = f"{games:,} games each against the panel, par {table['par']:.1%}"
        console.print(Text.assemble("\n", (wording.table_title(table), "bold"), f": {detail}"))
        console.print(_standings(table))
        for key, what in (("truncated", "Truncated"), ("illegal", "Forfeited")):
            counts = [f"{row['agent']} {row[key]:,}" for row in table["standings"] if row[key]]
            if counts:
                console.print(Text(f"{what} games: {', '.join(counts)}"))


def _standings(table: Figures) -> Table:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    grid.add_column("Agent", overflow="fold")
    for heading in ("Win rate", "Rating", "Lead over next"):
        grid.add_column(heading, no_wrap=True)
    leads = wording.leads_over_next(table)
    for row in table["standings"]:
        name, lead = row["agent"], leads.get(row["agent"])
        grid.add_row(
            Text(name, "" if name in table["panel"] else "bold cyan"),
            _with_interval(*wording.win_rate(row), width=6),
            _with_interval(*wording.rating(row), width=4),
            Text(f"{wording.lead(lead)[0]:>5} {wording.verdict(lead)}" if lead else ""),
        )
    return grid


def _with_interval(figure: str, interval: str, width: int) -> Text:
    return Text.assemble(figure.rjust(width), (f" ({interval})" if interval else "", "dim"))
