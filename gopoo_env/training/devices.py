"""Where a run computes, and with how many threads."""

import functools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import torch
from llvmlite.binding import get_host_cpu_features

from gopoo_env.agents.blas import one_blas_thread
from gopoo_env.envs.thread_pool import all_cores
from gopoo_env.training.settings import Settings

Map = Callable[[Callable[[Any], Any], Iterable[Any]], list[Any]]


def choose_device(settings: Settings) -> torch.device:
    if settings.device != "cuda":  # no measurement yet shows that a GPU is faster
        return torch.device("cpu")
    if problem := gpu_problem():
        raise ValueError(f"device is cuda, but {problem}; use --device cpu")
    return torch.device("cuda")


def gpu_problem() -> str:
    """`is_available` is also true of a card that this PyTorch has no kernels for."""
    if not torch.cuda.is_available():
        return "PyTorch finds no GPU"
    try:
        square = torch.ones(2, 2, device="cuda")
        (square @ square).relu().sum().item()
    except (RuntimeError, AssertionError) as error:
        return f"PyTorch cannot use the GPU ({str(error).splitlines()[0]})"
    return ""


def uses_bfloat16(settings: Settings) -> bool:
    if settings.precision != "auto":
        return settings.precision == "bfloat16"
    return settings.device != "cuda" and cpu_has_bfloat16()


@functools.cache
def cpu_has_bfloat16() -> bool:
    """Without these instructions PyTorch emulates it, far more slowly than float32."""
    try:
        return bool(get_host_cpu_features().get("avx512bf16"))
    except RuntimeError:  # LLVM does not know this CPU
        return False


def shares_of(settings: Settings) -> int:
    """Work is cut into the same shares for one thread as for two, so the weights are the same."""
    return max(2, settings.threads or 2)


def in_turn(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    return list(map(function, items))


@contextmanager
def thread_map(settings: Settings, cores: int | None = None) -> Iterator[Map]:
    """A `map` on the run's threads. Each does whole pieces of work, on one core.

    PyTorch's own threads split each matrix product instead. Our products are too small for that,
    and those threads stall each other on a busy machine.
    """
    threads, before = settings.threads or min(2, cores or all_cores()), torch.get_num_threads()

    def on_threads(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        first, *rest = items
        later = [helpers.submit(function, item) for item in rest]
        return [function(first), *(result.result() for result in later)]

    torch.set_num_threads(1)
    try:
        with one_blas_thread(), ThreadPoolExecutor(max(threads - 1, 1)) as helpers:
            yield on_threads if threads > 1 else in_turn
    finally:
        torch.set_num_threads(before)
