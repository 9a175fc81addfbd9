"""`gopoo train` and `gopoo exploit`, on tiny runs."""

import dataclasses
import json
import shutil
import signal
import sys
import time

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gopoo_env import evaluate, load_agent, poopyhead_v0, training
from gopoo_env.agents.weights import Weights
from gopoo_env.training import Settings, run
from gopoo_env.training.folder import RunFolder
from gopoo_env.training.league import LEARNER, League
from gopoo_env.training.model import Model
from gopoo_env.training.rollout import Collector, Moment, seat_advantages
from tests.support.processes import ROOT, start
from tests.support.showing import gopoo  # noqa: F401

TINY = {"tables": 64, "rollout_steps": 32, "hidden": (16,), "minibatch": 128, "device": "cpu"}
TINY_RECIPE = 'tables = 64\nrollout_steps = 32\nhidden = [16]\nminibatch = 128\ndevice = "cpu"\n'
RECIPES = sorted((ROOT / "training/recipes").glob("*.toml"))


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_short_run_learns_and_leaves_its_agent_logs_curve_and_settings(tmp_path):
    quick = {"tables": 256, "rollout_steps": 32, "hidden": (32,), "minibatch": 256}
    settings = Settings("poopyhead", steps=60_000, league={"easy": 1}, **quick)
    blank = tmp_path / "blank.safetensors"
    Model(settings).weights().save(blank)
    agent = training.train(settings, tmp_path / "run")

    before, after = (evaluate(each, "normal", "poopyhead", games=600) for each in (blank, agent))
    assert after.win_rate_ci[0] > before.win_rate_ci[1] and after.illegal == 0
    folder = RunFolder(tmp_path / "run")
    assert folder.read_settings() == settings
    assert folder.curve.read_bytes().startswith(b"\x89PNG")
    logged = EventAccumulator(str(folder.tensorboard)).Reload().Tags()["scalars"]
    assert {"share_truncated", "entropy", "steps_per_second"} <= set(logged)


def test_a_short_run_of_playouts_learns(tmp_path):
    settings = Settings(
        game="poopyhead",
        method="playouts",
        steps=20_000,
        tables=512,
        rollout_steps=16,
        hidden=(32,),
        playouts=2,
        temperature=0.01,
        league={"smart": 1},
    )
    report = evaluate(training.train(settings, tmp_path), "normal", "poopyhead", games=1000)
    assert report.win_rate_ci[0] > report.par


@pytest.mark.parametrize(("game", "players"), [("gopoo", 3), ("poopyhead", 4)])
def test_the_same_seed_and_steps_give_the_same_weights(game, players, tmp_path):
    def weights(seed, name):
        settings = Settings(game, players, seed=seed, steps=3000, **TINY)
        return training.train(settings, tmp_path / name).read_bytes()

    assert weights(1, "first") == weights(1, "again") != weights(2, "other")


def test_advantages_follow_each_seats_own_decisions():
    def moment(deciders, ended=(), won=()):
        return Moment(np.array(deciders, int), np.array(ended, int), np.array(won, bool))

    # Seat 0 moves, seat 1 moves twice and loses the game, and seat 0 starts one that never ends.
    moments = [moment([0]), moment([1]), moment([1], [0, 1], [True, False]), moment([0])]
    values = np.array([0.6, 0.5, 0.2, 0.7], np.float32)
    advantages, usable = seat_advantages(values, moments, places=2, gae_lambda=0.5)
    assert usable.tolist() == [True, True, True, False]
    assert advantages[:3] == pytest.approx([1 - 0.6, (0.2 - 0.5) + 0.5 * (0 - 0.2), 0 - 0.2])
    hasty, _ = seat_advantages(values, moments, places=2, gae_lambda=0.5, haste=0.1)
    assert hasty - advantages == pytest.approx([0.1, 0, 0, 0], abs=1e-6)


def test_the_league_gives_each_opponent_its_share_and_the_learner_every_seat():
    league = League(Settings(players=3, tables=120, league={"smart": 2, "self": 1, "past": 1}))
    assert np.bincount(league.opponent).tolist() == [60, 30, 30]
    learns = league.seating == LEARNER
    assert learns[league.opponent == 0].sum(axis=0).tolist() == [20, 20, 20]
    assert learns[league.opponent == 1].all()


@pytest.mark.parametrize("game", ["gopoo", "poopyhead"])
def test_the_saved_agent_plays_as_the_trained_model_from_the_observation_alone(game, tmp_path):
    settings = Settings(game, 3, **TINY, temperature=1, league={"self": 1})
    model, collector = Model(settings), Collector(settings)
    model.policy[0].weight.data *= 100
    collector.collect(model, model)
    model.weights().save(tmp_path / "agent.safetensors")
    agent = load_agent(tmp_path / "agent.safetensors", game, options={"num_players": 3})

    step = collector.step
    masks = step.action_mask.reshape(-1, step.action_mask.shape[-1])
    rows = np.arange(len(masks))
    actions, made = collector._network_moves(model, rows, masks.view(bool))
    chances = agent.probabilities(step.observation.reshape(len(rows), -1), masks)
    assert chances[rows, actions] == pytest.approx(made.log_chances.detach().exp(), abs=1e-4)


def test_ctrl_c_saves_the_update_in_hand_and_resume_goes_on(tmp_path):
    fractions = []

    def interrupt_at_the_third(fraction, line):
        fractions.append(fraction)
        if len(fractions) == 3:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        training.train(Settings(steps=6000, **TINY), tmp_path, interrupt_at_the_third)
    assert RunFolder(tmp_path).read_checkpoint().updates == 3
    training.resume(tmp_path, interrupt_at_the_third)
    assert fractions == sorted(set(fractions)) and fractions[-1] == 1


def test_a_checkpoint_restores_the_model_and_its_optimizers(tmp_path):
    settings, folder = Settings(steps=2000, **TINY), RunFolder(tmp_path)
    training.train(settings, tmp_path)
    saved = folder.read_checkpoint()
    trainer = run.Trainer(settings, folder.read_checkpoint())
    trainer.state.capture(trainer.model, trainer.optimizers)
    assert saved.optimizer and saved.snapshots
    np.testing.assert_equal(vars(trainer.state), vars(saved))


def test_a_killed_run_is_locked_while_it_lives_and_resumes_afterwards(tmp_path):
    script = (
        "from gopoo_env import training; training.run.CHECKPOINT_SECONDS = 0\n"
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
    with pytest.raises(KeyboardInterrupt):
        training.resume(tmp_path, lambda *_: signal.raise_signal(signal.SIGINT))
    assert folder.read_checkpoint().updates == before + 1


def test_a_run_of_format_1_resumes(tmp_path):
    folder = RunFolder(shutil.copytree(ROOT / "tests/samples/run_format_1", tmp_path / "run"))
    before = folder.read_checkpoint()
    assert 0 < before.steps < folder.read_settings().steps
    load_agent(training.resume(folder.path))
    assert folder.read_checkpoint().steps >= folder.read_settings().steps


def test_the_command_trains_reports_and_never_overwrites(gopoo, tmp_path):  # noqa: F811
    recipe = "\ufeff" + TINY_RECIPE.replace("tables", "Tables") + "minutes = 5\n"
    (tmp_path / "tiny.toml").write_bytes(recipe.replace("\n", "\r\n").encode())
    code, output, errors = gopoo("train tiny.toml --steps 2000 --games 20 --out run --json")
    assert code == 0 and json.loads(output)["games"] == 20 and "100%" in errors

    files = files_in(tmp_path)
    for line, complaint in {
        "train --out run": "holds another run",
        "train --out .": "not an empty folder",
        "train --out run --resume --seed 5": "has seed=0",
        "train --out new --resume": "no run to resume",
        "train --out new --minutes 1 --steps 1": "not both",
        "train --out new --players 5": "from 2 to 4",
        "train --out new --option reward=score": "sets reward itself",
        "train missing.toml --out new": "missing.toml",
        "exploit search --steps 1": "reads histories",
        "exploit self --steps 1": "no frozen agent",
    }.items():
        code, output, errors = gopoo(line)
        assert (code, output) == (2, "") and complaint in errors and errors.count("\n") == 1, line
    assert files_in(tmp_path) == files and not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("tabels = 8", "unknown setting 'tabels'"),
        ("learning_rate = nan", "learning_rate must be a number"),
        ("hidden = []", "1 to 8 widths"),
        ("method = 'playouts'", "too long a game"),
        ("steps = ", "Invalid value"),
    ],
)
def test_a_mistake_in_a_recipe_is_named_with_its_file(line, complaint, tmp_path):
    (tmp_path / "mine.toml").write_text(line + "\n")
    with pytest.raises(ValueError, match=f"mine.toml.*{complaint}"):
        Settings.from_recipe(tmp_path / "mine.toml")


def test_exploit_reports_a_lower_bound_and_keeps_the_response(gopoo, tmp_path):  # noqa: F811
    code, output, _ = gopoo("exploit normal --steps 1 --games 200 --out kept --json")
    result = json.loads(output)
    assert code == 0 and result["win_rate"] > 0.7
    assert result["exploitability_lower_bound"] == pytest.approx(result["win_rate"] - 0.5)
    assert RunFolder(tmp_path / "kept").read_settings().league == {"normal": 1}


def test_a_run_that_starts_from_an_agent_starts_by_playing_as_it_does(tmp_path):
    settings = Settings("poopyhead", start_from="expert", hidden=(128, 128, 128), tables=8)
    run.Trainer(settings, None).model.weights().save(path := tmp_path / "agent.safetensors")
    step = poopyhead_v0.batch_env(64, seed=0).reset()
    ours, theirs = (
        load_agent(agent, "poopyhead").probabilities(step.observation, step.action_mask)
        for agent in (path, "expert")
    )
    assert ours == pytest.approx(theirs, abs=1e-3)


def test_every_shipped_agent_has_a_recipe_of_its_shape():
    shipped = sorted((ROOT / "gopoo_env/agents/shipped").glob("*.safetensors"))
    assert [path.stem for path in shipped] == [path.stem for path in RECIPES]
    for recipe, path in zip(RECIPES, shipped, strict=True):
        made, found = Model(Settings.from_recipe(recipe)).weights(), Weights.load(path)
        assert dataclasses.replace(made, tensors={}) == dataclasses.replace(found, tensors={})
        assert {name: tensor.shape for name, tensor in made.tensors.items()} == {
            name: tensor.shape for name, tensor in found.tensors.items()
        }
