"""Evaluations and snapshots during a run, and running it again."""

import json

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gopoo_env import __version__, evaluate, load_agent, training
from gopoo_env.cli import main
from gopoo_env.training import Settings
from gopoo_env.training.runs.evaluator import Evaluator
from tests.support.training import TINY

QUICK = TINY | {"game": "poopyhead", "options": {"rounds": 1}}


def gopoo(*arguments):
    with pytest.raises(SystemExit) as ending:
        main(list(map(str, arguments)))
    return ending.value.code


@pytest.mark.parametrize("network", ["mlp", "gru"])
def test_evaluations_and_snapshots_leave_the_weights_as_they_were(network, tmp_path):
    def first_legal(observation, mask):
        return mask.argmax()

    recipe = QUICK | {"steps": 6000, "league": {"self": 1}, "network": network, "players": [2, 3]}
    plain = training.train(Settings(**recipe), tmp_path / "plain")
    recipe |= {"eval_against": ["easy", first_legal], "eval_every": 1500, "eval_games": 12}
    watched = training.train(Settings(**recipe, snapshot_every=1500), tmp_path / "watched")
    assert watched.read_bytes() == plain.read_bytes()

    lines = [line for line in training.read_metrics(watched.parent) if "eval_seconds" in line]
    assert len(lines) >= 2 and lines[-1]["steps"] >= 6000
    assert all(line["eval_games/easy"] == 12 for line in lines)
    assert all(0 <= line["eval_win_rate/<first_legal>"] <= 1 for line in lines)
    board = EventAccumulator(str(watched.parent / "tensorboard")).Reload()
    assert len(board.Scalars("eval_win_rate/easy")) == len(lines)
    snapshots = sorted(watched.parent.glob("snapshots/*"))
    assert [int(path.stem) for path in snapshots[:2]] == [line["steps"] for line in lines[:2]]
    assert len({load_agent(path, "poopyhead").weights.checksum() for path in snapshots}) >= 2


@pytest.mark.parametrize("memory", [True, False])
def test_an_evaluation_is_of_the_agent_that_is_saved(memory, tmp_path):
    recipe = TINY | {"eval_against": "easy", "eval_games": 600, "options": {"memory": memory}}
    agent = training.train(Settings(steps=1, **recipe), tmp_path)
    (line,) = training.read_metrics(tmp_path)
    report = evaluate(agent, "easy", games=600, options={"memory": memory})
    assert line["eval_win_rate/easy"] == pytest.approx(report.win_rate, abs=0.09)


def test_by_default_evaluations_keep_to_their_share_of_the_time(monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: clock)
    clock, measured = 0.0, 0
    evaluator = Evaluator(Settings(), {}, 0)
    for update in range(1, 601):
        clock += 1
        if evaluator.is_due(40_000 * update, update / 600):
            clock, measured = clock + 2, measured + 1  # however few the games
            evaluator.note(40_000 * update, update / 600, seconds=2)
    assert measured >= 8 and (evaluator.seconds + 2) / 600 < 0.05
    assert [*Settings().evaluated] == ["smart"] and not Settings(against="search").evaluated


def test_a_timed_run_that_was_resumed_and_extended_is_repeated_exactly(tmp_path):
    first = tmp_path / "first"
    training.train(Settings(minutes=0.02, **QUICK), first, callback=lambda m: m["update"] < 2)
    training.resume(first)
    with pytest.warns(UserWarning, match="schedules"):
        agent = training.resume(
            first, minutes=training.read_metrics(first)[-1]["seconds"] / 60 + 0.004
        )
    stored = json.loads((first / "settings.json").read_text())
    assert stored["course"]["restarts"] and stored["course"]["finished"]
    (launch,) = stored["launches"]
    assert launch["versions"]["gopoo_env"] == __version__ and {"torch", "numba"} < {
        *launch["versions"]
    }
    assert launch["cpu"] and launch["command"]

    assert gopoo("train", first / "settings.json", "--out", tmp_path / "again", "--games", 2) == 0
    again = tmp_path / "again/agent.safetensors"
    assert again.read_bytes() == agent.read_bytes()
    assert training.resume(again.parent).read_bytes() == agent.read_bytes()
    other = training.repeat(first, tmp_path / "other", steps=300, seed=1)
    assert len(training.read_metrics(other.parent)) < stored["course"]["updates"]


def test_a_repeat_says_if_the_weights_may_differ_and_imports_no_code(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    training.train(Settings(steps=300, **QUICK), "first")
    stored = json.loads((tmp_path / "first/settings.json").read_text())
    stored["launches"][0]["cpu"] = "abacus"
    (sent := tmp_path / "sent.json").write_text(json.dumps(stored))
    with pytest.warns(UserWarning, match="cpu abacus"):
        training.repeat(sent, "again")
    with pytest.warns(UserWarning, match="shares 2"):
        training.repeat("first", "wider", threads=3)
    with pytest.raises(ValueError, match="the same seed"):
        training.plot_runs(["first", "again"], "twice.png", "entropy")

    (tmp_path / "trap.py").write_text("open('sprung', 'w')")
    for change in ({"reward": "trap:f"}, {"eval_against": ["trap:f"]}, {"league": {"trap:f": 1}}):
        sent.write_text(json.dumps(stored | change))
        for more in ([], ["--seed", "0,1"], ["--set", "league.self=1"]):
            assert gopoo("train", sent, "--out", "new", *more) == 2
            assert "--trust trap:f" in capsys.readouterr().err
    assert not (tmp_path / "sprung").exists() and not (tmp_path / "new").exists()


def test_a_moved_run_is_repeated_from_the_start_that_moved_with_it(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    training.train(Settings(steps=1, **QUICK), "first")
    tuned = training.train(Settings(steps=1, start_from="first", **QUICK), "tuned").read_bytes()
    monkeypatch.chdir((tmp_path / "here").rename(tmp_path / "there"))
    assert training.repeat("tuned", "again").read_bytes() == tuned
    agent = training.repeat("first", "expert", start_from="expert")
    assert load_agent(agent, "poopyhead").weights.widths != QUICK["hidden"]
