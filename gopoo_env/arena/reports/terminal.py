"""A ladder's standings, for the terminal."""

from rich import box
from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from gopoo_env.arena.reports import wording
from gopoo_env.arena.reports.wording import Figures

WIDE = 76  # From this many columns, a row fits on one line with room for a name.
NARROW = 56  # Below this many, the figures leave no room for a name beside them.
ALARM = "bold red"


def print_standings(results: Figures, console: Console) -> None:
    console.print(Text(wording.benchmark_title(results), "bold"))
    console.print(Text(f"In brackets are 95% intervals. {wording.aliases(results)}", "dim"))
    short = wording.short_names(results)
    if forfeits := wording.forfeits(results):
        console.print()
        for name, warning in forfeits.items():
            console.print(Text(f"{short.get(name, name)} {warning}", ALARM))
        console.print(Text(wording.FORFEIT_ADVICE))
    for table in results["tables"]:
        games = min(row["games"] for row in table["standings"])
        detail = f"{games:,} games each against the panel, par {table['par']:.1%}"
        console.print(Text.assemble("\n", (wording.table_title(table), "bold"), f": {detail}"))
        console.print(_standings(table, short, console))
        for sentence in wording.seeds(table):
            console.print(Text(sentence))
        truncated = (row for row in table["standings"] if row["truncated"])
        if counts := [f"{row['agent']} {row['truncated']:,}" for row in truncated]:
            console.print(Text(f"Truncated games: {', '.join(counts)}"))
        if unplayed := wording.unplayed_replies(table):
            console.print(Text(unplayed))
    if short:
        console.print()
    for name, excerpt in short.items():
        console.print(Text(f"{excerpt} is {name}", "dim"))


def _standings(table: Figures, short: dict[str, str], console: Console) -> Table | Group:
    """A narrow terminal has each interval under its figure, and a narrower one a list."""
    gap = "\n" if NARROW <= console.width < WIDE else " "
    headings = ("Win rate", "Rating", f"Lead{gap}over next")
    leads, rows = wording.leads_over_next(table), []
    for row in table["standings"]:
        lead = leads.get(row["agent"])
        cells = (
            _name(row, short, row["agent"] in table["panel"], console.encoding),
            _with_interval(*wording.win_rate(row), width=6, gap=gap),
            _with_interval(*wording.rating(row), width=4, gap=gap),
            Text(f"{wording.lead(lead)[0]:>5}{gap}{wording.verdict(lead)}" if lead else ""),
        )
        rows.append(cells)
    if console.width < NARROW:
        lines = []
        for name, *figures in rows:
            labelled = zip(headings, figures, strict=True)
            lines.append(name)
            lines += [Text(f"  {label} ") + cell for label, cell in labelled if cell.plain.strip()]
        return Group(*lines)
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    grid.add_column("Agent", overflow="fold")
    for heading in headings:
        grid.add_column(heading, no_wrap=True)
    for cells in rows:
        grid.add_row(*cells)
    return grid


def _name(row: Figures, short: dict[str, str], in_panel: bool, encoding: str) -> Text:
    # Characters that the terminal cannot encode are escaped before Rich measures the columns,
    # so that these stay aligned.
    agent: str = row["agent"]
    shown = short.get(agent, agent).encode(encoding, "backslashreplace")
    name = (shown.decode(encoding), "" if in_panel else "bold cyan")
    notes = zip(wording.name_notes(row), (ALARM, "dim"), strict=True)
    return Text.assemble(name, *((f"\n  {note}", style) for note, style in notes if note))


def _with_interval(figure: str, interval: str, width: int, gap: str) -> Text:
    return Text.assemble(figure.rjust(width), (f"{gap}({interval})" if interval else "", "dim"))
