"""Every ladder ends, whatever its agents do, and start-up is not held against them."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from gopoo_env.arena import workers
from gopoo_env.arena.workers import pools
from gopoo_env.arena.workers.jobs import Job
from gopoo_env.parallel.packing import pack
from tests.support import arena_agents as agents
from tests.support.ladders import errors_of, few_resamples, small, standings  # noqa: F401

BRIEF = {"panel": "easy", "games": 2, "time_limit": 1}


@pytest.mark.skipif(not hasattr(signal, "SIGALRM"), reason="the agent blocks that signal")
def test_the_parent_stops_a_deaf_agent_and_does_not_count_start_up():
    results = small([agents.hangs_deafly, agents.SlowToLoad(3.5)], workers=1, **BRIEF)
    assert list(errors_of(results)) == ["hangs_deafly"]
    assert "time limit of 1 s" in errors_of(results)["hangs_deafly"]
    assert set(standings(results)) == {"easy", "SlowToLoad"}


def test_an_agent_that_never_loads_ends_too(monkeypatch):
    monkeypatch.setattr(pools, "START_SECONDS", 1)
    with workers.pool_of(1) as pool:
        packed = pack(agents.SlowToLoad(600), None)
        ((_, failure),) = pool.results([(0, Job(None, (packed,), 0, range(1), 1))])
    assert "too long to load" in failure.message


def test_an_agent_that_swallows_the_alarm_is_still_too_slow():
    assert "time limit of 1 s" in errors_of(small([agents.Dawdles()], **BRIEF))["Dawdles"]


def test_without_signals_a_slow_block_is_refused_at_its_end():
    with ThreadPoolExecutor(1) as thread:
        results = thread.submit(small, [agents.Dawdles()], **BRIEF).result()
    assert "time limit of 1 s" in errors_of(results)["Dawdles"]
