"""`search`: one damped update of the expert's policy, towards the moves with better rollouts.

The method follows Sokota et al., "The Update-Equivalence Framework for Decision-Time Planning"
(ICLR 2024): a belief, rollouts of the policy itself, and one damped policy update.
"""

import functools
from typing import Any

import numpy as np

from gopoo_env._checks import whole_number
from gopoo_env._pickling import VersionedPickle
from gopoo_env.agents.blas import one_blas_thread
from gopoo_env.agents.networks.belief import BeliefHeads
from gopoo_env.agents.networks.expert import EVERY_EXPERT, shipped_weights
from gopoo_env.agents.networks.mlp import Network
from gopoo_env.agents.networks.on_states import StateNetwork, planner_of
from gopoo_env.agents.policy import sample
from gopoo_env.engine.bits import count_bits, nth_bit
from gopoo_env.engine.contract import mover_count
from gopoo_env.engine.kernels import Doubles1, Int, Ints1, States
from gopoo_env.engine.record import LIVE, SEATS, TERMINATED, UNCHOSEN, words_of
from gopoo_env.engine.referee import resolve
from gopoo_env.games.features.from_states import compiled
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View

# The expert that each version plans with. The first expert has no belief.
SEARCHES = {name.replace("expert", "search"): name for name in EVERY_EXPERT[1:]}
DEFAULT_BUDGET = 256
MAX_BUDGET = 2**17
MOST_CANDIDATES = 4
WIDEST_GAP = 50  # in logits: a move this far below the expert's best is not tried
# The number of unforced decisions in a rollout: more add variance, and fewer add bias.
DEPTHS = {"gopoo": 5, "poopyhead": 2}
# A gain moves the log-odds by gain x TRUST / (its standard error^2 + VALUE_ERROR^2), as a noisy
# measurement moves a prior. More rollouts lengthen the step, up to a limit set by the error of
# the value estimates that end them.
TRUST = 1.0
VALUE_ERROR = 0.005


class Search(VersionedPickle):
    """It is given only a view, so it plans on sampled deals, never on the true one.

    The deals (determinizations) come from the expert's belief. All moves get the same deals and
    random numbers. The expert plays every seat, and its value estimate ends the rollout. `budget`
    is the number of rollouts for a decision.
    """

    def __init__(self, name: str, budget: int = DEFAULT_BUDGET) -> None:
        self.budget = whole_number("budget", budget, 4, MAX_BUDGET)
        self.expert_name = SEARCHES[name]
        self.name = name + f"@{self.budget}" * (self.budget != DEFAULT_BUDGET)
        self._generator = np.random.default_rng()

    def start(self, seat: int, options: dict[str, Any], seed: int) -> None:
        self._generator = np.random.default_rng(seed)

    def expert_for(self, setup: Setup) -> Network:
        """The expert for these options, or a ValueError if it cannot play them."""
        return _expert(self.expert_name, setup)

    def choose(self, view: View) -> int:
        legal = _legal(view)
        if len(legal) == 1:
            return int(legal[0])
        view = view.fully_observed()
        expert, rng = self.expert_for(view.setup), self._generator
        log_odds = _log_odds(expert, view)[legal]
        candidates = np.argsort(-log_odds)[:MOST_CANDIDATES]
        candidates = candidates[log_odds[candidates] > log_odds.max() - WIDEST_GAP]
        moves, log_odds = legal[candidates], log_odds[candidates]
        if len(moves) > 1:
            log_odds = log_odds + damped_step(self._roll_out(view, moves))
        policy = np.zeros((1, len(view.action_mask)))
        policy[0, moves] = np.exp(log_odds - log_odds.max())
        policy = expert.impatient(
            view.observation[None], view.action_mask[None], policy / policy.sum()
        )
        return int(sample(policy, rng.random(1))[0])

    def action_values(self, view: View) -> np.ndarray:
        """Each legal move's estimated probability of winning, among experts; NaN for the others."""
        view, legal = view.fully_observed(), _legal(view)
        values = np.full(len(view.action_mask), np.nan)
        values[legal] = self._roll_out(view, legal).mean(axis=1)
        return values

    def _roll_out(self, view: View, moves: np.ndarray) -> np.ndarray:
        """(moves, deals): the probability of winning that each rollout ends with."""
        (expert, heads), rng = planner_of(self.expert_for(view.setup)), self._generator
        count, seed = max(self.budget // len(moves), 2), int(rng.integers(2**63))
        deals = heads.deals(view, count, seed) if heads else view.sample_states(count, seed)
        depth = DEPTHS[view.setup.spec.name]
        with one_blas_thread():  # once, which is quicker than for each product
            return roll_out(expert, heads, deals, view.seat, moves, depth, rng)


def damped_step(values: np.ndarray) -> np.ndarray:
    """What to add to each move's log-odds. The first row is the expert's favourite."""
    gains = values - values[0]
    # One pseudo-sample of 0.25 keeps the variance above 0 when a few rollouts happen to agree.
    count = gains.shape[1]
    variances = (count * gains.var(axis=1) + 0.25**2) / count**2
    return gains.mean(axis=1) * TRUST / (variances + VALUE_ERROR**2)


def roll_out(
    network: StateNetwork,
    heads: BeliefHeads | None,
    deals: np.ndarray,
    seat: int,
    moves: np.ndarray,
    depth: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """(moves, deals): the seat's probability of winning, `depth` decisions after each move.

    The oracle head estimates that. Without one the value head does, at the seat's own next
    decision, as it was trained only on those. On a deal, all moves get the same random numbers.
    """
    setup, advance = network.setup, compiled(network.setup.spec, play_to_choices)
    states = np.frombuffer(np.tile(words_of(deals), (len(moves), 1)), deals.dtype)
    states["choices"][:, seat - deals["mover"][0]] = moves.repeat(len(deals))
    values, rows = np.full(len(states), np.nan), np.empty(SEATS * len(states), np.int64)
    while found := advance(states, seat, values, rows):
        envs, seats = np.divmod(rows[:found], SEATS)
        outputs = network.evaluate(states, envs, seats)
        if depth <= 0 and heads:
            by_seat = heads.win_probabilities(network.oracle_inputs(states, envs, seats, outputs))
            values[envs] = by_seat[np.arange(found), (seat - seats) % setup.num_players]
            break
        if depth <= 0:
            values[envs[seats == seat]] = outputs.values[seats == seat]
        random = rng.random((len(deals), SEATS))[envs % len(deals), seats]
        actions = network.pick(states, envs, seats, random, outputs)
        states["choices"][envs, seats - states["mover"][envs]] = actions
        depth -= 1
    return values.reshape(len(moves), len(deals))


def play_to_choices(states: States, seat: Int, values: Doubles1, rows: Ints1) -> int:
    """Plays forced moves in each state that has no value yet, up to a decision or the end.

    Writes the seats that must decide to `rows`, as SEATS * env + seat, and returns their count.
    """
    found = 0
    for index in range(len(states)):
        state, before = states[index], found
        while np.isnan(values[index]) and found == before:
            for mover in range(mover_count(state)):
                legal = int(state["legal"][mover])
                if state["choices"][mover] == UNCHOSEN and count_bits(legal) == 1:
                    state["choices"][mover] = nth_bit(legal, 0)
                elif state["choices"][mover] == UNCHOSEN:
                    rows[found] = SEATS * index + state["mover"] + mover
                    found += 1
            if found == before:
                resolve(state)
            if state["status"] != LIVE:
                values[index] = state["status"] == TERMINATED and state["winners"] >> seat & 1 == 1
    return found


def _log_odds(expert: Network, view: View) -> np.ndarray:
    """The expert's logits. Any deal will do, as the network reads only what this seat sees."""
    here = view.sample_states(1, 0), np.array([0]), np.array([view.seat])
    outputs, log_odds = planner_of(expert)[0].evaluate(*here), np.empty(len(view.action_mask))
    log_odds[outputs.positions.actions[0]] = outputs.logits[0]
    return log_odds


def _legal(view: View) -> np.ndarray:
    legal = np.flatnonzero(view.action_mask)
    if not len(legal):
        raise ValueError(f"seat {view.seat} is not to move")
    return legal


@functools.lru_cache(maxsize=32)
def _expert(name: str, setup: Setup) -> Network:
    weights = shipped_weights(name, setup.spec.name, setup.num_players)
    return Network("search", weights, setup)
