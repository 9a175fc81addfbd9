"""The threads that share a batch's tables."""

import threading
import time

import numpy as np
import pytest

from gopoo_env import poopyhead_v0
from gopoo_env.envs.batch import MANY_RANDOM_ACTIONS
from gopoo_env.envs.threads import Crew
from tests.support.processes import python


def add_one(first, end, counts):
    counts[first:end] += 1


@pytest.mark.parametrize("threads", [2, 7])
def test_every_table_is_done_once_whether_the_helpers_watch_or_sleep(threads):
    crew, counts = Crew(threads), np.zeros(2003, int)
    for run in range(1, 200):
        crew.run(add_one, len(counts), counts)
        assert (counts == run).all()
        time.sleep(0.005 if run % 20 == 0 else 0)


def test_a_helpers_error_reaches_the_caller():
    def fails_in_the_second_share(first, end):
        if first:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        Crew(2).run(fails_in_the_second_share, 1000)


def test_after_an_interrupted_run_the_next_still_waits_for_its_helper():
    def interrupted(first, end):
        if not first:
            raise KeyboardInterrupt

    def slow_in_the_second_share(first, end, counts):
        time.sleep(0.05 if first else 0)
        add_one(first, end, counts)

    crew, counts = Crew(2), np.zeros(1000, int)
    with pytest.raises(KeyboardInterrupt):
        crew.run(interrupted, len(counts))
    crew.run(slow_in_the_second_share, len(counts), counts)
    assert counts.all()


def test_closing_ends_the_threads():
    crew, used = Crew(3), set()
    crew.run(lambda first, end: used.add(threading.current_thread()), 1000)
    crew.close()
    helpers = used - {threading.current_thread()}
    for helper in helpers:
        helper.join(60)
    assert [helper.is_alive() for helper in helpers] == [False, False]


def test_shared_random_actions_are_those_of_one_thread():
    def actions(threads):
        batch = poopyhead_v0.batch_env(MANY_RANDOM_ACTIONS // 2 + 1, seed=0, threads=threads)
        batch.reset()
        return batch.bot_actions("random")

    assert actions(1).any()
    assert np.array_equal(actions(1), actions(3))


def test_importing_a_game_does_not_import_numba():
    code = "import sys, gopoo_env.gopoo_v0; print('numba' in sys.modules)"
    output, _ = python("-c", code)
    assert output.strip() == "False"
