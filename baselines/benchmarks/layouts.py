"""Rewrites the tables of observations and actions in each game's page, from the code.

python -m baselines.layouts
"""

from collections.abc import Iterator
from pathlib import Path

from baselines.benchmarks.pages import rewrite_between_markers
from gopoo_env.games import GAMES, set_up
from gopoo_env.games.layout import Encoding

DOCS = Path(__file__).parents[2] / "docs"
ACTION_COLUMNS = 3


def field_table(encoding: Encoding, first: int = 0) -> str:
    rows = ["| Entries | Field | Shape | Divided by | Meaning |", "|---|---|---|---|---|"]
    for field in encoding.layout.fields:
        at = encoding.layout.slices[field.name]
        if at.start >= first:
            entries = f"{at.start}–{at.stop - 1}" if field.size > 1 else str(at.start)
            shape = " × ".join(map(str, field.shape)) or "scalar"
            limit = str(encoding.field_limits[field.name])
            limit += f" ({field.limit})" if isinstance(field.limit, str) else ""
            rows.append(f"| {entries} | `{field.name}` | {shape} | {limit} | {field.meaning} |")
    return "\n".join(rows) + "\n"


def action_table(names: tuple[str, ...]) -> str:
    cells = [f"{action} | `{name}`" for action, name in enumerate(names)]
    height = -(-len(cells) // ACTION_COLUMNS)
    cells += [" | "] * (height * ACTION_COLUMNS - len(cells))
    rows = [["Action | Name"] * ACTION_COLUMNS, ["--- | ---"] * ACTION_COLUMNS]
    rows += [cells[row::height] for row in range(height)]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def tables() -> Iterator[tuple[Path, str, str]]:
    """Each table's page, marker and text."""
    for game in GAMES:
        setup, page = set_up(game), DOCS / f"{game}.md"
        yield page, "observation", field_table(setup.full)
        yield page, "state", field_table(setup.state, setup.full.size)
        yield page, "actions", action_table(setup.spec.action_names)


if __name__ == "__main__":
    for table in tables():
        rewrite_between_markers(*table)
