"""`search`: tries the expert's likeliest moves on sampled deals, and keeps the best."""

from typing import Any

import numpy as np

from gopoo_env._checks import whole_number
from gopoo_env.agents.expert import shipped_weights
from gopoo_env.agents.network import Network
from gopoo_env.agents.playout import play_on
from gopoo_env.engine.record import LIVE, OUTSIDE, SEATS, SMART, TERMINATED
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View

DEFAULT_BUDGET = 256
MAX_BUDGET = 2**17
MOST_CANDIDATES = 4
# Both are in the expert's log-odds at its own temperature, which puts the games on one scale.
WIDEST_GAP = 25  # a move that it likes this much less than its favourite is not tried
PRIOR_WEIGHT = 0.0005  # in chance of winning, for each unit
DEPTH = 2  # its own moves in a rollout, the first included


class Search:
    """It is given only a view, so it plans on `view.sample` deals, never on the true one.

    In a rollout the compiled `smart` plays the other seats and the expert plays its own; two
    moves on, the expert's value head says how the game stands. `budget` is rollouts a move.
    """

    def __init__(self, budget: int = DEFAULT_BUDGET) -> None:
        self.budget = whole_number("budget", budget, MOST_CANDIDATES, MAX_BUDGET)
        self.name = "search" if budget == DEFAULT_BUDGET else f"search@{budget}"
        self._expert: Network | None = None
        self._generator = np.random.default_rng()

    def start(self, seat: int, options: dict[str, Any], seed: int) -> None:
        self._generator = np.random.default_rng(seed)

    def prepare(self, setup: Setup) -> Network:
        """The expert for these options, or a ValueError if it cannot play them."""
        if self._expert is None or self._expert.setup is not setup:
            weights = shipped_weights("expert-v0", setup.spec.name, setup.num_players)
            self._expert = Network(self.name, weights, setup)
        return self._expert

    def choose(self, view: View) -> int:
        legal = np.flatnonzero(view.action_mask)
        if not len(legal):
            raise ValueError(f"seat {view.seat} is not to move")
        if len(legal) == 1:
            return int(legal[0])
        view = view.fully_observed()
        expert = self.prepare(view.setup)
        logits = expert.judge(view.observation[None])[0][0, legal] / expert.weights.temperature
        logits -= logits.max()
        liked = np.argsort(-logits)[:MOST_CANDIDATES]
        liked = liked[logits[liked] > -WIDEST_GAP]
        if len(liked) > 1:
            worth = self._try_out(view, legal[liked]) + PRIOR_WEIGHT * logits[liked]
            liked = liked[np.argsort(-worth)]
        return int(legal[liked[0]])

    def _try_out(self, view: View, moves: np.ndarray) -> np.ndarray:
        """Each move's chance of winning. All meet the same deals and luck, which cancels noise."""
        setup, seat, expert = view.setup, view.seat, self.prepare(view.setup)
        samples = self.budget // len(moves)
        deals = view.sample_tables(samples, int(self._generator.integers(2**63)))
        tables = np.frombuffer(bytearray(deals.tobytes()) * len(moves), deals.dtype)
        luck = self._generator.integers(2**64, size=(samples, SEATS), dtype=np.uint64)
        streams = np.tile(luck, (len(moves), 1))
        levels = np.full((len(tables), setup.num_players), SMART, np.int8)
        levels[:, seat] = OUTSIDE

        live, actions = np.arange(len(tables)), np.repeat(moves, samples)
        for _ in range(DEPTH):
            tables["choices"][live, seat - tables["mover"][live]] = actions
            play_on(setup, tables, levels, streams)
            live = np.flatnonzero(tables["status"] == LIVE)
            vectors, masks = setup.observe(tables, live, np.full(len(live), seat))
            logits, values = expert.judge(vectors)
            actions = np.where(masks, logits, -np.inf).argmax(axis=1)
        outlook = 1.0 * ((tables["status"] == TERMINATED) & (tables["winners"] >> seat & 1 == 1))
        outlook[live] = values
        return outlook.reshape(len(moves), samples).mean(axis=1)
