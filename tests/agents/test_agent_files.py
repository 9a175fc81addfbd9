"""A path that is given as an agent."""

import shutil
import zipfile
from pathlib import Path

import pytest

from gopoo_env import evaluate, load_agent
from gopoo_env.agents.networks.weights import Weights

WEIGHTS = Path(__file__).parents[1] / "samples/weights_format_2.safetensors"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_runs_folder_is_its_agent_and_weights_may_have_any_name():
    Path("run").mkdir()
    with pytest.raises(ValueError, match=r"folder with no agent\.safetensors"):
        load_agent("run")
    for path in ("run/agent.safetensors", "best.pt"):
        shutil.copy(WEIGHTS, path)
    game = Weights.load(WEIGHTS).game
    checksums = {load_agent(p, game).weights.checksum() for p in (WEIGHTS, "run/", "best.pt")}
    assert len(checksums) == 1
    shutil.copy(WEIGHTS, "run.safetensors")
    with pytest.raises(ValueError, match="could mean"):
        load_agent("run")


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("mine.py", b"def agent(): ...", "mine:agent"),
        ("a.ONNX", b"\x08\x08", "ONNX"),
        ("policy.pth", None, "PyTorch"),
        ("normalize.pkl", b"\x80\x04", "pickle"),
        ("games.jsonl", b'{"format": 1}', "replays"),
        ("recipe.toml", b"steps = 1", "gopoo train"),
        ("run.zip", None, "without an SB3 model"),
        ("a.safetensors", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("a.zip", b"\n<!DOCTYPE html>", "web page"),
        ("notes", b"", "neither"),
    ],
)
def test_a_file_of_another_kind_is_named_for_what_it_is(name, content, named):
    if content is None:
        with zipfile.ZipFile(name, "w") as archive:
            archive.writestr("archive/data.pkl", "")
    else:
        Path(name).write_bytes(content)
    with pytest.raises(ValueError, match=named) as refusal:
        load_agent(name)
    assert "damaged" not in str(refusal.value)


def test_a_module_may_be_named_with_its_suffix(monkeypatch):
    monkeypatch.syspath_prepend(".")
    Path("with_suffix.py").write_text("def agent(observation, mask):\n    return mask.argmax()\n")
    assert evaluate("with_suffix.py:agent", "easy", games=2).illegal == 0
