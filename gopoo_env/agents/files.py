"""Finds the file that a user means by an agent's path, and reads its weights."""

import os
import zipfile
from pathlib import Path

from gopoo_env._files import PathLike
from gopoo_env.agents.networks.weights import Weights
from gopoo_env.games.setup import Setup

SUFFIXES = (".safetensors", ".zip")
RUNS_AGENT, RUNS_SETTINGS = "agent.safetensors", "settings.json"
IN_PYTHON = "Load it in Python, and pass an object with act(observations, action_masks)"
OTHER_KINDS = {
    (".py",): "Python code. Name the agent in it as module:attribute, such as {stem}:agent",
    (".onnx",): "an ONNX graph, which is for other programs. Give the file that it was made from",
    (".pt", ".pth", ".ckpt", ".bin"): f"a PyTorch file, which can run code. {IN_PYTHON}",
    (".pkl", ".pickle"): f"a pickle, which can run code. {IN_PYTHON}",
    (".npy", ".npz", ".h5", ".keras"): f"arrays without their network. {IN_PYTHON}",
    (".toml",): "a recipe. Train it with `gopoo train`, and give the run's folder",
    (".json",): "JSON, such as settings or results. Give a run's folder or its agent.safetensors",
    (".jsonl",): "JSON Lines, such as replays or metrics. `gopoo replay` shows replays",
}


def file_meant_by(text: str) -> str | None:
    """A run's folder means its agent. As in SB3, a file's suffix may be left out."""
    suffix = Path(text.strip()).suffix.lower()
    if suffix in SUFFIXES and not os.path.isdir(text):
        return text
    candidates = [text, *(text + end for end in SUFFIXES), os.path.join(text, RUNS_AGENT)]
    found = list(filter(os.path.isfile, candidates)) if text else []
    if len(found) > 1:
        raise ValueError(f"{text} could mean {' or '.join(found)}: give the whole name")
    if not found and holds_seeds(text):
        raise ValueError(f"{text} holds several runs: name one, such as {runs_in(text)[0]}")
    if not found and os.path.isdir(text):
        raise ValueError(f"{text} is a folder with no {RUNS_AGENT}: name a run's folder, or a file")
    return found[0] if found else None


def runs_in(folder: PathLike) -> list[Path]:
    return sorted(path.parent for path in Path(folder).glob(f"*/{RUNS_SETTINGS}"))


def holds_seeds(folder: PathLike) -> bool:
    """Whether it is no run itself, and has several in its subfolders."""
    is_run = any(os.path.exists(Path(folder, name)) for name in (RUNS_AGENT, RUNS_SETTINGS))
    return os.path.isdir(folder) and not is_run and len(runs_in(folder)) > 1


def weights_in(path: str, setup: Setup) -> Weights:
    """From our own format or an SB3 archive, whatever the file is called."""
    suffix = Path(path.strip()).suffix.lower()
    if os.path.isfile(path) and (kind := _other_kind(path, suffix)):
        raise ValueError(f"{path} is no agent: it is {kind}")
    if zipfile.is_zipfile(path) or suffix == ".zip":
        from gopoo_env.sb3.archive import read_sb3_zip

        return read_sb3_zip(path, setup)
    return Weights.load(path)


def is_sb3_model(path: PathLike) -> bool:
    if not (os.path.isfile(path) and zipfile.is_zipfile(path)):
        return False
    with zipfile.ZipFile(path) as archive:
        return {"data", "policy.pth"} <= set(archive.namelist())


def _other_kind(path: str, suffix: str) -> str | None:
    """What the file is, if it is not, and never was, of a kind that we read."""
    with open(path, "rb") as file:
        start = file.read(64)
    if start[8:10] == b'{"' and not any(start[4:8]):  # a safetensors header, after its length
        return None
    if start.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer. Fetch the file itself with `git lfs pull`"
    if start.lstrip().lower().startswith((b"<!doctype", b"<html")):
        return "a web page. If you downloaded it, use the link to the raw file"
    try:
        if is_sb3_model(path):
            return None
    except zipfile.BadZipFile:
        return None  # reading it says what is wrong
    for suffixes, kind in OTHER_KINDS.items():
        if suffix in suffixes:
            return kind.format(stem=Path(path).stem)
    if zipfile.is_zipfile(path):
        return "a zip archive without an SB3 model. Unpack it, and name the agent in it"
    return None if suffix in SUFFIXES else "neither a .safetensors nor an SB3 .zip"
