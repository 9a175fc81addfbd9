"""`flat=True` on the PettingZoo environments."""

import copy

import numpy as np
import pytest
from gymnasium.spaces import Box
from pettingzoo.test import api_test, parallel_api_test

from gopoo_env import gopoo_v0, poopyhead_v0

both_games = pytest.mark.parametrize("game", [gopoo_v0, poopyhead_v0])


def any_of(mask, rng):
    return int(rng.choice(np.flatnonzero(mask))) if mask.any() else None


@both_games
@pytest.mark.parametrize("forfeit_at", [None, 7])
def test_it_shows_what_the_dictionary_shows(game, forfeit_at):
    plain, flat = (game.env(num_players=3, max_cycles=20, flat=flat) for flat in (False, True))
    rng, kept = np.random.default_rng(0), []
    for env in (plain, flat):
        env.reset(seed=1)
    for step, _ in enumerate(plain.agent_iter()):
        for agent in plain.agents:
            assert flat.observation_space(agent).contains(flat.observe(agent))
            assert np.array_equal(flat.observe(agent), plain.observe(agent)["observation"])
            mask = flat.infos[agent]["action_mask"]
            assert mask.dtype == np.int8
            assert np.array_equal(mask, plain.observe(agent)["action_mask"])
            kept.append((flat.infos[agent], mask.copy()))
        (both, *rest, info), (vector, *flat_rest, flat_info) = plain.last(), flat.last()
        assert np.array_equal(vector, both["observation"]) and rest == flat_rest
        assert np.array_equal(flat_info["action_mask"], both["action_mask"])
        assert flat_info["illegal_action"] == info["illegal_action"]
        assert flat.last(observe=False)[0] is None
        mask = both["action_mask"]
        action = any_of(1 - mask if step == forfeit_at else mask, rng)
        plain.step(action)
        flat.step(action)
        flat = copy.deepcopy(flat) if step == 4 else flat
    assert not flat.agents and bool(flat.game.result().offenders) == bool(forfeit_at)
    assert all(np.array_equal(info["action_mask"], mask) for info, mask in kept)


def test_the_parallel_form_does_too():
    plain, flat = (poopyhead_v0.parallel_env(rounds=1, flat=flat) for flat in (False, True))
    rng = np.random.default_rng(0)
    (observations, _), (vectors, infos) = plain.reset(seed=0), flat.reset(seed=0)
    while plain.agents:
        actions = {agent: any_of(info["action_mask"], rng) for agent, info in infos.items()}
        observations, rewards, *_ = plain.step(actions)
        vectors, flat_rewards, _, _, infos = flat.step(actions)
        assert rewards == flat_rewards
        for agent, both in observations.items():
            assert np.array_equal(vectors[agent], both["observation"])
            assert np.array_equal(infos[agent]["action_mask"], both["action_mask"])
    assert not flat.game.result().offenders


@both_games
def test_pettingzoos_checks_pass(game):
    api_test(game.env(flat=True), num_cycles=30)
    if game is poopyhead_v0:
        parallel_api_test(game.parallel_env(flat=True, rounds=1))


def test_it_is_a_flag():
    assert isinstance(gopoo_v0.raw_env(flat=True, memory=False).observation_space("player_1"), Box)
    with pytest.raises((TypeError, ValueError), match="flat"):
        gopoo_v0.env(flat="no")


def wrapped(env):
    import supersuit

    return supersuit.dtype_v0(supersuit.frame_stack_v1(env, 3), np.float16)


@pytest.mark.needs("supersuit")
@both_games
def test_supersuit_stacks_a_seats_own_frames(game):
    env, rng = wrapped(game.raw_env(flat=True, max_cycles=20)), np.random.default_rng(0)
    env.reset(seed=0)
    size = env.unwrapped.observation_space("player_0").shape[0]
    frames = {agent: [np.zeros(size)] * 2 for agent in env.agents}
    for agent in env.agent_iter():
        observation, _, _, truncated, info = env.last()
        frames[agent].append(env.unwrapped.observe(agent))
        if not truncated:
            assert env.observation_space(agent).contains(observation)
            assert np.array_equal(observation, np.concatenate(frames[agent][-3:], dtype=np.float16))
        env.step(any_of(info["action_mask"], rng))
    assert env.unwrapped.game.result().truncated


@pytest.mark.needs("supersuit")
def test_supersuit_wraps_the_parallel_form():
    env = wrapped(poopyhead_v0.parallel_env(flat=True, rounds=1, illegal_action="raise"))
    rng, (observations, infos) = np.random.default_rng(0), env.reset(seed=0)
    while env.agents:
        assert all(env.observation_space(a).contains(o) for a, o in observations.items())
        actions = {agent: any_of(info["action_mask"], rng) for agent, info in infos.items()}
        observations, _, _, _, infos = env.step(actions)


@pytest.mark.needs("agilerl")
def test_agilerl_finds_the_masks():
    from agilerl.algorithms import MADDPG

    env = poopyhead_v0.parallel_env(flat=True, rounds=1, illegal_action="raise")
    spaces = [*env.observation_spaces.values()], [*env.action_spaces.values()]
    agent = MADDPG(*spaces, agent_ids=env.possible_agents)
    observations, infos = env.reset(seed=0)
    while env.agents:
        actions, _ = agent.get_action(observations, infos=infos)
        observations, _, _, _, infos = env.step({a: act.item() for a, act in actions.items()})
    assert sum(env.game.result().scores) == 1
