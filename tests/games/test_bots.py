"""The compiled bots: equal to their plain twins, true to their rates, and a real ladder."""

import numpy as np
import pytest

import baselines.gopoo
import baselines.poopyhead
from baselines.crowd import play_stats_of
from gopoo_env import evaluate, gopoo_v0, load_agent, poopyhead_v0

MODULES = {"gopoo": gopoo_v0, "poopyhead": poopyhead_v0}
ODD_DECK = {
    "person": [0, 0, 0, 0, 9],
    "size": [2, 0, 0, 1, 0],
    "color": [5, 5, 5, 5, 5],
    "consistency": [1, 1, 1, 1, 1],
    "smell": [3, 0, 3, 0, 3],
    "diarrhea": [0, 9, 0, 0, 7],
}
TWINS = [
    ("gopoo", "easy", baselines.gopoo.Easy),
    ("gopoo", "normal", baselines.gopoo.Normal),
    ("gopoo", "smart", baselines.gopoo.Smart),
    ("gopoo", "smart-v0", baselines.gopoo.SmartV0),
    ("gopoo", "never-asks", baselines.gopoo.NeverAsks),
    ("gopoo", "always-asks", baselines.gopoo.AlwaysAsks),
    ("poopyhead", "easy", baselines.poopyhead.Easy),
    ("poopyhead", "normal", baselines.poopyhead.Normal),
    ("poopyhead", "smart", baselines.poopyhead.Smart),
    ("poopyhead", "smart-v0", baselines.poopyhead.Smart),
]


def positions(game, count, **options):
    """Observations and masks from all stages of games between mixed players."""
    batch = MODULES[game].batch_env(64, seed=1, **options)
    generator = np.random.default_rng(0)
    step, seen = batch.reset(), []
    for _ in range(400):
        seen.append(step)
        step = batch.step(batch.bot_actions(generator.choice(["random", "normal", "smart"])))
    vectors = np.concatenate([step.observation for step in seen], axis=1)
    masks = np.concatenate([step.action_mask for step in seen], axis=1)
    rows = generator.choice(vectors.shape[0] * vectors.shape[1], count, replace=False)
    return vectors.reshape(-1, vectors.shape[2])[rows], masks.reshape(-1, masks.shape[2])[rows]


@pytest.mark.parametrize("num_players", [2, 3, 4])
@pytest.mark.parametrize(("game", "level", "twin"), TWINS)
def test_a_compiled_bot_equals_its_twin(game, level, twin, num_players):
    vectors, masks = positions(game, 600, num_players=num_players)
    compiled = load_agent(level, game=game).probabilities(vectors, masks)
    np.testing.assert_allclose(compiled, twin().probabilities(vectors, masks), atol=1e-12)


@pytest.mark.parametrize(
    "options", [{"deck": ODD_DECK}, {"repeat_asks": True, "ending": "play_on"}]
)
def test_smart_equals_its_twin_under_other_options(options):
    vectors, masks = positions("gopoo", 600, num_players=3, **options)
    compiled = load_agent("smart", options=options).probabilities(vectors, masks)
    plain = baselines.gopoo.Smart(**options).probabilities(vectors, masks)
    np.testing.assert_allclose(compiled, plain, atol=1e-12)


@pytest.mark.parametrize(("level", "rate"), [("easy", 0.1), ("normal", 0.3), ("smart", 0.5)])
def test_attack_rates_are_exact(level, rate):
    vectors, masks = positions("gopoo", 5000)
    may_attack = masks[:, 21:].any(axis=1)
    assert may_attack.sum() > 100
    chances = load_agent(level).probabilities(vectors, masks)[:, 21:].sum(axis=1)
    np.testing.assert_allclose(chances, rate * may_attack)


@pytest.mark.parametrize("game", MODULES)
@pytest.mark.parametrize("level", ["random", "easy", "normal", "smart"])
def test_bots_in_a_batch_draw_from_those_probabilities(game, level):
    batch = MODULES[game].batch_env(64, num_players=3, seed=2)
    step = batch.reset()
    for _ in range(40):
        step = batch.step(batch.bot_actions("easy"))
    chances = load_agent(level, game=game).probabilities(step.observation, step.action_mask)
    draws = np.array([batch.bot_actions(level) for _ in range(3000)])
    shares = (draws[..., None] == np.arange(chances.shape[-1])).mean(axis=0)
    assert not shares[chances == 0].any()
    np.testing.assert_allclose(shares, chances, atol=0.04)


@pytest.mark.parametrize("num_players", [2, 3, 4])
@pytest.mark.parametrize(
    ("level", "below"), [("normal", "easy"), ("smart", "normal"), ("normal", "random")]
)
def test_go_poo_has_a_real_ladder(level, below, num_players):
    report = evaluate(level, below, "gopoo", num_players, games=1200)
    assert report.win_rate_ci[0] > 1.3 * report.par


@pytest.mark.parametrize("num_players", [2, 3, 4])
@pytest.mark.parametrize("level", ["easy", "normal", "smart"])
def test_every_level_plays_go_poo(level, num_players):
    """No bot may win by sitting the game out."""
    play_stats = play_stats_of("gopoo", level, num_players, 500)
    assert play_stats["asks"].mean() >= 30 and (play_stats["asks"] == 0).mean() < 0.05
    assert play_stats["gifts"].mean() > 10 and play_stats["attacks"].mean() > 1
    assert play_stats["stories"].mean() > 4


@pytest.mark.parametrize("num_players", [2, 3, 4])
@pytest.mark.parametrize(("level", "waits"), [("easy", 0.4), ("normal", 0.2), ("smart", 0)])
def test_every_level_plays_poopyhead(level, waits, num_players):
    play_stats = play_stats_of("poopyhead", level, num_players, 300)
    plays, hesitations = play_stats["plays"].sum(), play_stats["waits"].sum()
    assert hesitations / (plays + hesitations) == pytest.approx(waits, abs=0.03)
    assert play_stats["plays"].mean() > 50 and play_stats["calls"].mean() > 5


@pytest.mark.parametrize("num_players", [3, 4])
def test_smart_v0_stays_the_silent_one(num_players):
    assert (play_stats_of("gopoo", "smart-v0", num_players, 500)["asks"] == 0).mean() > 0.85


@pytest.mark.parametrize("num_players", [3, 4])
def test_smart_is_the_top_rung_in_a_crowd(num_players):
    report = evaluate("smart", "smart-v0", "gopoo", num_players, games=4000)
    assert report.win_rate > report.par
    assert evaluate("smart", "easy", "gopoo", num_players, games=1200).win_rate_ci[0] > 0.8
    assert evaluate("easy", "smart", "gopoo", num_players, games=1200).win_rate_ci[1] < 0.05
    assert evaluate("normal", "smart", "gopoo", num_players, games=1200).win_rate < report.par / 2


@pytest.mark.parametrize("game", MODULES)
def test_an_alias_is_the_bot_that_it_stands_for(game):
    bots = MODULES[game].Game.spec.bots
    assert load_agent("smart", game).name == "smart-v1" == bots[bots.index("smart")]
    assert bots.index("smart-v0") == 3  # as in the first release's pickles
    vectors, masks = positions(game, 600)
    old, new = (load_agent(name, game) for name in ("smart-v0", "smart-v1"))
    assert np.array_equal(old.probabilities(vectors, masks), new.probabilities(vectors, masks))


def test_normal_is_a_fair_challenge():
    assert evaluate("normal", "smart", games=4000).win_rate_ci[0] > 0.10


def test_never_asking_does_not_beat_smart():
    assert evaluate("never-asks", "smart", games=4000).win_rate_ci[1] < 0.35


@pytest.mark.parametrize("num_players", [2, 3, 4])
@pytest.mark.parametrize(("level", "below"), [("normal", "easy"), ("smart", "normal")])
def test_poopyhead_has_a_real_ladder(level, below, num_players):
    report = evaluate(level, below, "poopyhead", num_players, games=1200)
    assert report.win_rate_ci[0] > report.par + 0.15
