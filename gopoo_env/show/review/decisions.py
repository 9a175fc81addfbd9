"""One seat's decisions in one game, judged."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from math import fsum, hypot, isnan
from typing import Any

import numpy as np

from gopoo_env._checks import brief, whole_number
from gopoo_env.agents.spec import AgentLike
from gopoo_env.games.scene import Scene
from gopoo_env.games.text.wording import Words
from gopoo_env.games.view import View
from gopoo_env.show.replays.replay import Replay
from gopoo_env.show.review.judges import DEFAULT_SEED, Evaluate, Judge, Judges
from gopoo_env.show.review.stages import FORFEIT, kind_of, stages_of

GRADES = {"blunder": 0.10, "mistake": 0.05, "inaccuracy": 0.02}  # the least loss of each
PLURALS = {"inaccuracy": "inaccuracies"}
MAX_STEPS = 50_000
VIEWS_AT_ONCE = 128  # each holds its own history
WON, LOST, CUT_SHORT, UNFINISHED = OUTCOMES = ("won", "lost", "cut short", "unfinished")


@dataclass(frozen=True)
class Decision:
    """One move, as a judge sees it.

    Attributes:
        step: The number of steps before it. It was made in `replay.position(step)`.
        action: The action that was played.
        best: The judge's choice. It is `action` if the judge likes that as much.
        chance: The probability of winning after the judge's choice.
        loss: How much lower that probability is after the move that was played. It is negative if
            that move did better.
        margin: Half the width of the loss's 95% interval, or None if the judge samples no deals.
        kind: The kind of move, such as "draw" or "ask", or "forfeit" for an illegal one.
        stage: "early", "middle" or "late".
        by_bot: Whether a bot made the move in the player's place. It then does not count.
        values: The probability of winning after each action that the judge evaluated.
    """

    step: int
    action: int
    best: int
    chance: float
    loss: float
    kind: str
    stage: str
    by_bot: bool
    values: dict[int, float]
    margin: float | None = None

    @property
    def grade(self) -> str | None:
        """ "blunder", "mistake", "inaccuracy" or None.

        The three grades need a loss, less its margin, of at least 10%, 5% and 2%.
        """
        at_least = self.loss - (self.margin or 0)
        return next((grade for grade, least in GRADES.items() if at_least >= least), None)


@dataclass(frozen=True)
class GameReview:
    """One seat's decisions in one game, as a judge sees them.

    Attributes:
        replay: The game.
        seat: The seat that was reviewed.
        judge: The judge's name.
        exact: Whether the figures are exact. Otherwise they are estimates.
        decisions: Each `Decision`, in order. Forced moves are left out.
        number: The game's place in its file, from 1.
    """

    replay: Replay = field(repr=False)
    seat: int
    judge: str
    exact: bool
    decisions: tuple[Decision, ...] = field(repr=False)
    number: int = 1
    samples: int | None = None  # None if the judge samples no deals, and so gives no margins

    @property
    def own_decisions(self) -> list[Decision]:
        return [decision for decision in self.decisions if not decision.by_bot]

    @property
    def loss(self) -> float:
        """The sum of the losses of the player's own decisions. It may be over 1."""
        return fsum(decision.loss for decision in self.own_decisions)

    @property
    def margin(self) -> float | None:
        """Half the width of the 95% interval of `loss`, or None if the judge samples no deals."""
        return hypot(*(move.margin or 0 for move in self.own_decisions)) if self.samples else None

    @property
    def verdict(self) -> str:
        """A sentence that counts the graded moves, or says that there are none."""
        if not (own := self.own_decisions):
            return "No decision to judge."
        grades = Counter(decision.grade for decision in own)
        return grades_sentence({grade: grades[grade] for grade in GRADES}, bool(self.samples))

    @property
    def outcome(self) -> str:
        """ "won", "lost", "cut short" if the game was truncated, or "unfinished"."""
        result = self.replay.result
        if result is None or result.truncated:
            return UNFINISHED if result is None else CUT_SHORT
        return WON if self.seat in result.winners else LOST

    def worst(self, count: int = 3) -> list[Decision]:
        """Finds the player's costliest decisions. One without a grade may be sampling noise.

        Args:
            count: The most to return.

        Returns:
            Decisions with a loss above 0, the largest first.
        """
        costly = (decision for decision in self.own_decisions if decision.loss > 0)
        return sorted(costly, key=lambda decision: -decision.loss)[:count]

    def to_dict(self) -> dict[str, Any]:
        """Describes the review in plain Python values.

        Returns:
            One entry of `games` in the output of `gopoo review --json`.
        """
        replay, decisions = self.replay, []
        words = Words.for_setup(replay.setup, "en", self.seat, replay.labels())
        for decision, (_, view, _) in zip(self.decisions, _choices(replay, self.seat), strict=True):
            scene = Scene.of_view(view)
            labels = {action: words.action_label(scene, action) for action in scene.legal_actions}
            illegal = f"Illegal move: {replay.setup.spec.action_names[decision.action]}"
            described = {
                "move": labels.get(decision.action, illegal),
                "best_move": labels[decision.best],
                "grade": decision.grade,
                "values": [
                    {"action": action, "move": labels[action], "chance": chance}
                    for action, chance in sorted(decision.values.items(), key=lambda at: -at[1])
                ],
            }
            decisions.append(vars(decision) | described)
        return {
            "number": self.number,
            "game": replay.setup.spec.name,
            "seat": self.seat,
            "players": replay.players and list(replay.players),
            "judge": self.judge,
            "exact": self.exact,
            "outcome": self.outcome,
            "steps": len(replay.transcript.steps),
            "loss": self.loss,
            "margin": self.margin,
            "verdict": self.verdict,
            "decisions": decisions,
        }


def review_game(
    replay: Replay,
    seat: int | None = None,
    judge: AgentLike | None = None,
    samples: int | None = None,
    seed: int | None = DEFAULT_SEED,
) -> GameReview:
    """Works out what each of one seat's decisions cost. See `docs/reviews.md`.

    Args:
        replay: The game.
        seat: The seat to review. By default it is that of whoever saved the game, or seat 0.
        judge: The agent that judges. By default it is "perfect" in two-seat Poopyhead, "smart" on
            another deck, and otherwise "expert".
        samples: The number of sampled deals behind an estimate, by default 32. More of them narrow
            its margin.
        seed: The seed of the sampling.

    Returns:
        The judged decisions.

    Raises:
        ValueError: If the judge cannot be loaded for this game, or has no use for a `samples` or
            `seed` that you gave, or the game has over 50,000 steps.

    Example:
        >>> from gopoo_env.show import play_games
        >>> (replay,) = play_games(["perfect", "easy"], "poopyhead", rounds=1)
        >>> review_game(replay, seat=0).loss
        0.0
    """
    if not isinstance(replay, Replay):
        raise TypeError(f"review_game takes a Replay, such as Replay.of(game), not {brief(replay)}")
    seat = replay.seat or 0 if seat is None else seat
    judges = Judges(judge, samples, seed)
    judges.refuse_unused([judges.of(replay.setup)])
    return judged(replay, seat, judges.of(replay.setup))


def judged(replay: Replay, seat: int, judge: Judge, number: int = 1) -> GameReview:
    setup = replay.setup
    seat = whole_number("the seat", seat, 0, setup.num_players - 1)
    if (length := len(replay.transcript.steps)) > MAX_STEPS:
        raise ValueError(f"a review takes games of up to {MAX_STEPS:,} steps, not {length:,}")
    with judge.for_game(replay.position(0).view(seat)) as evaluate:
        decisions = tuple(_decisions(replay, seat, evaluate))
    return GameReview(replay, seat, judge.name, judge.exact, decisions, number, judge.samples)


def _decisions(replay: Replay, seat: int, evaluate: Evaluate) -> Iterator[Decision]:
    by_bot = {step for step, moved in replay.bot_moves if moved == seat}
    setup, choices = replay.setup, _choices(replay, seat)
    while chunk := list(islice(choices, VIEWS_AT_ONCE)):
        steps, views, actions = zip(*chunk, strict=True)
        stages = stages_of(setup, np.array([view.observation for view in views]))
        rows, preferred, margins = evaluate(views, np.array(actions))
        for at, (step, action) in enumerate(zip(steps, actions, strict=True)):
            values = {move: p for move, p in enumerate(rows[at].tolist()) if not isnan(p)}
            best = int(preferred[at])
            yield (
                Decision(
                    step,
                    action,
                    best,
                    chance=values[best],
                    loss=values[best] - values.get(action, 0.0),
                    kind=kind_of(setup, action) if action in values else FORFEIT,
                    stage=stages[at],
                    by_bot=step in by_bot,
                    values=values,
                    margin=None if margins is None else float(margins[at]),
                )
            )


def grades_sentence(grades: Mapping[str, int], sampled: bool) -> str:
    if found := [counted(count, grade) for grade, count in grades.items() if count]:
        return f"{', '.join(found)}."
    beyond = " beyond its margin" * sampled
    return f"No clear mistake: no move lost {min(GRADES.values()):.0%}{beyond}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else PLURALS.get(noun, noun + 's')}"


def _choices(replay: Replay, seat: int) -> Iterator[tuple[int, View, int]]:
    """The step, the view and the action, wherever the seat had a choice or forfeited."""
    steps = enumerate(replay.transcript.steps)
    for (number, step), game in zip(steps, replay.positions(), strict=False):
        if seat in game.to_move:
            action = step.actions[game.to_move.index(seat)]
            if game.legal_actions(seat) != [action]:
                yield number, game.view(seat), action
