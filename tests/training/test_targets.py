"""The action values that distillation fits, in Poopyhead."""

import numpy as np
import pytest

from gopoo_env import load_agent, poopyhead_v0
from gopoo_env.training.distill.targets import Odds, Playouts
from gopoo_env.training.league import LEARNER, League
from gopoo_env.training.settings import Settings


def late_views(players):
    """Among slow bots, so that some have a call open."""
    for seed in range(6):
        game = poopyhead_v0.Game(seed=seed, num_players=players, rounds=2)
        bot = load_agent("easy", "poopyhead", seed, {"rounds": 2})
        while not game.done:
            view = game.view(seed % players)
            if view.fields["hand_sizes"].sum() < 4 * players and len(view.legal_actions) > 1:
                yield view
            game.step(*[bot.act(*game.observe(seat)) for seat in range(players)])


def judged(targets, view, deals, playouts):
    players = view.setup.num_players
    settings = Settings("poopyhead", players, {"rounds": 2}, playouts=playouts)
    seats, seating = np.full(len(deals), view.seat), np.full((len(deals), 4), LEARNER)
    return targets(settings, League(settings), np.random.default_rng(0)).evaluate(
        deals, seats, seating
    )


@pytest.mark.parametrize("players", [3, 4])
def test_the_quick_odds_are_those_of_real_games_among_smart_bots(players):
    views = list(late_views(players))
    gaps = []
    for view in views[::2] + [view for view in views if view.fields["window"]]:
        deals = view.sample_states(3000, 0)
        quick, real = (
            judged(t, view, deals, 1).win_probabilities.mean(0) for t in (Odds, Playouts)
        )
        assert quick == pytest.approx(real, abs=0.04)
        gaps.append(np.ptp(real[view.legal_actions]))
    assert max(gaps) > 0.08, "some of these moves matter"


def test_the_quick_odds_do_not_depend_on_the_true_hands():
    view = next(late_views(3))
    first, second = (view.sample_states(1, seed) for seed in (0, 1))
    assert not np.array_equal(first["hand"], second["hand"])
    assert np.array_equal(*(judged(Odds, view, deal, 16).moves for deal in (first, second)))
