"""From several seeds of two recipes to their comparison, their ladder and their plot."""

import json
import os
import shutil
import signal

import numpy as np
import pytest

from baselines.seed_intervals import coverage
from gopoo_env import evaluate, load_agent, training
from gopoo_env.arena import compare, read_results, run_ladder
from gopoo_env.arena.statistics import t_quantile
from gopoo_env.cli import main
from gopoo_env.training import Settings
from gopoo_env.training.runs.folder import RunFolder
from tests.support.training import TINY

RECIPE = TINY | {"game": "poopyhead", "options": {"rounds": 1}, "eval_against": ["easy"]}
MATCH = {"game": "poopyhead", "games": 60, "options": {"rounds": 1}}


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """Three seeds, stopped by Ctrl-C and then resumed as a whole, with a longer run."""

    def interrupt(fraction, line):
        if fraction and not stopped:
            stopped.append(line)
            signal.raise_signal(signal.SIGINT)

    out, stopped = tmp_path_factory.mktemp("seeds") / "base", []
    with pytest.raises(KeyboardInterrupt):
        training.train(
            Settings(steps=10**9, threads=64, **RECIPE), out, interrupt, seeds=[0, 1, 10]
        )
    assert [run.parent.name for run in out.glob("*/agent.safetensors")] == ["seed-0"]
    with pytest.raises(ValueError, match="unfinished"):
        evaluate(out, **MATCH)
    steps = RunFolder(out / "seed-0").read_checkpoint().steps + 2000
    with pytest.warns(UserWarning, match="schedules follow"):
        assert training.resume(out, steps=steps, threads=None) == out
    return out


def test_a_seed_has_the_weights_of_a_run_of_its_own(base, tmp_path):
    alone = training.train(RunFolder(base / "seed-10").read_settings(), tmp_path)
    weights = [(base / f"seed-{n}/agent.safetensors").read_bytes() for n in (1, 10)]
    assert weights[0] != weights[1] == alone.read_bytes()


def test_eval_gives_the_mean_and_each_seed(base, capsys):
    flags = [
        "--game",
        "poopyhead",
        "--option",
        "rounds=1",
        "--games",
        "60",
        "--against",
        "easy",
        "--json",
    ]
    with pytest.raises(SystemExit, match="0"):
        main(["eval", str(base), "--compare", "normal", *flags])
    found = json.loads(capsys.readouterr().out)
    alone = [evaluate(base / f"seed-{n}", "easy", **MATCH).win_rate for n in (0, 1, 10)]
    assert [(each["seed"], each["win_rate"]) for each in found["seeds"]] == [
        *zip((0, 1, 10), alone, strict=True)
    ]
    assert found["win_rate"] == pytest.approx(np.mean(alone)) and found["games"] == 180
    low, high = found["win_rate_ci"]
    assert high - low >= 2 * 4.3 * np.std(alone, ddof=1) / 3**0.5
    assert found["comparison"]["seed_counts"] == [3, 1]
    report = evaluate(base, "easy", **MATCH)
    assert "seed 10: " in repr(report) and not compare(report, report).real


def test_the_ladder_ranks_a_folder_as_one_agent(base, tmp_path):
    agents = {"base": base, "again": base, "one": base / "seed-1"}
    match = MATCH | {"games": 20, "num_players": 2, "workers": 0}
    run_ladder(agents, tmp_path, panel=["easy"], **match)
    (table,) = read_results(tmp_path / "ladder.json")["tables"]
    rows = {row["agent"]: row for row in table["standings"]}
    report = evaluate(base, "easy", **MATCH | {"games": 20})
    assert rows.keys() == {*agents, "easy"}
    assert rows["base"]["win_rate_ci"] == pytest.approx(report.win_rate_ci)
    assert rows["base"]["seeds"][1]["win_rate"] == rows["one"]["win_rate"]
    page = (tmp_path / "report.html").read_text()
    assert "<small>mean of 3 seeds</small>" in page and "which played 20 games each" in page
    assert f"seed 1 won {rows['one']['win_rate']:.1%}, seed 10 won" in page
    assert "seed_win_rates" in (tmp_path / "standings.csv").read_text()


def test_the_plots_band_is_students_interval(base, tmp_path):
    (band,) = training.plot_runs([base], tmp_path / "entropy.png", "entropy").values()
    half = 4.303 * band["seeds"].std(axis=0, ddof=1) / 3**0.5
    assert len(band["seeds"]) == 3 and band["high"] == pytest.approx(band["mean"] + half)
    band = training.plot_runs([base, base / "seed-1"], tmp_path / "wins.png")[str(base)]
    last = training.read_metrics(base / "seed-1")[-1]
    assert "eval_win_rate/easy" in last and (band["low"] >= 0).all()


def test_runs_that_are_not_seeds_of_one_recipe_are_refused(base, tmp_path):
    with pytest.raises(ValueError, match="several runs"):
        load_agent(base, "poopyhead")
    with pytest.raises(ValueError, match="holds another run"):
        training.train(Settings(**RECIPE), base)
    with pytest.raises(ValueError, match="different ones"):
        training.train(Settings(**RECIPE), tmp_path / "new", seeds=[1, 1])
    for name in "ab":
        shutil.copytree(base / "seed-1", tmp_path / name)
    with pytest.raises(ValueError, match="the same seed"):
        evaluate(tmp_path, **MATCH)
    settings = tmp_path / "b/settings.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"seed": 2, "entropy": 1}))
    with pytest.raises(ValueError, match="differ in entropy"):
        evaluate(tmp_path, **MATCH)
    with pytest.raises(ValueError, match="differ in entropy"):
        training.resume(tmp_path, steps=10**6)


def test_a_seed_that_fails_is_named(tmp_path):
    def reward(transitions):
        if os.getpid() != parent:
            raise ValueError("no reward today")
        return np.zeros(len(transitions.won))

    parent = os.getpid()
    with pytest.raises(ValueError, match=r"seed-0: .*no reward today"):
        training.train(
            Settings(steps=500, reward=reward, threads=64, **RECIPE), tmp_path, seeds=[0, 1]
        )


@pytest.mark.parametrize("seeds", [3, 5, 10])
def test_the_intervals_hold_the_truth(seeds):
    assert coverage(seeds, 0.08, trials=1500, deals=100) == pytest.approx([0.955] * 2, abs=0.025)


def test_students_quantile_between_whole_degrees():
    assert [t_quantile(d) for d in (2.5, 3.5, 4.5, 7.3)] == pytest.approx(
        [3.575, 2.940, 2.659, 2.345], abs=0.02
    )
