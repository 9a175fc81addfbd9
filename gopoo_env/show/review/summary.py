"""The summary of a review, as totals and as the sentences that the terminal and the page share.

A move's loss is the win probability that it gave away, compared with the judge's best move.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

from gopoo_env.games.setup import Setup
from gopoo_env.show.review.decisions import GRADES, OUTCOMES, GameReview
from gopoo_env.show.review.judges import Judge
from gopoo_env.show.review.stages import STAGES, kind_of

Z = NormalDist().inv_cdf(0.975)
# Losses are skewed, so a normal confidence interval is unreliable with fewer games.
MIN_GAMES_FOR_INTERVAL = 30
PATTERNS_NAMED = 3
PLURALS = {"inaccuracy": "inaccuracies"}


class Summary:
    """Running totals for one game, number of players and judge, in constant memory."""

    def __init__(self, setup: Setup, judge: Judge) -> None:
        self._setup, self._judge = setup, judge
        self._outcomes = Counter[str]()
        self._grades = Counter[str | None]()
        self._bot_moves = 0
        # These two are keyed by the kind of move made, the stage, and the kind of the best move.
        self._counts = Counter[tuple[str, str, str]]()
        self._losses = defaultdict[tuple[str, str, str], float](float)
        self._games, self._sum, self._squares = 0, 0.0, 0.0

    def add(self, reviews: Sequence[GameReview]) -> None:
        """Adds the seats reviewed in one game. They are correlated, so they count as one sample."""
        for review in reviews:
            self._outcomes[review.outcome] += 1
            own = review.own_decisions
            self._bot_moves += len(review.decisions) - len(own)
            for decision in own:
                key = decision.kind, decision.stage, kind_of(self._setup, decision.best)
                self._counts[key] += 1
                self._losses[key] += decision.loss
                self._grades[decision.grade] += 1
        loss = sum(review.loss for review in reviews) / len(reviews)
        self._games += 1
        self._sum += loss
        self._squares += loss**2

    def to_dict(self) -> dict[str, Any]:
        kinds = sorted({kind for kind, _, _ in self._counts})
        swaps = {(kind, best) for (kind, _, best), loss in self._losses.items() if loss > 0}

        def costliest_first(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
            return sorted(rows, key=lambda row: -row["loss"])

        def by_stage(kind: str | None) -> list[dict[str, Any]]:
            return [{"stage": stage} | self._totals(kind, stage) for stage in STAGES]

        by_kind = [{"kind": k} | self._totals(k) | {"by_stage": by_stage(k)} for k in kinds]
        return {
            "game": self._setup.spec.name,
            "title": self._setup.spec.title,
            "num_players": self._setup.num_players,
            "judge": self._judge.name,
            "exact": self._judge.exact,
            "samples": self._judge.samples,
            "games": self._games,
            "outcomes": {outcome: self._outcomes[outcome] for outcome in OUTCOMES},
            "decisions": self._counts.total(),
            "bot_moves": self._bot_moves,
            "loss_per_game": self._sum / self._games,
            "loss_per_game_ci": self._interval(),
            "loss_per_decision": self._totals()["loss_per_decision"],
            "grades": {grade: self._grades[grade] for grade in GRADES},
            "by_kind": costliest_first(by_kind),
            "by_stage": by_stage(None),
            "instead_of": costliest_first(
                [
                    {"kind": kind, "best": best, "loss": part["loss"], "share": part["share"]}
                    for kind, best in sorted(swaps)
                    for part in [self._totals(kind, None, best)]
                ]
            ),
        }

    def _totals(
        self, kind: str | None = None, stage: str | None = None, best: str | None = None
    ) -> dict[str, Any]:
        """Totals over the decisions that match. None matches anything."""
        keys = [
            key
            for key in self._counts
            if all(part in (None, own) for part, own in zip((kind, stage, best), key, strict=True))
        ]
        count, total = sum(self._counts[key] for key in keys), math.fsum(self._losses.values())
        loss = math.fsum(self._losses[key] for key in keys)
        return {
            "decisions": count,
            "loss": loss,
            "loss_per_decision": loss / count if count else 0.0,
            "share": loss / total if total else 0.0,
        }

    def _interval(self) -> list[float] | None:
        if (count := self._games) < MIN_GAMES_FOR_INTERVAL:
            return None
        mean = self._sum / count
        half = Z * math.sqrt(max(self._squares / count - mean**2, 0) / (count - 1))
        return [max(mean - half, 0.0), mean + half]


def summary_sentences(summary: dict[str, Any], review: dict[str, Any]) -> list[str]:
    """A heading, then the findings. `review` is `Review.to_dict()`."""
    seats = {game["seat"] for game in review["games"]}
    who = review["agent"] or (f"Seat {seats.pop()}" if len(seats) == 1 else "The saver's seat")
    outcomes = ", ".join(f"{n:,} {name}" for name, n in summary["outcomes"].items() if n)
    several = sum(summary["outcomes"].values()) > summary["games"]
    interval = summary["loss_per_game_ci"]
    within = " (95%: {:.1f} to {:.1f})".format(*(100 * end for end in interval)) if interval else ""
    sentences = [
        f"{who} in {_counted(summary['games'], 'game')} of {summary['title']} "
        f"for {summary['num_players']}: {outcomes}{', counting each of its seats' * several}",
        f"Judged by {summary['judge']}, from what the seat could see. The figures are "
        + ("exact, against a perfect opponent." if summary["exact"] else "estimates."),
        f"Chance of winning given away: {100 * summary['loss_per_game']:.1f} percentage points"
        f" a game{within}, in {_counted(summary['decisions'], 'decision')} in all: "
        + ", ".join(_counted(count, grade) for grade, count in summary["grades"].items())
        + ".",
    ]
    if patterns := summary["instead_of"][:PATTERNS_NAMED]:
        sentences.append(f"Most of it: {'; '.join(map(_pattern, patterns))}.")
    if summary["bot_moves"]:
        sentences.append(f"Not counted: {_counted(summary['bot_moves'], 'move')} made by a bot.")
    return sentences


def omissions(review: dict[str, Any]) -> list[str]:
    """Sentences on the games that the review leaves out."""
    notes = [f"Only the games before the damage count: {review['damage']}"] * bool(review["damage"])
    if skipped := review["skipped"]:
        notes.append(f"Left out: {_counted(skipped, 'game')} without this player or seat.")
    return notes


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else PLURALS.get(noun, noun + 's')}"


def _pattern(row: dict[str, Any]) -> str:
    kind, best = row["kind"], row["best"]
    pattern = f"the wrong {kind}" if kind == best else f"{kind} instead of {best}"
    return f"{pattern}, {row['share']:.0%}"
