"""Writes a ladder's results as JSON, CSV and HTML, and reads the JSON back."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

from gopoo_env._files import PathLike, read_text
from gopoo_env._outputs import Output
from gopoo_env.arena.reports import wording
from gopoo_env.arena.reports.wording import Figures
from gopoo_env.render.templates import render_template

LADDER_FORMAT = 1
RECEIPTS = ".receipts"
MAX_BYTES = 64 << 20
NOT_IN_CSV = ("habits", "seats", "sha256", "seeds")
BOM = "\ufeff"  # Without it, Excel garbles names that are not ASCII.


def report_outputs(folder: PathLike, force: bool = False) -> dict[str, Output]:
    """Their receipts stay in the folder, so that a ladder can go on on another machine."""
    receipts = Path(folder, RECEIPTS)
    return {name: Output(Path(folder, name), "ladder's report", force, receipts) for name in FILES}


def write_reports(results: dict[str, Any], folder: PathLike, force: bool = False) -> None:
    """Writes a ladder's `ladder.json`, `standings.csv`, `matches.csv` and `report.html`.

    Args:
        results: What `run_ladder` or `read_results` returned.
        folder: The folder to write them in.
        force: If true, they may replace files that this package did not write.

    Raises:
        ValueError: If one of them would replace another file.
    """
    # All are written and checked before any is replaced, so a failure leaves no mix of two runs.
    # The stack unwinds in reverse, so ladder.json is replaced last.
    outputs = report_outputs(folder, force)
    with ExitStack() as stack:
        for name, output in outputs.items():
            stack.enter_context(output.writing()).write_bytes(FILES[name](results).encode())
        for output in outputs.values():
            output.check_ours()


def read_results(path: PathLike) -> dict[str, Any]:
    """Reads a ladder's results back.

    Args:
        path: The path of its `ladder.json`.

    Returns:
        What `run_ladder` returned.

    Raises:
        ValueError: If the file is missing or damaged, or has a newer format.
    """
    text = read_text(path, MAX_BYTES, "ladder file")
    try:
        results = json.loads(text)
        version, _ = results["format"], results["tables"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise ValueError(f"{path} is not a ladder.json that `gopoo ladder` wrote") from None
    if version != LADDER_FORMAT:
        raise ValueError(f"{path} is in format {version!r}; it needs a newer gopoo-env")
    if not _is_complete(results):
        raise ValueError(f"{path} is damaged: some of its tables, rows or matches are missing")
    return results


def _is_complete(results: dict[str, Any]) -> bool:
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


def _page(results: Figures) -> str:
    # Each of "tables" is one game at one number of players. Par, the win rate of an equal player,
    # differs between them, so agents are ranked overall by their mean edge over it.
    edges = defaultdict(list)
    for table in results["tables"]:
        for row in table["standings"]:
            edges[row["agent"]].append(row["win_rate"] - table["par"])
    ranking = sorted(edges, key=lambda name: fmean(edges[name]), reverse=True)
    return render_template(
        "arena/reports/page.html.jinja", results=results, wording=wording, overall_ranking=ranking
    )


def _standings_csv(results: Figures) -> str:
    """A row for each agent, game and player count. An agent that failed has only its error."""
    rows = []
    for table in results["tables"]:
        keys = _key_columns(results, table)
        for rank, row in enumerate(table["standings"], 1):
            play_stats = {f"{name}_per_game": mean for name, mean in row["habits"].items()}
            figures = {name: row[name] for name in row if name not in NOT_IN_CSV}
            if "seeds" in row:
                figures["seed_win_rates"] = " ".join(f"{s['win_rate']:.6f}" for s in row["seeds"])
            place = {"rank": rank, "in_panel": row["agent"] in table["panel"], "par": table["par"]}
            rows.append(keys | figures | place | {"error": ""} | play_stats)
        for row in table["broken"]:
            rows.append(keys | {"agent": row["agent"], "error": row["error"]})
    return _csv(rows)


def _matches_csv(results: Figures) -> str:
    return _csv([_key_columns(results, t) | row for t in results["tables"] for row in t["matches"]])


def _key_columns(results: Figures, table: Figures) -> Figures:
    return {"format": results["format"], "game": table["game"], "players": table["num_players"]}


def _csv(rows: list[Figures]) -> str:
    flat = [_cells(row) for row in rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in flat for name in row)))
    writer.writeheader()
    writer.writerows(flat)
    return BOM + text.getvalue()


def _cells(row: Figures) -> Figures:
    cells = {}
    for name, value in row.items():
        if name.endswith("_ci"):
            stem = name.removesuffix("_ci")
            cells[f"{stem}_low"], cells[f"{stem}_high"] = map(_cell, value or (None, None))
        else:
            cells[name.replace(" ", "_")] = _cell(value)
    return cells


def _cell(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@")):
        return f"'{value}"  # A spreadsheet would run it as a formula.
    return round(value, 6) if isinstance(value, float) else value


FILES: dict[str, Callable[[dict[str, Any]], str]] = {
    "ladder.json": lambda results: json.dumps(results, indent=1, ensure_ascii=False) + "\n",
    "standings.csv": _standings_csv,
    "matches.csv": _matches_csv,
    "report.html": _page,
}
