"""Reads the network out of a Stable-Baselines3 .zip without running anything in it.

SB3's own `load` unpickles, which lets a stranger's file run code. This reads the archive's JSON as
text, and its tensors with a reader that can build nothing but arrays.
"""

import io
import json
import pickletools
import zipfile
from typing import Any

import numpy as np

from gopoo_env._files import PathLike, read_limited
from gopoo_env.agents.weights import MAX_FILE_BYTES, Tensors, Weights
from gopoo_env.games.setup import Setup

HEADS = {
    "policy": ("mlp_extractor.policy_net.", "action_net."),
    "value": ("mlp_extractor.value_net.", "value_net."),
}
ACTIVATIONS = {"activation.Tanh'": "tanh", "activation.ReLU'": "relu"}
MAX_INDEX_BYTES = 2**20


def read_sb3_zip(path: PathLike, setup: Setup) -> Weights:
    """A model that does not say which game it is for is taken to be for `setup`."""
    content = read_limited(path, MAX_FILE_BYTES, "SB3 file")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            data = json.loads(_member(archive, "data", MAX_FILE_BYTES))
            state = _read_state_dict(_member(archive, "policy.pth", MAX_FILE_BYTES))
        tensors = _as_heads(state)
        purpose = data.get("gopoo_env") or Weights.purpose(setup)
        return Weights(
            tensors, **purpose, inputs="observation", activation=_activation(data), value="return"
        )
    except Exception as error:  # a damaged archive can raise anything
        raise ValueError(f"cannot read {path} as a saved MaskablePPO model: {error}") from None


def _member(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    with archive.open(name) as member:
        content = member.read(limit + 1)
    if len(content) > limit:
        raise ValueError(f"its {name} unpacks to more than {limit:,} bytes")
    return content


def _activation(data: dict[str, Any]) -> str:
    named = str(data.get("policy_kwargs", {}).get("activation_fn", "activation.Tanh'"))
    for pattern, name in ACTIVATIONS.items():
        if pattern in named:
            return name
    raise ValueError(f"only Tanh and ReLU layers can be read, not {named}")


def _as_heads(state: Tensors) -> Tensors:
    tensors = {}
    for head, prefixes in HEADS.items():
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
        index = _read_index(_member(archive, f"{folder}/data.pkl", MAX_INDEX_BYTES))
        tensors, room = {}, MAX_FILE_BYTES
        for name, ((_, kind, key, *_), offset, shape, strides, *_) in index.items():
            if kind != "torch FloatStorage":
                raise ValueError(f"{name} is not float32")
            stored = _member(archive, f"{folder}/data/{key}", room)
            room -= len(stored)
            # NumPy checks that the shape and strides stay inside the buffer.
            view = np.ndarray(shape, "<f4", stored, 4 * offset, [4 * step for step in strides])
            if view.nbytes > len(stored):
                raise ValueError(f"{name} is larger than its data")
            tensors[name] = view.copy()
        return tensors


def _read_index(index: bytes) -> dict[str, Any]:
    """Follows the index's opcodes as data. Names stay text, and nothing is imported or called."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[int, Any] = {}

    def taken(first: int) -> tuple[Any, ...]:
        items = tuple(stack[first:])
        del stack[first:]
        return items

    for opcode, argument, _ in pickletools.genops(index):
        match opcode.name:
            case "PROTO" | "STOP" | "BINPERSID":
                pass
            case "GLOBAL" | "BINUNICODE" | "BININT" | "BININT1" | "BININT2":
                stack.append(argument)
            case "NEWFALSE" | "NEWTRUE" | "NONE" | "EMPTY_TUPLE":
                stack.append(())
            case "EMPTY_DICT":
                stack.append({})
            case "BINPUT" | "LONG_BINPUT":
                memo[argument] = stack[-1]  # type: ignore[index]
            case "BINGET" | "LONG_BINGET":
                stack.append(memo[argument])  # type: ignore[index]
            case "MARK":
                marks.append(len(stack))
            case "TUPLE":
                stack.append(taken(marks.pop()))
            case "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(taken(-int(opcode.name[-1])))
            case "SETITEM" | "SETITEMS":
                items = taken(-2 if opcode.name == "SETITEM" else marks.pop())
                stack[-1].update(zip(map(_text, items[::2]), items[1::2], strict=True))
            case "BUILD":
                stack.pop()
            case "REDUCE" if stack[-2] == "collections OrderedDict":
                stack[-2:] = [{}]
            case "REDUCE" if stack[-2] == "torch._utils _rebuild_tensor_v2":
                del stack[-2]  # its arguments stand for the tensor
            case _:
                raise ValueError("its policy.pth holds something other than tensors")
    return stack.pop()


def _text(key: Any) -> str:
    if not isinstance(key, str):
        raise ValueError("its policy.pth has a key that is not text")
    return key
