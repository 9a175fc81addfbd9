"""Measures the learner now and then, as the agent that would be saved."""

import math
import time
from collections.abc import Mapping

import numpy as np

from gopoo_env.agents.interface import Agent
from gopoo_env.agents.networks.on_states import on_states
from gopoo_env.agents.spec import AgentLike, load, network_from
from gopoo_env.arena.evaluation import evaluation_setup
from gopoo_env.arena.matches import blocks_of, play_block
from gopoo_env.games.setup import Setup
from gopoo_env.training.model import Model
from gopoo_env.training.rollout import rng_for
from gopoo_env.training.runs.metrics import EVAL_GAMES, EVAL_WIN_RATE, Metrics
from gopoo_env.training.settings import Settings

TIME_SHARE = 0.04  # of the training time, with the evaluation at the end
MOST_POINTS = 50
# A curve is steepest at its start, where many rough points say more than a few exact ones.
STEPS_PER_GAME, FEWEST_GAMES, MOST_GAMES = 10_000, 50, 2000
EVALUATE = 4  # a random stream, after the trainer's and Ray's


class Evaluator:
    def __init__(self, settings: Settings, sources: Mapping[str, AgentLike], steps: int) -> None:
        self._settings = settings
        self._setups = [
            evaluation_setup(settings.game, n, settings.options) for n in settings.player_counts
        ]
        self._opponents = {
            name: [on_states(load(sources.get(name, agent), each), each) for each in self._setups]
            for name, agent in settings.evaluated.items()
        }
        self._started = time.monotonic()
        self._last_steps, self._last_progress = steps, 0.0
        self._last_games, self._last_seconds = MOST_GAMES, 0.0
        self.seconds = 0.0

    def is_due(self, steps: int, progress: float) -> bool:
        if every := self._settings.eval_every:
            return steps // every > self._last_steps // every
        budget = TIME_SHARE * (time.monotonic() - self._started - self.seconds)
        # It must pay for this one, and have saved its part of the last.
        cost = self._last_seconds * self._games_at(steps) / self._last_games * (1 + progress)
        return self.seconds + cost <= budget and progress >= self._last_progress + 1 / MOST_POINTS

    def measure(self, model: Model, steps: int, progress: float) -> Metrics:
        """Each evaluation has deals of its own, so the curves of two seeds are independent."""
        if not self._opponents:
            return {}
        started, figures = time.monotonic(), dict[str, float]()
        seed = int(rng_for(self._settings, EVALUATE, steps).integers(2**63))
        games = self._games_at(steps) / len(self._setups)
        own_class = model.own_class if model.is_own else None
        network = network_from("learner", model.weights(), model.setup, 0, own_class)
        learners = [on_states(load(network, setup), setup) for setup in self._setups]
        for name, opponents in self._opponents.items():
            tables = zip(self._setups, learners, opponents, strict=True)
            won = [_wins(*table, games, seed) for table in tables]
            figures[EVAL_WIN_RATE + name] = float(np.mean([each.mean() for each in won]))
            figures[EVAL_GAMES + name] = sum(each.size for each in won)
        self.note(steps, progress, seconds := time.monotonic() - started)
        return figures | {"eval_seconds": seconds}

    def note(self, steps: int, progress: float, seconds: float) -> None:
        self._last_steps, self._last_progress = steps, progress
        self._last_games, self._last_seconds = self._games_at(steps), seconds
        self.seconds += seconds

    def _games_at(self, steps: int) -> int:
        """They at most double, or one slow evaluation would make all later ones look too dear."""
        usual = min(max(steps // STEPS_PER_GAME, FEWEST_GAMES), MOST_GAMES, 2 * self._last_games)
        return self._settings.eval_games or usual


def _wins(setup: Setup, learner: Agent, opponent: Agent, games: float, seed: int) -> np.ndarray:
    """As `evaluate` would play them, but it takes our networks in their quick form."""
    agents = [learner, *[opponent] * (setup.num_players - 1)]
    blocks = blocks_of(math.ceil(games / setup.num_players), agents)
    return np.concatenate([play_block(setup, agents, seed, deals)[0].won for deals in blocks])
