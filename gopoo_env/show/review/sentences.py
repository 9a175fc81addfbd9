"""What the terminal and the page both say of a review's JSON."""

from typing import Any

PLURALS = {"inaccuracy": "inaccuracies"}
PATTERNS_NAMED = 3


def sentences_on(summary: dict[str, Any], review: dict[str, Any]) -> list[str]:
    """A heading, then the findings."""
    seats = {game["seat"] for game in review["games"]}
    who = review["agent"] or (f"Seat {seats.pop()}" if len(seats) == 1 else "The saver's seat")
    outcomes = ", ".join(f"{n:,} {name}" for name, n in summary["outcomes"].items() if n)
    several = sum(summary["outcomes"].values()) > summary["games"]
    interval = summary["loss_per_game_ci"]
    within = " (95%: {:.1f} to {:.1f})".format(*(100 * end for end in interval)) if interval else ""
    sentences = [
        f"{who} in {counted(summary['games'], 'game')} of {summary['title']} "
        f"for {summary['num_players']}: {outcomes}{', counting each of its seats' * several}",
        f"Judged by {summary['judge']}, from what the seat could see. The figures are "
        + ("exact, against a perfect opponent." if summary["exact"] else "estimates."),
        f"Chance of winning given away: {100 * summary['loss_per_game']:.1f} percentage points"
        f" a game{within}, in {counted(summary['decisions'], 'decision')} in all: "
        + ", ".join(counted(count, grade) for grade, count in summary["grades"].items())
        + ".",
    ]
    if patterns := summary["instead_of"][:PATTERNS_NAMED]:
        sentences.append(f"Most of it: {'; '.join(map(_pattern, patterns))}.")
    if summary["bot_moves"]:
        sentences.append(f"Not counted: {counted(summary['bot_moves'], 'move')} made by a bot.")
    return sentences


def notes_on(review: dict[str, Any]) -> list[str]:
    """What the review leaves out."""
    notes = [f"Only the games before the damage count: {review['damage']}"] * bool(review["damage"])
    if review["skipped"]:
        notes.append(f"Left out: {counted(review['skipped'], 'game')} without this player or seat.")
    return notes


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else PLURALS.get(noun, noun + 's')}"


def _pattern(row: dict[str, Any]) -> str:
    kind, best = row["kind"], row["best"]
    habit = f"the wrong {kind}" if kind == best else f"{kind} instead of {best}"
    return f"{habit}, {row['share']:.0%}"
