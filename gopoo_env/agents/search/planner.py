"""`search`: one careful step from the expert's policy, towards the moves that try out better.

The method follows Sokota et al., "The Update-Equivalence Framework for Decision-Time Planning"
(ICLR 2024): a belief, rollouts of the policy itself, and one damped policy update.
"""

import functools
from typing import Any

import numpy as np

from gopoo_env._checks import whole_number
from gopoo_env.agents import search_v0
from gopoo_env.agents.blas import one_blas_thread
from gopoo_env.agents.networks.expert import shipped_weights
from gopoo_env.agents.networks.mlp import Network
from gopoo_env.agents.networks.on_states import planner_of
from gopoo_env.agents.policy import sample
from gopoo_env.agents.rollouts import roll_out
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View

DEFAULT_BUDGET = 256
MAX_BUDGET = 2**17
MOST_CANDIDATES = 4
WIDEST_GAP = 50  # in the expert's log-odds: a move that it likes this much less is not tried
DEPTHS = {"gopoo": 5, "poopyhead": 2}  # real choices in a rollout: more add luck, fewer add bias
# A gain moves the log-odds by gain x TRUST / (its standard error^2 + VALUE_ERROR^2), as a noisy
# measurement moves a prior. More rollouts lengthen the step, but only so far as the values at
# their ends can be believed.
TRUST = 1.0
VALUE_ERROR = 0.005


class Search:
    """It is given only a view, so it plans on sampled deals, never on the true one.

    The deals come from the expert's belief. Each move meets the same ones with the same luck, the
    expert plays every seat, and then says how the game stands. `budget` is rollouts a move.
    """

    version = 0  # what a pickle without one is

    def __init__(self, budget: int = DEFAULT_BUDGET, version: int = 1) -> None:
        self.version = whole_number("version", version, 0, 1)
        self.budget = whole_number("budget", budget, 4, MAX_BUDGET)
        self.name = f"search-v{version}" + f"@{self.budget}" * (self.budget != DEFAULT_BUDGET)
        self._generator = np.random.default_rng()

    def start(self, seat: int, options: dict[str, Any], seed: int) -> None:
        self._generator = np.random.default_rng(seed)

    def prepare(self, setup: Setup) -> Network:
        """The expert for these options, or a ValueError if it cannot play them."""
        return _expert(self.version, setup)

    def choose(self, view: View) -> int:
        legal = _legal(view)
        if len(legal) == 1:
            return int(legal[0])
        view = view.fully_observed()
        expert, luck = self.prepare(view.setup), self._generator
        if self.version == 0:
            return search_v0.choose(expert, view, self.budget, luck)
        log_odds = _log_odds(expert, view)[legal]
        liked = np.argsort(-log_odds)[:MOST_CANDIDATES]
        liked = liked[log_odds[liked] > log_odds.max() - WIDEST_GAP]
        moves, log_odds = legal[liked], log_odds[liked]
        if len(moves) > 1:
            log_odds = log_odds + damped_step(self._try_out(view, moves))
        policy = np.zeros((1, len(view.action_mask)))
        policy[0, moves] = np.exp(log_odds - log_odds.max())
        policy = expert.impatient(
            view.observation[None], view.action_mask[None], policy / policy.sum()
        )
        return int(sample(policy, luck.random(1))[0])

    def action_values(self, view: View) -> np.ndarray:
        """Each legal move's estimated chance of winning, among experts; NaN for the others."""
        view, legal = view.fully_observed(), _legal(view)
        values = np.full(len(view.action_mask), np.nan)
        if self.version == 0:
            expert = self.prepare(view.setup)
            values[legal] = search_v0.try_out(expert, view, legal, self.budget, self._generator)
        else:
            values[legal] = self._try_out(view, legal).mean(axis=1)
        return values

    def _try_out(self, view: View, moves: np.ndarray) -> np.ndarray:
        """(moves, deals): the chance of winning that each rollout ends with."""
        (expert, foresight), luck = planner_of(self.prepare(view.setup)), self._generator
        count, seed = max(self.budget // len(moves), 2), int(luck.integers(2**63))
        deals = foresight.deals(view, count, seed) if foresight else view.sample_states(count, seed)
        depth = DEPTHS[view.setup.spec.name]
        with one_blas_thread():  # once, which is quicker than for each product
            return roll_out(expert, foresight, deals, view.seat, moves, depth, luck)


def damped_step(outlooks: np.ndarray) -> np.ndarray:
    """What to add to each move's log-odds. The first row is the expert's favourite."""
    gains = outlooks - outlooks[0]
    # A few rollouts that happen to agree must not pass for certainty: hence one more, of a quarter.
    count = gains.shape[1]
    variances = (count * gains.var(axis=1) + 0.25**2) / count**2
    return gains.mean(axis=1) * TRUST / (variances + VALUE_ERROR**2)


def _log_odds(expert: Network, view: View) -> np.ndarray:
    """By action. Any deal will do, as the network reads only what this seat sees of it."""
    here = view.sample_states(1, 0), np.array([0]), np.array([view.seat])
    judged, log_odds = planner_of(expert)[0].judge(*here), np.empty(len(view.action_mask))
    log_odds[judged.positions.actions[0]] = judged.logits[0]
    return log_odds


def _legal(view: View) -> np.ndarray:
    legal = np.flatnonzero(view.action_mask)
    if not len(legal):
        raise ValueError(f"seat {view.seat} is not to move")
    return legal


@functools.lru_cache(maxsize=32)
def _expert(version: int, setup: Setup) -> Network:
    weights = shipped_weights(f"expert-v{version}", setup.spec.name, setup.num_players)
    return Network("search", weights, setup)
