"""Writes a ladder's four files, and reads the one that holds everything."""

import json
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

from gopoo_env._files import PathLike, read_text, replacing
from gopoo_env.arena.reports import wording
from gopoo_env.arena.reports.sheets import matches_sheet, standings_sheet
from gopoo_env.arena.reports.wording import Figures
from gopoo_env.render.templates import render_template

LADDER_FORMAT = 1
MAX_BYTES = 64 << 20


def _page(results: Figures) -> str:
    # Par, the win rate of an equal player, depends on the number of players, so agents are ranked
    # across games and player counts by their mean edge over it.
    edges = defaultdict(list)
    for table in results["tables"]:
        for row in table["standings"]:
            edges[row["agent"]].append(row["win_rate"] - table["par"])
    ranking = sorted(edges, key=lambda name: fmean(edges[name]), reverse=True)
    return render_template(
        "arena/reports/page.html.jinja", results=results, wording=wording, overall_ranking=ranking
    )


FILES: dict[str, Callable[[dict[str, Any]], str]] = {
    "ladder.json": lambda results: json.dumps(results, indent=1, ensure_ascii=False) + "\n",
    "standings.csv": standings_sheet,
    "matches.csv": matches_sheet,
    "report.html": _page,
}


def write_reports(results: dict[str, Any], folder: PathLike) -> None:
    with ExitStack() as stack:  # all are written before any is replaced, and ladder.json goes last
        for name, content_of in FILES.items():
            scratch = stack.enter_context(replacing(Path(folder, name)))
            scratch.write_bytes(content_of(results).encode())


def read_results(path: PathLike) -> dict[str, Any]:
    """What `run_ladder` returned, from its `ladder.json`."""
    text = read_text(path, MAX_BYTES, "ladder file")
    try:
        results = json.loads(text)
        written_in, _ = results["format"], results["tables"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise ValueError(f"{path} is not a ladder.json that `gopoo ladder` wrote") from None
    if written_in != LADDER_FORMAT:
        raise ValueError(f"{path} is in format {written_in!r}; it needs a newer gopoo-env")
    if not _is_whole(results):
        raise ValueError(f"{path} is damaged: some of its tables, rows or matches are missing")
    return results


def _is_whole(results: dict[str, Any]) -> bool:
    try:
        for table in results["tables"]:
            names = [row["agent"] for row in table["standings"]]
            played = [(match["agent"], match["against"]) for match in table["matches"]]
            if sorted(played) != sorted(product(names, repeat=2)):
                return False
            if not set(table["panel"]) <= set(names):
                return False
    except (LookupError, TypeError):
        return False
    return bool(results["tables"])
