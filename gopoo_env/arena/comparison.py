"""Whether one agent is really better than another, judged on the same deals."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gopoo_env._console import printable
from gopoo_env.agents.spec import identity_of_built_in
from gopoo_env.arena.results import Report
from gopoo_env.arena.statistics import Interval, clipped, seeds_interval, signed_interval


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`. Print it for a summary.

    Attributes:
        first: The first agent's name.
        second: The second agent's name.
        games: The number of games that each agent played, or each of its seeds.
        difference: The first agent's win rate minus the second's.
        difference_ci: Its 95% confidence interval, as `(low, high)`. For folders of seeds, it
            includes the variation between seeds.
        seeds: The number of training seeds on each side.
    """

    first: str
    second: str
    games: int
    difference: float
    difference_ci: Interval
    seeds: tuple[int, int] = (1, 1)

    @classmethod
    def of(cls, first: str, first_won: np.ndarray, second: str, second_won: np.ndarray) -> Self:
        """From (seeds, deals, games) wins on the same deals."""
        seeds, games = (len(first_won), len(second_won)), first_won[0].size
        if seeds == (1, 1):
            lead = first_won[0].astype(np.int8) - second_won[0]
            return cls(first, second, games, float(lead.mean()), signed_interval(lead))
        interval = clipped(seeds_interval(first_won, second_won), -1.0)
        return cls(
            first, second, games, float(first_won.mean() - second_won.mean()), interval, seeds
        )

    @property
    def real(self) -> bool:
        """Whether the 95% interval excludes zero."""
        low, high = self.difference_ci
        return low > 0 or high < 0

    def to_dict(self) -> dict[str, Any]:
        """Gives the comparison in a form that JSON can hold.

        Returns:
            The names and the figures, with `real`.
        """
        figures = vars(self) | {"difference_ci": list(self.difference_ci), "real": self.real}
        figures.pop("seeds", None)
        return figures | ({"seed_counts": list(self.seeds)} if max(self.seeds) > 1 else {})

    def __str__(self) -> str:
        first, second = printable(self.first), printable(self.second)
        low, high = (100 * end for end in self.difference_ci)
        better = first if self.difference > 0 else second
        verdict = f"real: {better} is better" if self.real else "not clear: it may be chance"
        over = " over {} and {} seeds,".format(*self.seeds) if max(self.seeds) > 1 else ""
        return (
            f"{first} less {second},{over} on the same deals: {100 * self.difference:+.1f} points  "
            f"(95% interval {low:+.1f} to {high:+.1f})\n  The difference is {verdict}."
        )


def compare(first: Report, second: Report) -> Comparison:
    """Compares two agents that were evaluated on the same deals.

    Args:
        first: One agent's report, from `evaluate`.
        second: The other agent's report.

    Returns:
        The difference between their win rates, with a paired 95% interval.

    Raises:
        ValueError: If the reports differ in their game, options, seed or number of games, or their
            opponents are not known to be the same. Only the option `memory` may differ.

    Example:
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
    for place, name in enumerate(first.against):
        key = _opponent(first, place)
        if first is not second and (key is None or key != _opponent(second, place)):
            other = second.against[place]
            cause = f"not {name!r} and {other!r}"
            if name == other:
                cause = (
                    f"and the two called {name!r} are not known to be one agent: evaluate against "
                    "one unchanged object or file, or give your own agent an `identity`"
                )
            raise ValueError(
                f"a paired comparison needs the same opponents in both reports, {cause}"
            )
    labels = first.label, second.label
    if first.label == second.label:
        labels = f"the first {first.label}", f"the second {second.label}"
    return Comparison.of(labels[0], first.won_by_seed, labels[1], second.won_by_seed)


def _opponent(report: Report, place: int) -> str | None:
    """Its key, or None if that is unknown. Reports from before 0.3 have only names."""
    spec, name = report.setup.spec, report.permanent_names[1 + place]
    keys = report._opponent_keys
    key = keys[place] if keys else identity_of_built_in(name, spec.name)
    smarts_play_alike = spec.name == "poopyhead" or report.setup.num_players == 2
    if smarts_play_alike and key == identity_of_built_in("smart-v1", spec.name):
        return identity_of_built_in("smart-v0", spec.name)
    return key


def _conditions(report: Report) -> dict[str, Any]:
    """What must be equal. How much of the observation the agent reads may differ."""
    return {
        "game": report.setup.spec.name,
        **report.setup.options.fully_observed().to_dict(),
        "seed": report.seed,
        "number of games": report.won_by_seed[0].size,
    }
