"""The `search` agent."""

import numpy as np
import pytest

from gopoo_env import evaluate, gopoo_v0, load_agent, poopyhead_v0
from gopoo_env.agents.search import Search

MODULES = {"gopoo": gopoo_v0, "poopyhead": poopyhead_v0}
both_games = pytest.mark.parametrize("game", MODULES)


def worth_of_moves(view, seed=0):
    planner = Search(256)
    planner.start(view.seat, view.options, seed)
    return planner._try_out(view, np.array(view.legal_actions[:3]))


@both_games
def test_it_beats_easy(game):
    report = evaluate("search@16", "easy", game, games=12)
    assert report.win_rate_ci[0] > report.par and report.illegal == 0


@pytest.mark.parametrize(
    ("game", "players", "options"), [("gopoo", 4, {}), ("poopyhead", 3, {"rounds": 1})]
)
def test_it_plays_larger_tables(game, players, options):
    report = evaluate("search@8", "smart", game, players, games=1, options=options)
    assert report.games == players and report.illegal == 0


def test_it_plays_when_the_env_leaves_the_memory_out():
    assert evaluate("search@8", games=2, options={"memory": False}).illegal == 0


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


def test_the_budget_is_part_of_the_name_and_has_limits():
    assert load_agent("Search@64").budget == 64
    for name in ("search@0", "search@999999999"):
        with pytest.raises(ValueError, match="budget"):
            load_agent(name)
    with pytest.raises(ValueError, match="seat 1 is not to move"):
        Search().choose(gopoo_v0.Game(seed=0).view(1))
