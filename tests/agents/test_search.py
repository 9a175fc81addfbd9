"""The `search` agent."""

import numpy as np
import pytest

from gopoo_env import evaluate, gopoo_v0, load_agent, poopyhead_v0
from gopoo_env.agents.search import planner
from gopoo_env.agents.search.planner import Search, damped_step

MODULES = {"gopoo": gopoo_v0, "poopyhead": poopyhead_v0}
both_games = pytest.mark.parametrize("game", MODULES)


def worth_of_moves(view, seed=0):
    search = load_agent("search@64", view.setup.spec.name)
    search.start(view.seat, view.options, seed)
    return search.action_values(view)[view.legal_actions]


@both_games
def test_it_beats_easy(game, monkeypatch):
    """By its rollouts: this prior prefers the expert's worst move, and alone it loses."""
    experts_log_odds = planner._log_odds

    def bad_prior(expert, view):
        ranked = sorted(view.legal_actions, key=experts_log_odds(expert, view).__getitem__)
        log_odds = np.full(len(view.action_mask), -1000.0)
        log_odds[ranked[-1]], log_odds[ranked[0]] = -1, 0
        return log_odds

    def play():
        options = {"rounds": 1} if game == "poopyhead" else {}
        return evaluate("search@32", "easy", game, games=20, options=options)

    monkeypatch.setattr(planner, "_log_odds", bad_prior)
    searching = play()
    monkeypatch.setattr(Search, "_roll_out", lambda self, view, moves: np.zeros((len(moves), 2)))
    guessing = play()
    assert searching.win_rate_ci[0] > searching.par > guessing.win_rate and searching.illegal == 0


@pytest.mark.parametrize(
    ("game", "players", "options"), [("gopoo", 4, {}), ("poopyhead", 3, {"rounds": 1})]
)
def test_it_plays_larger_tables(game, players, options):
    report = evaluate("search@8", "smart", game, players, games=1, options=options)
    assert report.games == players and report.illegal == 0


def test_it_plays_when_the_env_leaves_the_memory_out():
    assert evaluate("easy", "search@8", games=2, options={"memory": False}).opponent_illegal == 0


def test_what_it_finds_does_not_depend_on_hidden_cards():
    setup = gopoo_v0.Game.set_up()
    cards = np.repeat(setup.spec.card_names, setup.deck_counts)
    deal = np.random.default_rng(0).permutation(cards).tolist()
    other = deal[:5] + deal[:4:-1]  # seat 0's hand, and all else reversed
    games = [gopoo_v0.Game(seed=seed, deal=cards) for seed, cards in enumerate((deal, other))]
    assert not np.array_equal(games[0].state(0), games[1].state(0))
    first, second = (worth_of_moves(game.view(0)) for game in games)
    assert np.array_equal(first, second)
    assert not np.array_equal(first, worth_of_moves(games[0].view(0), seed=1))


def test_every_legal_move_gets_a_value_and_no_other():
    view = gopoo_v0.Game(seed=0).view(0)
    values = load_agent("search@32").action_values(view)
    assert (np.isnan(values) == (view.action_mask == 0)).all()
    assert 0 < np.nanmin(values) < np.nanmax(values) < 1


def test_the_step_grows_with_the_evidence_but_not_without_limit():
    def step(rollouts, noise):
        gains = 0.01 + noise * (-1) ** np.arange(rollouts)
        return damped_step(np.stack([np.zeros(rollouts), gains]))

    assert step(16, 0.2)[0] == 0 < step(16, 0.2)[1] < step(256, 0.2)[1] < step(256, 0)[1]
    assert step(2**17, 0.2)[1] == pytest.approx(step(2**16, 0.2)[1], rel=0.05)
    assert step(2, 0)[1] < 1, "two rollouts that agree are no evidence"


def test_the_budget_is_part_of_the_name_and_has_limits():
    assert load_agent("Search@64").budget == 64
    for name in ("search@0", "search@999999999"):
        with pytest.raises(ValueError, match="budget"):
            load_agent(name)
    with pytest.raises(ValueError, match="seat 1 is not to move"):
        load_agent("search").choose(gopoo_v0.Game(seed=0).view(1))
