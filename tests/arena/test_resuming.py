"""Saved games are reused for the very agent that played them, and for no other."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gopoo_env import load_agent
from gopoo_env.agents.spec import load
from gopoo_env.arena import read_results
from gopoo_env.arena.ladder.schedule import load_block
from gopoo_env.games import set_up
from tests.support import arena_agents as agents
from tests.support.ladders import few_resamples, small, standings  # noqa: F401

SAMPLE = Path(__file__).parents[1] / "samples/ladder_block_format_1.npz"


def blocks_played(entrants, out, stop_after=None, **changes):
    """Runs a small ladder, interrupted if asked. Progress is called once for each new block."""
    calls = []

    def progress(done, total):
        calls.append(done)
        if len(calls) == stop_after:
            raise KeyboardInterrupt

    if stop_after:
        with pytest.raises(KeyboardInterrupt):
            small(entrants, out, progress=progress, **changes)
    else:
        small(entrants, out, progress=progress, **changes)
    return len(calls)


class Versioned(agents.FirstLegal):
    def __init__(self, identity):
        self.identity = identity


def test_it_resumes_after_an_interruption(tmp_path):
    entrants = [Versioned("1")]
    blocks_played(entrants, tmp_path, stop_after=6)
    assert not (tmp_path / "ladder.json").exists()
    damaged = next((tmp_path / ".games").iterdir())
    damaged.write_bytes(damaged.read_bytes()[:-40])
    assert blocks_played(entrants, tmp_path) == 9 - 6 + 1
    assert read_results(tmp_path / "ladder.json") == small(entrants)


def test_code_without_an_identity_is_always_played_again(tmp_path, caplog):
    entrants = [agents.FirstLegal()]
    blocks_played(entrants, tmp_path, stop_after=8)
    assert [blocks_played(entrants, tmp_path) for _ in range(2)] == [9 - 4, 9 - 4]
    assert "FirstLegal is Python code with no `identity`" in caplog.text
    assert standings(read_results(tmp_path / "ladder.json"))["FirstLegal"]["sha256"] is None


def test_an_owners_identity_decides_what_is_played_again(tmp_path):
    assert [blocks_played([Versioned(version)], tmp_path) for version in "112"] == [9, 0, 5]


def test_two_agents_with_the_same_identity_never_share_games(tmp_path):
    class Nth:
        identity = "1"

        def __init__(self, last):
            self.last = last

        def act(self, observations, masks):
            return masks.shape[1] - 1 - masks[:, ::-1].argmax(1) if self.last else masks.argmax(1)

    entrants = {"first": Nth(False), "last": Nth(True)}
    assert small(entrants, tmp_path) == small(entrants)


def test_any_python_agent_can_declare_an_identity():
    def first(observation, mask): ...

    def second(observation, mask): ...

    own, identities = [first, second, load_agent("easy"), load_agent("expert").networks[2]], set()
    for version in "12":
        for agent in own:
            agent.identity = version
            identities.add(load(agent, set_up("gopoo")).identity)
    assert len(identities - {None}) == 8


def test_other_conditions_are_played_again(tmp_path):
    assert blocks_played([], tmp_path) == 4
    assert blocks_played([], tmp_path) == 0
    for change in ({"fresh": True}, {"seed": 1}, {"games": 22}, {"num_players": 3}):
        assert blocks_played([], tmp_path, **change) == 4


def test_a_file_that_changed_is_played_again(tmp_path):
    path, networks = tmp_path / "agent.safetensors", load_agent("expert").networks
    settings = {"panel": "easy", "games": 2}
    counts = []
    for seats in (2, 2, 3):
        networks[seats].weights.save(path)
        counts.append(blocks_played([path.with_suffix("")], tmp_path, **settings))
    assert counts == [4, 0, 3]


def test_another_object_under_the_same_name_is_played_again(tmp_path):
    def played(level, **more):
        return blocks_played({"mine": load_agent(level)}, tmp_path, **more)

    played("easy", stop_after=8)
    assert played("smart") == 5
    assert read_results(tmp_path / "ladder.json") == small({"mine": load_agent("smart")})


def test_only_names_and_weights_files_have_an_identity_of_their_own(tmp_path):
    setup, expert = set_up("gopoo"), load_agent("expert")
    for name in "ab":
        expert.networks[2].weights.save(tmp_path / f"{name}.safetensors")
    replace(expert.networks[2].weights, temperature=3.0).save(tmp_path / "c.safetensors")
    a, b, c = (load(tmp_path / name, setup).identity for name in "abc")
    smart, v1, v0 = (load(name, setup).identity for name in ("smart", "smart-v1", "smart-v0"))
    assert a == b and smart == v1 and len({a, c, v1, v0, None}) == 5
    live = expert, load_agent(tmp_path / "a"), "tests.support.arena_agents:FirstLegal"
    assert [load(agent, setup).identity for agent in live] == [None] * 3


def test_a_block_of_format_1_opens_and_no_damage_to_it_goes_unseen(tmp_path):
    whole, data = load_block(SAMPLE, (10, 2)), SAMPLE.read_bytes()
    assert whole.won.shape == (10, 2) and whole.play_stats.any()
    assert load_block(SAMPLE, (11, 2)) is None
    for place in range(0, len(data), 7):
        damaged = bytearray(data)
        damaged[place] ^= 0x10
        (tmp_path / "block.npz").write_bytes(damaged)
        block = load_block(tmp_path / "block.npz", (10, 2))
        assert block is None or all(map(np.array_equal, block, whole))
