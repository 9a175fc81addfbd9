"""Poopyhead in the turn-based form that OpenSpiel's CFR and IS-MCTS need."""

import pickle

import numpy as np
import pytest

pyspiel = pytest.importorskip("pyspiel")

from open_spiel.python.algorithms import ismcts, mcts  # noqa: E402
from open_spiel.python.policy import UniformRandomPolicy  # noqa: E402

from gopoo_env import AgentError, evaluate, poopyhead_v0  # noqa: E402
from gopoo_env.agents import SeatedAgent  # noqa: E402
from gopoo_env.openspiel import as_agent, as_bot, as_policy, resample_from_infostate  # noqa: E402
from tests.support.spiel import decisions, load, seen_by, turn_based  # noqa: E402

SHORT = {"rounds": 1, "max_cycles": 6}


class Watcher:
    """Notes all that it is shown."""

    shared_attributes = ("shown",)

    def __init__(self):
        self.shown = []

    def start(self, seat, options, seed):
        pass

    def choose(self, view):
        self.shown.append((view.history, view.observation.tobytes(), view.events.tobytes()))
        return view.legal_actions[0]


def test_a_later_seat_is_shown_the_same_whatever_an_earlier_one_has_chosen():
    game = turn_based(**SHORT)
    state = [s for s in decisions(game, 0) if len(s.legal_actions(0)) > 1][-1]
    shown = []
    for action in state.legal_actions():
        agent, child = Watcher(), state.child(action)
        as_bot(agent, game, 1, seed=0).step(child)
        as_policy(agent, game)(child)
        shown.append(agent.shown)
    assert len(shown[0]) > 1 and all(each == shown[0] for each in shown)


def test_our_agents_play_as_in_the_simultaneous_form():
    game, plain = turn_based(3, **SHORT), load("poopyhead", 3, **SHORT)
    policy, plain_policy = as_policy("expert", game), as_policy("expert", plain)
    for state in decisions(game, 0):
        assert policy(state) == plain_policy(
            state.simultaneous_game_state(), state.current_player()
        )
    assert pickle.loads(pickle.dumps(policy))(state) == policy(state)
    with pytest.raises(ValueError, match=r"player 0 is not among those to move here, \[2\]"):
        policy(state, 0)
    bots = [as_bot("smart", game, seat, seed=0) for seat in range(3)]
    assert len(pyspiel.evaluate_bots(game.new_initial_state(), bots, 0)) == 3


def test_resampling_keeps_a_seats_own_pending_choice_and_draws_the_others():
    state = decisions(turn_based(3, **SHORT), 0)[2]  # seats 0 and 1 have chosen
    rng = np.random.default_rng(0)
    for seat in range(3):
        samples = [resample_from_infostate(state, seat, rng.random) for _ in range(8)]
        assert all(seen_by(sample, seat) == seen_by(state, seat) for sample in samples)
        pending = np.array([sample.history()[-2:] for sample in samples])
        assert (pending == state.history()[-2:]).all(axis=0).tolist() == [seat == 0, seat == 1]
    with pytest.raises(TypeError, match="python_gopoo or python_poopyhead"):
        resample_from_infostate(pyspiel.load_game("kuhn_poker").new_initial_state(), 0)


def test_a_policy_is_asked_in_the_form_that_it_was_made_for():
    class Noting(UniformRandomPolicy):
        def action_probabilities(self, state, player_id=None):
            asked.append((state.current_player(), state.information_state_string(player_id)))
            return super().action_probabilities(state, player_id)

    def made(game, seat, seed):
        return Noting(game)

    asked, played = [], poopyhead_v0.Game(seed=0, **SHORT)
    for agent in [
        as_agent(Noting(turn_based(**SHORT))),
        as_agent(made, turn_based=True),
        as_agent(Noting(load("poopyhead", **SHORT))),
        as_agent(made),
    ]:
        SeatedAgent(agent, played.setup, 1, seed=0).choose(played.view(1))
    seen = asked[-1][1]
    assert asked[:2] == [(1, f"Current player: 1\n{seen}")] * 2
    assert asked[2:] == [(pyspiel.PlayerId.SIMULTANEOUS, seen)] * 2
    with pytest.raises(AgentError, match="made for 3 players"):
        evaluate(as_agent(Noting(turn_based(3))), "easy", "poopyhead", games=2)


def test_a_cpp_table_is_read_by_its_turn_based_keys_unless_told_otherwise():
    played = poopyhead_v0.Game(seed=0, **SHORT)
    view, setup = played.view(1), played.setup
    state = load("poopyhead", **SHORT).sample_state(1, view.history, np.random.default_rng(0))
    key, (first, *_, last) = state.information_state_string(1), view.legal_actions
    table = pyspiel.TabularPolicy({key: [(first, 1.0)], f"Current player: 1\n{key}": [(last, 1.0)]})
    assert SeatedAgent(as_agent(table), setup, 1).choose(view) == last
    assert SeatedAgent(as_agent(table, turn_based=False), setup, 1).choose(view) == first


def test_is_mcts_is_an_agent():
    def make_bot(game, seat, seed):
        return ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(), 1.0, 3)

    assert evaluate(as_agent(make_bot), "easy", "poopyhead", 2, 2, 0, SHORT).illegal == 0
