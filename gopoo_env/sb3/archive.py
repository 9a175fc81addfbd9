"""Reads the network out of a Stable-Baselines3 .zip without running anything in it.

SB3's own `load` unpickles, which lets a stranger's file run code. This reads the archive's JSON as
text, and its pickles with an unpickler that can import nothing: it knows a few names, and gives
stand-ins for them that only hold their arguments.
"""

import base64
import io
import json
import pickle
import zipfile
from contextlib import suppress
from typing import Any

import numpy as np

from gopoo_env._files import PathLike, read_limited
from gopoo_env.agents.networks.weights import (
    MAX_FILE_BYTES,
    NO_VALUE,
    Tensors,
    Weights,
    inputs_named,
)
from gopoo_env.envs.features import BOUND, BOUND_WITHOUT_MEMORY
from gopoo_env.games import set_up
from gopoo_env.games.setup import Setup
from gopoo_env.sb3.inputs import assumed_setup, check_unchanged

HEADS = {
    "policy": ("mlp_extractor.policy_net.", "action_net."),
    "value": ("mlp_extractor.value_net.", "value_net."),
}
TANH, RELU = (f"<class 'torch.nn.modules.activation.{name}'>" for name in ("Tanh", "ReLU"))
ACTIVATIONS = {TANH: "tanh", RELU: "relu"}
Q_NETWORKS = ("q_net.q_net.", "quantile_net.quantile_net.")  # of DQN, and of QRDQN
TARGET_NETWORKS = ("q_net_target.", "quantile_net_target.")
STOCK_POLICIES = {  # by module, the default activation
    "sb3_contrib.common.maskable.policies": TANH,
    "stable_baselines3.common.policies": TANH,
    "stable_baselines3.dqn.policies": RELU,
    "sb3_contrib.qrdqn.policies": RELU,
}
STOCK_EXTRACTOR = "<class 'stable_baselines3.common.torch_layers.FlattenExtractor'>"
STAND_INS = {
    "torch": ("FloatStorage",),
    "torch._utils": ("_rebuild_tensor_v2",),
    "numpy": ("dtype", "ndarray"),
    **{f"numpy.{core}.multiarray": ("_reconstruct",) for core in ("core", "_core")},
    **{f"numpy.{core}.numeric": ("_frombuffer",) for core in ("core", "_core")},
}
MAX_INDEX_BYTES = 2**20
# What `save_model` adds to the archive: "activation" and "normalizer", or else "refused".
NOTE, NOTE_FORMAT = "gopoo_env.json", 1


def read_sb3_zip(path: PathLike, setup: Setup) -> Weights:
    """A model that does not say which game it is for is taken to be for `setup`."""
    content = read_limited(path, MAX_FILE_BYTES, "SB3 file")
    try:
        return weights_in(content, setup)
    except Exception as error:  # a damaged archive can raise anything
        raise ValueError(f"cannot read {path} as a saved SB3 model: {error}") from None


def weights_in(content: bytes, setup: Setup) -> Weights:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        data = json.loads(_member(archive, "data", MAX_FILE_BYTES))
        bound = _bound_of(data.get("observation_space", {}))
        purpose = data.get("gopoo_env") or Weights.purpose(assumed_setup(setup, bound))
        if NOTE in archive.namelist():
            note = _checked_note(json.loads(_member(archive, NOTE, MAX_INDEX_BYTES)))
        else:
            _check_stock(data, set_up(purpose["game"], **purpose["options"]))
            default = STOCK_POLICIES[data["policy_class"]["__module__"]]
            activation = data.get("policy_kwargs", {}).get("activation_fn", default)
            note = {"activation": activation, "normalizer": {}}
        state = _read_state_dict(_member(archive, "policy.pth", MAX_FILE_BYTES))
    features = bound in (BOUND, BOUND_WITHOUT_MEMORY)
    return weights_of(state, purpose, features, note["activation"], note["normalizer"])


def weights_of(
    state: Tensors,
    purpose: dict[str, Any],
    features: bool,
    activation: str,
    normalizer: dict[str, list[float]],
) -> Weights:
    """An MlpPolicy's state dict as our weights. `activation` is its class, as text."""
    if activation not in ACTIVATIONS:
        raise ValueError(f"only Tanh and ReLU layers can be read, not {activation}")
    state = {name: tensor for name, tensor in state.items() if not name.startswith(TARGET_NETWORKS)}
    is_q_network = any(name.startswith(Q_NETWORKS) for name in state)
    tensors = _as_heads(state, {"policy": Q_NETWORKS} if is_q_network else HEADS)
    if is_q_network:  # QRDQN has an output for each quantile, and plays by their mean
        actions, last = set_up(purpose["game"]).num_actions, len(tensors) // 2 - 1
        for name in (f"policy.{last}.weight", f"policy.{last}.bias"):
            tensors[name] = tensors[name].reshape(-1, actions, *tensors[name].shape[1:]).mean(0)
    for name, values in normalizer.items():
        tensors[f"normalizer.{name}"] = np.array(values, np.float64)
    return Weights(
        tensors,
        **purpose,
        inputs=inputs_named(features, normalized=bool(normalizer)),
        activation=ACTIVATIONS[activation],
        value=NO_VALUE if is_q_network else "return",
        temperature=0.0 if is_q_network else 1.0,
    )


def _bound_of(space: dict[str, Any]) -> float | None:
    """The first upper bound of a Box, from the printed array that SB3 stores beside the pickle."""
    with suppress(KeyError, ValueError):
        return float(space["high"].strip("[]").split()[0])
    return None


def _member(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    with archive.open(name) as member:
        content = member.read(limit + 1)
    if len(content) > limit:
        raise ValueError(f"its {name} unpacks to more than {limit:,} bytes")
    return content


def _checked_note(note: dict[str, Any]) -> dict[str, Any]:
    if note["format"] != NOTE_FORMAT:
        raise ValueError(f"its {NOTE} has format {note['format']}: upgrade gopoo-env")
    if "refused" in note:
        raise ValueError(note["refused"])
    return note


def _check_stock(data: dict[str, Any], setup: Setup) -> None:
    """`save_model` did not verify this file, so only a stock policy on raw inputs is accepted."""
    policy = data["policy_class"].get("__module__")
    extractor = data.get("policy_kwargs", {}).get("features_extractor_class", STOCK_EXTRACTOR)
    if policy not in STOCK_POLICIES or extractor != STOCK_EXTRACTOR:
        part = f"a policy from {policy}" if policy not in STOCK_POLICIES else extractor
        raise ValueError(
            f"it has {part}, whose code cannot be run from a file. Save it with "
            "gopoo_env.sb3.save_model, which tests whether that matters, or pass the model itself"
        )
    check_unchanged(_array_in(data.get("_last_obs")), setup)


def _array_in(entry: Any) -> np.ndarray | None:
    """An array of floats that SB3 pickled into its JSON; None for anything else."""
    with suppress(Exception):
        pickled = _unpickled(base64.b64decode(entry[":serialized:"]))
        if pickled.state is None:  # protocol 5: the bytes, dtype and shape are arguments
            content, kind, shape = pickled.arguments[:3]
        else:
            _, shape, kind, _, content = pickled.state
        if kind.arguments[0] in ("f4", "f8"):
            return np.frombuffer(content, "<" + kind.arguments[0]).reshape(shape)
    return None


def _as_heads(state: Tensors, heads: dict[str, tuple[str, str]]) -> Tensors:
    tensors = {}
    for head, prefixes in heads.items():
        names = [n for p in prefixes for n in state if n.startswith(p) and n.endswith("weight")]
        for number, name in enumerate(names):
            tensors[f"{head}.{number}.weight"] = state.pop(name)
            tensors[f"{head}.{number}.bias"] = state.pop(name.removesuffix("weight") + "bias")
    if state or not tensors:
        raise ValueError(
            f"only an MlpPolicy can be read, and this has {', '.join(list(state)[:3])}"
        )
    return tensors


def _read_state_dict(content: bytes) -> Tensors:
    """The tensors of a `torch.save`d state dict, which is an archive with an index."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise ValueError(f"its tensors unpack to more than {MAX_FILE_BYTES:,} bytes")
        folder = archive.namelist()[0].split("/")[0]
        index = _unpickled(_member(archive, f"{folder}/data.pkl", MAX_INDEX_BYTES))
        tensors, room = {}, MAX_FILE_BYTES
        for name, tensor in index.items():
            (_, _, key, *_), offset, shape, strides, *_ = tensor.arguments
            stored = _member(archive, f"{folder}/data/{key}", room)
            room -= len(stored)
            # NumPy checks that the shape and strides stay inside the buffer.
            view = np.ndarray(shape, "<f4", stored, 4 * offset, [4 * step for step in strides])
            if view.nbytes > len(stored):
                raise ValueError(f"{name} is larger than its data")
            tensors[name] = view.copy()
        return tensors


class _Call:
    """Stands for a tensor, an array or a dtype, and keeps what that would be made from."""

    __slots__ = ("arguments", "state")

    def __init__(self, *arguments: Any) -> None:
        self.arguments, self.state = arguments, None

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Index(dict[str, Any]):
    """Stands for an OrderedDict, and drops its attributes."""

    def __setstate__(self, state: Any) -> None:
        pass


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        # Functions made for this one use, so that a pickle which alters them harms nothing.
        if (module, name) == ("collections", "OrderedDict"):
            return lambda: _Index()
        if name in STAND_INS.get(module, ()):
            return lambda *arguments: _Call(*arguments)
        raise ValueError(f"it holds something other than tensors of float32: {module}.{name}")

    def persistent_load(self, storage: Any) -> Any:
        return storage


def _unpickled(content: bytes) -> Any:
    return _Unpickler(io.BytesIO(content)).load()
