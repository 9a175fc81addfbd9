"""The SB3 script, and reading the models that SB3 saves."""

import base64
import copy
import io
import json
import pickle
import zipfile
from pathlib import Path

import cloudpickle
import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import DQN, PPO
from stable_baselines3.common import vec_env
from stable_baselines3.common.torch_layers import FlattenExtractor

from gopoo_env import evaluate, load_agent
from gopoo_env.agents import SeatedAgent
from gopoo_env.agents.networks.exporting import real_positions
from gopoo_env.games import set_up
from gopoo_env.sb3 import make_vec_env, save_agent, save_model
from training import train_sb3

pytestmark = pytest.mark.filterwarnings("ignore:You have specified a mini-batch")


class Trap:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


def tables(env_id="GoPoo-v0", **options):
    return make_vec_env(env_id, n_envs=8, seed=0, **options)


def single():
    return gymnasium.make("gopoo_env:GoPoo-v0")


def new_model(env="GoPoo-v0", kind="MlpPolicy", **policy):
    env = tables(env) if isinstance(env, str) else env
    model = MaskablePPO(
        kind, env, n_steps=8, n_epochs=1, policy_kwargs=policy, seed=0, device="cpu"
    )
    model.policy.action_net.weight.data *= 100  # far from uniform, so that a mistake shows
    return model


def assert_plays_as(agent, model, **options):
    seen, masks = real_positions(set_up("gopoo", **options))
    normalize = model.get_vec_normalize_env()
    given = torch.tensor(normalize.normalize_obs(seen) if normalize else seen)
    own = model.policy.get_distribution(given, masks).distribution.probs.numpy(force=True)
    assert load_agent(agent, options=options).probabilities(seen, masks) == pytest.approx(
        own, abs=1e-4
    )


def replace_member(path, name, content):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for member, data in (members | {name: content(members[name])}).items():
            archive.writestr(member, data)


@pytest.mark.parametrize(
    ("game", "flags"),
    [
        ("gopoo", "--self-play 256"),
        ("gopoo", "--algorithm DQN --against easy"),
        ("poopyhead", "--algorithm PPO --players 3 --against easy smart"),
    ],
)
def test_the_script_saves_two_forms_of_one_agent(game, flags, tmp_path, capsys):
    line = f"--game {game} {flags} --steps 1024 --envs 16 --games 30 --out {tmp_path}".split()
    train_sb3.main(line)
    assert "30 games" in capsys.readouterr().out
    assert list(tmp_path.glob("tensorboard/*/events*"))
    players = 3 if "players" in flags else 2
    zipped, exported = (
        evaluate(tmp_path / name, "easy", game, players, games=30)
        for name in ("model.zip", "agent.safetensors")
    )
    assert np.array_equal(zipped.scores, exported.scores) and zipped.illegal == 0

    with pytest.raises(SystemExit):
        train_sb3.main(line)
    assert "is in use" in capsys.readouterr().err


@pytest.mark.parametrize(
    "policy",
    [
        {},
        {"activation_fn": torch.nn.ReLU, "net_arch": {"pi": [8] * 6, "vf": [4]}},
        {"net_arch": []},
    ],
)
def test_a_zip_and_its_export_have_the_models_probabilities_and_values(policy, tmp_path):
    model = new_model(**policy)
    model.save(tmp_path / "plain.zip")
    save_model(model, tmp_path / "noted.zip")
    save_agent(model, tmp_path / "agent.safetensors")
    seen, masks = model.env.reset(), model.env.action_masks()
    with torch.no_grad():
        chances = model.policy.get_distribution(torch.tensor(seen), masks).distribution.probs
        values = model.policy.predict_values(torch.tensor(seen))[:, 0]
    for path in tmp_path.iterdir():
        agent = load_agent(path)
        assert agent.probabilities(seen, masks) == pytest.approx(chances.numpy(), abs=1e-5)
        assert agent.value(seen) == pytest.approx(values.numpy(), abs=1e-5)
    MaskablePPO.load(tmp_path / "noted.zip")  # SB3 still reads it


def test_a_zip_is_never_unpickled(tmp_path):
    path, sprung = tmp_path / "model.zip", tmp_path / "sprung"
    new_model().save(path)
    trap = {":type:": "x", ":serialized:": base64.b64encode(pickle.dumps(Trap(sprung))).decode()}
    replace_member(path, "data", lambda data: json.dumps(json.loads(data) | {"extra": trap}))
    load_agent(path)
    tensors = io.BytesIO()
    torch.save({"action_net.weight": Trap(sprung)}, tensors)
    replace_member(path, "policy.pth", lambda _: tensors.getvalue())
    with pytest.raises(ValueError, match="something other than tensors"):
        load_agent(path)
    assert not sprung.exists()

    with pytest.raises(pickle.UnpicklingError):
        MaskablePPO.load(path)
    assert sprung.exists()  # the trap was real


def test_a_zip_that_cannot_be_used_is_refused_with_the_reason(tmp_path):
    path = tmp_path / "model.zip"
    save_model(new_model("Poopyhead-v0"), path)
    with pytest.raises(ValueError, match="trained for poopyhead_v0"):
        load_agent(path)
    new_model("Poopyhead-v0").save(path)
    with pytest.raises(ValueError, match="25 policy outputs"):
        load_agent(path)
    new_model(activation_fn=torch.nn.GELU).save(path)
    with pytest.raises(ValueError, match="only Tanh and ReLU"):
        load_agent(path)
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(ValueError, match="as a saved SB3 model"):
        load_agent(path)


class Counting(vec_env.VecEnvWrapper):
    """Harmless, unless it is given a `change`."""

    def __init__(self, venv, change=lambda seen: seen):
        super().__init__(venv)
        self.change, self.resets = change, []

    def reset(self):
        self.resets.append(1)
        return self.change(self.venv.reset())

    def step_wait(self):
        seen, *rest = self.venv.step_wait()
        return self.change(seen), *rest


def blinded(seen):
    """Still an observation that the game could give."""
    return seen * (np.arange(seen.shape[-1]) > 40).astype(np.float32)


class Blinded(gymnasium.ObservationWrapper):
    observation = staticmethod(blinded)


class Reversed(gymnasium.ActionWrapper):
    def action(self, action):
        return 24 - action


class Shaped(gymnasium.Wrapper):
    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        return observation, reward + observation[0], *rest


def in_a_process(make):
    return vec_env.SubprocVecEnv([make], "fork")


KEPT = {
    "normalised": lambda: vec_env.VecNormalize(tables(), clip_obs=2),
    "rewards normalised": lambda: vec_env.VecNormalize(tables(), norm_obs=False),
    "harmless wrappers": lambda: Counting(vec_env.VecCheckNan(tables())),
    "scaled rewards": lambda: gymnasium.wrappers.TransformReward(single(), lambda r: 2 * r),
    "a reward of one's own": lambda: Shaped(single()),
    "single": lambda: gymnasium.wrappers.FlattenObservation(single()),
    "in a process": lambda: vec_env.VecNormalize(in_a_process(single)),
}
REFUSED = {
    "stacked": lambda: vec_env.VecFrameStack(tables(), 2),
    "normalised twice": lambda: vec_env.VecNormalize(vec_env.VecNormalize(tables())),
    "normalised by Gymnasium": lambda: gymnasium.wrappers.NormalizeObservation(single()),
    "blinded": lambda: Blinded(single()),
    "blinded tables": lambda: Counting(tables(), blinded),
    "blinded in a process": lambda: in_a_process(lambda: Blinded(single())),
    "other actions": lambda: Reversed(single()),
}


@pytest.mark.parametrize("wrapped", KEPT)
def test_a_model_plays_as_trained_live_saved_and_exported(wrapped, tmp_path):
    model = new_model(KEPT[wrapped]()).learn(8)
    save_model(model, tmp_path / "new" / "model")
    save_agent(model, tmp_path / "agent")
    assert (tmp_path / "new/model.zip").exists() and (tmp_path / "agent.safetensors").exists()
    for agent in (model, tmp_path / "new/model", tmp_path / "agent"):
        assert_plays_as(agent, model)
    assert wrapped != "harmless wrappers" or model.env.resets == [1]
    model.env.close()


@pytest.mark.parametrize("wrapped", REFUSED)
def test_a_model_behind_a_wrapper_that_cannot_be_kept_is_refused(wrapped, tmp_path):
    model, reason = new_model(REFUSED[wrapped]()), "wrapper|normalised twice"
    with pytest.raises(ValueError, match=reason):
        save_agent(model, tmp_path / "agent")
    with pytest.warns(UserWarning, match=reason):
        save_model(model, tmp_path / "model")
    for agent in (model, tmp_path / "model.zip"):
        with pytest.raises(ValueError, match=reason):
            load_agent(agent)
    assert [path.name for path in tmp_path.iterdir()] == ["model.zip"]
    MaskablePPO.load(tmp_path / "model")  # the training is not lost
    model.env.close()


@pytest.mark.parametrize("protocol", [4, 5])
def test_a_plain_save_that_has_lost_its_normalisation_is_refused(protocol, tmp_path, monkeypatch):
    dumps = cloudpickle.dumps
    monkeypatch.setattr(cloudpickle, "dumps", lambda thing: dumps(thing, protocol))
    model = new_model(KEPT["normalised"]()).learn(8)
    save_model(model, tmp_path / "noted.zip")
    model.save(tmp_path / "plain.zip")
    for agent in (tmp_path / "plain.zip", MaskablePPO.load(tmp_path / "noted.zip")):
        with pytest.raises(ValueError, match="VecNormalize"):
            load_agent(agent)
    with pytest.raises(ValueError, match="its env has none"):
        load_agent(MaskablePPO.load(tmp_path / "noted.zip", tables()))
    model = new_model(KEPT["rewards normalised"]()).learn(8)
    model.save(tmp_path / "plain.zip")
    assert_plays_as(tmp_path / "plain.zip", model)


class Centred(FlattenExtractor):
    def forward(self, observations):
        return 4 * observations - 2


class WithReLU(MaskableActorCriticPolicy):
    def __init__(self, *args, **keywords):
        super().__init__(*args, **keywords, activation_fn=torch.nn.ReLU)


class TwoMinds(MaskableActorCriticPolicy):
    def forward(self, obs, **keywords):
        return super().forward(1 - obs, **keywords)


def test_custom_code_plays_live_and_is_saved_only_if_it_makes_no_difference(tmp_path):
    path = tmp_path / "model.zip"
    centred, harmless = new_model(features_extractor_class=Centred), new_model(kind=WithReLU)
    for model in (centred, harmless):
        assert_plays_as(model, model)
        model.save(path)
        with pytest.raises(ValueError, match="code cannot be run from a file"):
            load_agent(path)
    with pytest.raises(ValueError, match="model itself is an agent"):
        save_agent(centred, tmp_path / "agent")
    save_model(harmless, path)
    assert_plays_as(path, harmless)
    with pytest.raises(ValueError, match="disagree"):
        load_agent(new_model(kind=TwoMinds))


def test_a_live_model_is_an_opponent_of_its_own_and_travels_without_its_env():
    model = new_model(vec_env.VecNormalize(tables(memory=False, illegal_action="raise")))
    model.env.env_method("swap_opponents", model)
    model.learn(64)
    agent = load_agent(model, options={"memory": False})
    sent = cloudpickle.dumps(agent)
    assert b"NativeVecEnv" not in sent
    for twin in (pickle.loads(sent), copy.deepcopy(agent)):
        assert_plays_as(twin, model, memory=False)
    assert model.policy.optimizer is not None and model.policy.training
    assert evaluate(model, "easy", games=4).illegal == 0
    with pytest.raises(ValueError, match="trained for gopoo"):
        load_agent(model, "poopyhead")


@pytest.mark.parametrize("algorithm", [PPO, DQN, RecurrentPPO])
def test_a_model_that_knows_no_masks_plays_its_own_moves_where_they_are_legal(algorithm):
    small = {DQN: {"buffer_size": 8}}.get(algorithm, {"n_steps": 8})
    kind = "MlpLstmPolicy" if algorithm is RecurrentPPO else "MlpPolicy"
    model = algorithm(kind, tables("Poopyhead-v0"), seed=0, **small)
    game, state, agreed = set_up("poopyhead").new_game(0), None, 0
    seated = SeatedAgent(model, game.setup, 0)
    for _ in range(40):
        view = game.view(0)
        own, state = model.predict(view.observation, state, deterministic=True)
        probabilities = seated.probabilities(view)
        assert probabilities[view.legal_actions].sum() == pytest.approx(1)
        if own in view.legal_actions:
            assert probabilities.argmax() == own
            agreed += 1
        game.step(view.legal_actions[-1], game.legal_actions(1)[-1])
    assert agreed


@pytest.mark.parametrize(
    ("algorithm", "env_id", "options", "normalized"),
    [
        (MaskablePPO, "GoPoo-v0", {"memory": False}, False),
        (MaskablePPO, "GoPoo-v0", {"num_players": 3}, True),
        (PPO, "Poopyhead-v0", {}, False),
        (DQN, "GoPoo-v0", {}, False),
        (QRDQN, "Poopyhead-v0", {}, True),
    ],
)
def test_a_model_on_features_plays_in_every_form_as_in_its_env(
    algorithm, env_id, options, normalized, tmp_path
):
    env = tables(env_id, observation="features", illegal_action="replace", **options)
    plain, game = tables(env_id, **options), env.setup.spec.name
    small = {"buffer_size": 8} if "DQN" in algorithm.__name__ else {"n_steps": 8}
    model = algorithm("MlpPolicy", vec_env.VecNormalize(env) if normalized else env, **small)
    model.learn(64)
    forms = [model, tmp_path / "noted.zip", tmp_path / "agent.safetensors"]
    save_model(model, forms[1]), save_agent(model, forms[2])
    if not normalized:
        model.save(tmp_path / "plain.zip")
        forms += [tmp_path / "plain.zip", algorithm.load(tmp_path / "plain.zip")]
    agents = [load_agent(form, game, options=options) for form in forms]

    env.seed(5), plain.seed(5)
    features, seen = env.reset(), plain.reset()
    for _ in range(15):  # each plays its best legal action, and the two games must stay the same
        given = torch.tensor(model.env.normalize_obs(features) if normalized else features)
        with torch.no_grad():
            if algorithm in (DQN, QRDQN):
                own = model.q_net(given) if algorithm is DQN else model.quantile_net(given).mean(1)
            else:
                own = model.policy.get_distribution(given).distribution.logits
        best = np.where(env.action_masks(), own, -np.inf).argmax(axis=1)
        live, *others = (agent.probabilities(seen, plain.action_masks()) for agent in agents)
        assert all(other == pytest.approx(live, abs=1e-4) for other in others)
        features, seen = env.step(best)[0], plain.step(live.argmax(axis=1))[0]
        assert np.array_equal(env._learner.runner.states, plain._learner.runner.states)


def test_a_bare_policy_plays_as_its_model_does(tmp_path):
    normalized = new_model(KEPT["normalised"]()).learn(8)
    assert_plays_as(normalized.policy, normalized)
    model = new_model()
    model.policy.save(tmp_path / "policy.pth")
    with pytest.warns(UserWarning, match="model is gone"):
        assert_plays_as(MaskableActorCriticPolicy.load(tmp_path / "policy.pth"), model)


def test_a_model_that_observes_events_is_shown_them_as_in_training():
    env = gymnasium.make("GoPoo-v0", events=True)
    model = new_model(env, "MultiInputPolicy")
    seen, info = env.reset(seed=0)
    seated = SeatedAgent(model, env.setup, env.seat)
    for _ in range(10):
        given = model.policy.obs_to_tensor(seen)[0]
        own = model.policy.get_distribution(given, info["action_mask"]).distribution.probs[0]
        ours = seated.probabilities(env.game.view(env.seat))
        assert ours == pytest.approx(own.numpy(force=True), abs=1e-5)
        seen, *_, info = env.step(ours.argmax())


def test_a_zip_with_a_note_of_format_1_plays_as_its_model_did():
    agent = load_agent(Path(__file__).parents[1] / "samples/sb3_note_format_1.zip", "poopyhead")
    probabilities = agent.probabilities(*set_up("poopyhead").new_game(0).observe(0))
    assert probabilities[probabilities > 0] == pytest.approx([0.5464, 0.4536], abs=1e-4)
