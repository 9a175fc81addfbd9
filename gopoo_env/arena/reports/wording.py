"""Formats a ladder's results, so that the page, the terminal and Markdown all say the same.

A `table` is an entry of `results["tables"]`: one game at one number of players. Its "panel" is the
fixed set of opponents that agents are ranked against, and "par" is an equal player's win rate.
"""

from typing import Any

from gopoo_env._checks import brief

Figures = dict[str, Any]  # The content of ladder.json, or any object in it.


def benchmark_title(results: Figures) -> str:
    kind = f"Standard ladder v{results['benchmark']}" if results["standard"] else "Custom ladder"
    options = (f", {name}={brief(value)}" for name, value in results.get("options", {}).items())
    return f"{kind}: {results['games']:,} games a match, seed {results['seed']}{''.join(options)}"


def aliases(results: Figures) -> str:
    """A sentence that resolves aliases, such as `smart` to `smart-v1`; empty if there are none."""
    named = (pair for t in results["tables"] for pair in t.get("permanent_names", {}).items())
    meanings = sorted({f"{name} is {target}" for name, target in named if name.lower() != target})
    return f"Here {', '.join(meanings)}." if meanings else ""


def unplayed_replies(table: Figures) -> str:
    """Sentences that count text agents' replies that gave no move; empty if there are none."""
    unreadable = _count_replies(table, "unreadable", "Unreadable replies")
    incomplete = _count_replies(table, "incomplete", "Cut-off or filtered replies")
    return f"{unreadable} {incomplete}".strip()


def _count_replies(table: Figures, kind: str, label: str) -> str:
    counts = []
    for row in table["standings"]:
        own = (m for m in table["matches"] if m["agent"] == row["agent"])
        matches = [match for match in own if match["against"] in table["panel"]]
        prompts, failed = (sum(m.get(key, 0) for m in matches) for key in ("prompts", kind))
        if failed:
            counts.append(f"{row['agent']} {failed:,} of {prompts:,}")
    return f"{label} against the panel: {', '.join(counts)}." if counts else ""


def seeds(table: Figures) -> list[str]:
    """A sentence for each folder of seeds, with each seed's win rate."""
    return [
        f"{row['agent']} is the mean of {len(row['seeds'])} seeds, and its intervals include their "
        f"spread: {', '.join(win_rate(each)[0] for each in row['seeds'])}."
        for row in table["standings"]
        if "seeds" in row
    ]


def table_title(table: Figures) -> str:
    return f"{table['title']}, {table['num_players']} players"


def win_rate(row: Figures) -> tuple[str, str]:
    """The estimate and its 95% interval. `rating` and `lead` return the same pair."""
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
    """Each agent's comparison with the one ranked just below it."""
    # Comparisons are in rank order, so reversing them keeps each agent's first.
    return {row["first"]: row for row in reversed(table["comparisons"])}


def failures(results: Figures) -> list[tuple[str, str, str]]:
    """(agent, where, error) for each distinct error that left an agent out of some tables."""
    places: dict[tuple[str, str], list[str]] = {}
    for table in results["tables"]:
        for row in table["broken"]:
            places.setdefault((row["agent"], row["error"]), []).append(table_title(table))
    everywhere = len(results["tables"])
    return [
        (agent, "every table" if len(titles) == everywhere > 1 else "; ".join(titles), error)
        for (agent, error), titles in places.items()
    ]
