"""Games and a command runner for the tests of words, pictures, replays and the terminal."""

import dataclasses
import io
import random
import sys

import numpy as np
import pytest

from gopoo_env.agents.networks.expert import shipped_weights
from gopoo_env.agents.networks.weights import Weights
from gopoo_env.cli import main
from tests.support.apis import MODULES, brisk


def positions(game, players=2, seed=0, **options):
    """One random game, yielded after the deal and after each step."""
    table, rng = MODULES[game].Game(players, seed=seed, **options), random.Random(seed)
    yield table
    while not table.done:
        table.step(*[brisk(table.legal_actions(seat), rng) for seat in table.to_move])
        yield table


def finished(game, players=2, seed=0, **options):
    *_, table = positions(game, players, seed, **options)
    return table


def dealt(*hands, toilet, **options):
    """Go Poo! with a deck of just these cards, given as strings such as "size-2 smell-1"."""
    deal = " ".join([*hands, toilet]).split()
    names = MODULES["gopoo"].Game.spec.card_names
    deck = {}
    for card in names:
        deck.setdefault(card[:-2], []).append(deal.count(card))
    return MODULES["gopoo"].Game(len(hands), seed=0, deal=deal, deck=deck, **options)


def untrained_run(folder, setup, network="mlp", **changes):
    """A run's folder whose agent has random weights, as if it were trained under `setup`."""
    rng, slots = np.random.default_rng(0), setup.spec.features.SLOTS
    expert, width = shipped_weights("expert-v0", setup.spec.name, 2), 4 * (network == "gru")
    reads = expert.tensors["trunk.0.weight"].shape[1] + slots.number * width
    layers = {"policy.0.{}": (setup.num_actions, reads), "value.0.{}": (1, reads)}
    if width:
        fed = setup.num_players * len(slots.channels) + len(slots.fields)
        layers |= {"memory.{}_ih_l0": (3 * width, fed), "memory.{}_hh_l0": (3 * width, width)}
    tensors = {
        name.format(part): rng.normal(0, 0.3, size).astype(np.float32)
        for name, shape in layers.items()
        for part, size in (("weight", shape), ("bias", shape[0]))
    }
    changes |= Weights.purpose(setup) | {"network": network, "temperature": 1.0, "impatience": 0}
    folder.mkdir()
    dataclasses.replace(expert, tensors=tensors, **changes).save(folder / "agent.safetensors")
    return folder


def quits(observation, action_mask):
    sys.exit()


def chatty(observation, action_mask):
    print("thinking")
    return np.flatnonzero(action_mask)[-1]


class Viewer:
    def start(self, seat, options, seed):
        self.seat = seat

    def choose(self, view):
        assert view.seat == self.seat
        return view.legal_actions[-1]


class Counting:
    def initial_state(self, count):
        return np.zeros(count)

    def step(self, observations, action_masks, state, events=None):
        return (action_masks * np.arange(1, action_masks.shape[1] + 1)).argmax(axis=1), state + 1


@pytest.fixture
def gopoo(monkeypatch, capsys, tmp_path):
    """Runs the command in a folder of its own, and gives (exit code, stdout, stderr)."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def run(line, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed) if isinstance(typed, str) else typed)
        with pytest.raises(SystemExit) as ending:
            main(line.split())
        return ending.value.code, *capsys.readouterr()

    return run
