"""`search-v0`, as release 0.1 had it: kept so that its figures and its pickles hold.

It draws hidden cards with no regard to how the others played, lets `smart-v0` play for them, and
asks `expert-v0` how the game stands two of its own moves on. It is no stronger than that expert.
"""

import numpy as np

from gopoo_env.agents.networks.mlp import Network
from gopoo_env.agents.playout import play_on
from gopoo_env.engine.record import LIVE, OUTSIDE, SEATS, SMART, TERMINATED
from gopoo_env.games.view import View

MOST_CANDIDATES = 4
# Both are in the expert's log-odds at its own temperature, which puts the games on one scale.
WIDEST_GAP = 25  # a move that it likes this much less than its favourite is not tried
PRIOR_WEIGHT = 0.0005  # in chance of winning, for each unit
DEPTH = 2  # its own moves in a rollout, the first included


def choose(expert: Network, view: View, budget: int, luck: np.random.Generator) -> int:
    legal = np.flatnonzero(view.action_mask)
    logits = expert.judge(view.observation[None])[0][0, legal] / expert.weights.temperature
    logits -= logits.max()
    liked = np.argsort(-logits)[:MOST_CANDIDATES]
    liked = liked[logits[liked] > -WIDEST_GAP]
    if len(liked) > 1:
        worth = try_out(expert, view, legal[liked], budget, luck) + PRIOR_WEIGHT * logits[liked]
        liked = liked[np.argsort(-worth)]
    return int(legal[liked[0]])


def try_out(
    expert: Network, view: View, moves: np.ndarray, budget: int, luck: np.random.Generator
) -> np.ndarray:
    setup, seat, samples = view.setup, view.seat, max(budget // len(moves), 1)
    deals = view.sample_states(samples, int(luck.integers(2**63)))
    tables = np.frombuffer(bytearray(deals.tobytes()) * len(moves), deals.dtype)
    streams = luck.integers(2**64, size=(samples, SEATS), dtype=np.uint64)
    streams = np.tile(streams, (len(moves), 1))
    levels = np.full((len(tables), setup.num_players), SMART, np.int8)
    levels[:, seat] = OUTSIDE

    live, actions = np.arange(len(tables)), np.repeat(moves, samples)
    for _ in range(DEPTH):
        tables["choices"][live, seat - tables["mover"][live]] = actions
        play_on(setup, tables, levels, streams)
        live = np.flatnonzero(tables["status"] == LIVE)
        observations, masks = setup.observe(tables, live, np.full(len(live), seat))
        logits, values = expert.judge(observations)
        actions = np.where(masks, logits, -np.inf).argmax(axis=1)
    outlook = 1.0 * ((tables["status"] == TERMINATED) & (tables["winners"] >> seat & 1 == 1))
    outlook[live] = values
    return outlook.reshape(len(moves), samples).mean(axis=1)
