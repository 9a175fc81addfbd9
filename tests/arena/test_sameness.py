"""Two agents count as one only if that is known, whatever they are called."""

import pickle
import shutil
import threading

import gymnasium
import numpy as np
import pytest

from gopoo_env import evaluate, load_agent
from gopoo_env.agents.networks.expert import FOLDER
from gopoo_env.arena import compare
from gopoo_env.show import play_games, read_replays, record, review_games
from tests.support.arena import gopoo

MATCH = {"game": "poopyhead", "games": 6, "options": {"rounds": 1}}


class Prefers:
    def __init__(self, sign=1):
        self.sign, self.calls, self.generator = sign, 0, np.random.default_rng()

    def act(self, observations, masks):
        self.calls += 1
        return (masks * (20 + self.sign * np.arange(masks.shape[1]))).argmax(axis=1)


def against(opponent, agent="easy"):
    return evaluate(agent, opponent, **MATCH)


def test_compare_takes_one_unchanged_object_name_or_network(tmp_path):
    opponent, path = Prefers(), FOLDER / "expert-v0-poopyhead-2.safetensors"
    shutil.copy(path, tmp_path / "copy.safetensors")
    for first, second in [
        (opponent, opponent),
        (f"{__name__}:Prefers", f"{__name__}:Prefers"),
        ("smart", load_agent("smart-v0", "poopyhead")),
        ("expert", load_agent("expert", "poopyhead")),
        (path, tmp_path / "copy.safetensors"),
    ]:
        stored = pickle.loads(pickle.dumps(against(first)))
        assert compare(stored, against(second, "normal")).games == 6


def test_compare_refuses_opponents_that_only_share_a_name(tmp_path):
    changed, locked, path = Prefers(), Prefers(), tmp_path / "agent.safetensors"
    locked.lock = threading.Lock()
    impostor = Prefers()
    impostor.name = "smart-v1"

    def retrain():
        changed.sign = -1
        return changed

    def weights(version):
        return shutil.copy(FOLDER / f"expert-v{version}-poopyhead-2.safetensors", path)

    for first, second in [
        (Prefers, lambda: Prefers(-1)),
        (lambda: changed, retrain),
        (lambda: locked, lambda: locked),
        (lambda: lambda _, mask: mask.argmax(), lambda: lambda _, mask: np.flatnonzero(mask)[-1]),
        (lambda: "smart-v1", lambda: impostor),
        (lambda: weights(0), lambda: weights(1)),
    ]:
        with pytest.raises(ValueError, match="not known to be one agent"):
            compare(against(first()), against(second()))
    locked.identity = "first version"
    assert compare(against(locked), against(locked)).difference == 0


def test_a_verdict_says_which_of_two_namesakes_it_means():
    text = str(compare(against("easy", Prefers(1)), against("easy", Prefers(-1))))
    assert "the first Prefers less the second Prefers" in text


def test_the_command_compares_against_python_code(capsys):
    flags = "--game", "poopyhead", "--games", 2, "--against", f"{__name__}:Prefers"
    code, out, _ = gopoo(capsys, "eval", "easy", "--compare", "normal", *flags)
    assert code == 0 and "easy less normal" in out


def test_recordings_give_namesakes_names_of_their_own(tmp_path):
    one, other, path = Prefers(1), Prefers(-1), tmp_path / "games.jsonl"
    report = evaluate(one, other, **MATCH, record=path)
    assert report.permanent_names == ("Prefers", "Prefers (2)")
    outcomes = review_games(path).summaries[0]["outcomes"]
    assert (outcomes["won"], outcomes["lost"]) == (report.won.sum(), (~report.won).sum())

    (replay,) = play_games([one, other, one, "easy"], "poopyhead", rounds=1)
    assert replay.players == ("Prefers", "Prefers (2)", "Prefers", "easy")

    one.name = other.name = "learner"
    env = gymnasium.make(
        "Poopyhead-v0", num_players=3, opponents=[one, other], seat=1, max_cycles=1
    )
    record(env, tmp_path / "env.jsonl").reset(seed=0)
    env.step(0)
    (replay,) = read_replays(tmp_path / "env.jsonl")
    assert replay.players == ("learner (3)", "learner", "learner (2)")
