"""A run's folder: its settings, checkpoint, agent, logs and curve."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import torch

from gopoo_env._files import PathLike, read_text, write_atomically
from gopoo_env.agents.weights import Tensors, load_tensors, save_tensors
from gopoo_env.training.curve import Curve
from gopoo_env.training.model import Model
from gopoo_env.training.settings import MAX_RECIPE_BYTES, Settings

SETTINGS_FORMAT = 1
CHECKPOINT_FORMAT = 1
MAX_CHECKPOINT_BYTES = 2**32
COUNTERS = ("updates", "steps", "seconds", "curve")


@dataclass
class Checkpoint:
    updates: int = 0
    steps: int = 0
    seconds: float = 0.0
    curve: Curve = field(default_factory=dict)
    model: Tensors = field(default_factory=dict)
    optimizer: Tensors = field(default_factory=dict)  # named "optimizer.parameter.what"
    snapshots: list[Tensors] = field(default_factory=list)

    def capture(self, model: Model, optimizers: list[torch.optim.Optimizer]) -> None:
        self.model = model.arrays()
        self.optimizer = {
            f"{which}.{parameter}.{name}": tensor.cpu().numpy()
            for which, optimizer in enumerate(optimizers)
            for parameter, tensors in optimizer.state_dict()["state"].items()
            for name, tensor in tensors.items()
        }

    def restore(self, model: Model, optimizers: list[torch.optim.Optimizer]) -> None:
        model.load_arrays(self.model)
        saved = [optimizer.state_dict() for optimizer in optimizers]
        for key, array in self.optimizer.items():
            which, parameter, name = key.split(".")
            saved[int(which)]["state"].setdefault(int(parameter), {})[name] = torch.tensor(array)
        for optimizer, state in zip(optimizers, saved, strict=True):
            optimizer.load_state_dict(state)


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.agent = self.path / "agent.safetensors"
        self.curve = self.path / "curve.png"
        self.tensorboard = self.path / "tensorboard"
        self._settings = self.path / "settings.json"
        self._checkpoint = self.path / "checkpoint.safetensors"
        self._lock = self.path / ".lock"

    def require_unused(self) -> None:
        if self._settings.exists():
            raise ValueError(f"{self.path} holds another run: use --resume, or a new folder")
        if self.path.exists() and (
            not self.path.is_dir() or set(self.path.iterdir()) - {self._lock}
        ):
            raise ValueError(f"{self.path} is not an empty folder: choose a new one")

    @contextmanager
    def claimed(self, new_settings: Settings | None = None) -> Iterator[None]:
        """Keeps other trainers out. SQLite's lock is portable, and dies with its process."""
        self.path.mkdir(parents=True, exist_ok=True)
        self._lock.touch()
        with closing(sqlite3.connect(self._lock, timeout=0, isolation_level=None)) as lock:
            try:
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError:
                raise ValueError(f"another process is training in {self.path}") from None
            if new_settings:
                self.require_unused()
                saved = {"format": SETTINGS_FORMAT} | new_settings.to_dict()
                write_atomically(self._settings, json.dumps(saved, indent=2) + "\n")
            yield

    def read_settings(self) -> Settings:
        if not self._settings.exists():
            raise ValueError(f"there is no run to resume in {self.path}: it has no settings.json")
        try:
            saved = json.loads(read_text(self._settings, MAX_RECIPE_BYTES, "settings file"))
            if (found := saved.pop("format", None)) != SETTINGS_FORMAT:
                raise ValueError(f"its format is {found}, not {SETTINGS_FORMAT}: upgrade gopoo-env")
            return Settings.from_dict(saved)
        except (ValueError, TypeError, AttributeError) as error:
            raise ValueError(f"cannot use {self._settings}: {error}") from None

    def write_checkpoint(self, checkpoint: Checkpoint) -> None:
        groups = {"model": checkpoint.model, "optimizer": checkpoint.optimizer}
        groups |= {f"snapshot{n}": tensors for n, tensors in enumerate(checkpoint.snapshots)}
        flat = {f"{group}/{n}": t for group, tensors in groups.items() for n, t in tensors.items()}
        counters = {name: getattr(checkpoint, name) for name in COUNTERS}
        save_tensors(self._checkpoint, flat, {"format": CHECKPOINT_FORMAT} | counters)

    def read_checkpoint(self) -> Checkpoint | None:
        """None if the run was stopped before its first."""
        if not self._checkpoint.exists():
            return None
        flat, counters = load_tensors(
            self._checkpoint, "checkpoint", CHECKPOINT_FORMAT, MAX_CHECKPOINT_BYTES
        )
        groups: dict[str, Tensors] = {}
        for key, tensor in flat.items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = tensor
        model, optimizer = groups.pop("model"), groups.pop("optimizer", {})
        snapshots = [groups[f"snapshot{n}"] for n in range(len(groups))]
        return Checkpoint(**counters, model=model, optimizer=optimizer, snapshots=snapshots)
