"""The expert's belief about the hidden cards, and its oracle."""

import numpy as np
import pytest
import torch

from gopoo_env import gopoo_v0, load_agent, poopyhead_v0
from gopoo_env.agents.networks import belief as heads
from gopoo_env.agents.networks.expert import shipped_weights
from gopoo_env.agents.networks.mlp import Network
from gopoo_env.agents.networks.on_states import planner_of
from gopoo_env.games.history import Origin
from gopoo_env.training.model import Model
from gopoo_env.training.settings import Settings

every_size = pytest.mark.parametrize("players", [2, 3, 4])


def midgame(players, seed, steps=50):
    game = gopoo_v0.Game(seed=seed, num_players=players)
    expert = load_agent("expert", seed=seed)
    for _ in range(steps):
        game.step(expert.act(*game.observe(game.to_move[0])))
    return game, game.view(game.to_move[0])


def planner(view):
    weights = shipped_weights("expert-v2", "gopoo", view.setup.num_players)
    return planner_of(Network("expert", weights, view.setup))


@every_size
def test_the_belief_favours_the_true_cards_and_never_sees_them(players):
    expert, gains = load_agent("expert"), []
    for seed in range(100):
        game, view = midgame(players, seed)
        truth = [gopoo_v0.decode(game.observe(seat)[0])["held"] for seat in range(players)]
        gains.append(0.0)
        for seat in range(players):
            deals = (game.view(seat).sample_states(50, 0, belief) for belief in (None, expert))
            blind, informed = (np.square(d["held"][:, :players].mean(0) - truth) for d in deals)
            gains[-1] += (blind - informed).sum()
        twin = view.sample(0).view(view.seat)
        assert np.array_equal(view.sample(1, expert).state(), twin.sample(1, expert).state())
    assert np.mean(gains) > 3 * np.std(gains) / np.sqrt(len(gains))


@every_size
def test_walked_deals_look_the_same_from_the_seat_and_follow_the_belief(players):
    _, view = midgame(players, 0, steps=25)
    belief = planner(view)[1]
    walked = belief.deals(view, 8000, seed=0)
    for at in range(0, len(walked), 400):
        game = gopoo_v0.Game.from_origin(view.setup, Origin(walked[at : at + 1].tobytes()))
        assert np.array_equal(game.observe(view.seat)[0], view.observation)
    held = walked["held"][:, :players, :5]
    assert (walked["at_least"][:, :players] <= held).all() and not held.all(axis=2).any()
    assert (held <= walked["at_most"][:, :players]).all()

    blind = view.sample_states(60_000, 0)
    weights = np.exp(belief.log_weights(view, blind))
    weighed = np.average(blind["hand"], axis=0, weights=weights)
    error, blind_error = (abs(d["hand"].mean(axis=0) - weighed).max() for d in (walked, blind))
    assert error < min(0.08, blind_error / 2)


def test_pytorch_and_numpy_give_the_same_belief_and_chances():
    _, view = midgame(3, 0, steps=90)
    weights = shipped_weights("expert-v2", "gopoo", 3)
    model = Model(Settings(players=3, heads=0.1, hidden=weights.widths, precision="float32"))
    model.load_arrays(weights.tensors)
    (network, ours), deals = planner(view), view.sample_states(8, 0)
    at = deals, np.arange(8), np.full(8, view.seat)
    judged = network.evaluate(*at)
    inputs, actions, *_ = judged.positions
    tokens = heads.tokens_of(view.setup, view.events, np.array([len(view.events)]), actions[:1])
    all_seen = network.oracle_inputs(*at, judged)
    with torch.no_grad():
        belief = model.belief_heads.beliefs(torch.tensor(inputs[:1]), torch.tensor(tokens).int())
        chances = model.belief_heads.win_logits(torch.tensor(all_seen)).sigmoid().numpy()
    log_weights = heads.traits_of(view.setup, *at, actions) @ belief[0].numpy()
    assert ours.log_weights(view, deals) == pytest.approx(log_weights, abs=1e-3)
    assert ours.win_probabilities(all_seen) == pytest.approx(chances, abs=1e-4)
    assert chances.sum(axis=1) == pytest.approx(1, abs=0.1)


def test_a_belief_is_refused_at_another_table_size_or_game():
    network = Network("two", shipped_weights("expert-v1", "gopoo", 2), gopoo_v0.Game.set_up())
    with pytest.raises(ValueError, match="belief is for 2 seats, not 3"):
        gopoo_v0.Game(seed=0, num_players=3).view(0).sample(0, network)
    with pytest.raises(ValueError, match="trained for gopoo_v0, not poopyhead_v0"):
        poopyhead_v0.Game(seed=0).view(0).sample(0, load_agent("expert"))


def test_the_belief_is_the_same_when_the_env_leaves_the_memory_out():
    full, expert = midgame(2, 0)[0], load_agent("expert")
    bare = gopoo_v0.Game(seed=0, memory=False)
    for step in full.transcript().steps:
        bare.step(step.actions[0])
    first, second = (game.view(0).sample_states(50, 0, expert)["hand"] for game in (full, bare))
    assert np.array_equal(first, second)
