"""Plays the standard ladder, and rewrites baselines/results/ and the tables in its README.

    python -m baselines.ladder

It goes on after an interruption, from the games saved in runs/.
"""

import time
from pathlib import Path
from typing import Annotated

import typer

from baselines.benchmarks.pages import rewrite_between_markers, split_at_markers
from gopoo_env.arena import run_ladder, write_reports
from gopoo_env.arena.benchmark import STANDARD_GAMES
from gopoo_env.arena.ratings import fitter
from gopoo_env.arena.reports import wording
from gopoo_env.arena.reports.wording import Figures
from gopoo_env.cli.common import progress_bar

HERE = Path(__file__).parents[1]


def markdown(results: Figures) -> str:
    lines = [f"{wording.benchmark_title(results)}. In brackets are 95% intervals."]
    lines[0] = f"{lines[0]} {wording.aliases(results)}".rstrip()
    for table in results["tables"]:
        names = [row["agent"] for row in table["standings"]]
        matches = {(match["agent"], match["against"]): match for match in table["matches"]}
        # The two strongest tables tell most about an agent.
        headings = ["Agent", "Against the panel", *(f"Against `{name}`" for name in names[:2])]
        rows = [[*headings, "Rating", "Truncated"], ["---"] * (len(headings) + 2)]
        for row in table["standings"]:
            rates = [row, *(matches[row["agent"], name] for name in names[:2])]
            figures = [*map(wording.win_rate, rates), wording.rating(row)]
            cells = [f"{figure} ({interval})" for figure, interval in figures]
            rows.append([f"`{row['agent']}`", *cells, f"{row['truncated']:,}"])
        games = table["standings"][0]["games"]
        lines += ["", f"### {wording.table_title(table)}", ""]
        lines += [f"Par is {table['par']:.1%}. Each plays {games:,} games against the panel.", ""]
        lines += [f"| {' | '.join(cells)} |" for cells in rows]
    return "\n".join(lines) + "\n"


def main(
    folder: Annotated[Path, typer.Option(help="Holds README.md and results/.")] = HERE,
    saved: Annotated[Path, typer.Option(help="Keeps the games.")] = Path("runs/ladder"),
    games: Annotated[int, typer.Option(help="Fewer make a quick trial.")] = STANDARD_GAMES,
    workers: int | None = None,
) -> None:
    fitter()  # without it there would be no ratings to publish
    readme = folder / "README.md"
    split_at_markers(readme, "results")  # fails now, not after the games
    started = time.perf_counter()
    with progress_bar("Playing") as progress:
        results = run_ladder(out=saved, games=games, workers=workers, progress=progress)
    write_reports(results, folder / "results")
    rewrite_between_markers(readme, "results", markdown(results))
    print(f"Rewrote {readme} and {folder / 'results'} in {time.perf_counter() - started:.0f} s.")


if __name__ == "__main__":
    typer.run(main)
