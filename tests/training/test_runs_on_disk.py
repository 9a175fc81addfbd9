"""A run's folder survives kills and mistakes, and a resumed run is the run that began."""

import json
import shutil
import signal
import sys
import time

import filelock
import numpy as np
import pytest

from gopoo_env import load_agent, training
from gopoo_env.agents.networks.expert import shipped_weights
from gopoo_env.training import Settings
from gopoo_env.training.runs.folder import RunFolder
from gopoo_env.training.trainer import Trainer
from tests.support.processes import ROOT, start
from tests.support.showing import gopoo  # noqa: F401
from tests.support.training import TINY, TINY_RECIPE, files_in


def stop_after(updates):
    return lambda metrics: metrics["update"] < updates


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_update_in_hand_and_resume_goes_on(number, tmp_path):
    fractions = []

    def interrupt_at_the_third(fraction, line):
        fractions.append(fraction)
        if len(fractions) == 3:
            signal.raise_signal(number)

    with pytest.raises(KeyboardInterrupt):
        training.train(Settings(steps=6000, **TINY), tmp_path, interrupt_at_the_third)
    assert RunFolder(tmp_path).read_checkpoint().updates == 3
    training.resume(tmp_path, interrupt_at_the_third)
    assert fractions == sorted(set(fractions)) and fractions[-1] == 1


def test_a_checkpoint_restores_the_model_its_anchor_and_its_optimizers(tmp_path):
    settings, folder = Settings(steps=2000, anchor=0.1, **TINY), RunFolder(tmp_path)
    training.train(settings, tmp_path)
    saved = folder.read_checkpoint()
    trainer = Trainer(settings, folder.read_checkpoint())
    trainer.state.capture(trainer.model, trainer.reference, trainer.optimizers)
    assert saved.optimizer and saved.snapshots
    assert not np.array_equal(saved.anchor["trunk.0.weight"], saved.model["trunk.0.weight"])
    np.testing.assert_equal(vars(trainer.state), vars(saved))


def test_a_killed_run_is_locked_while_it_lives_and_resumes_afterwards(tmp_path):
    script = (
        "from gopoo_env import training; training.runs.loop.CHECKPOINT_SECONDS = 0\n"
        f"training.train(training.Settings(steps=10**9, **{TINY}), {str(tmp_path)!r})"
    )
    process, folder = start(sys.executable, "-c", script), RunFolder(tmp_path)
    try:
        while not folder.agent.exists():
            assert process.poll() is None, process.communicate()
            time.sleep(0.05)
        with pytest.raises(ValueError, match="another process is training"):
            training.resume(tmp_path)
    finally:
        process.kill()
        process.communicate()
    before = folder.read_checkpoint().updates
    with folder.metrics.open("a") as file:
        file.write(json.dumps({"format": 1, "update": 10**6}) + '\n{"format": 1, "upd')
    training.resume(tmp_path, callback=lambda _: False)
    assert folder.read_checkpoint().updates == before + 1
    assert [line["update"] for line in training.read_metrics(tmp_path)] == [*range(1, before + 2)]


@pytest.mark.parametrize("writes", range(1, 6))
def test_a_kill_at_any_of_the_first_writes_leaves_a_usable_folder(writes, tmp_path, monkeypatch):
    left = tmp_path / "left"

    def copying_the_folder(source, target):
        moves.append(target)
        if len(moves) == writes:
            shutil.copytree(tmp_path / "run", left)
        source.replace(target)

    moves, settings = [], Settings(steps=500, **TINY)
    with monkeypatch.context() as patch:
        patch.setattr("gopoo_env._files.move", copying_the_folder)
        training.train(settings, tmp_path / "run")
    load_agent(
        training.resume(left) if RunFolder(left).is_started else training.train(settings, left)
    )
    assert {file.name for file in left.glob(".*")} <= {".lock"}


def test_an_agent_without_its_checkpoint_is_never_overwritten(tmp_path):
    agent = training.train(Settings(steps=500, **TINY), tmp_path)
    (tmp_path / "checkpoint.safetensors").unlink()
    trained = agent.read_bytes()
    with pytest.raises(ValueError, match="no checkpoint"):
        training.resume(tmp_path)
    assert agent.read_bytes() == trained


def test_a_lock_that_fails_is_not_blamed_on_another_trainer(tmp_path, monkeypatch):
    def no_locks(*_, **__):
        raise OSError(37, "No locks available")

    monkeypatch.setattr(filelock.FileLock, "acquire", no_locks)
    with pytest.raises(OSError, match=r"cannot lock .*No locks available"):
        training.train(Settings(steps=500, **TINY), tmp_path)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_stored_run_resumes(version, tmp_path):
    sample = ROOT / f"tests/samples/run_format_{version}"
    folder = RunFolder(shutil.copytree(sample, tmp_path / "run"))
    before = folder.read_checkpoint()
    assert 0 < before.steps < folder.read_settings().steps
    assert folder.read_references().sources["smart"] == f"smart-v{min(version - 1, 1)}"
    load_agent(training.resume(folder.path))
    kept = folder.read_settings()  # its own, and not today's defaults
    assert (kept.momentum, kept.weight_decay, kept.subsample, kept.frame) == (0.95, 0.02, 1, 1)
    assert (kept.gae_lambda, kept.value_weight) == (0.85, 0.5)
    assert folder.read_checkpoint().steps >= folder.read_settings().steps
    assert training.read_metrics(folder.path)[-1]["steps"] == folder.read_checkpoint().steps


@pytest.mark.parametrize(
    "changes", [{"method": "playouts", "game": "poopyhead"}, {"features": False}]
)
def test_an_earlier_releases_settings_are_still_a_recipe(changes, tmp_path):
    stored = json.loads((ROOT / "tests/samples/run_format_2/settings.json").read_text())
    plain = {"minibatch": 4096, "options": {}, "network": "mlp", "reward": "win", "anchor": 0}
    plain |= {"critic_sees_all": False, "memory_width": 16}
    (tmp_path / "settings.json").write_text(json.dumps(stored | changes | plain))
    RunFolder(tmp_path).read_settings().check_for_new_run()


def test_a_run_resumes_from_any_folder_and_reports_a_changed_opponent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [folder for folder in sys.path if folder])
    shipped_weights("expert-v0", "gopoo", 2).save("rival.safetensors")
    (tmp_path / "beside_the_run.py").write_text(
        "def agent(seen, mask):\n    return mask.argmax()\n"
    )
    league = {"rival.safetensors": 1, "beside_the_run:agent": 1}
    training.train(Settings(steps=10**6, league=league, **TINY), "run", callback=stop_after(1))

    sys.path.remove(str(tmp_path))
    del sys.modules["beside_the_run"]
    monkeypatch.chdir(tmp_path / "run")
    training.resume(".", callback=stop_after(2))
    assert RunFolder(".").read_checkpoint().updates == 2
    shipped_weights("expert-v0", "gopoo", 3).save(tmp_path / "rival.safetensors")
    with pytest.raises(ValueError, match=r"rival\.safetensors has changed"):
        training.resume(".")


def test_an_object_in_the_league_is_played_and_asked_for_again(tmp_path):
    def first_legal(observation, mask):
        calls.append(1)
        return mask.argmax()

    calls, league = [], {first_legal: 1, "self": 1}
    training.train(Settings(steps=10**6, league=league, **TINY), tmp_path, callback=stop_after(1))
    with pytest.raises(ValueError, match="holds the Python object <first_legal>"):
        training.resume(tmp_path)
    calls.clear()
    training.resume(tmp_path, callback=stop_after(2), league=league)
    assert len(calls) > 100


def test_more_steps_extend_a_finished_run(gopoo, tmp_path):  # noqa: F811
    (tmp_path / "tiny.toml").write_text(TINY_RECIPE)
    gopoo("train tiny.toml --steps 2000 --games 2 --out run")
    code, _, errors = gopoo("train --resume --steps 5000 --device auto --games 2 --out run")
    folder = RunFolder(tmp_path / "run")
    assert code == 0 and "learning rate goes on from" in errors
    assert folder.read_checkpoint().steps >= folder.read_settings().steps == 5000
    files = files_in(tmp_path)
    code, _, errors = gopoo("train --resume --steps 3000 --out run")
    assert code == 2 and "steps already" in errors and files_in(tmp_path) == files


def test_a_callback_gets_the_files_numbers_and_may_stop_the_run_either_way(tmp_path):
    def prune(metrics):
        given.append(metrics)
        if metrics["update"] == 3:
            raise LookupError

    given = []
    with pytest.raises(LookupError):
        training.train(Settings(steps=10**6, **TINY), tmp_path, callback=prune)
    assert given == training.read_metrics(tmp_path)
    assert RunFolder(tmp_path).read_checkpoint().updates == 3


def test_seeds_of_one_recipe_are_plotted_as_one_band(gopoo, tmp_path):  # noqa: F811
    for name, seed, rate in (("a", 0, 1e-3), ("b", 1, 1e-3), ("c", 0, 0.0)):
        training.train(Settings(steps=3000, seed=seed, learning_rate=rate, **TINY), tmp_path / name)
    bands = training.plot_runs([tmp_path / name for name in "abc"], tmp_path / "p.png", "entropy")
    assert list(bands) == ["learning_rate=0.001", "learning_rate=0.0"]
    two, one = bands.values()
    assert (two["low"] < two["mean"]).all() and (one["low"] == one["high"]).all()
    assert gopoo("plot a b --out q.svg --metric entropy")[0] == 0 and (tmp_path / "q.svg").exists()
    code, _, errors = gopoo("plot a --metric entorpy")
    assert code == 2 and "it has critic_loss" in errors
