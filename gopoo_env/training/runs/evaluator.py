"""Measures the learner now and then, as the agent that would be saved."""

import time
from collections.abc import Mapping

import numpy as np

from gopoo_env.agents.spec import AgentLike, network_from
from gopoo_env.arena.evaluation import evaluate
from gopoo_env.training.model import Model
from gopoo_env.training.rollout import rng_for
from gopoo_env.training.runs.metrics import EVAL_GAMES, EVAL_WIN_RATE, Metrics
from gopoo_env.training.settings import Settings

TIME_SHARE = 0.035  # of the training time. The evaluation at the end comes on top.
MOST_POINTS = 50
GAMES, FEWEST_GAMES, STEPS_PER_GAME = 1000, 8, 2000
EVALUATE = 4  # a random stream, after the trainer's and Ray's


class Evaluator:
    def __init__(self, settings: Settings, sources: Mapping[str, AgentLike], steps: int) -> None:
        self._settings = settings
        self._opponents = {name: sources.get(name, a) for name, a in settings.evaluated.items()}
        self._started = time.monotonic()
        self._last_steps, self._last_progress = steps, 0.0
        self._last_seconds = self.seconds = 0.0  # of the latest evaluation, and of all

    def is_due(self, steps: int, progress: float) -> bool:
        if every := self._settings.eval_every:
            return steps // every > self._last_steps // every
        budget = TIME_SHARE * (time.monotonic() - self._started - self.seconds)
        is_affordable = self.seconds + self._last_seconds <= budget
        return is_affordable and progress >= self._last_progress + 1 / MOST_POINTS

    def measure(self, model: Model, steps: int, progress: float) -> Metrics:
        """Each evaluation has deals of its own, so the curves of two seeds are independent."""
        if not self._opponents:
            return {}
        settings, started, figures = self._settings, time.monotonic(), {}
        games = settings.eval_games or int(np.clip(steps // STEPS_PER_GAME, FEWEST_GAMES, GAMES))
        games = -(-games // len(settings.player_counts))
        seed = int(rng_for(settings, EVALUATE, steps).integers(2**63))
        own_class = model.own_class if model.is_own else None
        agent = network_from("learner", model.weights(), model.setup, 0, own_class)
        for name, opponent in self._opponents.items():
            reports = [
                evaluate(agent, opponent, settings.game, size, games, seed, settings.options)
                for size in settings.player_counts
            ]
            figures[EVAL_WIN_RATE + name] = float(np.mean([each.win_rate for each in reports]))
            figures[EVAL_GAMES + name] = sum(each.games for each in reports)
        self.note(steps, progress, seconds := time.monotonic() - started)
        return figures | {"eval_seconds": seconds}

    def note(self, steps: int, progress: float, seconds: float) -> None:
        self._last_steps, self._last_progress, self._last_seconds = steps, progress, seconds
        self.seconds += seconds
