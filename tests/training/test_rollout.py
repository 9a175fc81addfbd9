"""What the trainer collects: seating, advantages, rewards, and the agent that is saved."""

import numpy as np
import pytest
import torch

from gopoo_env import gopoo_v0, load_agent
from gopoo_env.agents.networks.mlp import Network
from gopoo_env.agents.networks.on_states import StateNetwork
from gopoo_env.agents.spec import network_from
from gopoo_env.engine.record import SEATS
from gopoo_env.training import Settings, ppo
from gopoo_env.training.envs import TrainingEnvs
from gopoo_env.training.league import EXPLOITER, LEARNER, League
from gopoo_env.training.model import Model
from gopoo_env.training.rollout import PADDING, Rollout, Round, estimate_advantages
from tests.support.training import TINY, collectors_for
from training.own_network import Gated


def opinionated(settings):
    torch.manual_seed(0)
    model = Model(settings).eval()
    (model.own.policy if model.is_own else model.policy[0]).weight.data *= 20
    return model


def test_advantages_follow_each_seats_own_decisions():
    def round_(rows, rewards, ended):
        return Round(np.array(rows), np.array(rewards, np.float32), np.array(ended, bool))

    # Seat 0 moves, seat 1 moves twice and loses the game, and seat 0 starts one that never ends.
    rounds = [round_([0], [0], [1]), round_([1], [0], [1]), round_([1], [0], [0])]
    rounds, last = [*rounds, round_([0], [1], [1])], round_([1], [0], [1])
    values = np.array([0.6, 0.5, 0.2, 0.7], np.float32)
    advantages, known = estimate_advantages(Settings(gae_lambda=0.5), values, rounds, last, 2)
    assert known.tolist() == [True, True, True, False]
    assert advantages[:3] == pytest.approx([1 - 0.6, (0.2 - 0.5) + 0.5 * (0 - 0.2), 0 - 0.2])
    myopic, _ = estimate_advantages(Settings(discount=0), values, rounds, last, 2)
    assert myopic[:3] == pytest.approx([1 - 0.6, -0.5, -0.2])


def test_the_league_gives_each_opponent_its_share_and_the_learner_every_seat():
    league = League(Settings(players=3, tables=120, league={"smart": 2, "self": 1, "past": 1}))
    assert np.bincount(league.opponent).tolist() == [60, 30, 30]
    learns = league.seating == LEARNER
    assert learns[league.opponent == 0].sum(axis=0).tolist() == [20, 20, 20, 0]
    assert learns[league.opponent == 1, :3].all()
    assert sorted(np.concatenate([league.part(n, 7) for n in range(7)])) == list(range(120))


def test_an_exploiter_has_one_seat_among_learners_and_its_own_decisions():
    settings = Settings(players=3, league={"easy": 1}, exploiter=0.375, **TINY | {"tables": 48})
    league = League(settings)
    tables = league.seating[league.opponent == league.names.index("exploiter"), :3]
    assert (tables == EXPLOITER).sum(axis=0).tolist() == [6, 6, 6]
    assert (tables == LEARNER).sum(axis=1).tolist() == [2] * 18
    assert (league.seating[np.arange(48), league.learner_seat] == LEARNER).all()

    learner, exploiter = Model(settings), Model(settings)
    exploiter.policy[0].bias.data[0] = 100  # it draws whenever it may
    rollout = collectors_for(settings).collect(learner, learner, exploiter)
    masks, choices = rollout.decisions.masks, rollout.decisions.choices
    ours, theirs = ((choices[p.known][masks[p.known, 0]] == 0).float() for p in rollout.split())
    assert ours.mean() < 0.3 and len(theirs) > 20 and theirs.all()


def test_a_small_share_gets_a_table_or_is_refused():
    assert set(League(Settings(tables=8)).opponent) == set(range(6))
    with pytest.raises(ValueError, match=r"share of easy is too small.*1,001 tables"):
        League(Settings(tables=64, league={"smart": 1000, "easy": 1}))


def test_several_table_sizes_share_the_tables_and_the_seats():
    league = League(Settings(players=[4, 2, 3], tables=144, league={"easy": 1}))
    for size in (2, 3, 4):
        assert np.bincount(league.learner_seat[league.size == size]).tolist() == [48 // size] * size


@pytest.mark.parametrize(
    "chosen",
    [
        {"players": 2},
        {"players": (2, 3), "options": {"memory": False}},
        {"players": 3, "network": Gated},
        {"players": 2, "features": False, "options": {"memory": False}},
        {"game": "poopyhead", "players": 3},
        {"players": 2, "network": "gru", "options": {"memory": False, "max_cycles": 12}},
        {"game": "poopyhead", "network": "gru", "options": {"rounds": 1}},
    ],
    ids=str,
)
def test_the_saved_agent_plays_as_the_model_did_in_training(chosen, monkeypatch):
    """The first table's games are played again on a `Game`, by the agent, from what a seat sees."""
    exact = {"temperature": 1, "impatience": 0, "precision": "float32", "league": {"self": 1}}
    settings = Settings(**TINY | {"tables": 8, "rollout_steps": 64} | exact | chosen)
    model, collectors = opinionated(settings), collectors_for(settings)
    played, choose = [], TrainingEnvs._choose

    def noting(self, rows, actions):
        seeds = self.states["seed"][rows // SEATS]
        played.extend(zip(rows.tolist(), seeds.tolist(), actions.tolist(), strict=True))
        choose(self, rows, actions)

    monkeypatch.setattr(TrainingEnvs, "_choose", noting)
    log_probs = collectors.collect(model, model).decisions.log_probs.numpy()
    mine = [(row, *move) for row, move in enumerate(played) if move[0] < SEATS]
    setup, seeds = settings.setup(settings.player_counts[0]), set()
    agent = network_from("saved", model.weights(), setup, network=Gated if model.is_own else None)
    while len(mine) >= setup.movers:
        game = setup.new_game(mine[0][2])
        seeds.add(game.seed)
        states, told = {}, dict.fromkeys(range(SEATS), 0)
        while not game.done and len(mine) >= setup.movers:
            actions = []
            for seat in game.to_move:
                view = game.view(seat)
                seen = view.observation[None], view.action_mask[None]
                if model.is_recurrent:
                    news, told[seat] = view.events[told[seat] :], len(view.events)
                    state = states.get(seat, agent.initial_state(1))
                    found, states[seat] = agent.probabilities(*seen, state, (news, [len(news)]))
                else:
                    found = agent.probabilities(*seen)
                actions.append(view.legal_actions[0])
                if len(view.legal_actions) > 1:
                    row, _, _, actions[-1] = mine.pop(0)
                    assert found[0, actions[-1]] == pytest.approx(np.exp(log_probs[row]), abs=2e-4)
            game.step(*actions)
    assert len(seeds) > model.is_recurrent, "a memory must be seen to be cleared"


def test_an_update_sees_the_memories_that_the_rollout_had():
    settings = Settings(**TINY | {"rollout_steps": 96}, network="gru", options={"max_cycles": 20})
    model, collectors = opinionated(settings), collectors_for(settings)
    collectors.collect(model, model)
    decisions, _, sequences, _ = rollout = collectors.collect(model, model)
    weights = ppo.sampling_weights(rollout, 0.5)
    rows, (logits, _, _) = ppo.forward(model, decisions, sequences, weights, with_critic=False)
    assert sorted(rows.tolist()) == weights.nonzero().ravel().tolist()
    log_probs = torch.where(decisions.masks[rows], logits, ppo.MASKED).log_softmax(dim=1)
    again = log_probs.gather(1, decisions.choices[rows, None])[:, 0]
    assert (again - decisions.log_probs[rows]).abs().max() < 0.02
    again.sum().backward()
    assert model.memory.weight_hh_l0.grad.abs().max() > 0


@pytest.mark.parametrize("share", [0.1, 0.3, 1.0])
def test_a_subsample_favours_large_advantages_and_is_unbiased(share):
    torch.manual_seed(0)
    advantages = torch.randn(200_000).exp() - 1.5  # skewed, so that a biased sample would show
    known = torch.arange(100, len(advantages))
    sequences = torch.cat([known, torch.full([100], PADDING)]).view(-1, 4)
    weights = ppo.sampling_weights(Rollout(None, advantages, sequences, {}), share)
    drawn = weights.nonzero().ravel()
    assert drawn.min() >= 100 and len(drawn) / len(known) == pytest.approx(share, rel=0.15)
    assert abs((weights[drawn] * advantages[drawn]).mean() - advantages.mean()) < 0.03
    assert (advantages[drawn].abs().mean() > 1.3 * advantages.abs().mean()) == (share < 1)


class Counts:
    """Asks at every fourth move, so it needs a memory of its own for each game."""

    def start(self, seat, options, seed):
        self.moves = 0

    def choose(self, view):
        self.moves += 1
        return view.legal_actions[0 if self.moves % 4 else -1]


def test_an_opponent_with_a_memory_costs_the_learner_no_decisions():
    def samples(rival):
        settings = Settings(**TINY | {"tables": 16}, players=4, league={rival: 1})
        model = opinionated(settings)
        return collectors_for(settings).collect(model, model).samples

    assert samples(Counts()) > 0.8 * samples("easy")


@pytest.mark.parametrize("rival", ["easy", Counts()], ids=["bot", "view reader"])
def test_a_reward_function_is_shown_every_decision_and_how_it_ended(rival):
    shown = []

    def like_score(step):
        shown.append(step)
        return step.points

    def rollout(reward):
        small = TINY | {"tables": 8, "rollout_steps": 300, "options": {"max_cycles": 62}}
        settings = Settings(**small, reward=reward, league={rival: 1})
        model = opinionated(settings)
        model.policy[0].bias.data[0] = 3  # it draws often, so that some games end by the rules
        return collectors_for(settings).collect(model, model)

    own, built_in = rollout(like_score), rollout("score")
    assert torch.equal(own.advantages, built_in.advantages) and own.advantages.abs().max() > 3
    games, wins, truncated = next(iter(own.results.values()))
    ends = [
        sum(getattr(s, name).sum() for s in shown) for name in ("terminated", "won", "truncated")
    ]
    assert ends == [games - truncated, wins, truncated] and 0 < truncated < games
    for step in shown:
        assert (step.after["toilet"][step.terminated] == 0).all()
        drew = (step.action == 0) & ~step.truncated
        assert (step.after["toilet"][drew] < step.before["toilet"][drew]).all()


def test_a_network_on_the_tables_picks_with_the_agents_own_probabilities():
    batch = gopoo_v0.batch_env(1, num_players=3, seed=4)
    step, expert = batch.reset(), load_agent("expert-v0", options={"num_players": 3})
    while gopoo_v0.decode(step.observation[0, 0])["toilet"] > 5 or not step.action_mask[0, 0, 0]:
        step = batch.step(batch.bot_actions("normal"))
    weights = expert.networks[3].weights
    weights = type(weights)(**vars(weights) | {"temperature": 5.0, "impatience": 0.3})
    network, count = Network("warm", weights, batch.setup), 4000
    place = np.zeros(count, np.int64), np.full(count, step.seat[0, 0])
    fractions = (np.arange(count) + 0.5) / count
    picked = StateNetwork(network).pick(batch.records(np.arange(1)), *place, fractions)
    expected = network.probabilities(step.observation[0, 0], step.action_mask[0, 0])
    assert np.bincount(picked, minlength=25) / count == pytest.approx(expected, abs=2e-3)
