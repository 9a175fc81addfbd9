"""The SB3 script, and reading the models that SB3 saves."""

import base64
import io
import json
import pickle
import zipfile

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

from gopoo_env import evaluate, load_agent
from gopoo_env.sb3 import make_vec_env, save_agent, save_model
from training import train_sb3


class Trap:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


def new_model(env_id="GoPoo-v0", **policy):
    env = make_vec_env(env_id, n_envs=8, seed=0)
    model = MaskablePPO("MlpPolicy", env, n_steps=8, policy_kwargs=policy, seed=0, device="cpu")
    model.policy.action_net.weight.data *= 100  # far from uniform, so that a mistake shows
    return model


def replace_member(path, name, content):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for member, data in (members | {name: content(members[name])}).items():
            archive.writestr(member, data)


@pytest.mark.parametrize(
    ("game", "flags"), [("gopoo", "--self-play 1024"), ("poopyhead", "--players 3")]
)
def test_the_script_saves_two_forms_of_one_agent(game, flags, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(train_sb3, "EVALUATIONS", 1)
    line = f"--game {game} {flags} --steps 4096 --envs 16 --games 30 --out {tmp_path}".split()
    train_sb3.main(line)
    assert "30 games" in capsys.readouterr().out
    assert list(tmp_path.glob("tensorboard/*/events*"))
    assert len(list(tmp_path.glob("snapshots/*"))) == (3 if "self-play" in flags else 0)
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
    with pytest.raises(ValueError, match="as a saved MaskablePPO model"):
        load_agent(path)
