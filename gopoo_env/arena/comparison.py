"""Whether one agent is really better than another, judged on the same deals."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gopoo_env._console import printable
from gopoo_env.arena.results import Report
from gopoo_env.arena.statistics import Interval, signed_interval


@dataclass(frozen=True)
class Comparison:
    """`difference` is the first agent's win rate less the second's, over `games` games each."""

    first: str
    second: str
    games: int
    difference: float
    difference_ci: Interval

    @classmethod
    def of(cls, first: str, first_won: np.ndarray, second: str, second_won: np.ndarray) -> Self:
        """From (deals, games) wins on the same deals."""
        lead = first_won.astype(np.int8) - second_won
        return cls(first, second, lead.size, float(lead.mean()), signed_interval(lead))

    @property
    def real(self) -> bool:
        """Whether the 95% interval leaves out zero."""
        low, high = self.difference_ci
        return low > 0 or high < 0

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"difference_ci": list(self.difference_ci), "real": self.real}

    def __str__(self) -> str:
        first, second = printable(self.first), printable(self.second)
        low, high = (100 * end for end in self.difference_ci)
        better = first if self.difference > 0 else second
        verdict = f"real: {better} is better" if self.real else "not clear: it may be chance"
        return (
            f"{first} less {second}, on the same deals: {100 * self.difference:+.1f} points  "
            f"(95% interval {low:+.1f} to {high:+.1f})\n  The difference is {verdict}."
        )


def compare(first: Report, second: Report) -> Comparison:
    """Compares two reports of `evaluate` that differ only in the agent.

    >>> from gopoo_env import evaluate
    >>> compare(evaluate("normal", "easy", games=400), evaluate("easy", "easy", games=400)).real
    True
    """
    if not (isinstance(first, Report) and isinstance(second, Report)):
        raise TypeError("compare takes two reports, as evaluate returns them")
    ours, theirs = _conditions(first), _conditions(second)
    for name, value in ours.items():
        if value != theirs[name]:
            raise ValueError(
                f"a paired comparison needs the same {name} in both reports, "
                f"not {value!r} and {theirs[name]!r}"
            )
    return Comparison.of(first.label, first.won, second.label, second.won)


def _conditions(report: Report) -> dict[str, Any]:
    """What must be equal. How much of the observation the agent reads may differ."""
    opponents = report.permanent_names[1:]
    if report.setup.spec.name == "poopyhead" or report.setup.num_players == 2:  # they play alike
        opponents = tuple("smart-v0" if name == "smart-v1" else name for name in opponents)
    return {
        "game": report.setup.spec.name,
        **report.setup.options.fully_observed().to_dict(),
        "opponents": opponents,
        "seed": report.seed,
        "number of games": report.games,
    }
