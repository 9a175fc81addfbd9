"""Launches a game's kernels on a GPU, on PyTorch's current CUDA stream."""

import functools
from collections.abc import Sequence
from typing import Any

from gopoo_env._extras import needs_extra
from gopoo_env.games.spec import GameSpec

with needs_extra("cuda", 'device="cuda"'):
    import torch
    from cuda import core

    from gopoo_env.envs.cuda.compiler import Compiler, parameters

BLOCK = 128  # threads


class Gpu:
    """Everything that needs real hardware is in this class."""

    def __init__(self, spec: GameSpec, device: torch.device, write_features: Any = None) -> None:
        major, minor = torch.cuda.get_device_capability(device)
        self.device = device
        self._core = core.Device(device.index)
        self._compiler = Compiler(spec, f"sm_{major}{minor}", write_features)
        self._kernels: dict[str, Any] = {}
        self._streams: dict[int, Any] = {}

    def launch(self, name: str, threads: int, *arguments: Any) -> None:
        """Queues a kernel on PyTorch's current stream, and returns without waiting for it."""
        # The compiler's own launcher would work out every array's type anew at each launch.
        with torch.cuda.device(self.device):
            self._core.set_current()
            if name not in self._kernels:
                symbol, cubin = self._compiler.machine_code(name)
                self._kernels[name] = core.ObjectCode.from_cubin(cubin).get_kernel(symbol)
            handle = torch.cuda.current_stream().cuda_stream
            if handle not in self._streams:
                self._streams[handle] = core.Stream.from_handle(handle)
            grid = core.LaunchConfig(grid=blocks_for(threads), block=BLOCK)
            core.launch(self._streams[handle], grid, self._kernels[name], *words(name, arguments))


@functools.cache
def gpu_for(spec: GameSpec, device: torch.device, write_features: Any = None) -> Gpu:
    return Gpu(spec, device, write_features)


def find_device(name: str) -> torch.device:
    """The GPU that "cuda" or "cuda:N" names, or an error that says why there is none."""
    if not torch.cuda.is_available():
        cause = "none was found" if torch.version.cuda else "this PyTorch was built without CUDA"
        raise NoGpuError(
            f'device="{name}" needs an NVIDIA GPU that PyTorch can use, but {cause}. '
            'Check nvidia-smi and your PyTorch build, or use device="cpu"'
        )
    _, _, number = name.partition(":")
    index, count = int(number or torch.cuda.current_device()), torch.cuda.device_count()
    if index >= count:
        raise NoGpuError(f'there is no "{name}": the GPUs here are cuda:0 to cuda:{count - 1}')
    return torch.device("cuda", index)


class NoGpuError(RuntimeError, ValueError):
    """The requested GPU does not exist. Either the machine or the option may be at fault."""


def blocks_for(threads: int) -> int:
    return -(-threads // BLOCK)


def words(name: str, arguments: Sequence[Any]) -> list[int]:
    """A kernel's arguments as 64-bit words. MLIR passes an array as a memref descriptor."""
    flat: list[int] = []
    for (element, dimensions), argument in zip(_parameters(name), arguments, strict=True):
        if not dimensions:
            flat.append(argument)
            continue
        address = argument.data_ptr()
        if element == "state":  # each row of words is one record
            flat += (address, address, 0, argument.shape[0], 1)
        else:
            flat += (address, address, 0, *argument.shape, *argument.stride())
    return flat


_parameters = functools.cache(parameters)
