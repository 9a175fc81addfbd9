"""Saved games are reused for the very agent that played them, and for no other."""

import functools
import random
import threading
from pathlib import Path

import numpy as np
import pytest

from gopoo_env import load_agent
from gopoo_env.arena import read_results
from gopoo_env.arena.fingerprint import fingerprint
from gopoo_env.arena.ladder import entrants
from gopoo_env.arena.ladder.saved import load_block
from tests.support import arena_agents as agents
from tests.support.ladders import few_resamples, small  # noqa: F401
from tests.support.processes import python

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


def test_it_resumes_after_an_interruption(tmp_path):
    entrants = [agents.FirstLegal()]
    blocks_played(entrants, tmp_path, stop_after=6)
    assert not (tmp_path / "ladder.json").exists()
    damaged = next((tmp_path / ".games").iterdir())
    damaged.write_bytes(damaged.read_bytes()[:-40])
    assert blocks_played(entrants, tmp_path) == 9 - 6 + 1
    assert read_results(tmp_path / "ladder.json") == small(entrants)


def test_a_finished_run_keeps_only_games_that_cannot_go_stale(tmp_path):
    entrants = [agents.FirstLegal()]
    assert [blocks_played(entrants, tmp_path) for _ in range(2)] == [9, 9 - 4]
    assert blocks_played([], tmp_path) == 0
    for change in ({"fresh": True}, {"seed": 1}, {"games": 22}, {"num_players": 3}):
        assert blocks_played([], tmp_path, **change) == 4


def test_an_agent_that_changed_is_played_again(tmp_path, monkeypatch):
    path, networks = tmp_path / "agent.safetensors", load_agent("expert").networks
    settings = {"panel": "easy", "games": 2}
    counts = []
    for seats in (2, 2, 3):
        networks[seats].weights.save(path)
        counts.append(blocks_played([path.with_suffix("")], tmp_path, **settings))
    assert counts == [4, 0, 3]

    monkeypatch.syspath_prepend(tmp_path)
    source = tmp_path / "edited_agent.py"
    source.write_text("def act(observation, mask): return int(mask.argmax())")
    blocks_played(["edited_agent:act"], tmp_path, stop_after=2, **settings)
    source.write_text(source.read_text() + "  # edited")
    assert blocks_played(["edited_agent:act"], tmp_path, **settings) == 3


def test_another_object_under_the_same_name_is_played_again(tmp_path):
    def played(level, **more):
        return blocks_played({"mine": load_agent(level)}, tmp_path, **more)

    played("easy", stop_after=8)
    assert played("smart") == 5
    assert read_results(tmp_path / "ladder.json") == small({"mine": load_agent("smart")})
    played("expert", stop_after=4)
    assert played("expert") == 1


class Holder(agents.FirstLegal):
    def __init__(self, held):
        self.held = held


def closure(value):
    return lambda observation, mask: value


def from_a_notebook(source):
    cell = {"__name__": "__main__"}
    exec(source, cell)
    return cell["agent"]


def layer(bias):
    torch = pytest.importorskip("torch")
    made = torch.nn.Linear(2, 1)
    made.load_state_dict({"weight": torch.ones(1, 2), "bias": torch.full([1], bias)})
    return made


@pytest.mark.parametrize(
    "make",
    [
        Holder,
        closure,
        lambda n: functools.partial(closure, n),
        lambda n: Holder(n).act,
        lambda n: Holder({"weights": np.full(5000, n), "lock": threading.Lock()}),
        lambda n: Holder({("a", n), "b"}),
        lambda n: Holder(np.random.default_rng(n)),
        lambda n: Holder(random.Random(n)),
        lambda n: Holder(layer(float(n))),
        lambda n: Holder(functools.cache(closure(n))),
        lambda n: from_a_notebook(f"agent = lambda observation, mask: {n}"),
        lambda n: from_a_notebook(f"TABLE = [{n}]\nagent = lambda observation, mask: TABLE[0]"),
        lambda n: from_a_notebook(f"class A:\n def act(self, o, m): return {n}\nagent = A()"),
    ],
)
def test_agents_differ_by_their_code_and_their_state(make):
    first, again, other = (fingerprint(make(n)) for n in (1, 1, 2))
    assert first == again and first.digest != other.digest and not first.hidden


@pytest.mark.needs("sb3_contrib")
def test_a_live_model_is_known_by_its_weights():
    from sb3_contrib import MaskablePPO

    from gopoo_env.sb3 import make_vec_env

    models = (MaskablePPO("MlpPolicy", make_vec_env("GoPoo-v0"), seed=n) for n in (1, 1, 2))
    first, again, other = (fingerprint(load_agent(model)) for model in models)
    assert first == again and first.digest != other.digest and not first.hidden


def test_a_file_that_it_reads_only_as_it_plays_counts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    agent = from_a_notebook("def agent(o, m):\n import lazy_part\n return open('w.txt')")
    digests = set()
    for name, text in [("w.txt", "1"), ("w.txt", "2"), ("lazy_part.py", ""), ("lazy_part.py", "#")]:
        Path(name).write_text(text)
        monkeypatch.syspath_prepend(tmp_path)  # which also clears the importer's caches
        digests.add(fingerprint(agent).digest)
    assert len(digests) == 4


def test_an_agent_has_one_fingerprint_in_every_process():
    script = (
        "from gopoo_env.arena.fingerprint import fingerprint\n"
        "from tests.support.arena_agents import OwnDice\n"
        "agent = OwnDice(); agent.words = {'a', 'b', 'c', 'd'}; print(fingerprint(agent))"
    )
    assert len({python("-c", script, PYTHONHASHSEED=seed)[0] for seed in "12"}) == 1


def test_an_agent_that_cannot_be_looked_into_is_never_taken_for_itself(tmp_path, caplog):
    class Session:
        def __reduce_ex__(self, protocol):
            raise TypeError("its weights are in another language's memory")

    blocks_played([Holder(Session())], tmp_path, stop_after=8)
    assert blocks_played([Holder(Session())], tmp_path) == 5
    assert "Holder holds a " in caplog.text


def test_a_file_that_changes_while_it_is_read_is_refused(tmp_path, monkeypatch):
    path, networks = tmp_path / "agent.safetensors", load_agent("expert").networks
    networks[2].weights.save(path)
    load = entrants.agent_for

    def load_as_a_trainer_saves(source, *arguments):
        if source == str(path):
            networks[3].weights.save(path)
        return load(source, *arguments)

    monkeypatch.setattr(entrants, "agent_for", load_as_a_trainer_saves)
    with pytest.raises(ValueError, match="changed while it was read"):
        small([path])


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
