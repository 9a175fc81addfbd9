"""The summary of a review, as totals and as the sentences that the terminal and the page share.

A move's loss is the win probability that it gave away, compared with the judge's choice.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from gopoo_env.games.setup import Setup
from gopoo_env.show.review.decisions import (
    GRADES,
    OUTCOMES,
    UNFINISHED,
    GameReview,
    counted,
    grades_sentence,
)
from gopoo_env.show.review.judges import Judge
from gopoo_env.show.review.rollouts import Z
from gopoo_env.show.review.stages import STAGES, kind_of

# Losses are skewed, so a normal confidence interval is unreliable with fewer games.
MIN_GAMES_FOR_INTERVAL = 30
PATTERNS_NAMED = 3

Cell = tuple[str, str, str]  # the kind of move made, the stage, and the kind of the judge's choice


class _GameLosses:
    """The running mean of games' losses."""

    def __init__(self) -> None:
        self.count, self._sum, self._squares, self._squared_margins = 0, 0.0, 0.0, 0.0

    def add(self, reviews: Sequence[GameReview]) -> None:
        """One game's seats are correlated, so they count as one sample."""
        loss = sum(review.loss for review in reviews) / len(reviews)
        self.count += 1
        self._sum += loss
        self._squares += loss**2
        self._squared_margins += sum(((r.margin or 0) / len(reviews)) ** 2 for r in reviews)

    def mean(self) -> float:
        return self._sum / max(self.count, 1)

    def margin(self) -> float:
        """From sampling the deals alone: it says nothing of other games."""
        return math.sqrt(self._squared_margins) / max(self.count, 1)

    def interval(self, lowest: float) -> list[float] | None:
        if (count := self.count) < MIN_GAMES_FOR_INTERVAL:
            return None
        mean = self.mean()
        half = Z * math.sqrt(max(self._squares / count - mean**2, 0) / (count - 1))
        return [max(mean - half, lowest), mean + half]


class Summary:
    """Running totals for one game and one set of options, in constant memory."""

    def __init__(self, setup: Setup, judge: Judge) -> None:
        self._setup, self.judge = setup, judge
        self._outcomes = Counter[str]()
        self._grades = Counter[str | None]()
        self._games, self._bot_moves = 0, 0
        self._counts = Counter[Cell]()
        self._losses = defaultdict[Cell, float](float)
        self._squared_margins = defaultdict[Cell, float](float)
        # What shares are taken of. Of estimates only graded ones count, as the rest may be noise.
        self._clear_losses = defaultdict[Cell, float](float)
        self._finished, self._unfinished = _GameLosses(), _GameLosses()

    def add(self, reviews: Sequence[GameReview]) -> None:
        """Adds the seats reviewed in one game."""
        self._games += 1
        for review in reviews:
            self._outcomes[review.outcome] += 1
            own = review.own_decisions
            self._bot_moves += len(review.decisions) - len(own)
            for decision in own:
                key = decision.kind, decision.stage, kind_of(self._setup, decision.best)
                self._counts[key] += 1
                self._losses[key] += decision.loss
                self._squared_margins[key] += (decision.margin or 0) ** 2
                if decision.grade or decision.margin is None:
                    self._clear_losses[key] += decision.loss
                self._grades[decision.grade] += 1
        if played := [review for review in reviews if review.own_decisions]:
            (self._unfinished if played[0].outcome == UNFINISHED else self._finished).add(played)

    def to_dict(self) -> dict[str, Any]:
        kinds = sorted({kind for kind, _, _ in self._counts})
        swaps = {(kind, best) for (kind, _, best), loss in self._losses.items() if loss}
        # A part of a game loses less than a whole one, so the two are never averaged together.
        averaged = self._finished if self._finished.count else self._unfinished
        sampled, overall = bool(self.judge.samples), self._totals()

        def costliest_first(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
            return sorted(rows, key=lambda row: (-row["share"], -row["loss"]))

        def by_stage(kind: str | None) -> list[dict[str, Any]]:
            return [{"stage": stage} | self._totals(kind, stage) for stage in STAGES]

        by_kind = [{"kind": k} | self._totals(k) | {"by_stage": by_stage(k)} for k in kinds]
        return {
            "game": self._setup.spec.name,
            "title": self._setup.spec.title,
            "num_players": self._setup.num_players,
            "options": self._setup.options.to_dict(),
            "judge": self.judge.name,
            "judge_note": self.judge.note,
            "opponent": self.judge.opponent,
            "exact": self.judge.exact,
            "samples": self.judge.samples,
            "games": self._games,
            "outcomes": {outcome: self._outcomes[outcome] for outcome in OUTCOMES},
            "decisions": self._counts.total(),
            "bot_moves": self._bot_moves,
            "averaged_games": averaged.count,
            "averaged_unfinished": averaged is self._unfinished and averaged.count > 0,
            "loss_per_game": averaged.mean(),
            "loss_per_game_margin": averaged.margin() if sampled else None,
            "loss_per_game_ci": averaged.interval(lowest=-math.inf if sampled else 0.0),
            "loss_per_decision": overall["loss_per_decision"],
            "loss_per_decision_margin": overall["loss_per_decision_margin"],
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
        count = max(decisions := sum(self._counts[key] for key in keys), 1)
        loss = math.fsum(self._losses[key] for key in keys)
        margin = math.sqrt(math.fsum(self._squared_margins[key] for key in keys))
        clear = math.fsum(self._clear_losses[key] for key in keys)
        return {
            "decisions": decisions,
            "loss": loss,
            "loss_per_decision": loss / count,
            "loss_per_decision_margin": margin / count if self.judge.samples else None,
            "share": clear and clear / math.fsum(self._clear_losses.values()),
        }


def to_dicts(summaries: Iterable[Summary]) -> list[dict[str, Any]]:
    """`differs` has the options that set each apart from others of its game and number of seats."""
    rows = [summary.to_dict() for summary in summaries]
    tables = defaultdict[tuple[str, int], list[dict[str, Any]]](list)
    for row in rows:
        tables[row["game"], row["num_players"]].append(row)
    for alike in tables.values():
        options = [_flattened(row["options"]) for row in alike]
        varying = {
            name
            for own in options
            for name in own
            if any(o.get(name) != own[name] for o in options)
        }
        for row, own in zip(alike, options, strict=True):
            row["differs"] = {name: value for name, value in own.items() if name in varying}
    return rows


def _flattened(options: dict[str, Any]) -> dict[str, Any]:
    """A deck becomes an entry for each of its rows, so that a heading names only those needed."""
    flat: dict[str, Any] = {}
    for name, value in options.items():
        is_table = isinstance(value, dict)
        flat |= {f"{name}.{key}": row for key, row in value.items()} if is_table else {name: value}
    return flat


def summary_sentences(summary: dict[str, Any], review: dict[str, Any]) -> list[str]:
    """A heading, then the findings. `review` is `Review.to_dict()`."""
    seats = {game["seat"] for game in review["games"]}
    who = review["agent"] or (f"Seat {seats.pop()}" if len(seats) == 1 else "The saver's seat")
    outcomes = ", ".join(f"{n:,} {name}" for name, n in summary["outcomes"].items() if n)
    several = sum(summary["outcomes"].values()) > summary["games"]
    differs = ", ".join(f"{name}={value}" for name, value in summary["differs"].items())
    sentences = [
        f"{who} in {counted(summary['games'], 'game')} of {summary['title']} "
        f"for {summary['num_players']}{f' with {differs}' * bool(differs)}: "
        f"{outcomes}{', counting each of its seats' * several}",
        f"Judged by {summary['judge']}, from what the seat could see. {_certainty(summary)}",
    ]
    if summary["judge_note"]:
        sentences.append(summary["judge_note"])
    if summary["decisions"]:
        grades = grades_sentence(summary["grades"], bool(summary["samples"]))
        sentences += [
            _loss_per_game(summary),
            f"{counted(summary['decisions'], 'decision')} in all. {grades}",
        ]
    else:
        sentences.append("No decision to judge.")
    if patterns := [row for row in summary["instead_of"][:PATTERNS_NAMED] if row["share"]]:
        what = "the graded moves' loss" if summary["samples"] else "the loss"
        sentences.append(f"Most of {what}: {'; '.join(map(_pattern, patterns))}.")
    if summary["bot_moves"]:
        sentences.append(f"Not counted: {counted(summary['bot_moves'], 'move')} made by a bot.")
    return sentences


def worst_moves_heading(review: dict[str, Any]) -> str:
    """Warns where the list would change with the seed."""
    moves = review["worst_moves"]
    if not (unsure := sum(move["margin"] is not None and not move["grade"] for move in moves)):
        return "The worst moves"
    if unsure == len(moves):
        return "The largest estimated losses: none is clear, and another seed may list others"
    return "The worst moves: those without a grade may be noise"


def omissions(review: dict[str, Any]) -> list[str]:
    """Sentences on the games that the review leaves out."""
    notes = [f"Only the games before the damage count: {review['damage']}"] * bool(review["damage"])
    if skipped := review["skipped"]:
        notes.append(f"Left out: {counted(skipped, 'game')} without this player or seat.")
    return notes


def _certainty(summary: dict[str, Any]) -> str:
    if summary["exact"]:
        return "The figures are exact, against a perfect opponent."
    if summary["samples"]:
        return (
            f"The figures are estimates, against {summary['opponent']}, with 95% margins (±) for "
            "the sampling of deals. A move is graded by its loss less its margin."
        )
    return "The figures are estimates. This judge gives no margins, so a grade may be its error."


def _loss_per_game(summary: dict[str, Any]) -> str:
    points, averaged = f"{100 * summary['loss_per_game']:.1f}", summary["averaged_games"]
    within = ""
    if interval := summary["loss_per_game_ci"]:
        within = " (95%: {:.1f} to {:.1f})".format(*(100 * end for end in interval))
    elif (margin := summary["loss_per_game_margin"]) is not None:
        points += f" ± {100 * margin:.1f}"
    sentence = f"Chance of winning given away: {points} percentage points a game{within}."
    if summary["averaged_unfinished"]:
        sentence += " That is of unfinished play: a whole game has more decisions."
    if left_out := summary["games"] - averaged:
        why = "no decision" if summary["averaged_unfinished"] else "no ending or no decision"
        sentence += f" This mean leaves out {counted(left_out, 'game')} with {why}."
    return sentence


def _pattern(row: dict[str, Any]) -> str:
    kind, best = row["kind"], row["best"]
    pattern = f"the wrong {kind}" if kind == best else f"{kind} instead of {best}"
    return f"{pattern}, {row['share']:.0%}"
