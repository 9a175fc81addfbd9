"""Where the losses come from, over any number of games, in constant memory."""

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
FEWEST_FOR_INTERVAL = 30  # games: losses are skewed, so fewer give no honest normal interval


class Tally:
    """Of one game at one table size, under one judge."""

    def __init__(self, setup: Setup, judge: Judge) -> None:
        self._setup, self._judge = setup, judge
        self._outcomes = Counter[str]()
        self._grades = Counter[str | None]()
        self._bot_moves = 0
        self._counts = Counter[tuple[str, str, str]]()  # by kind, stage, and the judge's kind
        self._losses = defaultdict[tuple[str, str, str], float](float)
        self._replays, self._sum, self._squares = 0, 0.0, 0.0

    def add(self, sides: Sequence[GameReview]) -> None:
        """The seats reviewed in one game. They are not independent, so they are one sample."""
        for side in sides:
            self._outcomes[side.outcome] += 1
            own = side.own_decisions
            self._bot_moves += len(side.decisions) - len(own)
            for decision in own:
                key = decision.kind, decision.stage, kind_of(self._setup, decision.best)
                self._counts[key] += 1
                self._losses[key] += decision.loss
                self._grades[decision.grade] += 1
        loss = sum(side.loss for side in sides) / len(sides)
        self._replays += 1
        self._sum += loss
        self._squares += loss**2

    def to_dict(self) -> dict[str, Any]:
        kinds = sorted({kind for kind, _, _ in self._counts})
        swaps = {(kind, best) for (kind, _, best), loss in self._losses.items() if loss > 0}

        def costliest_first(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
            return sorted(rows, key=lambda row: -row["loss"])

        def by_stage(kind: str | None) -> list[dict[str, Any]]:
            return [{"stage": stage} | self._part(kind, stage) for stage in STAGES]

        return {
            "game": self._setup.spec.name,
            "title": self._setup.spec.title,
            "num_players": self._setup.num_players,
            "judge": self._judge.name,
            "exact": self._judge.exact,
            "samples": self._judge.samples,
            "games": self._replays,
            "outcomes": {outcome: self._outcomes[outcome] for outcome in OUTCOMES},
            "decisions": self._counts.total(),
            "bot_moves": self._bot_moves,
            "loss_per_game": self._sum / self._replays,
            "loss_per_game_ci": self._interval(),
            "loss_per_decision": self._part()["loss_per_decision"],
            "grades": {grade: self._grades[grade] for grade in GRADES},
            "by_kind": costliest_first(
                [{"kind": kind} | self._part(kind) | {"by_stage": by_stage(kind)} for kind in kinds]
            ),
            "by_stage": by_stage(None),
            "instead_of": costliest_first(
                [
                    {"kind": kind, "best": best, "loss": part["loss"], "share": part["share"]}
                    for kind, best in sorted(swaps)
                    for part in [self._part(kind, None, best)]
                ]
            ),
        }

    def _part(
        self, kind: str | None = None, stage: str | None = None, best: str | None = None
    ) -> dict[str, Any]:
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
        if (count := self._replays) < FEWEST_FOR_INTERVAL:
            return None
        mean = self._sum / count
        half = Z * math.sqrt(max(self._squares / count - mean**2, 0) / (count - 1))
        return [max(mean - half, 0.0), mean + half]
