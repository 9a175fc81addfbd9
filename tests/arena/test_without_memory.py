"""Under `memory=False`, no measured agent gets the fields that it leaves out."""

from dataclasses import replace

import numpy as np
import pytest

from gopoo_env import evaluate, load_agent
from gopoo_env.agents import Policy
from gopoo_env.agents.networks.expert import FOLDER, shipped_weights
from gopoo_env.agents.networks.exporting import real_positions
from gopoo_env.agents.networks.weights import Weights
from gopoo_env.games import set_up
from tests.support.arena import same_games
from tests.support.ladders import errors_of, few_resamples, small  # noqa: F401

OPTIONS = {"memory": False, "max_cycles": 30}
SETUP = set_up("gopoo", **OPTIONS)
FILE = FOLDER / "expert-v0-gopoo-2.safetensors"


class Notes(Policy):
    def __init__(self, name):
        super().__init__(name, SETUP)
        self.sizes = set()

    def compute_probabilities(self, vectors, masks):
        self.sizes.add(vectors.shape[1])
        return masks / masks.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("agent", ["normal", "smart", "smart-v0", "expert", "search@4", FILE])
def test_an_agent_that_reads_them_can_only_be_an_opponent(agent):
    with pytest.raises(ValueError, match="memory=False leaves out"):
        evaluate(agent, games=2, options=OPTIONS)
    assert evaluate("easy", agent, games=2, options=OPTIONS).opponent_illegal == 0


@pytest.mark.parametrize("name", SETUP.spec.bots)
def test_a_bot_says_truly_whether_it_reads_them(name):
    bot, (observations, masks) = load_agent(name), real_positions(SETUP.fully_observed())
    blank = observations * (np.arange(SETUP.full.size) < SETUP.observed.size)
    changes = (bot.probabilities(observations, masks) != bot.probabilities(blank, masks)).any()
    assert bot.remembers == changes


@pytest.mark.parametrize("greedy", [False, True])
def test_an_agent_that_never_reads_them_plays_the_same_games(greedy, tmp_path):
    weights = replace(shipped_weights("expert-v0", "gopoo", 2), **Weights.purpose(SETUP))
    weights.save(tmp_path / "without.safetensors")
    for agent in ("easy", tmp_path / "without.safetensors"):
        cut, full = (
            evaluate(agent, games=20, options=OPTIONS | {"memory": memory}, greedy=greedy)
            for memory in (False, True)
        )
        assert same_games(cut, full)


def test_in_a_ladder_the_panel_keeps_them_on_both_sides_and_an_entrant_on_neither():
    entrant, reference = Notes("entrant"), Notes("reference")
    results = small([entrant, "expert"], panel=[reference, "normal"], options=OPTIONS, games=2)
    assert entrant.sizes == {SETUP.observed.size} and reference.sizes == {SETUP.full.size}
    assert [*errors_of(results)] == ["expert"] and "memory=False" in errors_of(results)["expert"]
