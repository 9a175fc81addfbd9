"""A learner's pool of opponents."""

import gymnasium
import numpy as np
import pytest

import gopoo_env
from tests.support.apis import IDS, SHORT, every_game

POOL = {"smart": 6, "normal": 3, "easy": 1, "random": 0}


def met(envs, steps):
    """The opponents in the final infos, by env. The learner takes its first legal action."""
    found, (_, info) = [[] for _ in range(envs.num_envs)], envs.reset(seed=0)
    for _ in range(steps):
        *_, terminated, truncated, info = envs.step(info["action_mask"].argmax(axis=1))
        for env in np.flatnonzero(terminated | truncated):
            found[env].append(int(info["opponent"][env]))
    return found


@every_game
def test_opponents_are_drawn_by_share_and_from_the_seed_alone(game):
    options = {"opponents": POOL, "max_episode_steps": 2, **SHORT[game]}
    found = met(gymnasium.make_vec(IDS[game], 500, **options), 30)
    shares = np.bincount(np.concatenate(found), minlength=4) / sum(map(len, found))
    assert shares == pytest.approx([0.6, 0.3, 0.1, 0], abs=0.025) and not shares[3]
    assert met(gymnasium.make_vec(IDS[game], 3, "sync", **options), 30) == found[:3]


@every_game
def test_a_game_is_the_one_against_the_opponent_that_its_info_names(game):
    def played(opponents, seed):
        env = gymnasium.make(IDS[game], opponents=opponents, num_players=3, **SHORT[game])
        seen, over = [env.reset(seed=seed)[0].tolist()], False
        while not over:
            observation, _, terminated, truncated, info = env.step(env.action_masks().argmax())
            seen, over = [*seen, observation.tolist()], terminated or truncated
        return seen, info.get("opponent")

    pool = {"smart": 1, ("easy", "random"): 1, (lambda _, mask: int(mask.argmax())): 1}
    entries = set()
    for seed in range(8):
        seen, entry = played(pool, seed)
        assert (seen, None) == played(list(pool)[entry], seed)
        entries.add(entry)
    assert entries == {0, 1, 2}


@pytest.mark.needs("stable_baselines3")
def test_a_swapped_pool_plays_from_the_next_deal_and_a_bad_one_changes_nothing():
    envs = gopoo_env.sb3.make_vec_env("GoPoo-v0", 64, 0, opponents="easy", max_episode_steps=1)
    envs.reset()

    def next_met():
        return {info["opponent"] for info in envs.step(envs.action_masks().argmax(axis=1))[3]}

    envs.env_method("swap_opponents", {"easy": 0, "expert": 1, "normal": 1})
    assert [next_met(), next_met()] == [{0}, {1, 2}]
    with pytest.raises(ValueError, match="unknown agent"):
        envs.env_method("swap_opponents", {"easy": 1, "nobody": 1})
    assert next_met() == next_met() == {1, 2}


@pytest.mark.parametrize(
    ("pool", "reason"),
    [
        ({}, "1 to 256 opponents"),
        ({"easy": 0}, "above 0"),
        *(({"easy": share}, "share of 0 or more") for share in (-1, "1", True, np.nan, np.inf)),
        ({("easy", "smart"): 1}, "opponent"),
    ],
)
def test_a_bad_pool_is_refused(pool, reason):
    with pytest.raises(ValueError, match=reason):
        gymnasium.make("GoPoo-v0", opponents=pool)
