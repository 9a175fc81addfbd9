"""`gopoo train --ray`, on a real cluster of two nodes."""

import dataclasses
import json
import os
import signal

import numpy as np
import pytest
import torch

from gopoo_env import evaluate, load_agent, training
from gopoo_env.agents.networks.expert import shipped_weights
from gopoo_env.cli import main
from gopoo_env.parallel.cluster import connected
from gopoo_env.training.backends import ray_actors as actors
from gopoo_env.training.league import League
from gopoo_env.training.model import Model
from tests.support.ray_cluster import ray_cluster  # noqa: F401
from tests.support.training import collectors_for

SMALL = {"tables": 128, "rollout_steps": 64, "hidden": (16,), "minibatch": 256, "device": "cpu"}


@pytest.fixture(scope="module")
def ray(ray_cluster):  # noqa: F811
    with connected(ray_cluster.address) as module:
        yield module


def test_actors_play_as_local_collectors_would_and_one_may_be_lost(ray, tmp_path, capsys):
    rival = tmp_path / "rival.safetensors"
    shipped_weights("expert-v1", "gopoo", 2).save(rival)
    league = {"self": 1, "past": 1, "easy": 1, str(rival): 1}
    settings = training.Settings(**SMALL, league=league)
    learner, past = Model(settings).eval(), Model(settings).eval()
    *local, newcomer = (collectors_for(settings, n % 2, 2, (actors.ON_RAY, 7, n)) for n in range(3))

    def assert_played_by(collectors):
        found = remote.collect(learner, past)
        shares = [collector.collect(learner, past) for collector in collectors]
        for name in found.decisions._fields:
            parts = [getattr(share.decisions, name)[share.sequences] for share in shares]
            assert torch.equal(getattr(found.decisions, name)[found.sequences], torch.cat(parts))
        known = [share.advantages[share.sequences] for share in shares]
        assert torch.equal(found.advantages[found.sequences], torch.cat(known))
        for name, tallies in found.results.items():
            assert tallies == tuple(np.sum([share.results[name] for share in shares], axis=0))

    with actors.actors_on_ray(learner, League(settings), 7, "auto", None) as remote:
        rival.unlink()  # the actors have no need of this machine's disk
        assert_played_by(local)
        process = ray.get(remote.playing[0].__ray_call__.remote(lambda actor: os.getpid()))
        os.kill(process, signal.SIGKILL)
        assert_played_by(local[1:])
        assert "a Ray actor was lost" in capsys.readouterr().err
        ray.wait(list(remote.starting), timeout=actors.START_SECONDS)
        assert_played_by([local[1], newcomer])


def test_the_command_trains_to_the_end_though_its_only_actor_dies(
    ray,
    ray_cluster,  # noqa: F811
    tmp_path,
    monkeypatch,
    capsys,
):
    collect, rounds = actors.ActorCollector.collect, []

    def collect_and_kill(self, *models):
        rounds.append(collect(self, *models))
        if len(rounds) == 1:
            ray.kill(self.playing[0])
        return rounds[-1]

    monkeypatch.setattr(actors.ActorCollector, "collect", collect_and_kill)
    recipe, out = tmp_path / "recipe.toml", tmp_path / "run"
    recipe.write_text("tables = 64\nhidden = [16]\ngame = 'poopyhead'\nsteps = 20_000")
    flags = f"--ray {ray_cluster.address} --actors 1 --games 100 --json"
    with pytest.raises(SystemExit) as ending:
        main(["train", str(recipe), "--out", str(out), *flags.split()])
    printed = capsys.readouterr()
    assert ending.value.code == 0 and json.loads(printed.out)["games"] == 100
    assert printed.err.count("a Ray actor was lost") == 1
    assert sum(rollout.samples for rollout in rounds) >= 20_000
    assert load_agent(out / "agent.safetensors", "poopyhead").weights.game == "poopyhead"


def test_a_node_with_other_rules_is_refused(ray, tmp_path, monkeypatch):
    monkeypatch.setattr("gopoo_env.training.backends.packing.code_digest", lambda: "another")
    with pytest.raises(ValueError, match="other rules or weights"):
        training.train(training.Settings(**SMALL), tmp_path / "run", ray="auto", actors=1)
    assert not (tmp_path / "run").exists()


def test_more_actors_than_cores_are_refused(ray, tmp_path):
    with pytest.raises(ValueError, match="3 actors need a core each, and the cluster has 2"):
        training.train(training.Settings(tables=256), tmp_path / "run", ray="auto", actors=3)


@pytest.mark.parametrize(
    ("where", "problem"),
    [
        ({"actors": 2}, "give its address too"),
        ({"ray": "local", "actors": 0}, "from 1 to 2"),
        ({"ray": "local", "actors": 3}, "for 128 tables"),
        ({"ray": "nonsense"}, "local, auto or HOST:PORT"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(tmp_path, where, problem):
    with pytest.raises(ValueError, match=problem):
        training.train(training.Settings(**SMALL), tmp_path / "run", **where)
    assert not (tmp_path / "run").exists()


def test_seeds_train_on_the_nodes_as_they_would_here(ray, tmp_path):
    settings = training.Settings(**SMALL, game="poopyhead", steps=6000, snapshot_every=2000)
    out = training.train(settings, tmp_path / "seeds", seeds=[0, 2], ray="auto")
    alone = training.train(dataclasses.replace(settings, seed=2), tmp_path / "alone")
    assert (out / "seed-2/agent.safetensors").read_bytes() == alone.read_bytes()
    for name in ("snapshots/*", "tensorboard/*", "*.png", "*.jsonl"):
        assert len([*out.glob(f"seed-2/{name}")]) == len([*alone.parent.glob(name)]) > 0
    with pytest.warns(UserWarning, match="schedules"):
        training.resume(out, steps=20_000, ray="auto")
    assert training.read_metrics(out / "seed-0")[-1]["steps"] >= 20_000
    assert len(evaluate(out, "easy", "poopyhead", games=2).seeds) == 2
