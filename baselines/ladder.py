"""Plays the standard ladder, and rewrites baselines/results/ and the tables in its README.

    python -m baselines.ladder

It goes on after an interruption, from the games saved in runs/.
"""

import time
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Annotated

import typer

from baselines.pages import markdown_table, rewrite_between_markers, split_at_markers
from gopoo_env.arena import run_ladder, write_reports
from gopoo_env.arena.ladder.entrants import STANDARD_GAMES
from gopoo_env.arena.ladder.ratings import import_choix
from gopoo_env.arena.reports import wording
from gopoo_env.arena.reports.wording import Figures
from gopoo_env.cli.common import progress_bar

HERE = Path(__file__).parent


def markdown(results: Figures) -> str:
    """A table for each game. Ratings and single matches are in results/."""
    text = f"{wording.benchmark_title(results)}. {wording.aliases(results)}".rstrip()
    text += " Win rates against the whole panel, with 95% intervals:\n"
    for title, group in groupby(results["tables"], itemgetter("title")):
        tables = list(group)
        columns = [{row["agent"]: _cell(row) for row in table["standings"]} for table in tables]
        rows = [["Par", *(f"{table['par']:.1%}" for table in tables)]]
        rows += [[f"`{name}`", *(cells.get(name, "") for cells in columns)] for name in columns[0]]
        first = f"{title}, {tables[0]['standings'][0]['games']:,} games"
        text += "\n" + markdown_table([first, *(f"{t['num_players']} seats" for t in tables)], rows)
    return text


def _cell(row: Figures) -> str:
    figure, interval = wording.win_rate(row)
    return f"{figure} ({interval.replace(' to ', '–')})"


def main(
    folder: Annotated[Path, typer.Option(help="Holds README.md and results/.")] = HERE,
    saved: Annotated[Path, typer.Option(help="Keeps the games.")] = Path("runs/ladder"),
    games: Annotated[int, typer.Option(help="Fewer make a quick trial.")] = STANDARD_GAMES,
    workers: int | None = None,
) -> None:
    import_choix()  # without it there would be no ratings to publish
    readme = folder / "README.md"
    split_at_markers(readme, "results")  # fails now, not after the games
    started = time.perf_counter()
    with progress_bar("Playing") as progress:
        # Where the newest expert is not the panel's, it is an entrant.
        results = run_ladder("expert", out=saved, games=games, workers=workers, progress=progress)
    write_reports(results, folder / "results", force=True)  # the entrants may have changed
    rewrite_between_markers(readme, "results", markdown(results))
    print(f"Rewrote {readme} and {folder / 'results'} in {time.perf_counter() - started:.0f} s.")


if __name__ == "__main__":
    typer.run(main)
