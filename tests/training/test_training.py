"""`gopoo train` and `gopoo exploit`, on tiny runs."""

import dataclasses
import json
from pathlib import Path

import matplotlib.image
import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn

from gopoo_env import evaluate, gopoo_v0, load_agent, poopyhead_v0, training
from gopoo_env.agents.networks.expert import EXPERTS, FOLDER
from gopoo_env.agents.networks.weights import BELIEF_PREFIX, Weights
from gopoo_env.agents.spec import network_from
from gopoo_env.training import Settings, devices
from gopoo_env.training.convention import costs_of_asking
from gopoo_env.training.model import HEADS_FITTED, Model
from gopoo_env.training.runs.folder import RunFolder
from gopoo_env.training.trainer import Trainer
from tests.support.processes import ROOT, python
from tests.support.showing import gopoo  # noqa: F401
from tests.support.training import TINY, TINY_RECIPE, files_in

RECIPES = sorted((ROOT / "training/recipes").glob("*.toml"))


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


@pytest.mark.parametrize("method", ["playouts", "odds", "solver"])
def test_a_short_run_of_fitting_learns(method, tmp_path):
    settings = Settings(
        game="poopyhead",
        method=method,
        steps=20_000,
        tables=512,
        rollout_steps=16,
        hidden=(32,),
        playouts=Settings.playouts if method == "solver" else 2,
        temperature=0.01,
        league={"smart": 1},
    )
    report = evaluate(training.train(settings, tmp_path), "normal", "poopyhead", games=1000)
    assert report.win_rate_ci[0] > report.par


@pytest.mark.parametrize(("game", "players"), [("gopoo", 3), ("poopyhead", 4)])
def test_the_same_seed_and_steps_give_the_same_weights_on_one_thread_or_two(
    game, players, tmp_path
):
    def weights(seed, threads):
        settings = Settings(game, players, seed=seed, steps=3000, threads=threads, **TINY)
        return training.train(settings, tmp_path / f"{seed}-{threads}").read_bytes()

    state = torch.get_rng_state()
    assert weights(1, 1) == weights(1, 2) != weights(2, 2)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    "chosen",
    [
        {"network": "gru"},
        {"network": "training.own_network:Gated", "hidden": (32, 16)},
        {"options": {"reward": "score"}, "players": (2, 3)},
        {"precision": "bfloat16", "anchor": 0.05},
    ],
    ids=lambda chosen: "-".join(chosen),
)
def test_each_opening_of_the_trainer_learns(chosen, tmp_path):
    quick = {"tables": 128, "rollout_steps": 64, "hidden": (32,), "minibatch": 160}
    settings = Settings("poopyhead", steps=60_000, league={"easy": 1}, **quick | chosen)
    before, after = (
        evaluate(agent, "easy", "poopyhead", games=400)
        for agent in ("random", training.train(settings, tmp_path / "run"))
    )
    assert after.win_rate_ci[0] > before.win_rate_ci[1] and after.illegal == 0


def test_it_learns_whatever_a_reward_function_pays_for(tmp_path):
    quick = TINY | {"minibatch": 40}

    def draws_when_paid(sign):
        options, reward = {"memory": False}, lambda step: sign * (step.action == 0)
        settings = Settings(steps=16_000, options=options, features=False, reward=reward, **quick)
        agent = load_agent(training.train(settings, tmp_path / str(sign)), options=options)
        return agent.probabilities(*gopoo_v0.Game(seed=0, **options).observe(0))[0]

    assert draws_when_paid(-1) < 0.1 < 0.9 < draws_when_paid(1)


def test_fitting_the_heads_keeps_the_play_and_learns_a_belief(tmp_path):
    sizes = {"tables": 256, "rollout_steps": 64, "minibatch": 1024, "steps": 60_000}
    settings = Settings(method="heads", start_from="expert-v0", league={"self": 1}, **sizes)
    agents = load_agent("expert-v0"), load_agent(training.train(settings, tmp_path))
    position = gopoo_v0.Game(seed=0).observe(0)
    before, after = (agent.probabilities(*position) for agent in agents)
    assert after == pytest.approx(before, abs=1e-4)
    before, after = (abs(agent.value(position[0]) - 0.5) for agent in agents)
    assert after < before - 0.05, "it was trained against a weaker bot; now it meets its equal"
    assert training.read_metrics(tmp_path)[-1]["belief_gain"] > 0.1


def test_the_last_share_of_a_run_fits_the_heads_and_keeps_the_play(tmp_path):
    settings = Settings(steps=40_000, heads=0.5, snapshot_every=1, **TINY)
    training.train(settings, tmp_path, callback=lambda metrics: "belief_gain" not in metrics)
    *_, last_of_ppo, _ = map(Weights.load, sorted((tmp_path / "snapshots").iterdir()))
    before, after = last_of_ppo.tensors, Weights.load(training.resume(tmp_path)).tensors
    changed = {n.split(".")[0] for n in after if not np.array_equal(after[n], before.get(n))}
    assert changed == {"value", BELIEF_PREFIX}
    assert not any(name.startswith(BELIEF_PREFIX) for name in before), "they were not yet trained"
    assert training.read_metrics(tmp_path)[-1]["belief_gain"] > 0

    with pytest.warns(UserWarning, match="schedules"):
        longer = training.resume(tmp_path, steps=200_000, callback=lambda metrics: False)
    assert Weights.load(longer).tensors.keys() == before.keys(), "the policy has moved on"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"heads": 0.001}, "at least 0.002"),
        ({"heads": 0.1, "steps": 1_000_000}, "at least 0.13"),
        ({"heads": 0.1, "network": "gru"}, "needs an mlp"),
        ({"exploiter": 0.1, "league": {"exploiter": 1}}, "two opponents are called"),
        ({"convention": "next"}, "3 or 4 seats"),
        ({"convention": "next", "players": (3, 4)}, "3 or 4 seats"),
        ({"convention": "next", "players": 3, "game": "poopyhead"}, "3 or 4 seats"),
    ],
)
def test_the_settings_of_long_runs_are_refused_where_they_cannot_work(given, message):
    with pytest.raises(ValueError, match=message):
        Settings(**given)


def test_an_exploiter_learns_to_beat_the_learner_and_is_resumed(tmp_path):
    chosen = {"league": {"self": 1}, "exploiter": 0.9, "eval_against": ()}
    trainer = Trainer(Settings("poopyhead", tables=128, hidden=32, minibatch=256, **chosen), None)
    trainer.optimizers[:] = [torch.optim.SGD(nn.Linear(1, 1).parameters())]  # the learner is frozen
    results = [trainer.update(0.1)[0]["exploiter"] for _ in range(20)]
    games, wins, _ = np.sum(results[10:], axis=0)
    assert games > 200 and wins / games < 0.35
    kept = trainer.restarted().exploiter.model.arrays()
    assert all(np.array_equal(kept[n], a) for n, a in trainer.exploiter.model.arrays().items())


def test_an_exploiter_is_the_learners_copy_until_it_branches():
    trainer = Trainer(Settings(exploiter=0.5, **TINY), None)

    def is_a_copy_after(progress):
        trainer.update(progress)
        theirs = trainer.exploiter.model.arrays()
        return all(np.array_equal(theirs[n], a) for n, a in trainer.model.arrays().items())

    assert is_a_copy_after(0) and not is_a_copy_after(0.1)


@pytest.mark.parametrize(("convention", "seats"), [("next", (1, 3)), ("previous", (3, 1))])
def test_a_convention_pulls_the_learner_and_its_exploiter_to_opposite_neighbours(
    convention, seats, monkeypatch
):
    monkeypatch.setattr("gopoo_env.training.convention.COST", 10.0)  # to show in a few updates
    chosen = {"convention": convention, "exploiter": 0.5}
    trainer = Trainer(Settings(players=4, **TINY | chosen), None)
    for _ in range(12):
        trainer.update(0.1)
    observation, mask = gopoo_v0.Game(num_players=4, seed=0).observe(0)
    for model, seat in zip((trainer.model, trainer.exploiter.model), seats, strict=True):
        agent = network_from("it", model.weights(), model.setup)
        asks = agent.probabilities(observation, mask)[1:16].reshape(3, 5).sum(axis=1)
        assert asks[seat - 1] > 0.6 * asks.sum()


def test_a_convention_charges_every_ask_of_the_other_seats_and_nothing_else():
    costs = costs_of_asking(Model(Settings(players=4, convention="next")))
    assert costs.nonzero().ravel().tolist() == list(range(6, 16))


def test_it_trains_on_another_deck_against_agents_with_a_memory(tmp_path):
    deck = {name: [2, 1, 0, 0, 1] for name in ("person", "size", "color", "consistency", "smell")}
    options = {"deck": deck | {"diarrhea": [0, 1, 1, 0, 0]}}
    recurrent = Settings(network="gru", steps=500, options=options, **TINY)
    league = {
        training.train(recurrent, tmp_path / "a"): 1,
        "tests.support.arena_agents:FirstLegalFromView": 1,
    }
    agent = training.train(
        dataclasses.replace(recurrent, league=league, steps=2000), tmp_path / "b"
    )
    played = {
        key for line in training.read_metrics(tmp_path / "b") for key in line if "games/" in key
    }
    assert len(played) == 2 and evaluate(agent, "easy", games=20, options=options).illegal == 0


def test_no_weights_file_makes_us_import_code(tmp_path):
    settings = Settings(network="training.own_network:Gated", **TINY)
    Model(settings).weights().save(path := tmp_path / "agent.safetensors")
    script = (
        f"import sys, gopoo_env\ntry: gopoo_env.load_agent({str(path)!r})\n"
        "except ValueError as error: print(error, 'training.own_network' in sys.modules)"
    )
    assert python("-c", script)[0].endswith(f"module:Class@{path} False\n")
    assert evaluate(f"{settings.network}@{path}", "easy", games=4).illegal == 0


def test_flags_add_to_a_recipes_tables(gopoo, tmp_path):  # noqa: F811
    (tmp_path / "r.toml").write_text(TINY_RECIPE + "options.repeat_asks = true\nleague.easy = 1\n")
    flags = "--option max_cycles=200 --set league.self=2 --set hidden=8,8 --players 2,3 --json"
    _, output, _ = gopoo(f"train r.toml --steps 500 --games 6 --out run {flags}")
    settings = RunFolder(tmp_path / "run").read_settings()
    assert settings.options == {"repeat_asks": True, "max_cycles": 200}
    assert (settings.league, settings.hidden) == ({"easy": 1, "self": 2}, (8, 8))
    assert [table["num_players"] for table in json.loads(output)["tables"]] == [2, 3]


def test_a_short_runs_curve_is_not_blank(tmp_path):
    training.train(
        Settings(steps=3000, options={"max_cycles": 5}, league={"easy": 1}, **TINY), tmp_path
    )
    pixels = matplotlib.image.imread(tmp_path / "curve.png")[:, :600, :3]  # less the legend
    assert (np.ptp(pixels, axis=2) > 0.3).sum() > 20


def test_auto_means_the_cpu_even_beside_a_working_gpu(monkeypatch):
    monkeypatch.setattr(devices, "gpu_problem", lambda: "")
    monkeypatch.setattr(devices, "cpu_has_bfloat16", lambda: True)
    each = [Settings(device=name) for name in ("auto", "cpu", "cuda")]
    assert [devices.choose_device(settings).type for settings in each] == ["cpu", "cpu", "cuda"]
    assert list(map(devices.uses_bfloat16, each)) == [True, True, False]


def test_a_gpu_that_pytorch_cannot_use_is_refused(monkeypatch):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    with pytest.raises(ValueError, match="no kernel image"):
        devices.choose_device(Settings(device="cuda"))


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
        "train --out new --option illegal_action=forfeit": "sets illegal_action itself",
        "train --out new --set against=smrat": "unknown agent 'smrat'",
        "train --out new --set league.smrat=1": "unknown agent 'smrat'",
        "train --out new --set tabels=8": "unknown setting 'tabels'",
        "train --out new --seed 1 --set seed=2": "seed is given twice",
        "train --out new --set network=lstm": "network must be mlp, gru or module:Class",
        "train --out new --set network=json:JSONDecoder": "subclass of torch.nn.Module",
        "train --out new --set reward=builtins:len": "a finite number for each",
        "train --out new --set start_from=expert --set hidden=[8]": "leave hidden out",
        "train --out new --set start_from=expert --option memory=false": "the memory option",
        "train --out new --set start_from=expert --set network=gru": "for network it has mlp",
        "train --out new --game poopyhead --players 2,3 --set league.perfect=1": "two seats",
        "train missing.toml --out new": "missing.toml",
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
        ("frame = 3", "from 1 to 2"),
        ("game = 'poopyhead'\nframe = 2", "frame, in Poopyhead,"),
        ("features = false\nframe = 2", "a version of the features"),
        ("steps = ", "Invalid value"),
    ],
)
def test_a_mistake_in_a_recipe_is_named_with_its_file(line, complaint, tmp_path):
    (tmp_path / "mine.toml").write_text(line + "\n")
    with pytest.raises(ValueError, match=f"mine.toml.*{complaint}"):
        Settings.from_recipe(tmp_path / "mine.toml")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"epochs": True}, "epochs must be a whole number from 1 to 100, not True"),
        ({"epochs": 2.0}, "epochs must be a whole number from 1 to 100, not 2.0"),
        ({"threads": 0}, "threads must be a whole number from 1 to 256, not 0"),
        ({"haste": "0.5"}, "haste must be a number from 0 to 1, not '0.5'"),
        ({"haste": np.True_}, f"haste must be a number from 0 to 1, not {np.True_!r}"),
        ({"haste": float("nan")}, "haste must be a number from 0 to 1, not nan"),
        ({"features": 1}, "features must be True or False, not 1"),
        ({"device": "gpu"}, "device must be one of 'auto', 'cpu', 'cuda', not 'gpu'"),
        ({"players": []}, "players must be a whole number from 2 to 4, not []"),
        ({"hidden": [8, 0]}, "hidden[1] must be a whole number from 1 to 2,048, not 0"),
        ({"league": {"easy": 0}}, "league['easy'] must be a number from 0.0001 to 1e+06, not 0"),
    ],
)
def test_a_bad_setting_gets_a_plain_error_of_one_line(given, message):
    with pytest.raises((ValueError, TypeError)) as caught:
        dataclasses.replace(Settings(), **given)
    assert caught.type in (ValueError, TypeError) and str(caught.value) == message


def test_the_default_minibatch_is_smaller_only_in_a_short_go_poo_run_from_scratch():
    def sizes(**chosen):
        return [Settings(steps=n, **chosen).minibatch for n in (1000, 4_000_000, 10**9, None)]

    assert sizes() == [512, 1024, 2048, 2048]
    assert sizes(game="poopyhead") == sizes(start_from="expert") == [2048] * 4
    assert sizes(minibatch=100) == [100] * 4


def test_the_default_run_meets_the_ladders_bots_and_no_expert():
    for players in (2, 4):
        bots = {"random", "easy", "normal", "smart", "never-asks"}
        assert set(Settings(players=players).league) == bots | {"self"}
    frames = [
        Settings(network=name).feature_version
        for name in ("mlp", "gru", "training.own_network:Gated")
    ]
    assert frames == [2, 1, 1] and Settings("poopyhead").feature_version == 1
    assert dataclasses.replace(Settings(), features=False).feature_version is None


def test_settings_take_loose_spellings_and_keep_plain_values():
    loose = {"players": [3, 2, 3], "epochs": np.int64(2), "haste": 1, "device": " CPU", "hidden": 8}
    plain = {"players": (2, 3), "epochs": 2, "haste": 1.0, "device": "cpu", "hidden": (8,)}
    settings = Settings(league={" Self": 1, Path("a"): 2}, start_from=Path("b"), **loose)
    assert repr(settings) == repr(Settings(league={"self": 1, "a": 2}, start_from="b", **plain))
    assert repr({name: getattr(settings, name) for name in plain}) == repr(plain)


def test_exploit_reports_a_lower_bound_and_keeps_the_response(gopoo, tmp_path):  # noqa: F811
    code, output, _ = gopoo("exploit normal --steps 1 --games 200 --out kept --json")
    result = json.loads(output)
    assert code == 0 and result["win_rate"] > 0.7
    assert result["exploitability_lower_bound"] == pytest.approx(result["win_rate"] - 0.5)
    assert RunFolder(tmp_path / "kept").read_settings().league == {"normal": 1}


@pytest.mark.parametrize(
    ("game", "given", "expert"),
    [
        (gopoo_v0, {}, "expert-v2"),
        (gopoo_v0, {"hidden": (192, 128)}, "expert-v1"),
        (gopoo_v0, {"start_from": "expert-v0", "frame": 2}, "expert-v0"),
        (poopyhead_v0, {}, "expert-v1"),
        (poopyhead_v0, {"hidden": (128, 128, 128)}, "expert-v0"),  # as stored recipes have it
    ],
)
def test_a_run_that_starts_from_an_agent_starts_by_playing_as_it_does(
    game, given, expert, tmp_path
):
    name = game.Game.spec.name
    settings = Settings(
        name, learning_rate=0, steps=1, tables=8, **{"start_from": "expert"} | given
    )
    batch = game.batch_env(64, seed=0)
    step = batch.reset()
    for _ in range(9):
        step = batch.step(batch.bot_actions("normal"))
    ours, theirs = (
        load_agent(agent, name).probabilities(step.observation, step.action_mask)
        for agent in (training.train(settings, tmp_path), expert)
    )
    assert ours == pytest.approx(theirs, abs=1e-3)


def test_an_older_frame_does_not_quietly_pick_an_older_expert(tmp_path):
    with pytest.raises(ValueError, match="it has frame-2, and this run frame-1"):
        training.train(Settings(start_from="expert", frame=1, steps=1, tables=8), tmp_path)


def test_a_recurrent_agent_keeps_its_play_on_a_later_frame(tmp_path):
    sizes = {"network": "gru", "steps": 1, "tables": 8}
    first = training.train(Settings(**sizes), tmp_path / "first")
    settings = Settings(start_from=first, frame=2, learning_rate=0, **sizes)
    later = training.train(settings, tmp_path / "later")
    assert (Weights.load(first).inputs, Weights.load(later).inputs) == ("frame-1", "frame-2")
    view = gopoo_v0.Game(seed=0).view(0)
    position, events = (view.observation[None], view.action_mask[None]), (view.events, [6])
    before, after = (
        agent.probabilities(*position, agent.initial_state(1), events)[0]
        for agent in map(load_agent, (first, later))
    )
    assert after == pytest.approx(before, abs=1e-5)
    with pytest.raises(ValueError, match="it has frame-2, and this run frame-1"):
        training.train(Settings(start_from=later, frame=1, **sizes), tmp_path / "back")


def test_each_games_newest_expert_has_recipes_of_its_shape_that_need_no_other_network():
    newest = [f"{names[-1]}-{game}-{n}" for game, names in EXPERTS.items() for n in (2, 3, 4)]
    assert sorted(newest) == [path.stem for path in RECIPES]
    for recipe in RECIPES:
        settings, path = Settings.from_recipe(recipe), FOLDER / f"{recipe.stem}.safetensors"
        assert not settings.start_from
        assert set(settings.league) <= {"self", *settings.setup().spec.bots}
        model = Model(settings)
        if model.settings.heads:
            model.get_buffer(HEADS_FITTED).fill_(1)
        made, found = model.weights(), Weights.load(path)
        assert dataclasses.replace(made, tensors={}) == dataclasses.replace(found, tensors={})
        assert {name: tensor.shape for name, tensor in made.tensors.items()} == {
            name: tensor.shape for name, tensor in found.tensors.items()
        }
