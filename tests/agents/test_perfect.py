"""The Poopyhead solver, against brute force and in real games."""

import functools
import pickle

import gymnasium
import numpy as np
import pytest

from gopoo_env import evaluate, load_agent, poopyhead_v0
from tests.naive.poopyhead import KINDS, Poopyhead
from tests.naive.poopyhead_solver import Solver, matrix_value
from tests.support.endgames import endgames, every_tick, observe

PERFECT = load_agent("perfect", game="poopyhead", seed=0)


def test_the_slow_solver_finds_mixed_strategies():
    assert matrix_value(np.array([[1.0, 0, 2], [2, 1, 0], [0, 2, 1]])) == pytest.approx(1)
    assert matrix_value(np.array([[3.0, 0, 9], [1, 2, 9]])) == pytest.approx(1.5)


@pytest.mark.parametrize(("count", "cards"), [(60, 3), (60, 6), (30, 9), (4, 12)])
def test_every_tick_of_small_hands_is_valued_and_played_as_brute_force_has_it(count, cards):
    waits = 0
    for game in endgames(count, cards, seed=cards):
        slow = Solver()
        for tick in every_tick(game):
            shown = [observe(tick, seat) for seat in (0, 1)]
            legal = [tick.legal_actions(seat) for seat in (0, 1)]
            mine, theirs = (PERFECT.probabilities(*shown[seat])[legal[seat]] for seat in (0, 1))
            value, payoffs = slow.value(tick), slow.payoffs(tick)
            assert PERFECT.value(shown[0][0]) == value == 1 - PERFECT.value(shown[1][0])
            # Neither seat can gain by leaving its strategy.
            assert (mine @ payoffs).min() == pytest.approx(value) == (payoffs @ theirs).max()
            values = PERFECT.action_values(*shown[0])
            assert values[legal[0]] == pytest.approx(payoffs @ theirs)
            assert np.isnan(values).sum() == 14 - len(legal[0])
            waits += legal[0][0] == 0 and legal[0][-1] not in (0, 13) and mine[0] == 1
    assert waits or cards < 9  # holding a card back was among the answers


def whole_deal_value(mine, theirs):
    """A plain recursion on the reasoning that the test above confirms, quick enough for a deal."""

    def without(hand, card):
        return hand[: hand.index(card)] + hand[hand.index(card) + 1 :]

    @functools.cache
    def value(mine, theirs, top):
        if not mine or not theirs:
            return float(not mine)
        kinds = [0] if top is None else [(top // 3 + 1) % 4 * 3 + (top + n) % 3 for n in (1, 2)]
        good = [value(without(mine, k), theirs, k) for k in kinds if k in mine]
        bad = [value(mine, without(theirs, k), k) for k in kinds if k in theirs]
        best = [pick(values) for pick, values in ((max, good), (min, bad)) if values] or [0.5]
        return sum(best) / len(best)

    return value(tuple(sorted(mine)), tuple(sorted(theirs)), None)


@pytest.mark.parametrize(
    "mine", [[0, 0, 1, 3, 4, 4, 5, 7, 8, 8, 9, 11], [0, 1, 1, 2, 3, 5, 6, 7, 7, 9, 10, 10]]
)
def test_a_whole_deal(mine):
    theirs = [kind for kind in range(12) for _ in range(2 - mine.count(kind))]
    game = Poopyhead([[[KINDS[kind] for kind in hand] for hand in (mine, theirs)]])
    game.piles, game.rounds_left = [2, 2], 1
    assert PERFECT.value(observe(game, 0)[0]) == whole_deal_value(mine, theirs)


def test_the_largest_deal_fits_and_is_even():
    game = Poopyhead([[KINDS, KINDS]])
    assert PERFECT.value(observe(game, 0)[0]) == 0.5


def played(ticks, tables, **options):
    """(tables, ticks, seats, ...) observations and masks of hesitant play."""
    batch = poopyhead_v0.batch_env(tables, seed=3, **options)
    steps = [batch.reset()]
    for _ in range(ticks):
        steps.append(batch.step(batch.bot_actions("easy")))
    names = "observation", "action_mask"
    return [np.stack([getattr(step, name) for step in steps], axis=1) for name in names]


def test_no_answer_depends_on_what_was_solved_before():
    observations, masks = played(70, 5)
    in_order = PERFECT.action_values(observations, masks).reshape(-1, 14)
    observations, masks = observations.reshape(len(in_order), -1), masks.reshape(-1, 14)
    alone = [PERFECT.action_values(*position) for position in zip(observations, masks, strict=True)]
    np.testing.assert_array_equal(in_order, alone)
    np.testing.assert_array_equal(np.nanmax(in_order, axis=1), PERFECT.value(observations))
    for _ in range(2):  # solved, then remembered
        probabilities = PERFECT.probabilities(observations, masks)
        np.testing.assert_allclose(np.nansum(probabilities * in_order, 1), np.nanmax(in_order, 1))


@pytest.mark.parametrize(
    ("rounds", "piles", "if_not", "if_safe"),
    [
        (5, (0, 0), 5 / 16, 11 / 16),
        (5, (1, 2), 1 / 2, 1),
        (5, (3, 0), 0, 0),
        (4, (1, 2), 0, 1),  # a tie is no win
        (2, (0, 0), 0, 1 / 2),
    ],
)
def test_a_value_is_the_chance_of_winning_the_match(rounds, piles, if_not, if_safe):
    observation, _ = observe(endgames(1, 14, seed=2)[0], 0)
    safe = PERFECT.value(observation)
    assert 0 < safe < 1
    at = poopyhead_v0.Game.spec.layout.slices
    observation[at["piles"]][:2] = np.array(piles) / rounds
    observation[at["rounds_left"]] = 1 - sum(piles) / rounds
    agent = load_agent("perfect", game="poopyhead", options={"rounds": rounds})
    assert agent.value(observation) == pytest.approx(if_not + safe * (if_safe - if_not))


def test_it_plays_a_whole_match_in_an_environment_and_knows_who_won():
    env = pickle.loads(pickle.dumps(gymnasium.make("Poopyhead-v0", opponents="perfect")))
    (observation, info), done = env.reset(seed=0), False
    while not done:
        action = PERFECT.act(observation, info["action_mask"])
        observation, reward, done, _, info = env.step(action)
    assert PERFECT.value(observation) == (reward > 0)


def test_it_beats_smart():
    assert evaluate("perfect", "smart", "poopyhead", games=200).win_rate_ci[0] > 0.7


@pytest.mark.parametrize(("game", "seats"), [("gopoo", 2), ("poopyhead", 3), ("poopyhead", 4)])
def test_other_tables_are_refused(game, seats):
    with pytest.raises(ValueError, match="only for Poopyhead at two seats"):
        load_agent("perfect", game=game, options={"num_players": seats})


def test_what_is_no_two_seat_position_is_refused():
    with pytest.raises(ValueError, match="only for Poopyhead at two seats"):
        evaluate(PERFECT, "smart", "poopyhead", num_players=3)
    with pytest.raises(ValueError, match="two seats, but this game has 3"):
        PERFECT.act(*poopyhead_v0.Game(num_players=3, seed=0).observe(0))
    observation, mask = poopyhead_v0.Game(seed=0).observe(0)
    with pytest.raises(ValueError, match="mask allows what the observation rules out"):
        PERFECT.act(observation, np.ones_like(mask))
    observation[:12] = 1
    with pytest.raises(ValueError, match="cards do not add up"):
        PERFECT.value(observation)
