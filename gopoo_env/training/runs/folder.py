"""A run's folder: its settings, checkpoint, agent, logs and curve."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import torch
from pydantic import TypeAdapter

from gopoo_env import migrations
from gopoo_env._files import PathLike, is_scratch, read_text, write_atomically
from gopoo_env.agents.files import RUNS_AGENT, RUNS_SETTINGS, holds_seeds
from gopoo_env.agents.networks.weights import Tensors, load_tensors, tensors_as_bytes
from gopoo_env.arena.seeds import MAX_SETTINGS_BYTES
from gopoo_env.training.model import Model
from gopoo_env.training.runs.curve import Curve, Pending
from gopoo_env.training.runs.history import Course, Launch
from gopoo_env.training.runs.references import START, References
from gopoo_env.training.settings import Settings

SETTINGS_FORMAT = 3
CHECKPOINT_FORMAT = 2
MAX_CHECKPOINT_BYTES = 2**32
COUNTERS = ("updates", "steps", "seconds", "curve", "pending")
GROUPS = ("model", "anchor", "exploiter", "optimizer")

Optimizers = list[torch.optim.Optimizer]


@dataclass
class Checkpoint:
    updates: int = 0
    steps: int = 0
    seconds: float = 0.0
    curve: Curve = field(default_factory=dict)
    pending: Pending = field(default_factory=dict)
    model: Tensors = field(default_factory=dict)
    anchor: Tensors = field(default_factory=dict)  # the KL regulariser's reference policy
    exploiter: Tensors = field(default_factory=dict)  # its optimisers start afresh on resuming
    optimizer: Tensors = field(default_factory=dict)  # named "optimizer.parameter.what"
    snapshots: list[Tensors] = field(default_factory=list)

    def progress(self, settings: Settings) -> float:
        if settings.steps is not None:
            return min(self.steps / settings.steps, 1.0)
        return min(self.seconds / (60 * (settings.minutes or math.inf)), 1.0)

    def capture(self, model: Model, reference: Model | None, optimizers: Optimizers) -> None:
        self.model, self.anchor = model.arrays(), reference.arrays() if reference else {}
        self.optimizer = {
            f"{index}.{parameter}.{name}": tensor.cpu().numpy()
            for index, optimizer in enumerate(optimizers)
            for parameter, tensors in optimizer.state_dict()["state"].items()
            for name, tensor in tensors.items()
        }

    def restore(self, model: Model, reference: Model | None, optimizers: Optimizers) -> None:
        model.load_arrays(self.model)
        if reference:
            reference.load_arrays(self.anchor)
        names = {parameter: name for name, parameter in model.named_parameters()}
        saved = [optimizer.state_dict() for optimizer in optimizers]
        for key, array in self.optimizer.items():
            index, number, what = key.split(".")
            parameter = optimizers[int(index)].param_groups[0]["params"][int(number)]
            state = saved[int(index)]["state"].setdefault(int(number), {})
            state[what] = torch.tensor(model.fitted(names[parameter], array)).contiguous()
        for optimizer, state in zip(optimizers, saved, strict=True):
            optimizer.load_state_dict(state)


class Stored(NamedTuple):
    """The content of settings.json."""

    settings: Settings
    references: References
    course: Course
    launches: list[Launch]


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.agent = self.path / RUNS_AGENT
        self.curve = self.path / "curve.png"
        self.metrics = self.path / "metrics.jsonl"
        self.tensorboard = self.path / "tensorboard"
        self.snapshots = self.path / "snapshots"
        self._settings = self.path / RUNS_SETTINGS
        self._checkpoint = self.path / "checkpoint.safetensors"
        self._lock = self.path / ".lock"

    @property
    def is_started(self) -> bool:
        return self._settings.exists()

    def require_unused(self) -> None:
        if self.is_started or holds_seeds(self.path):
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

    def write(self, stored: Stored) -> None:
        settings, references, course, launches = stored
        saved = {"format": SETTINGS_FORMAT, **settings.to_json(), "pins": vars(references)}
        saved |= {"launches": launches, "course": vars(course)}
        write_atomically(self._settings, json.dumps(saved, indent=2) + "\n")

    def read(self) -> Stored:
        if not self.is_started:
            raise ValueError(f"there is no run to resume in {self.path}: it has no settings.json")
        return read_stored(self._settings)

    def read_settings(self) -> Settings:
        return self.read().settings

    def read_references(self) -> References:
        return self.read().references

    def write_checkpoint(self, checkpoint: Checkpoint) -> None:
        groups = {name: getattr(checkpoint, name) for name in GROUPS}
        groups |= {f"snapshot{n}": tensors for n, tensors in enumerate(checkpoint.snapshots)}
        flat = {f"{group}/{n}": t for group, tensors in groups.items() for n, t in tensors.items()}
        counters = {name: getattr(checkpoint, name) for name in COUNTERS}
        content = tensors_as_bytes(flat, {"format": CHECKPOINT_FORMAT} | counters)
        write_atomically(self._checkpoint, content)

    def read_checkpoint(self) -> Checkpoint | None:
        """None if the run was stopped before its first checkpoint."""
        if not self._checkpoint.exists():
            if self.agent.exists():  # the agent is always written after a checkpoint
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
            group, _, name = migrations.checkpoint_key(key).partition("/")
            groups.setdefault(group, {})[name] = tensor
        if "model" not in groups:
            raise ValueError(f"{self._checkpoint} is no checkpoint")
        parts: dict[str, Any] = {name: groups.pop(name, {}) for name in GROUPS}
        snapshots = [groups[f"snapshot{n}"] for n in range(len(groups))]
        return Checkpoint(**counters, **parts, snapshots=snapshots)


def read_stored(path: PathLike) -> Stored:
    try:
        saved: Any = json.loads(read_text(path, MAX_SETTINGS_BYTES, "settings file"))
        if (found := saved.pop("format", None)) not in range(1, SETTINGS_FORMAT + 1):
            raise ValueError(f"its format is {found}, not {SETTINGS_FORMAT}: upgrade gopoo-env")
        saved = migrations.run_settings(saved, found, START)
        references = References(**saved.pop("pins", {}))
        history = saved.pop("course", {}), saved.pop("launches", [])
        course, launches = TypeAdapter(tuple[Course, list[Launch]]).validate_python(history)
        return Stored(Settings.from_dict(saved), references, course, launches)
    except (ValueError, TypeError, AttributeError) as error:
        raise ValueError(f"cannot use {path}: {error}") from None
