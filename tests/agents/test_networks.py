"""The shipped experts, and the files that networks come in."""

import dataclasses
import hashlib
import sys

import numpy as np
import pytest
import safetensors.numpy
from threadpoolctl import threadpool_limits

from gopoo_env import evaluate, gopoo_v0, load_agent, poopyhead_v0
from gopoo_env.agents import blas
from gopoo_env.agents.networks.expert import FOLDER, shipped_weights
from gopoo_env.agents.networks.mlp import Network
from gopoo_env.agents.networks.weights import MAX_FILE_BYTES, Weights
from gopoo_env.arena import run_ladder
from tests.support.apis import SHORT
from tests.support.processes import ROOT, python

MODULES = {"gopoo": gopoo_v0, "poopyhead": poopyhead_v0}
SETUP = gopoo_v0.Game.set_up()
both_games = pytest.mark.parametrize("game", MODULES)


@both_games
@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_expert_beats_smart(game, players):
    is_close = (game, players) == ("poopyhead", 4)
    report = evaluate("expert", "smart", game, players, games=2400 if is_close else 600)
    assert report.win_rate_ci[0] > report.par and report.illegal == 0


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_table_of_experts_does_not_stall(players):
    assert evaluate("expert", "expert", "gopoo", players, games=120).truncated == 0


def test_impatience_adds_to_drawing_near_the_end_and_nowhere_else(path):
    patient = Network("patient", dataclasses.replace(Weights.load(path), impatience=0), SETUP)
    impatient, game = load_agent(path), gopoo_v0.Game(seed=0)
    while not game.done:
        position = game.observe(game.to_move[0])
        share = 0.02 if gopoo_v0.decode(position[0])["toilet"] <= 6 else 0
        expected = (1 - share) * patient.probabilities(*position) + share * np.eye(25)[0]
        assert impatient.probabilities(*position) == pytest.approx(expected)
        game.step(0)


@pytest.mark.parametrize(("name", "most"), [("expert-v0", 5), ("expert-v1", 12), ("expert-v2", 4)])
def test_the_experts_are_small(name, most):
    assert 0 < sum(path.stat().st_size for path in FOLDER.glob(f"{name}-*")) < most * 10**6


@pytest.mark.parametrize("players", [2, 3, 4])
def test_expert_v2_beats_a_table_of_v1(players):
    report = evaluate("expert-v2", "expert-v1", num_players=players, games=2400)
    assert report.win_rate_ci[0] > report.par and report.truncated == 0


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_expert_ends_a_game_that_nobody_else_will(players):
    report = evaluate("expert", "always-asks", num_players=players, games=240)
    assert report.truncated <= 1 and report.win_rate > 0.9


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("expert-v0", "7c2c32bbc4bd4876"),
        ("expert-v1", "a739d2e4236237c4"),
        ("expert-v2", "ee1af62400c82646"),
    ],
)
def test_an_experts_name_always_means_the_same_weights(name, digest):
    files = b"".join(path.read_bytes() for path in sorted(FOLDER.glob(f"{name}-*")))
    assert hashlib.sha256(files).hexdigest()[:16] == digest


def test_the_expert_runs_without_torch():
    script = (
        "import sys, gopoo_env; gopoo_env.evaluate('expert', 'search@8', games=1)\n"
        "print('torch' in sys.modules)"
    )
    assert python("-c", script)[0].strip() == "False"


@both_games
def test_the_experts_value_foretells_who_wins(game):
    batch, expert = (
        MODULES[game].batch_env(400, num_players=2, seed=7),
        load_agent("expert", game, 0),
    )
    step, last_values, errors = batch.reset(), np.zeros(400), []
    while len(errors) < 400:
        mine = step.seat[:, 0] == 0
        seen = step.observation[mine, 0]
        actions = expert.act(step.observation, step.action_mask)
        if mine.any():
            last_values[mine] = expert.value(seen)
        step = batch.step(actions)
        errors += (last_values - step.winners[:, 0])[step.terminated].tolist()
    assert np.mean(np.square(errors)) < 0.1  # always saying a half would give 0.25


def test_one_expert_plays_observations_of_mixed_table_sizes():
    expert = load_agent("expert")
    positions = [gopoo_v0.Game(players, seed=players).observe(0) for players in (4, 2, 3)]
    together = expert.probabilities(*map(np.stack, zip(*positions, strict=True)))
    apart = [expert.probabilities(*position) for position in positions]
    assert together == pytest.approx(np.stack(apart), abs=1e-4)


def test_weights_of_format_1_play_as_they_did():
    agent = load_agent(ROOT / "tests/samples/weights_format_1.safetensors")
    observation, mask = gopoo_v0.Game(seed=0).observe(0)
    assert agent.value(observation) == pytest.approx(0.5006, abs=1e-4)
    assert agent.probabilities(observation, mask)[:3] == pytest.approx(
        [0.1731, 0.1579, 0.168], abs=1e-4
    )


def test_weights_on_the_second_frame_read_it_as_they_did():
    game = gopoo_v0.Game(seed=0)
    for number in range(40):
        legal = game.legal_actions(game.to_move[0])
        game.step(legal[number % 3 % len(legal)])
    observation, _ = game.observe(game.to_move[0])
    assert shipped_weights("expert-v1", "gopoo", 2).inputs == "frame-2"
    assert load_agent("expert-v1").value(observation) == pytest.approx(0.6229, abs=1e-4)


def test_weights_of_format_2_play_as_they_did():
    agent = load_agent(ROOT / "tests/samples/weights_format_2.safetensors")
    view = gopoo_v0.Game(seed=0).view(0)
    position, events = (view.observation[None], view.action_mask[None]), (view.events, [6])
    probabilities, state = agent.probabilities(*position, agent.initial_state(1), events)
    assert probabilities[0, :3] == pytest.approx([0.1365, 0.1649, 0.1915], abs=1e-4)
    assert state[0, 0, :2] == pytest.approx([-0.0838, -0.0079], abs=1e-4)


def test_our_products_leave_the_users_blas_threads_as_they_were(monkeypatch):
    def threads():
        return {library.num_threads for library in blas._libraries()}

    forward, inside = Network.forward, []
    monkeypatch.setattr(Network, "forward", lambda *a: inside.append(threads()) or forward(*a))
    step, expert = gopoo_v0.batch_env(64, seed=0).reset(), load_agent("expert")
    with threadpool_limits(2):
        before = threads()
        expert.act(step.observation, step.action_mask)
        assert (inside[-1], threads()) == ({1}, before) and 2 in before


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "agent.safetensors"
    shipped_weights("expert-v1", "gopoo", 2).save(path)
    return path


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda data: b"", "damaged"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        (lambda data: data.replace(b"relu", b"tanh"), "checksum"),
        (lambda data: data.replace(b'format\\": 2', b'format\\": 9'), "format 9.*upgrade"),
        (lambda data: safetensors.numpy.save({"x": np.zeros(1)}), "not written by gopoo-env"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused_with_the_reason(spoil, complaint, path):
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(ValueError, match=f"agent.safetensors.*{complaint}"):
        load_agent(path)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"game": "poopyhead"}, "trained for poopyhead_v0, not gopoo_v0"),
        ({"version": 1}, "trained for gopoo_v1"),
        ({"layout": []}, "another layout"),
        ({"inputs": "frame-99"}, "frame-99"),
        ({"temperature": -1}, "temperature"),
        ({"impatience": 2}, "impatience"),
        ({"tensors": {}}, "value head"),
        ({"tensors": {"x": np.array([np.nan])}}, "NaN"),
    ],
)
def test_weights_for_something_else_are_refused_with_the_reason(change, complaint, path):
    dataclasses.replace(Weights.load(path), **change).save(path)
    with pytest.raises(ValueError, match=complaint):
        load_agent(path)


def test_weights_for_another_deck_are_refused(path):
    deck = {name: [3, 3, 3, 3, 3] for name in ("person", "size", "color", "consistency", "smell")}
    deck["diarrhea"] = [0, 1, 1, 1, 1]
    for agent in (path, "expert", "search"):
        with pytest.raises(ValueError, match=r"default deck.*4 of person-1.* has 3\).*smart"):
            load_agent(agent, options={"deck": deck})


def test_a_ladder_on_another_deck_asks_for_a_panel():
    with pytest.raises(ValueError, match=r"includes expert.*default deck.*--panel smart"):
        run_ladder("easy", game="gopoo", options=SHORT["gopoo"])


@pytest.mark.skipif(sys.platform == "win32", reason="the file would not be sparse")
def test_a_huge_file_is_refused(path):
    with path.open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(ValueError, match="268,435,456"):
        load_agent(path)
