"""The libraries' own checkers, converters and vector envs. Any warning fails a test.

The one exception is our note on masks, which the checkers earn by sampling without them.
"""

import multiprocessing
import random

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from pettingzoo import test as checkers
from pettingzoo.test.state_test import state_test
from pettingzoo.utils import conversions

import gopoo_env
from gopoo_env import poopyhead_v0
from tests.support.apis import IDS, MODULES, SHORT, brisk, every_game, every_table
from tests.support.processes import python

pytestmark = pytest.mark.filterwarnings(
    "error",
    "ignore:An illegal action forfeited a game",
    "ignore:This process .* is multi-threaded:DeprecationWarning",  # pytest's own threads
    # PettingZoo 1.25 says this of any env with masks in its observations but its own.
    "ignore:Observation is not a NumPy array",
    "ignore:Observation space for each agent probably should be",
)
needs_sb3 = pytest.mark.needs("sb3_contrib")
needs_pictures = pytest.mark.needs("PIL", "pygame")
START_METHODS = [m for m in ("fork", "spawn") if m in multiprocessing.get_all_start_methods()]


@every_table
@pytest.mark.parametrize("options", [{}, {"reward": "score"}, {"max_cycles": 5}])
def test_pettingzoos_api_and_seed_tests(game, players, options):
    options = options | {"num_players": players}
    checkers.api_test(MODULES[game].raw_env(**options), num_cycles=50)
    checkers.api_test(MODULES[game].env(**options, **SHORT[game]), num_cycles=500)
    checkers.seed_test(lambda: MODULES[game].env(**options), num_cycles=30)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_pettingzoos_parallel_and_state_tests(players):
    checkers.parallel_api_test(poopyhead_v0.parallel_env(num_players=players))
    checkers.parallel_seed_test(lambda: poopyhead_v0.parallel_env(num_players=players))
    state_test(
        *(make(num_players=players) for make in (poopyhead_v0.env, poopyhead_v0.parallel_env))
    )


@every_game
@needs_pictures
def test_pettingzoos_render_test(game):
    checkers.render_test(MODULES[game].env)


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="needs PettingZoo 1.27")
def test_pettingzoos_registry():
    for kind, game in (("aec", "gopoo"), ("aec", "poopyhead"), ("parallel", "poopyhead")):
        env = pettingzoo.make(kind, f"gopoo_env/{game}-v0", num_players=3, max_cycles=7)
        env.reset(seed=0)
        assert isinstance(env, pettingzoo.AECEnv if kind == "aec" else pettingzoo.ParallelEnv)
        assert (len(env.agents), env.unwrapped.game.options["max_cycles"]) == (3, 7)


def test_pettingzoos_converters_play_the_native_game():
    options, rng = {"num_players": 3, "reward": "score", "rounds": 2}, random.Random(0)
    native = poopyhead_v0.parallel_env(**options)
    parallel = conversions.aec_to_parallel(poopyhead_v0.env(**options))
    aec = conversions.parallel_to_aec(poopyhead_v0.parallel_env(**options))
    for env in (native, parallel, aec):
        env.reset(seed=0)
    while native.agents:
        actions = {a: rng.choice(native.game.legal_actions(n)) for n, a in enumerate(native.agents)}
        seen, *outcome, _ = native.step(actions)
        converted, *converted_outcome, _ = parallel.step(actions)
        for action in actions.values():
            aec.step(action)
        assert outcome == converted_outcome == [aec.rewards, aec.terminations, aec.truncations]
        for agent, observed in seen.items():
            assert data_equivalence(observed, aec.observe(agent))
            assert np.array_equal(observed["observation"], converted[agent]["observation"])


@every_game
def test_the_turn_based_converter_plays_a_whole_game(game):
    env, rng = conversions.turn_based_aec_to_parallel(MODULES[game].raw_env()), random.Random(0)
    seen, _ = env.reset(seed=0)
    while env.agents:
        acting = env.aec_env.agent_selection
        legal = np.flatnonzero(seen[acting]["action_mask"])
        seen, rewards, *_ = env.step({acting: brisk(legal, rng)})
    assert tuple(rewards.values()) == env.unwrapped.game.returns != (0, 0)


@every_table
def test_gymnasiums_check_env(game, players):
    check_env(gymnasium.make(f"gopoo_env:{IDS[game]}", num_players=players), skip_render_check=True)


@every_game
@needs_pictures
def test_gymnasiums_check_env_in_every_render_mode(game):
    check_env(gymnasium.make(IDS[game]))


@every_game
@pytest.mark.parametrize("mode", [None, "sync", "async"])
def test_make_vec_declares_its_autoreset_mode_and_gives_masks(game, mode):
    env = gymnasium.make_vec(IDS[game], 2, mode, illegal_action="raise", **SHORT[game])
    native = gymnasium.make_vec(IDS[game], 2, **SHORT[game])
    try:
        assert env.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
        (seen, info), finished = env.reset(seed=0), np.zeros(2, bool)
        native.reset(seed=0)
        for _ in range(80):
            assert seen in env.observation_space
            assert np.array_equal(info["action_mask"].any(axis=1), ~finished)
            actions = env.action_space.sample(tuple(map(np.int8, info["action_mask"])))
            seen, _, finished, _, info = env.step(actions)
            assert np.array_equal(seen, native.step(actions)[0])
    finally:
        env.close()


@every_game
def test_gymnasiums_statistics_wrapper_sees_whole_episodes(game):
    env = gymnasium.make_vec(IDS[game], 8, opponents="easy", **SHORT[game])
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(env)
    _, info = env.reset(seed=0)
    while env.episode_count < 20:
        *_, info = env.step(info["action_mask"].argmax(axis=1))
    assert {-1, 1} & set(env.return_queue) and set(env.return_queue) <= {-1, 0, 1}


@every_game
@needs_sb3
def test_sb3s_check_env(game):
    from stable_baselines3.common.env_checker import check_env

    check_env(gymnasium.make(IDS[game]))


@needs_sb3
@pytest.mark.parametrize("start_method", START_METHODS)
def test_subproc_vec_env_plays_the_native_vec_envs_games(start_method):
    from sb3_contrib.common.maskable.utils import get_action_masks
    from stable_baselines3.common.vec_env import SubprocVecEnv

    name, options = "gopoo_env:GoPoo-v0", SHORT["gopoo"] | {"max_cycles": 14}
    native = gopoo_env.sb3.make_vec_env(name, 2, seed=0, **options)
    env = SubprocVecEnv([lambda: gymnasium.make(name, **options)] * 2, start_method)
    try:
        env.seed(0)
        assert np.array_equal(env.reset(), native.reset())
        rng, endings = random.Random(0), set()
        while len(endings) < 2:
            masks = get_action_masks(env)
            assert np.array_equal(masks, get_action_masks(native))
            actions = np.array([brisk(np.flatnonzero(mask), rng) for mask in masks])
            (*theirs, their_infos), (*ours, infos) = env.step(actions), native.step(actions)
            assert all(map(np.array_equal, theirs, ours))
            for table in np.flatnonzero(ours[2]):
                for key in ("terminal_observation", "TimeLimit.truncated", "illegal_action"):
                    assert np.array_equal(infos[table][key], their_infos[table][key])
                endings.add(infos[table]["TimeLimit.truncated"])
    finally:
        env.close()


@every_game
def test_a_batch_with_threads_goes_on_in_a_forked_process(game):
    batch = MODULES[game].batch_env(600, seed=0, threads=2)
    batch.reset()
    batch.step(batch.bot_actions("random"))
    child = multiprocessing.get_context("fork").Process(
        target=lambda: batch.step(batch.bot_actions("random")), daemon=True
    )
    child.start()
    child.join(120)
    assert child.exitcode == 0


@every_game
@needs_sb3
def test_maskable_ppo_learns_and_is_evaluated_without_an_illegal_action(game):
    from sb3_contrib import MaskablePPO
    from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback

    options = SHORT[game] | {"opponents": "easy", "illegal_action": "raise"}
    env, held_out = (gopoo_env.sb3.make_vec_env(IDS[game], 8, seed, **options) for seed in (0, 99))
    evaluation = MaskableEvalCallback(held_out, eval_freq=64, n_eval_episodes=8, verbose=0)
    model = MaskablePPO("MlpPolicy", env, n_steps=64, batch_size=256, n_epochs=1, seed=0)
    model.learn(1024, callback=evaluation)
    assert -1 <= evaluation.last_mean_reward <= 1
    assert {episode["r"] for episode in model.ep_info_buffer} >= {-1, 1}


@every_game
@needs_sb3
def test_the_sb3_api_refuses_what_it_cannot_do(game):
    with pytest.raises(ValueError, match="'GoPoo-v0', 'Poopyhead-v0'"):
        gopoo_env.sb3.make_vec_env(game)
    with pytest.raises(ValueError, match=r"n_envs .* from 1 to 1,048,576"):
        gopoo_env.sb3.make_vec_env(IDS[game], 10**9)
    env = gopoo_env.sb3.make_vec_env(IDS[game], 2, seed=0)
    for early in (env.action_masks, lambda: env.step([0, 0])):
        with pytest.raises(RuntimeError, match=r"call reset\(\) first"):
            early()
    before = env.reset()
    with pytest.raises(ValueError, match="unknown agent"):
        env.set_opponents("nobody")
    with pytest.raises(AttributeError, match="pass options to make_vec_env"):
        env.set_attr("num_players", 3)
    assert not np.array_equal(env.step(env.action_masks().argmax(axis=1))[0], before)


def test_importing_the_package_loads_no_extra_and_no_compiler():
    output, _ = python("-c", "import sys, gopoo_env; print(*sys.modules)")
    heavy = {"numba", "torch", "stable_baselines3", "pygame", "matplotlib", "PIL", "fastapi", "ray"}
    assert not heavy & set(output.split())
