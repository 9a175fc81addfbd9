"""Lets the rollout and the games' features, which are written for NumPy, run on a GPU unchanged.

A `DeviceArray` is a tensor that implements NumPy's protocols. It has only the functions that this
code uses, and any other raises a TypeError. Only `np.asarray` copies one to the host.
"""

import functools
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from numpy.lib.mixins import NDArrayOperatorsMixin
from torch import Tensor

from gopoo_env.games.setup import Setup


def as_tensor(array: Any, device: torch.device) -> Tensor:
    return (array.tensor if isinstance(array, DeviceArray) else torch.from_numpy(array)).to(device)


def as_array(tensor: Tensor, like: Any) -> Any:
    return DeviceArray(tensor) if isinstance(like, DeviceArray) else tensor.cpu().numpy()


class DeviceBatch:
    """The CUDA batch, giving `DeviceArray`s: as much of a `BatchEnv` as the rollout needs."""

    def __init__(self, setup: Setup, num_envs: int) -> None:
        from gopoo_env.envs.cuda.batch import CudaBatchEnv  # needs the [cuda] extra

        self._batch = CudaBatchEnv(setup, num_envs, None, "cuda")

    def reset(self, seed: int) -> Any:
        return _wrapped(self._batch.reset(seed))

    def step(self, actions: "DeviceArray") -> Any:
        return _wrapped(self._batch.step(actions.tensor))

    def bot_actions(self, level: str, where: "DeviceArray | None" = None) -> "DeviceArray":
        return DeviceArray(self._batch.bot_actions(level, None if where is None else where.tensor))

    def state_of(self, rows: "DeviceArray") -> "DeviceArray":
        return DeviceArray(self._batch.state_of(rows.tensor))


def _wrapped(step: Any) -> SimpleNamespace:
    names = ("observation", "action_mask", "seat", "terminated", "truncated", "winners")
    return SimpleNamespace(**{name: DeviceArray(getattr(step, name)) for name in names})


@functools.cache
def _torch_type(dtype: Any) -> Any:
    return None if dtype is None else getattr(torch, np.dtype(dtype).name)


def _method(function: Callable[..., Tensor]) -> Callable[..., "DeviceArray"]:
    def method(self: "DeviceArray", *arguments: Any, **keywords: Any) -> "DeviceArray":
        return DeviceArray(function(self.tensor, *self._unwrap(arguments), **keywords))

    return method


class DeviceArray(NDArrayOperatorsMixin):
    __slots__ = ("tensor",)

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor

    __getitem__ = _method(lambda tensor, index: tensor[index])
    argmax = _method(torch.argmax)
    clip = _method(torch.clamp)
    max = _method(torch.amax)
    ravel = _method(torch.ravel)
    reshape = _method(Tensor.reshape)
    sum = _method(torch.sum)
    take = _method(lambda tensor, places, axis: tensor.index_select(axis, places))
    view = _method(lambda tensor, dtype: tensor.view(_torch_type(dtype)))
    T = property(_method(torch.t))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.tensor.shape)

    def any(self) -> bool:
        return bool(self.tensor.any())

    def __len__(self) -> int:
        return len(self.tensor)

    def __iter__(self) -> Iterator["DeviceArray"]:
        return map(DeviceArray, self.tensor)

    def __setitem__(self, index: Any, values: Any) -> None:
        tensor = self.tensor
        values = torch.as_tensor(self._unwrap(values), dtype=tensor.dtype, device=tensor.device)
        tensor[self._unwrap(index)] = values

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.array(self.tensor.numpy(force=True), dtype, order="C")

    def __array_ufunc__(self, ufunc: Any, method: str, *arguments: Any, **keywords: Any) -> Any:
        if method != "__call__" or keywords or ufunc not in _UFUNCS:
            return NotImplemented
        first, *rest = self._unwrap(arguments)
        if not isinstance(first, Tensor):  # a number: PyTorch takes one of these with any device
            first = torch.tensor(first)
        return DeviceArray(_UFUNCS[ufunc](first, *rest))

    def __array_function__(self, function: Any, _: Any, arguments: Any, keywords: Any) -> Any:
        if function in _MAKERS:
            return DeviceArray(_MAKERS[function](self.tensor.device, *arguments, **keywords))
        if function in _FUNCTIONS:
            return DeviceArray(_FUNCTIONS[function](*self._unwrap(arguments), **keywords))
        return NotImplemented

    def _unwrap(self, value: Any) -> Any:
        """The same, with every array in it as a tensor on this device."""
        if isinstance(value, DeviceArray | np.ndarray):
            return as_tensor(value, self.tensor.device)
        if isinstance(value, tuple | list):
            return type(value)(map(self._unwrap, value))
        return value


def _joining(join: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def joined(parts: list[Tensor], axis: int = 0, dtype: Any = None, casting: str = "") -> Tensor:
        return join([part.to(dtype=_torch_type(dtype)) for part in parts], axis)

    return joined


_SAME_NAMES = "add subtract multiply divide negative exp log isnan less less_equal greater "
_SAME_NAMES += "greater_equal not_equal bitwise_and bitwise_or"
_UFUNCS: dict[Any, Callable[..., Tensor]] = {
    **{getattr(np, name): getattr(torch, name) for name in _SAME_NAMES.split()},
    np.equal: torch.eq,
    np.floor_divide: torch.floor_divide,
    np.invert: torch.bitwise_not,
    np.rint: torch.round,
    np.maximum: lambda a, b: torch.maximum(a, b) if isinstance(b, Tensor) else a.clamp(min=b),
    np.minimum: lambda a, b: torch.minimum(a, b) if isinstance(b, Tensor) else a.clamp(max=b),
    np.matmul: lambda a, b: (a.float() @ b.float()).to(a.dtype),  # GPUs have none for integers
}
_FUNCTIONS: dict[Any, Callable[..., Tensor]] = {
    np.argsort: lambda tensor, axis: tensor.argsort(dim=axis),
    np.ascontiguousarray: Tensor.contiguous,
    np.clip: torch.clamp,
    np.concatenate: _joining(torch.cat),
    np.flatnonzero: lambda tensor: tensor.ravel().nonzero().ravel(),
    np.stack: _joining(torch.stack),
    np.tile: torch.tile,
    np.where: torch.where,
    np.zeros_like: torch.zeros_like,
}
# The constructors that take `like=`. `np.full` also passes its defaults, such as `device=None`.
_MAKERS: dict[Any, Callable[..., Tensor]] = {
    np.arange: lambda device, *ends, dtype=None: torch.arange(
        *ends, dtype=_torch_type(dtype), device=device
    ),
    np.asarray: lambda device, array, dtype=None: torch.tensor(
        array, dtype=_torch_type(dtype), device=device
    ),
    np.full: lambda device, /, length, value, dtype, **_: torch.full(
        (length,), value, dtype=_torch_type(dtype), device=device
    ),
}
