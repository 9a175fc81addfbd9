"""From a figure to its games: `--record`, `report.replay` and `--greedy`."""

import json
import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from gopoo_env import AgentError, evaluate, load_agent
from gopoo_env.agents import StatefulPolicy
from gopoo_env.agents.seeding import seeded
from gopoo_env.arena import compare, evaluation
from gopoo_env.arena.evaluation import Report
from gopoo_env.arena.workers import Pool
from gopoo_env.games import set_up
from gopoo_env.show import TextAgent, read_replays
from tests.support import arena_agents as agents
from tests.support.apis import SHORT, every_game
from tests.support.arena import gopoo, same_games
from tests.support.text_models import by_hash


def every_replay(report):
    return [report.replay(deal, seat) for deal, seat in np.ndindex(report.won.shape)]


class Diarist:
    """Plays by a generator that no seed reaches, and notes what it did."""

    shared_attributes = ("diary",)

    def __init__(self):
        self.diary = []

    def start(self, seat, options, seed):
        self.diary.append(moves := [])
        self.moves = moves

    def choose(self, view):
        self.moves.append(int(np.random.default_rng().choice(view.legal_actions)))
        return self.moves[-1]


@every_game
def test_a_replay_holds_the_very_moves_and_asks_no_agent_again(game):
    agent = Diarist()
    report = evaluate(agent, ["easy", agents.GlobalDice()], game, 3, 33, options=SHORT[game])
    replays = every_replay(pickle.loads(pickle.dumps(report)))
    assert len(agent.diary) == len(replays) == 33
    for number, (replay, moves) in enumerate(zip(replays, agent.diary, strict=True)):
        seat = number % 3
        steps = zip(replay.positions(), replay.transcript.steps, strict=False)
        made = [s.actions[at.to_move.index(seat)] for at, s in steps if seat in at.to_move]
        assert made == moves
        assert replay.players[seat:] + replay.players[:seat] == ("Diarist", "easy", "GlobalDice")


@every_game
@pytest.mark.parametrize("kind", ["smart", "expert", "text", "illegal"])
def test_the_file_holds_the_games_that_were_counted(game, kind, tmp_path):
    agent = {"text": TextAgent(by_hash), "illegal": agents.illegal}.get(kind, kind)
    options = None if kind == "expert" else SHORT[game]
    conditions = {"game": game, "games": 6, "seed": 3, "options": options}
    report = evaluate(agent, "normal", record=tmp_path / "games.jsonl", **conditions)
    assert same_games(report, evaluate(agent, "normal", **conditions))
    replays = list(read_replays(tmp_path / "games.jsonl"))
    assert [r.to_line() for r in replays] == [r.to_line() for r in every_replay(report)]
    assert [r.result.scores[n % 2] for n, r in enumerate(replays)] == report.scores.ravel().tolist()


def test_the_file_is_the_same_in_whatever_order_workers_finish(tmp_path, monkeypatch):
    def recorded(name, **more):
        agent, path = agents.FirstLegalFromView(), tmp_path / name
        evaluate(
            agent, agents.GlobalDice(), games=44, options={"max_cycles": 9}, record=path, **more
        )
        return path.read_bytes()

    alone, shared, in_order = recorded("alone"), recorded("shared", workers=2), Pool.results
    monkeypatch.setattr(Pool, "results", lambda *given: reversed([*in_order(*given)]))
    assert alone == shared == recorded("backwards")


def test_the_command_records_both_agents_of_a_comparison(capsys, tmp_path):
    flags = ["eval", "smart", "--compare", "easy", "--against", "normal", "--games", 2]
    assert gopoo(capsys, *flags, "--record", tmp_path / "g.jsonl") == gopoo(capsys, *flags)
    assert [replay.players for replay in read_replays(tmp_path / "g.jsonl")] == [
        *(("smart-v1", "normal"), ("normal", "smart-v1")),
        *(("easy", "normal"), ("normal", "easy")),
    ]


def test_a_bad_path_is_refused_before_any_game_and_a_failure_keeps_the_old_file(tmp_path):
    weights = tmp_path / "mine.safetensors"
    load_agent("expert").networks[2].weights.save(weights)
    kept = weights.read_bytes()
    for path, cause in (
        (tmp_path, "folder"),
        (weights / "g", "cannot write"),
        (weights, "is an input"),
    ):
        with pytest.raises(ValueError, match=cause):
            evaluate(agents.raises, weights, games=2, record=path)
    with pytest.raises(AgentError):
        evaluate(agents.raises, games=2, record=weights, force=True)
    assert weights.read_bytes() == kept and list(tmp_path.iterdir()) == [weights]


def test_a_game_that_cannot_be_given_is_an_error(monkeypatch, tmp_path):
    monkeypatch.setattr(evaluation, "MAX_KEPT_MOVES", 0)
    path, options = tmp_path / "g.jsonl", {"max_cycles": 4}
    report = evaluate(agents.FirstLegalFromView(), games=24, options=options, record=path)
    assert len(list(read_replays(path))) == 24 and report.replay(9, 1).result.truncated
    with pytest.raises(ValueError, match=r"only its first 10 deals.*record=FILE"):
        report.replay(10, 0)
    with pytest.raises(ValueError, match="deal must be a whole number from 0 to 11"):
        report.replay(12, 0)
    report.scores[0, 0] += 1
    with pytest.raises(ValueError, match="does not end as it was counted"):
        report.replay(0, 0)
    with pytest.raises(ValueError, match="older version"):
        Report("a", ("b",), report.setup, 0, report.outcomes).replay(0, 1)


@every_game
def test_a_greedy_agent_makes_its_likeliest_move_and_the_report_says_so(game, capsys):
    expert, report = load_agent("expert", game), evaluate("expert", game=game, games=2, greedy=True)
    replay = report.replay(0, 1)
    for position, step in zip(replay.positions(), replay.transcript.steps, strict=False):
        if 1 in position.to_move:
            probabilities = expert.probabilities(*position.observe(1))
            chosen = probabilities[step.actions[position.to_move.index(1)]]
            assert chosen == pytest.approx(probabilities.max(), abs=1e-4)
    assert "expert (greedy) against" in str(report) and replay.players[1].endswith("(greedy)")
    flags = ["--game", game, "--games", 2, "--greedy", "--json"]
    assert json.loads(gopoo(capsys, "eval", "expert", *flags)[1]) == report.to_dict()
    sampled = evaluate("expert", game=game, games=2)
    assert (report.to_dict()["greedy"], sampled.to_dict()["greedy"]) == (True, False)
    assert "expert (greedy) less expert" in str(compare(report, sampled))


def test_greedy_takes_any_agent_with_probabilities_and_refuses_the_rest():
    def leaning(masks):
        odds = masks * np.linspace(2, 1, masks.shape[1])
        return odds / odds.sum(axis=1, keepdims=True)

    class Foreign(agents.GlobalDice):
        def probabilities(self, observations, masks):
            return leaning(masks)

    class Recurrent(StatefulPolicy):
        reads_events = False

        def initial_state(self, count):
            return None

        def advance(self, observations, masks, state, events):
            return leaning(masks), state

    first_legal = evaluate(agents.FirstLegal(), games=10)
    for agent in (Foreign(), Recurrent("recurrent", set_up("gopoo"))):
        assert same_games(evaluate(agent, games=10, greedy=True), first_legal)
    assert same_games(*(evaluate("random", games=10, greedy=True) for _ in range(2)))
    assert not same_games(evaluate("random", games=10, greedy=True), first_legal)
    for agent in ("search", agents.first_legal):
        with pytest.raises(ValueError, match="cannot play its likeliest move"):
            evaluate(agent, greedy=True)


def test_a_report_says_what_its_aliases_stood_for():
    report = evaluate(" Smart", "smart-v0", num_players=3, games=3)
    assert (report.agent, report.against) == ("smart", ("smart-v0", "smart-v0"))
    assert report.to_dict()["permanent_names"] == ["smart-v1", "smart-v0", "smart-v0"]
    assert "smart is smart-v1" in str(report)
    older = Report("easy", ("smart-v0", "smart-v0"), report.setup, 0, report.outcomes)
    assert compare(report, older).difference == 0
    with pytest.raises(ValueError, match="needs the same opponents"):
        compare(evaluate("easy", "smart", num_players=3, games=3), older)


def test_neighbouring_seeds_share_no_deal():
    reports = [
        evaluate("easy", games=20, seed=seed, options={"max_cycles": 1}) for seed in range(3)
    ]
    assert (
        len({str(r.replay(deal, 0).transcript.deal) for r in reports for deal in range(10)}) == 30
    )


def test_the_generators_of_gpus_in_use_are_seeded_and_put_back(monkeypatch):
    class Generator:
        state = "the user's"

        def get_state(self):
            return self.state

        def set_state(self, state):
            self.state = state

        manual_seed = set_state

    cpu, *gpus = generators = [Generator() for _ in range(3)]
    cuda = SimpleNamespace(default_generators=gpus, is_initialized=lambda: True)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(default_generator=cpu, cuda=cuda))
    with seeded([], np.random.SeedSequence(0)):
        assert len({generator.state for generator in generators} - {"the user's"}) == 3
    assert {generator.state for generator in generators} == {"the user's"}


@pytest.mark.parametrize("workers", [0, 1])
def test_an_agent_that_exits_is_an_error(workers):
    with pytest.raises(AgentError, match="exit"):
        evaluate(agents.exits, games=2, workers=workers)


def test_the_output_fits_a_narrow_terminal(capsys, monkeypatch):
    flags = ["eval", "smart", "--compare", "normal", "--game", "poopyhead", "--games", 20]
    monkeypatch.setenv("COLUMNS", "200")
    wide = gopoo(capsys, *flags)[1]
    monkeypatch.setenv("COLUMNS", "60")
    narrow = gopoo(capsys, *flags)[1]
    assert narrow.split() == wide.split() and max(map(len, narrow.splitlines())) <= 60
