"""One decision in plain words: its verdict, what it cost, and how sure that figure is."""

from typing import Any

Record = dict[str, Any]  # A game of `Review.to_dict()`, or one of its decisions.

UNIT = "percentage points"  # In full, since Go Poo! has points of its own.


def explain(move: Record, exact: bool) -> dict[str, str | None]:
    """`tone` is a class of the page's style sheet. `alternative` labels the judge's choice."""
    agreed = move["best"] == move["action"]
    # Only a loss beyond its margin shows that the judge's choice was better.
    is_worse = move["loss"] > (move["margin"] or 0)
    if move["by_bot"]:
        tone, heading = "bot", "A bot's move, which does not count"
    elif move["grade"]:
        tone, heading = move["grade"], move["grade"].capitalize()
    elif agreed:
        tone, heading = "fine", "The best move" if exact else "The judge's choice"
    elif move["margin"] is not None and move["loss"] > 0:
        tone, heading = "unclear", "No clear mistake"
    else:
        tone, heading = "fine", "A small loss" if move["loss"] > 0 else "No mistake"
    return {
        "tone": tone,
        "heading": heading,
        "alternative": None if agreed else "Better" if is_worse else "Judge's choice",
        "cost": _agreement(exact) if agreed else _cost(move, exact),
        "certainty": _certainty(move, exact),
    }


def _agreement(exact: bool) -> str:
    return "No move was better." if exact else "The judge would have made this move too."


def _cost(move: Record, exact: bool) -> str:
    amount = f"{'' if exact else 'about '}{_points(move['loss'])} {UNIT}"
    if move["loss"] < 0:
        return f"It did {amount} better than the judge's choice."
    return f"It cut the chance of winning by {amount}."


def _certainty(move: Record, exact: bool) -> str:
    loss, margin = move["loss"], move["margin"]
    if exact:
        return "Certain. The figures are exact, against a perfect opponent."
    if move["best"] == move["action"]:
        return "The chance is an estimate, and a judge cannot fault its own choice."
    if margin is None:
        return "Unknown. This judge gives no margin for its estimates."
    low, high = _points(loss - margin), _points(loss + margin)
    if loss > margin:
        return f"95% sure that it cost {low} to {high} {UNIT}, if the judge is right."
    if loss < -margin:
        return f"95% sure that it gained {high} to {low} {UNIT}, if the judge is right."
    return f"Not sure. It may have gained up to {low} {UNIT}, or cost up to {high}."


def _points(probability: float) -> str:
    return f"{100 * abs(probability):.1f}"
