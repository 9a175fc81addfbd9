"""A run's folder: its settings, checkpoint, agent, logs and curve."""

import dataclasses
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import filelock
import torch

from gopoo_env._files import PathLike, is_scratch, read_text, write_atomically
from gopoo_env.agents.networks.weights import Tensors, load_tensors, save_tensors
from gopoo_env.training.curve import Curve, Pending
from gopoo_env.training.model import Model
from gopoo_env.training.runs.references import Pins
from gopoo_env.training.settings import MAX_RECIPE_BYTES, Settings

SETTINGS_FORMAT = 2
CHECKPOINT_FORMAT = 2
MAX_CHECKPOINT_BYTES = 2**32
COUNTERS = ("updates", "steps", "seconds", "curve", "pending")
# What a run of format 1 had where its file is silent.
FORMAT_1_SETTINGS = {"haste": 0.0, "impatience": 0.0, "precision": "float32"}

Optimizers = list[torch.optim.Optimizer]


@dataclass
class Checkpoint:
    updates: int = 0
    steps: int = 0
    seconds: float = 0.0
    curve: Curve = field(default_factory=dict)
    pending: Pending = field(default_factory=dict)
    model: Tensors = field(default_factory=dict)
    anchor: Tensors = field(default_factory=dict)
    optimizer: Tensors = field(default_factory=dict)  # named "optimizer.parameter.what"
    snapshots: list[Tensors] = field(default_factory=list)

    def capture(self, model: Model, anchor: Model | None, optimizers: Optimizers) -> None:
        self.model, self.anchor = model.arrays(), anchor.arrays() if anchor else {}
        self.optimizer = {
            f"{which}.{parameter}.{name}": tensor.cpu().numpy()
            for which, optimizer in enumerate(optimizers)
            for parameter, tensors in optimizer.state_dict()["state"].items()
            for name, tensor in tensors.items()
        }

    def restore(self, model: Model, anchor: Model | None, optimizers: Optimizers) -> None:
        model.load_arrays(self.model)
        if anchor:
            anchor.load_arrays(self.anchor)
        names = {parameter: name for name, parameter in model.named_parameters()}
        saved = [optimizer.state_dict() for optimizer in optimizers]
        for key, array in self.optimizer.items():
            which, number, what = key.split(".")
            parameter = optimizers[int(which)].param_groups[0]["params"][int(number)]
            state = saved[int(which)]["state"].setdefault(int(number), {})
            state[what] = torch.tensor(model.fitted(names[parameter], array)).contiguous()
        for optimizer, state in zip(optimizers, saved, strict=True):
            optimizer.load_state_dict(state)


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.agent = self.path / "agent.safetensors"
        self.curve = self.path / "curve.png"
        self.metrics = self.path / "metrics.jsonl"
        self.tensorboard = self.path / "tensorboard"
        self._settings = self.path / "settings.json"
        self._checkpoint = self.path / "checkpoint.safetensors"
        self._lock = self.path / ".lock"

    @property
    def is_started(self) -> bool:
        return self._settings.exists()

    def require_unused(self) -> None:
        if self.is_started:
            raise ValueError(f"{self.path} holds another run: use --resume, or a new folder")
        if self.path.exists() and (
            not self.path.is_dir()
            or any(file != self._lock and not is_scratch(file) for file in self.path.iterdir())
        ):
            raise ValueError(f"{self.path} is not an empty folder: choose a new one")

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keeps other trainers out. The lock dies with its process."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self._lock, timeout=0)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise ValueError(f"another process is training in {self.path}") from None
        except (OSError, NotImplementedError) as error:
            raise OSError(f"cannot lock {self._lock}: {error}") from None
        try:
            for leftover in filter(is_scratch, self.path.iterdir()):
                leftover.unlink()
            yield
        finally:
            lock.release()

    def write_settings(self, settings: Settings, pins: Pins) -> None:
        saved = (
            {"format": SETTINGS_FORMAT} | settings.to_json() | {"pins": dataclasses.asdict(pins)}
        )
        write_atomically(self._settings, json.dumps(saved, indent=2) + "\n")

    def read_settings(self) -> Settings:
        return self._read()[0]

    def read_pins(self) -> Pins:
        return self._read()[1]

    def _read(self) -> tuple[Settings, Pins]:
        if not self.is_started:
            raise ValueError(f"there is no run to resume in {self.path}: it has no settings.json")
        try:
            saved: Any = json.loads(read_text(self._settings, MAX_RECIPE_BYTES, "settings file"))
            found, pins = saved.pop("format", None), saved.pop("pins", {})
            if found == 1:
                settings = Settings.from_dict(FORMAT_1_SETTINGS | saved)
                return settings, Pins.of_format_1(settings)
            if found != SETTINGS_FORMAT:
                raise ValueError(f"its format is {found}, not {SETTINGS_FORMAT}: upgrade gopoo-env")
            return Settings.from_dict(saved), Pins(**pins)
        except (ValueError, TypeError, AttributeError) as error:
            raise ValueError(f"cannot use {self._settings}: {error}") from None

    def write_checkpoint(self, checkpoint: Checkpoint) -> None:
        groups = {name: getattr(checkpoint, name) for name in ("model", "anchor", "optimizer")}
        groups |= {f"snapshot{n}": tensors for n, tensors in enumerate(checkpoint.snapshots)}
        flat = {f"{group}/{n}": t for group, tensors in groups.items() for n, t in tensors.items()}
        counters = {name: getattr(checkpoint, name) for name in COUNTERS}
        save_tensors(self._checkpoint, flat, {"format": CHECKPOINT_FORMAT} | counters)

    def read_checkpoint(self) -> Checkpoint | None:
        """None if the run was stopped before its first."""
        if not self._checkpoint.exists():
            if self.agent.exists():  # it is always written after one
                raise ValueError(
                    f"{self.path} has an agent but no checkpoint, so resuming would start afresh "
                    f"and overwrite it: train in a new folder, with start_from={self.agent}"
                )
            return None
        flat, counters = load_tensors(
            self._checkpoint, "checkpoint", CHECKPOINT_FORMAT, MAX_CHECKPOINT_BYTES
        )
        groups: dict[str, Tensors] = {}
        for key, tensor in flat.items():
            group, _, name = key.replace("/critic_secrets.", "/critic_privileged.").partition("/")
            groups.setdefault(group, {})[name] = tensor
        if "model" not in groups:
            raise ValueError(f"{self._checkpoint} is no checkpoint")
        parts: dict[str, Any] = {
            name: groups.pop(name, {}) for name in ("model", "anchor", "optimizer")
        }
        snapshots = [groups[f"snapshot{n}"] for n in range(len(groups))]
        return Checkpoint(**counters, **parts, snapshots=snapshots)
