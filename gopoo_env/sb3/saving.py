"""Saves a Stable-Baselines3 model, and checks that what is saved plays as the model does."""

import io
import json
import os
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from gopoo_env._extras import needs_extra
from gopoo_env._files import PathLike
from gopoo_env._outputs import Output
from gopoo_env.agents.files import is_sb3_model
from gopoo_env.agents.networks.exporting import save_export, with_suffix
from gopoo_env.agents.networks.weights import Weights
from gopoo_env.games.setup import Setup
from gopoo_env.sb3.archive import NOTE, NOTE_FORMAT, weights_in
from gopoo_env.sb3.inputs import require_setup
from gopoo_env.sb3.model import Inference

with needs_extra("train", "gopoo_env.sb3"):
    from stable_baselines3.common.base_class import BaseAlgorithm


def save_model(model: Any, path: PathLike | BinaryIO, *, force: bool = False) -> None:
    """Saves a model as SB3's `.zip`, with its game and any `VecNormalize` statistics.

    If `load_agent` could not play the file exactly as the model plays, it is saved with a warning.
    SB3 can then load it, but `load_agent` refuses it and says why.

    Args:
        model: An SB3 model that was trained on one of our environments.
        path: The file, or an open binary file. A name without a suffix gets `.zip`.
        force: If true, it may replace any file. Otherwise it replaces only a saved SB3 model.

    Raises:
        ValueError: If the model's environment is not one of ours, or the file may not be replaced.
            In that case the model is kept beside it, and the message says where.
    """
    setup = _setup_of(model)
    archive = _archive(model, setup)
    try:
        inference = Inference(model, setup)
        with _suggesting_the_model():
            noted = _with_note(archive, **inference.note())
            inference.verified(weights_in(noted, setup))
        archive = noted
    except ValueError as error:
        warnings.warn(f"SB3 can load {path}, but load_agent cannot: {error}", stacklevel=2)
        archive = _with_note(archive, refused=str(error))
    if isinstance(path, str | os.PathLike):
        path = with_suffix(path, ".zip")
        Output(path, "SB3 model", force or is_sb3_model(path)).write(archive)
    else:
        path.write(archive)


def save_agent(model: Any, path: PathLike, *, force: bool = False) -> None:
    """Exports a model as a `.safetensors` file, which plays without PyTorch.

    Args:
        model: An SB3 model with an `MlpPolicy`, trained on one of our environments.
        path: The file. A name without a suffix gets `.safetensors`.
        force: If true, it may replace a file that this package did not write.

    Raises:
        ValueError: If the export would not play as the model does, the name ends in `.zip`, or the
            file may not be replaced. In that case the export is kept beside it, and the message
            says where.
    """
    setup = _setup_of(model)
    if Path(path).suffix.lower() == ".zip":
        raise ValueError(f"save_agent writes a .safetensors; for {path}, use save_model")
    try:
        inference = Inference(model, setup)
        with _suggesting_the_model():
            weights = inference.exported()
    except ValueError as error:
        raise ValueError(f"cannot export this {type(model).__name__}: {error}") from None
    save_export(weights, path, force)


def _setup_of(model: Any) -> Setup:
    if not isinstance(model, BaseAlgorithm):
        raise TypeError(f"the first argument is an SB3 model, not a {type(model).__name__}")
    return require_setup(model)


def _archive(model: Any, setup: Setup) -> bytes:
    model.gopoo_env = Weights.purpose(setup)  # SB3 saves every attribute
    buffer = io.BytesIO()
    model.save(buffer)
    return buffer.getvalue()


@contextmanager
def _suggesting_the_model() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{error}. The model itself is an agent: pass that") from None


def _with_note(archive: bytes, **note: Any) -> bytes:
    """Adds our metadata as a file in the zip. A model attribute would go stale in later saves."""
    buffer = io.BytesIO(archive)
    with zipfile.ZipFile(buffer, "a") as opened:
        opened.writestr(NOTE, json.dumps({"format": NOTE_FORMAT} | note))
    return buffer.getvalue()
