"""`gopoo eval` and `gopoo ladder` on a real Ray cluster of two nodes."""

import json
import socket
import sys

import pytest

from gopoo_env import AgentError, evaluate, load_agent
from gopoo_env._extras import MissingExtraError
from gopoo_env.arena import run_ladder
from gopoo_env.parallel.cluster import LOOPBACK, connected
from tests.support import arena_agents as agents
from tests.support.arena import gopoo, same_games
from tests.support.processes import python
from tests.support.ray_cluster import ray_cluster, scratch_ray_home  # noqa: F401


@pytest.fixture(scope="module")
def address(ray_cluster):  # noqa: F811
    """One connection serves all the tests, so that the workers start only once."""
    with connected(ray_cluster.address):
        yield ray_cluster.address


def test_without_ray_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(MissingExtraError, match=r'pip install "\.\[ray\]"'):
        evaluate("easy", ray="local")


@pytest.mark.needs("ray")
def test_an_address_where_nothing_answers_is_refused(capsys):
    with socket.socket() as silent:
        silent.bind((LOOPBACK, 0))
        place = f"{LOOPBACK}:{silent.getsockname()[1]}"
        code, _, errors = gopoo(capsys, "eval", "easy", "--ray", place)
    assert code == 2 and f"no Ray cluster answers at {place}" in errors


@pytest.mark.needs("ray")
def test_ray_local_gives_the_figures_of_one_process():
    flags = ["--games", "2100", "--workers", "1", "--json"]
    with scratch_ray_home():
        output, _ = python("-m", "gopoo_env", "eval", "normal", "--ray", "local", *flags)
    assert json.loads(output) == evaluate("normal", games=2100).to_dict()


def test_the_nodes_are_on_loopback(address):
    with connected(address) as ray:
        assert [node["NodeManagerAddress"] for node in ray.nodes()] == [LOOPBACK] * 2


def test_agents_and_weights_travel_without_a_shared_disk(address, tmp_path, monkeypatch, capsys):
    weights, source = tmp_path / "agent.safetensors", tmp_path / "travelling_agent.py"
    load_agent("expert").networks[2].weights.save(weights)
    source.write_text("def act(observation, mask): return int(mask.argmax())")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)  # the workers are elsewhere, and can find neither file
    flags = ["eval", weights.name, "--against", "travelling_agent:act", "--games", 120, "--json"]
    alone, on_ray = gopoo(capsys, *flags), gopoo(capsys, *flags, "--ray", address)
    assert on_ray[:2] == alone[:2] and alone[0] == 0


def test_killing_a_worker_loses_and_doubles_no_game(address, tmp_path):
    agent = agents.KillsItsWorkerOnce(tmp_path / "killed")
    report = evaluate(agent, "normal", games=6000, ray=address)
    assert (tmp_path / "killed").exists()
    assert same_games(report, evaluate(agents.FirstLegal(), "normal", games=6000))


def test_the_ladder_is_that_of_one_process(address):
    entrants = [agents.GlobalDice(), agents.FirstLegalFromView(), agents.raises]
    settings = {"num_players": 2, "games": 4, "panel": ["easy", "normal"]}
    results = run_ladder(entrants, ray=address, **settings)
    assert results == run_ladder(entrants, workers=0, **settings)
    assert [len(table["broken"]) for table in results["tables"]] == [1, 1]


def test_the_time_limit_holds_on_ray(address):
    settings = {"game": "gopoo", "num_players": 2, "games": 2, "panel": "easy", "time_limit": 1}
    (table,) = run_ladder([agents.hangs_deafly], ray=address, **settings)["tables"]
    assert "time limit of 1 s" in table["broken"][0]["error"]


def test_a_cluster_without_cores_is_not_waited_for(address, monkeypatch):
    monkeypatch.setattr("gopoo_env.arena.workers.ray_pool.NO_CORES_SECONDS", 1)
    monkeypatch.setattr("gopoo_env.arena.workers.ray_pool.RayPool._cores", lambda pool: 0)
    with pytest.raises(ConnectionError, match="no core to play on"):
        evaluate(agents.hangs, games=2, ray=address)


def test_games_on_a_node_that_fell_silent_are_played_again(address, tmp_path, monkeypatch):
    """`baselines.two_hosts` cuts a real cable. Here a task hangs, and a node is said to be dead."""
    agent = agents.HangsOnce(tmp_path / "hung")
    dead_nodes = "gopoo_env.arena.workers.ray_pool.RayPool._count_dead_nodes"
    monkeypatch.setattr(dead_nodes, lambda pool: int((tmp_path / "hung").exists()))
    report = evaluate(agent, "normal", games=20, ray=address)
    assert same_games(report, evaluate(agents.FirstLegal(), "normal", games=20))


def test_an_agent_that_kills_every_worker_is_given_up(address, monkeypatch):
    monkeypatch.setattr("gopoo_env.arena.workers.pools.TRIES", 1)  # each death costs a start-up
    with pytest.raises(AgentError, match="a worker process died"):
        evaluate(agents.crashes, games=2, ray=address)


def test_a_node_with_other_rules_is_refused(address, monkeypatch):
    monkeypatch.setattr("gopoo_env.arena.workers.ray_pool.code_digest", lambda: "other")
    with pytest.raises(ConnectionError, match="other rules or weights"):
        evaluate("easy", games=2, ray=address)


def test_losing_a_whole_node_loses_no_game(address, ray_cluster):  # noqa: F811
    def remove_the_second_node(done, total):
        for node in list(ray_cluster.worker_nodes):
            ray_cluster.remove_node(node, allow_graceful=False)

    report = evaluate("smart", games=12_000, ray=address, progress=remove_the_second_node)
    assert not ray_cluster.worker_nodes
    assert same_games(report, evaluate("smart", games=12_000))
