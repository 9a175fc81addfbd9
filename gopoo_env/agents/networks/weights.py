"""The weights file: a .safetensors that says what it is for. See `docs/reference/formats.md`."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from gopoo_env._files import PathLike, read_limited, write_atomically
from gopoo_env.games.features import FEATURE_VERSIONS
from gopoo_env.games.setup import Setup

WEIGHTS_FORMAT = 2
MLP, GRU = "mlp", "gru"
FEATURES = {version: f"frame-{version}" for version in FEATURE_VERSIONS}
PLAIN, NORMALIZED = "observation", "normalized"
NO_VALUE = "none"
BELIEF_PREFIX = "foresight"  # the stored names of the belief and oracle heads start with it
MAX_FILE_BYTES = 256 * 2**20
METADATA_KEY = "gopoo_env"

Tensors = dict[str, np.ndarray]


@dataclass(frozen=True)
class Weights:
    """Layers named `trunk.0.weight`, `policy.0.bias`, `value.0.weight`..., and their meaning."""

    tensors: Tensors = field(repr=False)
    game: str
    version: int
    options: dict[str, Any]  # those that it was trained under
    layout: list[list[Any]]  # each observed field's name, shape and limit
    inputs: str  # PLAIN, NORMALIZED, one of FEATURES, or that after "normalized-"
    activation: str  # "relu" or "tanh"
    value: str  # "win" for the logit of winning, "return" for the expected return, or NO_VALUE
    temperature: float = 1.0  # at 0 it plays its highest output, as a Q-network does
    impatience: float = 0.0  # the share of its probability that goes to breaking a stalemate
    # A file of format 1 lacks these two.
    network: str = MLP  # GRU, or the "module:Class" of a user's own
    hidden: list[int] = field(default_factory=list)  # what a user's class was built with

    @staticmethod
    def purpose(setup: Setup) -> dict[str, Any]:
        """The fields that say which game a network trained on `setup` is for."""
        return {
            "game": setup.spec.name,
            "version": setup.spec.version,
            "options": setup.options.to_dict(),
            "layout": layout_of(setup),
        }

    def save(self, path: PathLike) -> None:
        write_atomically(path, self.to_bytes())

    def to_bytes(self) -> bytes:
        return tensors_as_bytes(self.tensors, {"format": WEIGHTS_FORMAT} | self._description())

    def checksum(self) -> str:
        """A hash of the tensors and their meaning, whichever file they came from."""
        return _checksum(self.tensors, self._description())

    def _description(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "tensors"}

    @property
    def feature_version(self) -> int | None:
        """The version of the game's features that it reads, if any."""
        inputs = self.inputs.removeprefix(f"{NORMALIZED}-")
        return next((version for version, name in FEATURES.items() if name == inputs), None)

    @property
    def is_normalized(self) -> bool:
        return self.inputs.startswith(NORMALIZED)

    @property
    def widths(self) -> tuple[int, ...]:
        """Of the hidden layers."""
        if self.network not in (MLP, GRU):
            return tuple(self.hidden)
        biases = (self.tensors.get(f"trunk.{number}.bias") for number in range(len(self.tensors)))
        return tuple(len(bias) for bias in biases if bias is not None)

    @classmethod
    def load(cls, path: PathLike) -> "Weights":
        tensors, about = load_tensors(path, "weights file", WEIGHTS_FORMAT)
        try:
            return cls(tensors, **about)
        except TypeError:
            raise ValueError(
                f"{path} holds no agent; a training run's agent is its agent.safetensors"
            ) from None


def inputs_named(features: bool, normalized: bool = False) -> str:
    """`Weights.inputs` for a network that was trained in one of the environments."""
    if not features:
        return NORMALIZED if normalized else PLAIN
    return f"{NORMALIZED}-{FEATURES[1]}" if normalized else FEATURES[1]


def layout_of(setup: Setup) -> list[list[Any]]:
    limits = setup.observed.field_limits
    return [[f.name, list(f.shape), limits[f.name]] for f in setup.observed.layout.fields]


def tensors_as_bytes(tensors: Tensors, about: dict[str, Any]) -> bytes:
    """A .safetensors file, with a JSON description and a checksum of both."""
    tensors = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    metadata = json.dumps(about | {"sha256": _checksum(tensors, about)})
    return safetensors.numpy.save(tensors, metadata={METADATA_KEY: metadata})


def load_tensors(
    path: PathLike, what: str, known_format: int, limit: int = MAX_FILE_BYTES
) -> tuple[Tensors, dict[str, Any]]:
    data = read_limited(path, limit, what)
    try:
        tensors = safetensors.numpy.load(data)
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        metadata = header.get("__metadata__", {}).get(METADATA_KEY)
        about = dict(json.loads(metadata)) if metadata else None
    except (safetensors.SafetensorError, ValueError, TypeError, KeyError) as error:
        raise ValueError(f"the {what} {path} is damaged, or is no .safetensors: {error}") from None
    if about is None:
        raise ValueError(f"the {what} {path} was not written by gopoo-env: it names no game")
    if about.get("format") not in range(1, known_format + 1):
        raise ValueError(
            f"the {what} {path} has format {about.get('format')}, and this release reads formats "
            f"up to {known_format}: upgrade gopoo-env"
        )
    if about.pop("sha256", None) != _checksum(tensors, about):
        raise ValueError(f"the {what} {path} is damaged: its checksum does not match")
    del about["format"]
    return tensors, about


def _checksum(tensors: Tensors, about: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(about, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name}{tensor.shape}{tensor.dtype}".encode() + tensor.tobytes())
    return digest.hexdigest()
