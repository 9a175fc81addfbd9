"""A ladder's results as CSV."""

import csv
import io
from typing import Any

from gopoo_env.arena.reports.wording import Figures

BOM = "\ufeff"  # without it, Excel garbles names that are not ASCII


def standings_sheet(results: Figures) -> str:
    """A row for each agent at each table. A broken agent's has its error and no figures."""
    rows = []
    for table in results["tables"]:
        for rank, row in enumerate(table["standings"], 1):
            play_stats = {f"{name}_per_game": mean for name, mean in row["habits"].items()}
            figures = {name: row[name] for name in row if name not in ("habits", "seats", "sha256")}
            place = {"rank": rank, "in_panel": row["agent"] in table["panel"], "par": table["par"]}
            rows.append(_heading(results, table) | figures | place | {"error": ""} | play_stats)
        for row in table["broken"]:
            rows.append(_heading(results, table) | {"agent": row["agent"], "error": row["error"]})
    return _sheet(rows)


def matches_sheet(results: Figures) -> str:
    tables = results["tables"]
    return _sheet([_heading(results, table) | row for table in tables for row in table["matches"]])


def _heading(results: Figures, table: Figures) -> Figures:
    return {"format": results["format"], "game": table["game"], "players": table["num_players"]}


def _sheet(rows: list[Figures]) -> str:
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
        return f"'{value}"  # a spreadsheet would run it as a formula
    return round(value, 6) if isinstance(value, float) else value
