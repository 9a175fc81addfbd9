"""`search`: one careful step from the expert's policy, towards the moves that try out better.

The method follows Sokota et al., "The Update-Equivalence Framework for Decision-Time Planning"
(ICLR 2024): a belief, rollouts of the policy itself, and one damped policy update.
"""

import functools
import re
from typing import Any

import numpy as np

from gopoo_env._checks import whole_number
from gopoo_env.agents import search_v0
from gopoo_env.agents.expert import shipped_weights
from gopoo_env.agents.network import Network
from gopoo_env.agents.playout import play_on
from gopoo_env.agents.policy import sample
from gopoo_env.agents.table_network import TableNetwork
from gopoo_env.engine.record import LIVE, OUTSIDE, SEATS, TERMINATED, UNCHOSEN
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View

DEFAULT_BUDGETS = (256, 512)  # by version
DEFAULT_BUDGET = DEFAULT_BUDGETS[-1]
MAX_BUDGET = 2**17
MOST_CANDIDATES = 4
WIDEST_GAP = 40  # in the expert's log-odds: a move that it likes this much less is not tried
LAPS, TICKS = 2, 4  # how far a rollout goes before the value head is asked, in each game
MOST_ROUNDS = 200  # of choices in a rollout: under `repeat_asks` one turn may be very long
# A gain moves the log-odds by gain x TRUST / (its standard error^2 + VALUE_ERROR^2), as a noisy
# measurement moves a prior. More rollouts lengthen the step, but only so far as the value head can
# be believed.
TRUST = 0.25
VALUE_ERROR = 0.004


class Search:
    """It is given only a view, so it plans on sampled deals, never on the true one.

    The deals come from the expert's belief. Each move meets the same ones with the same luck, the
    expert plays every seat, and its value head says how the game then stands. `budget` is
    rollouts a move.
    """

    version = 0  # what a pickle without one is

    def __init__(self, budget: int | None = None, version: int = 1) -> None:
        self.version = whole_number("version", version, 0, 1)
        usual = DEFAULT_BUDGETS[version]
        self.budget = whole_number("budget", usual if budget is None else budget, 4, MAX_BUDGET)
        self.name = f"search-v{version}" + f"@{self.budget}" * (self.budget != usual)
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
        log_odds = expert.judge(view.observation[None])[0][0, legal] / expert.weights.temperature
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
        setup, seat, luck = view.setup, view.seat, self._generator
        deals = max(self.budget // len(moves), 2)
        worlds = view.sample_tables(deals, int(luck.integers(2**63)), self.prepare(setup))
        tables = np.frombuffer(bytearray(worlds.tobytes()) * len(moves), worlds.dtype)
        tables["choices"][:, seat - worlds["mover"][0]] = np.repeat(moves, deals)

        expert, outlook = _on_tables(setup), np.full(len(tables), np.nan)
        horizon = int(worlds["cycles"][0]) + (
            TICKS if setup.spec.simultaneous else LAPS * setup.num_players
        )
        levels = np.full((len(tables), setup.num_players), OUTSIDE, np.int8)
        no_bots = np.zeros((len(tables), SEATS), np.uint64)
        for rounds_left in reversed(range(MOST_ROUNDS)):
            play_on(setup, tables, levels, no_bots)
            going = np.isnan(outlook) & (tables["status"] == LIVE)
            if not going.any():
                break
            choosing = going[:, None] & (tables["choices"][:, : setup.movers] == UNCHOSEN)
            which, movers = np.divmod(np.flatnonzero(choosing), setup.movers)
            seats = movers + tables["mover"][which]
            judged = expert.judge(tables, which, seats)
            # The value head has learned only from positions in which its seat has a real choice.
            asked = (seats == seat) & (tables["cycles"][which] >= horizon)
            asked &= judged.positions.masks.sum(axis=1) > 1
            outlook[which[asked]] = judged.values[asked]
            fractions = luck.random((deals, SEATS))[which % deals, seats]
            tables["choices"][which, movers] = expert.pick(tables, which, seats, fractions, judged)
            tables["choices"][which[asked]] = UNCHOSEN
            if not rounds_left:
                outlook[np.isnan(outlook) & going] = 0  # it stalls, which wins nothing
        won = (tables["status"] == TERMINATED) & (tables["winners"] >> seat & 1 == 1)
        return np.where(np.isnan(outlook), won, outlook).reshape(len(moves), deals)


def permanent_search(name: str) -> str:
    """`search` and `search@N` under their version's name; any other name as it is."""
    return re.sub(r"^search(?=@|$)", "search-v1", name)


def damped_step(outlooks: np.ndarray) -> np.ndarray:
    """What to add to each move's log-odds. The first row is the expert's favourite."""
    gains = outlooks - outlooks[0]
    # A few rollouts that happen to agree must not pass for certainty: hence one more, of a quarter.
    count = gains.shape[1]
    variances = (count * gains.var(axis=1) + 0.25**2) / count**2
    return gains.mean(axis=1) * TRUST / (variances + VALUE_ERROR**2)


def _legal(view: View) -> np.ndarray:
    legal = np.flatnonzero(view.action_mask)
    if not len(legal):
        raise ValueError(f"seat {view.seat} is not to move")
    return legal


@functools.lru_cache(maxsize=32)
def _expert(version: int, setup: Setup) -> Network:
    name = "expert" if version else "expert-v0"
    return Network("search", shipped_weights(name, setup.spec.name, setup.num_players), setup)


@functools.lru_cache(maxsize=32)
def _on_tables(setup: Setup) -> TableNetwork:
    return TableNetwork(_expert(1, setup))
