"""Small ladders. A test module takes the fixture by importing it, with a `noqa`."""

import pytest

from gopoo_env.arena import run_ladder
from gopoo_env.arena.ladder import ratings

SMALL = {"game": "gopoo", "num_players": 2, "games": 20, "panel": ["easy", "normal"], "workers": 0}
SMALL_FLAGS = ["--game", "gopoo", "--players", 2, "--games", 20, "--workers", 0]
SMALL_FLAGS += ["--panel", "easy", "--panel", "normal"]


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(ratings, "RESAMPLES", 40)


def small(entrants=(), out=None, **changes):
    return run_ladder(entrants, out, **SMALL | changes)


def standings(results):
    return {row["agent"]: row for row in results["tables"][0]["standings"]}


def errors_of(results):
    return {row["agent"]: row["error"] for row in results["tables"][0]["broken"]}
