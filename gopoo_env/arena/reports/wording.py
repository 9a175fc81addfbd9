"""Formats a ladder's results, so that the page, the terminal and Markdown all say the same.

A `table` is an entry of `results["tables"]`: one game at one number of players. Its "panel" is the
fixed set of opponents that agents are ranked against, and "par" is an equal player's win rate.
"""

from collections import Counter, defaultdict
from typing import Any

from gopoo_env._checks import brief

Figures = dict[str, Any]  # The content of ladder.json, or any object in it.

LONGEST_NAME = 32  # A longer one would crowd out the figures beside it.
EXCERPT, EXCERPT_LEAD_IN = 22, 10  # characters: in all, and before the first that differs
FORFEIT_ADVICE = (
    "An agent forfeits by an illegal move, or a language model by giving no move. It loses that "
    "game and every other seat wins, so its figures understate its play and overstate its "
    "opponents'. Choose only where the action mask is 1."
)


def benchmark_title(results: Figures) -> str:
    kind = f"Standard ladder v{results['benchmark']}" if results["standard"] else "Custom ladder"
    options = (f", {name}={brief(value)}" for name, value in results.get("options", {}).items())
    return f"{kind}: {results['games']:,} games a match, seed {results['seed']}{''.join(options)}"


def aliases(results: Figures) -> str:
    """A sentence that resolves aliases, such as `smart` to `smart-v1`; empty if there are none."""
    short, titles = short_names(results), defaultdict[tuple[str, str], set[str]](set)
    for table in results["tables"]:
        for name, meant in table.get("permanent_names", {}).items():
            if name.lower() != meant:
                titles[short.get(name, name), meant].add(table["title"])
    versions = Counter(name for name, _ in titles)  # an alias may mean another in each game
    meanings = [
        f"{name} is {meant}" + f" in {min(games)}" * (versions[name] > 1)
        for (name, meant), games in sorted(titles.items())
    ]
    return f"Here {', '.join(meanings)}." if meanings else ""


def short_names(results: Figures) -> dict[str, str]:
    """For each long name, a numbered excerpt. Paths often differ only in the middle."""
    names = {row["agent"] for table in results["tables"] for row in table["standings"]}
    long = sorted(name for name in names if len(name) > LONGEST_NAME)
    excerpts = {}
    for number, name in enumerate(long, 1):
        shared = [_shared_start(name, other) for other in long if other != name]
        differs_at = max(shared, default=0) or len(name)
        start = min(max(differs_at - EXCERPT_LEAD_IN, 0), len(name) - EXCERPT)
        before, after = "..." * (start > 0), "..." * (start + EXCERPT < len(name))
        excerpts[name] = f"[{number}] {before}{name[start : start + EXCERPT]}{after}"
    return excerpts


def _shared_start(first: str, second: str) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(first), len(second)))


def forfeits(results: Figures) -> dict[str, str]:
    """For each agent that forfeited a game in any match, what follows its name in a warning."""
    tables, warnings = results["tables"], {}
    for name in dict.fromkeys(row["agent"] for table in tables for row in table["standings"]):
        rows = [(t, row) for t in tables for row in t["standings"] if row["agent"] == name]
        lost, games = (sum(row[key] for _, row in rows) for key in ("illegal", "games"))
        if lost:
            warning = f"forfeited {lost:,} of its {games:,} games against the panel"
            places = (f"{r['illegal']:,} in {table_title(t)}" for t, r in rows if r["illegal"])
            warnings[name] = warning + f": {'; '.join(places)}" * (len(tables) > 1) + "."
        elif elsewhere := sum(_forfeits_in(m, name) for t in tables for m in t["matches"]):
            count = f"{elsewhere:,} game{'s' * (elsewhere > 1)}"
            warnings[name] = f"forfeited {count}, in matches that do not count for its win rate."
    return warnings


def _forfeits_in(match: Figures, name: str) -> int:
    """Among its own copies two may forfeit at once, so only one side of that match counts."""
    sides = {match["against"]: match["opponent_illegal"], match["agent"]: match["illegal"]}
    return int(sides.get(name, 0))


def name_notes(row: Figures) -> tuple[str, str]:
    """What goes under a name in the standings: its forfeits, and its seeds. Either may be empty."""
    forfeited = f"forfeited {row['illegal']:,} of {row['games']:,}" * bool(row["illegal"])
    return forfeited, f"mean of {len(row['seeds'])} seeds" if "seeds" in row else ""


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
        f"{row['agent']} is the mean of {len(row['seeds'])} seeds, which played "
        f"{row['seeds'][0]['games']:,} games each: {', '.join(map(_seed_won, row['seeds']))}. "
        "Its intervals include their spread."
        for row in table["standings"]
        if "seeds" in row
    ]


def _seed_won(seed: Figures) -> str:
    return f"seed {seed['seed']} won {seed['win_rate']:.1%}"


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
