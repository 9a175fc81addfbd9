"""Writes a ladder's four files, and reads the one that holds everything."""

import json
from pathlib import Path
from typing import Any

from gopoo_env._files import PathLike, read_text, write_atomically
from gopoo_env.arena.reports.page import page
from gopoo_env.arena.reports.sheets import matches_sheet, standings_sheet

LADDER_FORMAT = 1
MAX_BYTES = 64 << 20


def write_reports(results: dict[str, Any], folder: PathLike) -> None:
    contents = {
        "ladder.json": json.dumps(results, indent=1, ensure_ascii=False) + "\n",
        "standings.csv": standings_sheet(results),
        "matches.csv": matches_sheet(results),
        "report.html": page(results),
    }
    for name, content in contents.items():
        write_atomically(Path(folder, name), content)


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
    return results
