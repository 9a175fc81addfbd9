"""Rewrites the tables of observations, features, actions and events in the docs, from the code.

python -m baselines.layouts
"""

from collections.abc import Iterator
from pathlib import Path

from baselines.pages import markdown_table, rewrite_between_markers
from gopoo_env.engine.event_rows import COLUMNS
from gopoo_env.games import GAMES, set_up
from gopoo_env.games.features.layout import FeatureLayout
from gopoo_env.games.layout import Encoding, Layout

DOCS = Path(__file__).parents[1] / "docs"
ACTION_COLUMNS = 3
GROUPS = {"gopoo": "category", "poopyhead": "kind"}


def field_table(encoding: Encoding, first: int = 0) -> str:
    rows = ["| Entries | Field | Shape | Divided by | Meaning |", "|---|---|---|---|---|"]
    for field in encoding.layout.fields:
        at = encoding.layout.slices[field.name]
        if at.start >= first:
            shape = " × ".join(map(str, field.shape)) or "scalar"
            limit = str(encoding.field_limits[field.name])
            limit += f" ({field.limit})" if isinstance(field.limit, str) else ""
            rows.append(
                f"| {_entries(at)} | `{field.name}` | {shape} | {limit} | {field.meaning} |"
            )
    return "\n".join(rows) + "\n"


def feature_tables(layout: FeatureLayout, group: str) -> str:
    def table(part: Layout, first: int) -> str:
        rows = [
            [_entries(part.slices[field.name], first), f"`{field.name}`", field.meaning]
            for field in part.fields
        ]
        return markdown_table(["Entries", "Field", "Meaning"], rows)

    return (
        f"There are {layout.size} features. Each {group} has {layout.group.size} in turn, "
        f"which are these for the first:\n\n{table(layout.group, 0)}\n"
        f"The rest describe the whole position:\n\n{table(layout.overall, layout.groups_size)}"
    )


def _entries(at: slice, first: int = 0) -> str:
    start, last = first + at.start, first + at.stop - 1
    return f"{start}–{last}" if last > start else str(start)


def action_table(names: tuple[str, ...]) -> str:
    cells = [f"{action} | `{name}`" for action, name in enumerate(names)]
    height = -(-len(cells) // ACTION_COLUMNS)
    cells += [" | "] * (height * ACTION_COLUMNS - len(cells))
    rows = [["Action | Name"] * ACTION_COLUMNS, ["--- | ---"] * ACTION_COLUMNS]
    rows += [cells[row::height] for row in range(height)]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def event_table() -> str:
    """What each column's values from 1 up stand for."""
    specs = [set_up(game).spec for game in GAMES]
    same = {
        "seat": "Who: the observer, then clockwise",
        "target": "To whom, likewise",
        "card": "The card, in the order of the observation's `hand`; 0 if unseen",
        "number": "A score, round, tick or hand size, as it is",
    }
    named = {
        "kind": [", ".join(spec.event_kinds) for spec in specs],
        "topic": [
            "the action + 1"
            if spec.event_topics == spec.action_names
            else ", ".join(spec.event_topics)
            for spec in specs
        ],
    }
    rows = ["| Column | Values, from 1 |", "|---|---|"]
    for column in COLUMNS:
        by_game = zip(specs, named.get(column, ()), strict=False)
        meaning = same.get(column) or ". ".join(f"{spec.title}: {text}" for spec, text in by_game)
        rows.append(f"| `{column}` | {meaning} |")
    return "\n".join(rows) + "\n"


def tables() -> Iterator[tuple[Path, str, str]]:
    """Each table's page, marker and text."""
    yield DOCS / "environments.md", "events", event_table()
    for game in GAMES:
        setup, page = set_up(game), DOCS / f"{game}.md"
        yield page, "observation", field_table(setup.full)
        yield page, "state", field_table(setup.state, setup.full.size)
        yield page, "actions", action_table(setup.spec.action_names)
        features = feature_tables(setup.spec.features.LAYOUT, GROUPS[game])
        yield DOCS / "reference/features.md", f"features-{game}", features


if __name__ == "__main__":
    for table in tables():
        rewrite_between_markers(*table)
