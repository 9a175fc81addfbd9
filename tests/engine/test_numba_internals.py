"""A release of Numba that moves what we lean on costs speed and gives a warning, and no more."""

import gc
import sys

import numba
import numpy as np
import pytest

from gopoo_env import poopyhead_v0
from gopoo_env.engine import jit
from gopoo_env.engine.bits import count_bits
from gopoo_env.engine.jit import internals
from gopoo_env.engine.jit.compiler import Kernels
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.kernels import Ints1, Ints2
from gopoo_env.engine.parallel_for import new_work_queue, parallel_for

pytestmark = pytest.mark.skipif(
    numba.config.DISABLE_JIT or numba.config.BOUNDSCHECK, reason="such runs use no internals"
)


@rule
def count_some(first, end, thread, numbers):
    for index in range(first, end):
        numbers[index] = count_bits(numbers[index])


def count_all(work_queue: Ints2, numbers: Ints1):
    parallel_for(work_queue, count_some, len(numbers), 1, numbers)


@pytest.fixture(autouse=True)
def afresh(monkeypatch, tmp_path):
    """Our modules that lean on Numba are imported again, and nothing is cached."""
    internals.fast_rules()
    internals._warn_once.cache_clear()
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    for name in ("c_api", "cache", "pipeline", "simd", "work_stealing"):
        monkeypatch.delitem(sys.modules, f"{jit.__name__}.{name}", raising=False)
        monkeypatch.delattr(jit, name, raising=False)


def counted(kernels):
    numbers = np.array([0, 5, 255], np.int64)
    kernels.compile(count_all)(new_work_queue(2), numbers)
    return numbers.tolist()


@pytest.mark.parametrize(
    ("moved", "lost"),
    [
        ("numba.core.caching.CompileResultCacheImpl", "its compile cache"),
        ("numba.core.codegen.JITCodeLibrary", "its shorter pipeline"),
        ("numba.core.registry.cpu_target", "vector instructions"),
        ("llvmlite.ir.IRBuilder.atomic_rmw", "vector instructions and threads"),
    ],
)
def test_a_kernel_still_compiles(monkeypatch, moved, lost):
    numba.njit(lambda: 0)()  # Numba's own imports and first compilation come before the move
    with monkeypatch.context() as moving:
        moving.delattr(moved)
        with pytest.warns(RuntimeWarning, match=f"cannot use {lost} with Numba"):
            assert counted(Kernels(poopyhead_v0.Game.spec)) == [0, 2, 8]


def test_a_direct_call_falls_back_on_the_checked_one(monkeypatch):
    kernels, seeds = Kernels(poopyhead_v0.Game.spec), np.zeros(1, np.uint64)
    monkeypatch.setattr(kernels.follow_seeds.__wrapped__, "get_overload", None)
    with pytest.warns(RuntimeWarning, match="cannot use direct calls"):
        kernels.unchecked("follow_seeds")(seeds)
    assert seeds == poopyhead_v0.Game.set_up().next_seeds([0])


def test_a_batch_falls_back_on_one_thread(monkeypatch):
    monkeypatch.setitem(sys.modules, f"{jit.__name__}.work_stealing", None)
    with pytest.warns(RuntimeWarning, match="cannot use threads"):
        assert internals.helper_loop.__wrapped__() is None


def test_a_batch_plays_the_same_without_any_substitute(monkeypatch):
    def play():
        batch = poopyhead_v0.batch_env(5, seed=0)
        batch.reset()
        return batch.step(np.zeros((5, 2), np.int64)).observation

    expected, spec = play(), poopyhead_v0.Game.spec
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", True)
    monkeypatch.setitem(vars(spec), "kernels", Kernels(spec))
    assert np.array_equal(play(), expected)


@pytest.mark.parametrize("moved", ["types.Object", "core.pythonapi.PythonAPI.list_new"])
def test_a_game_runs_as_plain_python_without_the_c_api(monkeypatch, moved):
    game = poopyhead_v0.Game(seed=0)
    record, legal = bytearray(game.record()), game.legal_actions(1)
    with monkeypatch.context() as moving:
        moving.delattr(f"numba.{moved}")
        with pytest.warns(RuntimeWarning, match="cannot use Python's C API"):
            kernels = Kernels(game.spec)
            assert kernels.list_legal_one(record, 1) == legal
    assert np.array_equal(
        kernels.observe_one(record, 1, game.setup.full.scale)[0], game.observe(1)[0]
    )


def test_compiling_leaves_the_garbage_collector_on():
    assert counted(Kernels(poopyhead_v0.Game.spec)) == [0, 2, 8]
    assert gc.isenabled()
