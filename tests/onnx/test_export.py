"""An exported agent, run by onnxruntime alone, gives the agent's probabilities."""

import dataclasses
import json

import numpy as np
import pytest

onnxruntime = pytest.importorskip("onnxruntime")
onnx = pytest.importorskip("onnx")

from gopoo_env import load_agent  # noqa: E402
from gopoo_env.agents.networks.expert import shipped_weights  # noqa: E402
from gopoo_env.agents.networks.mlp import Network  # noqa: E402
from gopoo_env.agents.networks.weights import NORMALIZED, Weights  # noqa: E402
from gopoo_env.cli import main  # noqa: E402
from gopoo_env.envs.batch import BatchEnv  # noqa: E402
from gopoo_env.games import set_up  # noqa: E402
from gopoo_env.onnx import export, export_onnx  # noqa: E402
from tests.support.processes import ROOT  # noqa: E402

every_game = pytest.mark.parametrize("game", ["gopoo", "poopyhead"])


def session_of(path):
    onnx.checker.check_model(path, full_check=True)
    graph = onnx.shape_inference.infer_shapes(onnx.load(path), strict_mode=True).graph
    values = *graph.input, *graph.value_info, *graph.output
    types = {value.name: value.type.tensor_type.elem_type for value in values}
    types |= {tensor.name: tensor.data_type for tensor in graph.initializer}
    assert onnx.TensorProto.DOUBLE not in {types[name] for n in graph.node for name in n.input}
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, settings)


def positions(game, **options):
    """From the first move of a game to its last."""
    batch = BatchEnv(set_up(game, **options), 8, seed=7)
    steps = [batch.reset()]
    steps += [batch.step(batch.bot_actions("normal")) for _ in range(250)]
    observations = np.concatenate([np.concatenate(step.observation) for step in steps])
    return observations, np.concatenate([np.concatenate(step.action_mask) for step in steps])


def assert_plays_alike(agent, game, folder, num_players=2, **options):
    export_onnx(agent, folder / "a.onnx", game, num_players, options)
    session, options = session_of(folder / "a.onnx"), options | {"num_players": num_players}
    observations, masks = positions(game, **options)
    expected = load_agent(agent, game, options=options).probabilities(observations, masks)
    for rows in (slice(None), slice(5, 6), slice(3, 8)):
        (found,) = session.run(
            None, {"observation": observations[rows], "action_mask": masks[rows]}
        )
        assert found.dtype == np.float32 and not found[masks[rows] == 0].any()
        np.testing.assert_allclose(found, expected[rows], atol=1e-3)
    return session, observations, masks


def random_layer(rng, name, inputs, outputs):
    weight = rng.normal(size=(outputs, inputs)) / inputs**0.5
    return {
        f"{name}.weight": np.float32(weight),
        f"{name}.bias": np.float32(rng.normal(size=outputs)),
    }


@every_game
@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_experts(game, players, tmp_path):
    assert_plays_alike("expert", game, tmp_path, players)


def test_the_interface_and_rows_that_are_not_to_move(tmp_path):
    session, observations, masks = assert_plays_alike("expert", "poopyhead", tmp_path, rounds=2)
    assert [(x.name, x.type, x.shape) for x in (*session.get_inputs(), *session.get_outputs())] == [
        ("observation", "tensor(float)", ["batch", observations.shape[1]]),
        ("action_mask", "tensor(int8)", ["batch", 14]),
        ("probabilities", "tensor(float)", ["batch", 14]),
    ]
    about = json.loads(session.get_modelmeta().custom_metadata_map["gopoo_env"])
    assert (about["format"], about["game"], about["options"]["rounds"]) == (1, "poopyhead_v0", 2)
    (found,) = session.run(None, {"observation": observations[:2], "action_mask": 0 * masks[:2]})
    assert found.tolist() == [[0] * 14] * 2


def test_temperature_impatience_and_no_memory(tmp_path):
    purpose = Weights.purpose(set_up("gopoo", memory=False))
    weights = shipped_weights("expert-v0", "gopoo", 2)
    dataclasses.replace(weights, **purpose, temperature=3, impatience=0.4).save(
        path := tmp_path / "a.safetensors"
    )
    for memory in (False, True):
        assert_plays_alike(path, "gopoo", tmp_path, memory=memory)


@pytest.mark.needs("sb3_contrib")
@pytest.mark.parametrize("normalized", [False, True])
def test_sb3_exports(normalized, tmp_path):
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import VecNormalize

    from gopoo_env.sb3 import make_vec_env, save_agent

    envs = make_vec_env("GoPoo-v0", n_envs=8, seed=0, opponents="easy")
    envs = VecNormalize(envs) if normalized else envs
    model = MaskablePPO("MlpPolicy", envs, n_steps=16, learning_rate=0.01, seed=0).learn(128)
    save_agent(model, tmp_path / "a.safetensors")
    assert_plays_alike(tmp_path / "a.safetensors", "gopoo", tmp_path)


@pytest.mark.needs("sb3_contrib")
@pytest.mark.parametrize(
    ("algorithm", "env_id", "observation", "normalized"),
    [
        ("PPO", "GoPoo-v0", "features", False),
        ("PPO", "Poopyhead-v0", "features", True),
        ("DQN", "GoPoo-v0", "plain", True),
        ("DQN", "Poopyhead-v0", "features", False),
    ],
)
def test_an_sb3_model_and_its_zip_play_as_the_live_model(
    algorithm, env_id, observation, normalized, tmp_path
):
    import stable_baselines3
    from stable_baselines3.common.vec_env import VecNormalize

    from gopoo_env.sb3 import make_vec_env, save_model

    envs = make_vec_env(env_id, n_envs=8, seed=0, observation=observation, illegal_action="replace")
    game, small = envs.setup.spec.name, {"PPO": {"n_steps": 8}, "DQN": {"buffer_size": 8}}
    model = getattr(stable_baselines3, algorithm)(
        "MlpPolicy", VecNormalize(envs) if normalized else envs, seed=0, **small[algorithm]
    ).learn(64)
    if algorithm == "PPO":
        model.policy.action_net.weight.data *= 100  # far from uniform, so that a mistake shows
    save_model(model, tmp_path / "model.zip")
    assert_plays_alike(model, game, tmp_path)
    export_onnx(tmp_path / "model.zip", tmp_path / "zip.onnx", game)
    assert (tmp_path / "zip.onnx").read_bytes() == (tmp_path / "a.onnx").read_bytes()


def test_a_tiny_standard_deviation_does_not_magnify_rounding(tmp_path):
    """After long training, an input that is always 1 has these statistics."""
    setup, rng = set_up("poopyhead"), np.random.default_rng(0)
    mean, std = np.zeros(setup.observed.size), np.ones(setup.observed.size)
    seated = setup.observed.layout.start("seated")
    mean[seated], std[seated] = 1 - 2e-8, 1e-4
    tensors = random_layer(rng, "policy.0", len(mean), setup.num_actions)
    tensors["policy.0.weight"][0, seated] = 100
    tensors |= random_layer(rng, "value.0", len(mean), 1)
    tensors |= {"normalizer.mean": mean, "normalizer.std": std, "normalizer.clip": np.array([10.0])}
    about = {"inputs": NORMALIZED, "activation": "tanh", "value": "return"}
    Weights(tensors, **Weights.purpose(setup), **about).save(tmp_path / "a.safetensors")
    assert export_onnx(tmp_path / "a.safetensors", tmp_path / "a.onnx", "poopyhead") < 1e-5


@every_game
def test_a_recurrent_agent_carries_its_state_through_whole_games(game, tmp_path):
    setup, rng, width = set_up(game, num_players=3, max_cycles=60), np.random.default_rng(0), 4
    slots, expert = setup.spec.features.SLOTS, shipped_weights("expert-v0", game, 3)
    reads = expert.tensors["trunk.0.weight"].shape[1] + slots.number * width
    tensors = random_layer(rng, "policy.0", reads, setup.num_actions)
    tensors |= random_layer(rng, "value.0", reads, 1)
    for side, inputs in [("ih", 3 * len(slots.channels) + len(slots.fields)), ("hh", width)]:
        layer = random_layer(rng, "memory", inputs, 3 * width)
        tensors |= {f"{name}_{side}_l0": tensor for name, tensor in layer.items()}
    path = tmp_path / "a.safetensors"
    dataclasses.replace(expert, tensors=tensors, network="gru", temperature=0.5).save(path)
    export_onnx(path, tmp_path / "a.onnx", game, 3)
    session, agent = session_of(tmp_path / "a.onnx"), load_agent(path, game)

    table, seen = setup.new_game(0), 0
    own = exported = agent.initial_state(1)
    while not table.done:
        if 1 in table.to_move:
            view = table.view(1)
            events, seen = view.events[seen:], len(view.events)
            position = view.observation[None], view.action_mask[None]
            expected, own = agent.probabilities(*position, own, (events, np.array([len(events)])))
            padded = np.pad(events, [(0, seen % 3), (0, 0)])[None]
            names = "observation", "action_mask", "state", "events"
            inputs = dict(zip(names, (*position, exported, padded), strict=True))
            found, exported = session.run(["probabilities", "next_state"], inputs)
            np.testing.assert_allclose(found, expected, atol=1e-3)
            np.testing.assert_allclose(exported, own, atol=1e-3)
        table.step(*[rng.choice(table.legal_actions(seat)) for seat in table.to_move])
    assert own.any()
    found, _ = session.run(None, inputs | {"events": padded[:, :0]})
    assert found.sum() == pytest.approx(1)


def test_an_agent_of_the_trainer(tmp_path):
    path = ROOT / "tests" / "samples" / "weights_format_2.safetensors"
    weights = Weights.load(path)
    assert weights.network == "gru"
    assert export_onnx(path, tmp_path / "a.onnx", weights.game, options={"memory": False}) < 1e-3


def test_a_model_that_plays_otherwise_is_not_written(tmp_path, monkeypatch):
    model_of = export.model_of

    def warmer(agent):
        weights = dataclasses.replace(agent.weights, temperature=1.1 * agent.weights.temperature)
        return model_of(Network("warmer", weights, agent.setup))

    monkeypatch.setattr(export, "model_of", warmer)
    with pytest.raises(ValueError, match="nothing was written"):
        export_onnx("expert", tmp_path / "a.onnx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("expert --game gopoo --players 3 --out a.onnx --json", 0, '"out": "a.onnx"'),
        ("smart --out a.onnx", 2, "has no ONNX form"),
        ("expert --option memory=false --out a.onnx", 2, "memory=False"),
        ("expert --players 5 --out a.onnx", 2, "num_players"),
        ("expert --out agent.safetensors", 2, "end it in .onnx"),
    ],
)
def test_the_command(line, code, words, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as ending:
        main(["onnx", *line.split()])
    output, errors = capfd.readouterr()
    assert ending.value.code == code and words in (errors if code else output)
    assert [path.name for path in tmp_path.iterdir()] == ([] if code else ["a.onnx"])
