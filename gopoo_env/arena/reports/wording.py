"""How figures are put, the same on the page, in the terminal and in Markdown."""

from typing import Any

from gopoo_env._checks import brief

Figures = dict[str, Any]


def benchmark_title(results: Figures) -> str:
    kind = f"Standard ladder v{results['benchmark']}" if results["standard"] else "Custom ladder"
    options = (f", {name}={brief(value)}" for name, value in results.get("options", {}).items())
    return f"{kind}: {results['games']:,} games a match, seed {results['seed']}{''.join(options)}"


def aliases(results: Figures) -> str:
    """Which agents the rows with a plain name are; empty if there are none."""
    named = (pair for t in results["tables"] for pair in t.get("permanent_names", {}).items())
    meanings = sorted({f"{name} is {kept}" for name, kept in named if name.lower() != kept})
    return f"Here {', '.join(meanings)}." if meanings else ""


def unreadable_replies(table: Figures) -> str:
    """Of each text agent, in its matches against the panel; empty if there were none."""
    counts = []
    for row in table["standings"]:
        own = (m for m in table["matches"] if m["agent"] == row["agent"])
        matches = [match for match in own if match["against"] in table["panel"]]
        prompts, failed = (sum(m.get(key, 0) for m in matches) for key in ("prompts", "unreadable"))
        if failed:
            counts.append(f"{row['agent']} {failed:,} of {prompts:,}")
    return f"Unreadable replies against the panel: {', '.join(counts)}." if counts else ""


def table_title(table: Figures) -> str:
    return f"{table['title']}, {table['num_players']} players"


def win_rate(row: Figures) -> tuple[str, str]:
    """The figure and its interval, as for the two below."""
    low, high = row["win_rate_ci"]
    return f"{row['win_rate']:.1%}", f"{100 * low:.1f} to {100 * high:.1f}"


def rating(row: Figures) -> tuple[str, str]:
    if row["rating"] is None:
        return "", ""
    low, high = row["rating_ci"]
    return f"{row['rating']:.0f}", "fixed" if low == high else f"{low:.0f} to {high:.0f}"


def lead(comparison: Figures) -> tuple[str, str]:
    low, high = (100 * end for end in comparison["difference_ci"])
    return f"{100 * comparison['difference']:+.1f}", f"{low:+.1f} to {high:+.1f}"


def verdict(comparison: Figures) -> str:
    return "real" if comparison["real"] else "not clear"


def leads_over_next(table: Figures) -> dict[str, Figures]:
    """Each agent's comparison with the one ranked below it, which is the first that it leads."""
    return {row["first"]: row for row in reversed(table["comparisons"])}


def troubles(results: Figures) -> list[tuple[str, str, str]]:
    """(agent, where, error) for agents that are missing from some tables, each error once."""
    places: dict[tuple[str, str], list[str]] = {}
    for table in results["tables"]:
        for row in table["broken"]:
            places.setdefault((row["agent"], row["error"]), []).append(table_title(table))
    everywhere = len(results["tables"])
    return [
        (agent, "every table" if len(titles) == everywhere > 1 else "; ".join(titles), error)
        for (agent, error), titles in places.items()
    ]
