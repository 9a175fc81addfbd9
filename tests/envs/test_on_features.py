"""`observation="features"`, in every environment."""

import random

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test

from gopoo_env import evaluate, gopoo_v0, load_agent, poopyhead_v0
from gopoo_env.games import set_up
from gopoo_env.games.features import in_features
from tests.support.apis import (
    APIS,
    IDS,
    LARGEST_DECK,
    LOPSIDED_DECK,
    MODULES,
    SHORT,
    brisk,
    every_game,
    through,
)

FEATURES = {"observation": "features"}
SIZES = {"gopoo": 212, "poopyhead": 158}
ENVS = [name for name in APIS if name != "game"]


def last_legal(observation, mask):
    return int(np.flatnonzero(mask)[-1])


last_legal.observation = "features"


def as_features(setup, observation, mask):
    given = np.array([observation], np.float32), np.array([mask], np.int8)
    return [part[0] for part in in_features(setup, *given)]


@through(*ENVS)
@pytest.mark.parametrize("players", [2, 4])
def test_features_follow_from_the_plain_observation_and_play_the_same_game(game, api, players):
    """So they cannot hold anything that the plain observation does not."""
    options = {"num_players": players, "reward": "score", **SHORT[game]}
    setup, rng = set_up(game, **options), random.Random(0)

    def plain_opponent(observation, mask):
        _, mask, order = as_features(setup, observation, mask)
        return int(order[last_legal(None, mask)])

    plain = api(game, 1, plain_opponent, max_cycles=40, **options)
    featured = api(game, 1, last_legal, max_cycles=40, **options, **FEATURES)
    reordered = 0
    for seed in range(2):
        theirs, ours = plain.reset(seed), featured.reset(seed)
        while True:
            features, mask, order = as_features(setup, theirs.observation, theirs.mask)
            assert len(ours.observation) == SIZES[game]
            assert ours.observation == pytest.approx(features, abs=1e-5)
            assert ours.mask == tuple(mask) and ours[2:] == theirs[2:]
            if ours.over:
                break
            action = brisk(ours.legal, rng)
            reordered += order[action] != action
            theirs, ours = plain.step(int(order[action])), featured.step(action)
    assert reordered


def test_without_memory_the_features_follow_from_the_short_observation():
    plain, featured = (gopoo_v0.batch_env(32, seed=0, memory=False, **o) for o in ({}, FEATURES))
    theirs, ours = plain.reset(), featured.reset()
    for _ in range(40):
        expected = in_features(plain.setup, theirs.observation[:, 0], theirs.action_mask[:, 0])[0]
        assert np.abs(ours.observation[:, 0] - expected).max() < 1e-5
        theirs, ours = (batch.step(batch.bot_actions("smart")) for batch in (plain, featured))


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("gopoo", {"deck": LARGEST_DECK}),
        ("gopoo", {"deck": LOPSIDED_DECK, "num_players": 4}),
        ("poopyhead", {"rounds": 100}),
        ("poopyhead", {"rounds": 1, "num_players": 3}),
    ],
)
def test_a_batchs_bots_and_views_keep_to_the_features_and_their_bounds(game, options):
    plain, featured = (MODULES[game].batch_env(16, seed=0, **options, **o) for o in ({}, FEATURES))
    space = gymnasium.make(IDS[game], opponents="easy", **options, **FEATURES).observation_space
    plain.reset(), featured.reset()
    for _ in range(300):
        step = featured.step(featured.bot_actions("easy"))
        plain.step(plain.bot_actions("easy"))
        assert (np.abs(step.observation) < 0.9 * space.high).all()
    assert np.array_equal(plain.state(), featured.state())
    assert np.array_equal(featured.observe(step.seat), step.observation)


@every_game
def test_the_libraries_checkers_pass(game):
    check_env(gymnasium.make(IDS[game], **FEATURES, **SHORT[game]).unwrapped)
    api_test(MODULES[game].env(**FEATURES, **SHORT[game]), 200)
    if game == "poopyhead":
        parallel_api_test(poopyhead_v0.parallel_env(**FEATURES, **SHORT[game]), 200)


@through(*ENVS)
def test_an_error_names_the_actions_as_the_caller_numbers_them(game, api):
    table = api(game, 0, last_legal, illegal_action="raise", **FEATURES)
    turn = table.reset(3)
    with pytest.raises(ValueError, match=rf"action {turn.illegal[-1]}\b"):
        table.step(turn.illegal[-1])
    table.step(turn.legal[-1])


def test_the_versions_name_means_the_same_and_others_are_refused():
    batches = [gopoo_v0.batch_env(2, seed=0, observation=n) for n in ("features", "features-v1")]
    assert np.array_equal(*(batch.reset().observation for batch in batches))
    with pytest.raises(ValueError, match="features-v1"):
        gymnasium.make("GoPoo-v0", observation="features-v9")


def test_go_poos_features_are_what_the_docs_say():
    env = gopoo_v0.env(num_players=3, **FEATURES)
    env.reset(seed=4)
    game, rng = env.unwrapped.game, random.Random(0)
    for _ in range(120):
        seen = env.last()[0]
        ours = gopoo_v0.decode(seen["observation"], **FEATURES)
        plain = gopoo_v0.decode(game.observe(game.to_move[0])[0])
        held = plain["hand"].sum(axis=1)
        assert sorted(4 * ours["held"]) == sorted(held[:5])
        assert (ours["lacking"] == (ours["held"] == 0)).all()
        assert 3 * ours["missing"] == pytest.approx((held[:5] == 0).sum())
        assert ours["armed"] == (held[5] > 0) and ours["seated"].tolist() == [1, 0]
        assert 25 * ours["toilet"] == pytest.approx(plain["toilet"])
        assert 8 * ours["hand_sizes"] == pytest.approx(plain["hand_sizes"])
        assert 25 * ours["story_points"] == pytest.approx(plain["story_points"])
        assert 12 * ours["diarrhea_points"] == pytest.approx(plain["diarrhea_points"])
        assert 10 * ours["asks"] == pytest.approx(np.minimum(plain["asks"][1:], 15))
        assert 4 * ours["attacks"] == pytest.approx(np.minimum(plain["attacks"][1:], 15))
        assert 5 * ours["fresh_cards"].sum() <= plain["fresh_cards"].sum() + 1e-4
        env.step(brisk(np.flatnonzero(seen["action_mask"]), rng))


def test_poopyheads_features_are_what_the_docs_say():
    batch = poopyhead_v0.batch_env(8, seed=0, **FEATURES)
    twin = poopyhead_v0.batch_env(8, seed=0)
    none = batch.reset().observation[:0]
    assert poopyhead_v0.decode(none, **FEATURES)["held"].shape == (0, 2, 12)
    twin.reset()
    for _ in range(150):
        step = batch.step(batch.bot_actions("normal"))
        ours = poopyhead_v0.decode(step.observation, **FEATURES)
        plain = poopyhead_v0.decode(twin.step(twin.bot_actions("normal")).observation)
        hands = np.sort(plain["hand"].reshape(8, 2, 12))
        assert np.array_equal(np.sort(2 * ours["held"]), hands)
        assert (ours["holds"] >= step.action_mask[..., 1:13]).all()
        assert not step.action_mask[..., 3:13].any()  # the playable kinds come first
        assert 6 * ours["hand_sizes"] == pytest.approx(plain["hand_sizes"])
        assert 3 * ours["quiet"] == pytest.approx(plain["quiet"])
        assert (ours["last_round"] == (plain["rounds_left"] == 1)).all()
        assert 3 * ours["symbols_held"].sum(-1) == pytest.approx(hands.sum(-1))
        assert 4 * ours["behind"][..., 0] == pytest.approx(-np.diff(plain["hand_sizes"])[..., 0])


@every_game
def test_a_users_agent_that_asks_for_features_is_measured_on_them(game):
    class OnFeatures:
        observation = "features"

        def act(self, observations, masks):
            assert observations.shape[1] == SIZES[game]
            return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)

    assert evaluate(OnFeatures(), "easy", game, games=8, options=SHORT[game]).illegal == 0


def test_one_of_our_agents_that_is_called_with_features_says_so():
    features, info = gymnasium.make("GoPoo-v0", **FEATURES).reset(seed=0)
    with pytest.raises(ValueError, match="takes the plain observation"):
        load_agent("expert").act(features, info["action_mask"])
