"""Games are independent, and workers change no result, wherever an agent keeps its randomness."""

from contextlib import nullcontext

import numpy as np
import pytest

from gopoo_env import evaluate
from gopoo_env.agents.adapters import ActAdapter
from gopoo_env.arena import evaluation
from gopoo_env.arena.workers import pool_of
from gopoo_env.show import play_games
from tests.support.arena import same_games
from tests.support.random_agents import SEEDABLE, SHARED, Draws, Keyed, MakesItLate, OfItsModule

MATCH = {"game": "poopyhead", "games": 120, "options": {"rounds": 1}}


@pytest.fixture(scope="module")
def workers(tmp_path_factory):
    """Two workers for all these tests, and the file of draws."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DRAWS", str(draws := tmp_path_factory.mktemp("draws") / "draws"))
        patch.setattr(ActAdapter, "block_size", 10)
        with pool_of(2) as pool:
            patch.setattr(
                evaluation, "pool_of", lambda n, _: nullcontext(pool) if n else pool_of(0)
            )
            yield draws


def share_of_new_draws(path):
    """The trial before the games repeats a few on purpose."""
    draws = np.fromfile(path)
    path.unlink()
    return len(np.unique(draws)) / len(draws)


@pytest.mark.parametrize("make", SEEDABLE.values(), ids=SEEDABLE)
def test_an_agents_generator_is_seeded_alike_with_and_without_workers(make, workers, caplog):
    shared = evaluate(make(), against=make(), **MATCH, workers=2)
    assert share_of_new_draws(workers) > 0.75 and not caplog.records
    assert same_games(shared, evaluate(make(), against=make(), **MATCH))
    assert share_of_new_draws(workers) == 1


@pytest.mark.parametrize("make", [Keyed, MakesItLate])
def test_an_agent_with_other_state_is_not_copied(make, workers, caplog):
    shared = evaluate(make(), against="random", **MATCH, workers=2)
    assert share_of_new_draws(workers) > 0.75 and "plays in this process" in caplog.text
    assert same_games(shared, evaluate(make(), against="random", **MATCH))
    workers.unlink()


@pytest.mark.needs("torch")
def test_a_torch_generator_is_seeded(workers):
    import torch

    def agent():
        generator = torch.Generator()
        generator.seed()
        return Draws(lambda: float(torch.rand(1, generator=generator, dtype=torch.float64)))

    assert same_games(evaluate(agent(), **MATCH), evaluate(agent(), **MATCH))
    workers.unlink()


def test_the_seed_decides_and_the_generator_is_put_back(workers):
    before = SHARED.bit_generator.state
    first, again, other = (
        list(play_games([OfItsModule(), Draws(np.random.rand)], "poopyhead", 2, seed, rounds=1))
        for seed in (0, 0, 1)
    )
    assert first == again != other and SHARED.bit_generator.state == before
    workers.unlink()
