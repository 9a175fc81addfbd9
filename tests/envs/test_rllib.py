"""The RLlib API and its script. They run in an environment of their own: see .ci/steps/rllib."""

from collections import Counter

import numpy as np
import pytest

import gopoo_env
from gopoo_env.games import set_up

pytest.importorskip("tree", reason="needs the [rllib] extra")  # ray[rllib] has it, and ray has not
pytest.importorskip("ray.rllib")

import torch
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.env.multi_agent_episode import MultiAgentEpisode
from ray.rllib.utils.pre_checks.env import check_multiagent_environments

from gopoo_env.rllib import MaskedModule, MultiAgentTable, connected, save_agent
from tests.support.ray_cluster import scratch_ray_home
from training import train_rllib

each_game = pytest.mark.parametrize("game", ["gopoo", "poopyhead"])
CATEGORIES = ("person", "size", "color", "consistency", "smell")


def legal_actions(seen, generator):
    return {a: generator.choice(np.flatnonzero(o["action_mask"])) for a, o in seen.items()}


def play_episode(env, seed, options=None):
    """A random game, recorded by RLlib's own class and checked against a `Game`."""
    generator, episode = np.random.default_rng(seed), MultiAgentEpisode()
    seen, infos = env.reset(seed=seed, options=options)
    twin = env.setup.new_game(seed, options and options["deal"])
    episode.add_env_reset(observations=seen, infos=infos)
    while not episode.is_done:
        assert list(seen) == [f"player_{seat}" for seat in twin.to_move]
        for seat, (agent, observation) in zip(twin.to_move, seen.items(), strict=True):
            assert observation in env.get_observation_space(agent)
            assert np.array_equal(observation["observations"], twin.observe(seat)[0])
            assert np.array_equal(observation["action_mask"], twin.observe(seat)[1])
        actions = legal_actions(seen, generator)
        twin.step(*actions.values())
        seen, rewards, terminateds, truncateds, infos = env.step(actions)
        episode.add_env_step(
            seen, actions, rewards, infos, terminateds=terminateds, truncateds=truncateds
        )
    return episode, twin


def assert_paid_in_full(episode, twin):
    returns = [episode.agent_episodes[f"player_{s}"].get_return() for s in range(len(twin.returns))]
    assert returns == pytest.approx(twin.returns)


@each_game
@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("reward", ["win", "score"])
def test_rllib_credits_every_seat_with_its_whole_return(game, players, reward):
    env = MultiAgentTable({"game": game, "num_players": players, "reward": reward})
    episode, twin = play_episode(env, seed=players)
    assert episode.is_terminated and not episode.is_truncated and any(twin.returns)
    assert_paid_in_full(episode, twin)


def test_a_story_in_the_deal_is_paid_though_its_seat_has_not_acted():
    env = MultiAgentTable({"num_players": 3, "reward": "score"})
    names, copies = env.setup.spec.card_names, env.setup.deck_counts.tolist()
    story = [f"{category}-5" for category in CATEGORIES]
    rest = list((Counter(dict(zip(names, copies, strict=True))) - Counter(story)).elements())
    assert_paid_in_full(*play_episode(env, 0, {"deal": rest[:10] + story + rest[10:]}))


@each_game
def test_a_limit_truncates(game):
    episode, _ = play_episode(MultiAgentTable({"game": game, "max_cycles": 6}), seed=0)
    assert episode.is_truncated and not episode.is_terminated


@each_game
def test_rllibs_checker_passes(game):
    check_multiagent_environments(MultiAgentTable({"game": game}))


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="'gopoo', 'poopyhead'"):
        MultiAgentTable({"game": "chess"})
    with pytest.raises(TypeError, match="unknown option 'players'"):
        MultiAgentTable({"players": 3})
    env = MultiAgentTable()
    with pytest.raises(RuntimeError, match="call reset"):
        env.step({"player_0": 0})
    env.reset(seed=0)
    with pytest.raises(ValueError, match=r"actions for \['player_0'\]"):
        env.step({"player_1": 0})
    _, rewards, terminateds, _, infos = env.step({"player_0": 24})
    assert terminateds["__all__"] and rewards == {"player_0": -1, "player_1": 1}
    assert [info["illegal_action"] for info in infos.values()] == [1, 0]


@each_game
def test_a_saved_agent_has_the_modules_probabilities(game, tmp_path):
    config, path = {"game": game}, tmp_path / "agent.safetensors"
    module, seen = module_for(config), MultiAgentTable(config).reset(seed=0)[0]["player_0"]
    batch = {"obs": {name: torch.tensor(array)[None] for name, array in seen.items()}}
    chances = module.forward_inference(batch)["action_dist_inputs"].softmax(1)[0].numpy(force=True)
    assert np.array_equal(chances > 0, seen["action_mask"] > 0)

    save_agent(module, path, config)
    agent = gopoo_env.load_agent(path, game=game)
    assert agent.probabilities(seen["observations"], seen["action_mask"]) == pytest.approx(
        chances, abs=1e-6
    )
    other = {"gopoo": "poopyhead", "poopyhead": "gopoo"}[game]
    with pytest.raises(ValueError, match="other observations"):
        save_agent(module, path, {"game": other})


def module_for(config, kind=MaskedModule):
    env = MultiAgentTable(config)
    return kind(
        observation_space=env.get_observation_space("player_0"),
        action_space=env.get_action_space("player_0"),
        model_config={"hidden": (16, 8)},
    )


def test_a_module_that_a_file_cannot_hold_is_refused(tmp_path):
    class Sharper(MaskedModule):
        def _embed(self, batch):
            return 5 * super()._embed(batch)

    with pytest.raises(ValueError, match="a file cannot hold"):
        save_agent(module_for({}, Sharper), tmp_path / "agent", {})
    filtered, seen = module_for({}), MultiAgentTable().reset(seed=0)[0]["player_0"]
    with pytest.warns(UserWarning, match="MeanStdFilter"):
        filtered.forward_inference(
            {"obs": {k: torch.tensor(v)[None] - 0.5 for k, v in seen.items()}}
        )
    with pytest.raises(ValueError, match="MeanStdFilter"):
        save_agent(filtered, tmp_path / "agent", {})
    assert not list(tmp_path.iterdir())
    save_agent(module_for({}), tmp_path / "agent", {})
    assert (tmp_path / "agent.safetensors").exists()


def test_no_two_runners_or_runs_share_a_deal():
    def deals(seed, index):
        config = train_rllib.configure({"game": "gopoo"}, runners=index, seed=seed)
        runner = MultiAgentEnvRunner(config=config, worker_index=index)
        runner.sample(num_timesteps=1)
        return [env.unwrapped.game.seed for env in runner.env.envs]

    dealt = [deals(seed, index) for seed in (0, 1) for index in range(4)]
    assert len({seed for seeds in dealt for seed in seeds}) == 8 * 16
    assert dealt[0] == list(range(16)) and dealt[1] == deals(0, 1)


@pytest.fixture(scope="module")
def private_ray():
    with scratch_ray_home(), connected("local", cpus=2):
        yield


@pytest.fixture
def train(private_ray, tmp_path, monkeypatch):
    monkeypatch.setattr("ray.tune.trainable.trainable.DEFAULT_STORAGE_PATH", str(tmp_path))
    out = str(tmp_path / "agent.safetensors")
    return lambda flags: train_rllib.main([*flags.split(), "--games", "1000", "--out", out])


def test_the_script_learns_poopyhead(train):
    report = train("--game poopyhead --steps 16000 --against easy")
    assert report.win_rate_ci[0] > report.par and report.illegal == 0


def test_the_script_plays_gopoo_on_an_actor(train, capsys):
    report = train("--game gopoo --players 3 --steps 1 --runners 1")
    assert report.setup.options == set_up("gopoo", num_players=3, illegal_action="forfeit").options
    assert report.illegal == 0 and "4,000 steps" in capsys.readouterr().out
