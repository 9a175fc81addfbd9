"""The 95% intervals, against known truths."""

import numpy as np
import pytest

from baselines.intervals import narrowing, par_coverage
from gopoo_env.arena.statistics import mean_interval, rate_interval, signed_interval, t_quantile


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_interval_holds_poopyheads_par_95_times_in_100(players):
    assert 0.92 <= par_coverage(players, games=120, seeds=200) <= 0.98


@pytest.mark.parametrize("deals", [2, 5, 20, 200])
@pytest.mark.parametrize("rate", [0.02, 0.5, 0.9])
@pytest.mark.parametrize("alike", [0.0, 0.5, 1.0])
def test_the_interval_stays_honest_however_alike_a_deals_games_are(deals, rate, alike):
    generator = np.random.default_rng(0)
    luck = generator.random((500, deals, 4))
    won = np.where(generator.random((500, deals, 1)) < alike, luck[:, :, :1], luck) < rate
    held = [low <= rate <= high for low, high in map(rate_interval, won)]
    assert np.mean(held) >= 0.89


def test_independent_games_get_wilsons_interval():
    won = (np.arange(100) < 30).reshape(-1, 1)
    assert rate_interval(won) == pytest.approx((0.2189, 0.3958), abs=1e-4)


@pytest.mark.parametrize("deals", [1, 3, 1000])
def test_a_sweep_is_not_taken_for_certainty(deals):
    doubt = 1.96**2 / (deals + 1.96**2)
    assert rate_interval(np.zeros((deals, 2), bool)) == pytest.approx((0, doubt), abs=1e-4)
    assert rate_interval(np.ones((deals, 2), bool)) == pytest.approx((1 - doubt, 1), abs=1e-4)
    low, high = signed_interval(np.ones((deals, 2)))
    assert -1 <= low < 1 - 3 / (deals + 1) and high == 1


def test_a_first_win_leaves_as_much_doubt_as_none():
    none, one = (rate_interval(np.arange(400).reshape(100, 4) < wins)[1] for wins in (0, 1))
    assert one == pytest.approx(none, rel=0.05)


def test_deals_that_all_split_evenly_still_leave_doubt():
    low, high = rate_interval(np.tile([True, False], (10, 1)))
    assert low < 0.38 and high > 0.62


def test_students_interval():
    for degrees, exact in {1: 12.706, 5: 2.571, 10: 2.228, 30: 2.042, 1000: 1.962}.items():
        assert t_quantile(degrees) == pytest.approx(exact, abs=0.01)
    values = np.array([[1, 1], [2, 2], [2, 4]])
    assert mean_interval(values) == pytest.approx((2 - 2.484, 2 + 2.484), abs=0.001)
    assert mean_interval(values[:1]) == (-np.inf, np.inf)


def test_rotating_the_seats_cancels_the_luck_of_the_deal():
    assert narrowing("never-asks", "never-asks", "gopoo", 2, games=1000) > 0.8
