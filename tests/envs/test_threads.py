"""The threads that share a batch's tables."""

import multiprocessing
import sys
import threading
import time

import numba
import numpy as np
import pytest

from gopoo_env import gopoo_v0, poopyhead_v0
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.kernels import Int, Ints1, Ints2
from gopoo_env.engine.parallel_for import parallel_for
from gopoo_env.envs import thread_pool as threads
from gopoo_env.envs.thread_pool import ThreadPool
from tests.support.processes import python

compiled_only = pytest.mark.skipif(
    numba.config.DISABLE_JIT or numba.config.BOUNDSCHECK, reason="such runs use one thread"
)


@pytest.fixture(autouse=True)
def many_cores(monkeypatch):
    monkeypatch.setattr(threads, "all_cores", lambda: 8)


@rule
def add_one(first, end, thread, job):
    counts, workers = job
    for index in range(first, end):
        counts[index] += 1
        workers[index] = thread


def count_all(work_queue: Ints2, grain: Int, counts: Ints1, workers: Ints1):
    parallel_for(work_queue, add_one, len(counts), grain, (counts, workers))


@pytest.fixture(scope="module")
def kernel():
    return poopyhead_v0.Game.spec.kernels.compile(count_all)


@pytest.mark.parametrize("count", [2, 7])
def test_every_table_is_done_once_whether_the_helpers_watch_or_sleep(kernel, count):
    pool, counts, workers = ThreadPool(count), *np.zeros((2, 2003), np.int64)
    for run in range(1, 2000):
        kernel(pool.work_queue(len(counts)), 1 + run % 300, counts, workers)
        assert (counts == run).all()
        time.sleep(0.005 if run % 200 == 0 else 0)


@compiled_only
def test_a_helper_takes_part_and_wakes_again(kernel):
    pool, counts, workers = ThreadPool(2), *np.zeros((2, 200_000), np.int64)
    for _ in range(2):
        deadline, workers[:] = time.monotonic() + 60, 0
        while not workers.any() and time.monotonic() < deadline:
            kernel(pool.work_queue(len(counts)), 16, counts, workers)
        assert workers.any()
        time.sleep(0.05)


@compiled_only
def test_closing_ends_the_threads():
    pool, before = ThreadPool(3), set(threading.enumerate())
    pool.work_queue(1000)
    helpers = set(threading.enumerate()) - before
    pool.close()
    for helper in helpers:
        helper.join(60)
    assert [helper.is_alive() for helper in helpers] == [False, False]


@pytest.mark.parametrize("module", [gopoo_v0, poopyhead_v0])
def test_threads_change_no_result_and_a_rejected_action_changes_no_table(module):
    options = {"seed": 0, "num_players": 3, "max_cycles": 9}
    one, three = (module.batch_env(2501, threads=count, **options) for count in (1, 3))
    step = one.reset()
    three.reset()
    for level in ["random", "easy"] * 15:
        actions = one.bot_actions(level)
        assert np.array_equal(actions, three.bot_actions(level))
        for mistake in (step.action_mask[-1, -1].argmin(), -1, 256 + actions[-1, -1]):
            wrong = actions.copy()
            wrong[-1, -1] = mistake
            with pytest.raises(ValueError, match="2500"):
                three.step(wrong)
        step = one.step(actions)
        assert all(map(np.array_equal, step, three.step(actions)))


@pytest.mark.parametrize(
    ("module", "options"),
    [(gopoo_v0, {}), (gopoo_v0, {"memory": False}), (poopyhead_v0, {"num_players": 3})],
)
def test_writing_past_the_cache_changes_no_result(module, options, monkeypatch):
    def observations(cache_bytes):
        monkeypatch.setattr("gopoo_env.envs.batch.cache_bytes", lambda: cache_bytes)
        batch = module.batch_env(1027, seed=0, threads=2, **options)
        batch.reset()
        assert batch._batch.outgrows_cache == (cache_bytes == 0)
        return [batch.step(batch.bot_actions("random")).observation for _ in range(5)]

    assert np.array_equal(observations(0), observations(np.inf))


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_batch_steps_without_its_parents_threads():
    batch = poopyhead_v0.batch_env(1024, seed=0, threads=2)
    batch.reset()
    batch.step(batch.bot_actions("random"))
    child = multiprocessing.get_context("fork").Process(
        target=lambda: batch.step(batch.bot_actions("random")), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_importing_a_game_does_not_import_numba():
    code = "import sys, gopoo_env.gopoo_v0; print('numba' in sys.modules)"
    output, _ = python("-c", code)
    assert output.strip() == "False"
