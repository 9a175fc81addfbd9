"""The exact best response: against brute force, in real games, and over a match."""

import json

import numpy as np
import pytest

from gopoo_env import load_agent, poopyhead_v0
from gopoo_env.agents import AgentError
from gopoo_env.agents.spec import load
from gopoo_env.arena.best_response.match import exact_response
from gopoo_env.arena.best_response.round import RoundResponse
from gopoo_env.games.poopyhead.solver.observations import Score
from gopoo_env.games.poopyhead.solver.positions import positions_of
from tests.naive.poopyhead import KINDS
from tests.naive.poopyhead_solver import Solver
from tests.support.endgames import SETUP, endgames, observe

FIELDS = poopyhead_v0.Game.spec.layout.slices


class Agent:
    """A user's own, which is only ever asked for its probabilities."""

    def __init__(self, probabilities):
        self.probabilities = probabilities

    def act(self, observation, action_mask):
        raise AssertionError


def erratic(observations, masks):
    """Every entry of the observation sways it, and it rules out some legal actions."""
    sway = np.random.default_rng(0).normal(size=(observations.shape[-1], 14))
    liking = np.where(masks, np.sin(9 * observations.astype(float) @ sway), -9)
    odds = np.maximum(liking - liking.max(axis=-1, keepdims=True) + 1, 0)
    return odds / odds.sum(axis=-1, keepdims=True)


def position_of(observation):
    return int(positions_of(poopyhead_v0.decode(observation[None]))[0])


@pytest.mark.parametrize("escape", [True, False])
@pytest.mark.parametrize("agent", ["smart", "easy", Agent(erratic)])
def test_a_rounds_response_is_that_of_brute_force(agent, escape):
    agent, values = load_agent(agent, "poopyhead"), set()
    for game in endgames(12, 5, seed=1) + endgames(8, 8, seed=2):
        game.piles, game.rounds_left = [1, 2], 2
        slow = Solver(lambda tick: agent.probabilities(*observe(tick, 1)), max if escape else min)
        root = position_of(observe(game, 0)[0])
        value = RoundResponse(load(agent, SETUP), SETUP, Score(1, 2), root, escape).value
        assert (value if escape else 1 - value) == pytest.approx(slow.value(game))
        values.add(value)
    assert len(values) > (3 if escape else 1)


@pytest.mark.parametrize("name", ["smart", "easy"])
def test_the_response_wins_in_real_games_what_was_computed(name):
    agent, perfect = (load_agent(n, "poopyhead", 0, {"rounds": 1}) for n in (name, "perfect"))
    mine = [0, 0, 1, 3, 4, 4, 5, 7, 8, 8, 9, 11]
    theirs = [kind for kind in range(12) for _ in range(2 - mine.count(kind))]
    deal = [[[KINDS[kind] for kind in hand] for hand in (mine, theirs)]]
    games = [poopyhead_v0.Game(seed=seed, deal=deal, rounds=1) for seed in range(400)]
    start = games[0].observe(0)[0]
    response = RoundResponse(load(agent, agent.setup), agent.setup, Score(0, 0), position_of(start))

    known = {}
    while live := [game for game in games if not game.done]:
        replies = agent.act(*map(np.array, zip(*(game.observe(1) for game in live), strict=True)))
        for game, reply in zip(live, replies, strict=True):
            observation, mask = game.observe(0)
            if (key := observation.tobytes()) not in known:
                quiet, window = (round(3 * observation[FIELDS[n]][0]) for n in ("quiet", "window"))
                action = response.action(position_of(observation), quiet, window)
                known[key] = perfect.act(observation, mask) if action is None else action
            game.step(known[key], reply)
    rate = np.mean([0 in game.result().winners for game in games])
    error = 3 * np.sqrt(response.value * (1 - response.value) / len(games))
    assert rate == pytest.approx(response.value, abs=error)
    assert response.value > perfect.value(start) + error


def test_perfect_play_cannot_be_exploited():
    response = exact_response("perfect", deals=2, options={"rounds": 4})
    assert response.win_rate == pytest.approx(response.par) == 5 / 16
    assert response.win_rate_ci == pytest.approx((5 / 16, 5 / 16))


def test_an_agent_that_plays_by_the_score_is_answered_at_each_score(monkeypatch):
    """It is unbeatable once behind, and hopeless once ahead: so give it the first round."""
    best = {(0, 0): 0.8, (0, 1): 0.0, (1, 0): 1.0, (1, 1): 0.7}  # my best chances, by the piles
    worst = {(0, 0): 0.1}

    class Scripted:
        def __init__(self, agent, setup, score, root, escape):
            self.value = best[score] if escape else 1 - worst[score]

    monkeypatch.setattr("gopoo_env.arena.best_response.match.RoundResponse", Scripted)
    agent, options = Agent(erratic), {"rounds": 3}
    assert exact_response(agent, options=options).win_rate == pytest.approx(0.7)
    best[0, 1] = 0.5
    assert exact_response(agent, options=options).win_rate == pytest.approx(0.8 * 0.85 + 0.2 * 0.7)


def test_the_interval_covers_the_truth(monkeypatch):
    noise = np.random.default_rng(0)

    class Noisy:
        def __init__(self, agent, setup, score, root, escape):
            self.value = noise.normal(0.75, 0.02 * (1 + score.mine))

    monkeypatch.setattr("gopoo_env.arena.best_response.match.RoundResponse", Noisy)
    truth = 0.75**3 * (1 + 3 * 0.25 + 6 * 0.25**2)
    for agent in (Agent(erratic), "smart"):
        intervals = np.array([exact_response(agent).win_rate_ci for _ in range(300)])
        assert 0.91 < ((intervals[:, 0] < truth) & (truth < intervals[:, 1])).mean() < 0.99


def test_the_report():
    response = exact_response("smart", deals=4, seed=1)
    report = json.loads(json.dumps(response.to_dict()))
    low, high = report["win_rate_ci"]
    assert 0.8 < low < report["win_rate"] < high < 0.97
    assert (report["against"], report["deals"], report["par"]) == (["smart-v1"], 4, 0.5)
    assert f"{report['win_rate']:.1%}" in str(response)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"game": "gopoo"}, "only for Poopyhead at two seats"),
        ({"options": {"num_players": 3}}, "only for Poopyhead at two seats"),
        ({"options": {"max_cycles": 50}}, "leave out max_cycles"),
        ({"deals": 0}, "deals"),
        ({"agent": "search"}, "remembers the game"),
        ({"agent": lambda observation, mask: 0}, "has no such method"),
    ],
)
def test_what_cannot_be_solved_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        exact_response(**{"agent": "smart"} | arguments)


@pytest.mark.parametrize(
    ("probabilities", "message"),
    [
        (lambda observations, masks: masks[0], "of shape"),
        (lambda observations, masks: 2.0 * masks, "do not add up to 1"),
        (lambda observations, masks: np.nan * masks, "must be finite"),
        (lambda observations, masks: np.full(masks.shape, 1 / 14), "masked out"),
        (lambda observations, masks: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_wrong_probabilities_are_blamed_on_the_agent(probabilities, message):
    with pytest.raises(AgentError, match=message):
        exact_response(Agent(probabilities))
