"""Agents that cross between OpenSpiel and this package."""

from textwrap import dedent
from types import SimpleNamespace

import numpy as np
import pytest

pyspiel = pytest.importorskip("pyspiel")

from open_spiel.python.algorithms.evaluate_bots import evaluate_bots  # noqa: E402
from open_spiel.python.bots.uniform_random import UniformRandomBot  # noqa: E402
from open_spiel.python.policy import UniformRandomPolicy  # noqa: E402

from gopoo_env import AgentError, evaluate, gopoo_v0, load_agent, poopyhead_v0  # noqa: E402
from gopoo_env.agents import SeatedAgent  # noqa: E402
from gopoo_env.openspiel import as_agent, as_bot, as_policy  # noqa: E402
from tests.support.processes import python  # noqa: E402
from tests.support.spiel import decisions, load  # noqa: E402

SHORT = {"gopoo": {"max_cycles": 12}, "poopyhead": {"rounds": 1}}
every_game = pytest.mark.parametrize("name", SHORT)


class Counting:
    """An agent with a memory: its nth decision takes the nth legal action."""

    def start(self, seat, options, seed):
        self.decisions = 0

    def choose(self, view):
        self.decisions += 1
        return view.legal_actions[self.decisions % len(view.legal_actions)]


class Peeker(pyspiel.Bot):
    """Notes all that its state holds."""

    def __init__(self):
        super().__init__()
        self.shown, self.restarts = [], 0

    def restart_at(self, state):
        self.restarts += 1

    def step(self, state):
        self.shown.append((str(state), state.history(), state.node.record))
        return state.legal_actions(0)[0]


@every_game
def test_our_agents_are_bots_in_both_of_openspiels_loops(name):
    game = load(name, 3, **{"gopoo": {"max_cycles": 40}, "poopyhead": {"rounds": 1}}[name])
    agents = ["search@4", lambda observation, mask: mask.argmax(), Counting()]
    bots = [as_bot(agent, game, seat, seed=0) for seat, agent in enumerate(agents)]
    assert len(pyspiel.evaluate_bots(game.new_initial_state(), bots, 0)) == 3
    assert len(evaluate_bots(game.new_initial_state(), bots, np.random.RandomState(0))) == 3


def test_a_bot_of_ours_keeps_its_strength():
    game = load("poopyhead", rounds=1)
    bots = [as_bot("expert", game, 0, seed=0), pyspiel.make_uniform_random_bot(1, 0)]
    returns = [pyspiel.evaluate_bots(game.new_initial_state(), bots, seed)[0] for seed in range(16)]
    assert np.mean(returns) > 0


@every_game
def test_a_policy_gives_our_agents_probabilities(name):
    game, expert = load(name, **SHORT[name]), load_agent("expert", name, options=SHORT[name])
    policy = as_policy("expert", game)
    for state in decisions(game, 0):
        seat = max(state.current_player(), 0)
        expected = expert.probabilities(
            state.observation_tensor(seat), state.legal_actions_mask(seat)
        )
        assert policy(state, seat) == {a: expected[a] for a in state.legal_actions(seat)}


def test_a_policy_replays_an_agents_memory_in_any_order():
    game = load("poopyhead", rounds=1)
    policy = as_policy(Counting(), game)
    for number, state in [*enumerate(decisions(game, 0)[:8], 1)][::-1]:
        legal = state.legal_actions(1)
        assert policy(state, 1)[legal[number % len(legal)]] == 1


@pytest.mark.parametrize("module", [gopoo_v0, poopyhead_v0])
def test_a_bot_is_shown_the_same_whatever_the_hidden_cards(module):
    game = module.Game(3, seed=1)
    while len(game.history(0)) < 25 or 0 not in game.to_move:
        game.step(*[game.legal_actions(seat)[-1] for seat in game.to_move])
    bot = Peeker()
    for truth in (game, game.view(0).sample(5)):
        SeatedAgent(as_agent(bot), game.setup, 0, seed=3).choose(truth.view(0))
    assert bot.shown[0] == bot.shown[1] and bot.restarts == 2
    true_deal = next(event for event in game.history(1) if event[:2] == ("deal", 1))
    assert "deal 1" in bot.shown[0][0] and " ".join(true_deal.cards) not in bot.shown[0][0]


@every_game
def test_a_round_trip_plays_as_the_agent_does(name):
    def first(observation, mask):
        return np.flatnonzero(mask)[int(observation.sum() * 100) % mask.sum()]

    options = SHORT[name] | {"reward": "score"}
    back = as_agent(lambda game, seat, seed: as_bot(first, game, seat, seed))
    direct, crossed = (evaluate(a, "normal", name, 3, 6, 0, options) for a in (first, back))
    assert np.array_equal(direct.scores, crossed.scores) and direct.scores.any()


def test_a_policy_is_an_agent_in_worker_processes_too():
    agent = as_agent(UniformRandomPolicy(load("poopyhead", rounds=1)))
    match = "easy", "poopyhead", 2, 8, 0, {"rounds": 1}
    here, there = evaluate(agent, *match), evaluate(agent, *match, workers=1)
    assert here.agent == "UniformRandomPolicy" and np.array_equal(here.rewards, there.rewards)


@every_game
def test_cpp_policies_and_bots_play_or_are_refused(name):
    """In a process of its own, because a mistake here crashes the interpreter."""
    code = f"""
        import pyspiel, gopoo_env
        from gopoo_env.openspiel import as_agent

        game = pyspiel.load_game_as_turn_based("python_{name}", dict(max_cycles=4))
        rollouts = pyspiel.RandomRolloutEvaluator(1, 0)
        solver = pyspiel.OutcomeSamplingMCCFRSolver(game)
        solver.run_iteration()
        for player in [
            pyspiel.UniformPolicy(),
            solver.average_policy(),
            pyspiel.MCTSBot(game, rollouts, 2.0, 3, 100, False, 0, False),
            lambda game, seat, seed: pyspiel.make_uniform_random_bot(seat, seed),
            pyspiel.make_stateful_random_bot,
            pyspiel.make_uniform_random_bot(0, 0),
            pyspiel.TabularPolicy(dict()),
            pyspiel.ISMCTSBot(0, rollouts, 2.0, 3),
            lambda game, seat, seed: pyspiel.ISMCTSBot(seed, rollouts, 2.0, 3),
        ]:
            try:
                match = "easy", "{name}", 2, 2, 0, dict(max_cycles=4)
                print("forfeits", gopoo_env.evaluate(as_agent(player), *match).illegal)
            except (TypeError, gopoo_env.AgentError) as error:
                print(*str(error).split())
    """
    expected = ["forfeits 0"] * 5 + ["no move at seat 1", "no probabilities"]
    expected += ["algorithms.ismcts"] * 2
    for line, words in zip(python("-c", dedent(code))[0].splitlines(), expected, strict=True):
        assert words in line


def test_mistakes_are_named():
    game = load("gopoo")
    with pytest.raises(AgentError, match="for seat 0, and was given seat 1"):
        evaluate(as_agent(UniformRandomBot(0, np.random.RandomState(0))), games=2)
    with pytest.raises(AgentError, match="made for 2 players"):
        evaluate(as_agent(UniformRandomPolicy(game)), num_players=3, games=3)
    for each in (0, 2):
        broken = SimpleNamespace(action_probabilities=lambda state, seat, each=each: {0: each})
        with pytest.raises(AgentError, match=f"add up to {each}"):
            evaluate(as_agent(broken), games=2)
    with pytest.raises(TypeError, match="no OpenSpiel policy"):
        as_agent("smart")
    with pytest.raises(TypeError, match="python_gopoo or python_poopyhead"):
        as_bot("smart", pyspiel.load_game("kuhn_poker"), 0)
    with pytest.raises(ValueError, match="player 1 is not among those to move"):
        as_bot("smart", game, 1).step(decisions(game, 0, "normal")[0])
