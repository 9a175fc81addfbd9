"""The ladder: its figures, its workers, resuming, and broken agents."""

import json
import sys

import numpy as np
import pytest

from gopoo_env import evaluate
from gopoo_env.arena import compare, read_results, run_ladder
from gopoo_env.arena.ladder import ratings, run
from gopoo_env.arena.matches import Outcomes
from gopoo_env.games import GAMES
from tests.support import arena_agents as agents
from tests.support.arena import gopoo
from tests.support.ladders import SMALL, SMALL_FLAGS, errors_of, few_resamples, small, standings  # noqa: F401


def test_by_default_it_plays_the_whole_panel_at_every_table(monkeypatch):
    monkeypatch.setattr(run, "STANDARD_GAMES", 1)
    results = run_ladder(
        ["Smart", "expert", "smart-v1"], game="poopyhead", num_players=2, games=1, workers=0
    )
    assert results["standard"] and not small()["standard"]
    assert sorted(standings(results)) == ["easy", "expert", "normal", "random", "smart"]
    tables = run_ladder(panel="easy", games=1, workers=0)["tables"]
    assert [(t["game"], t["num_players"]) for t in tables] == [
        (game, players) for game in GAMES for players in (2, 3, 4)
    ]


@pytest.mark.parametrize("game", GAMES)
def test_its_figures_are_those_of_evaluate(game):
    results = small(["smart"], game=game, num_players=3, games=60, seed=5)
    (table,), rows = results["tables"], standings(results)
    reports = {(a, b): evaluate(a, b, game, 3, 60, 5) for a in rows for b in rows}
    assert len(table["matches"]) == 9
    for match in table["matches"]:
        assert reports[match["agent"], match["against"]].figures().items() <= match.items()
    for name, row in rows.items():
        played = Outcomes.joined(reports[name, against].outcomes for against in SMALL["panel"])
        assert (row["games"], row["win_rate"]) == (120, played.won.mean())
        assert list(row["habits"].values()) == pytest.approx(played.play_stats.mean(axis=(0, 1)))
        by_seat = reports[name, name].outcomes.won.mean(axis=0)
        assert [seat["win_rate"] for seat in row["seats"]] == by_seat.tolist()
    rates = [row["win_rate"] for row in rows.values()]
    assert rates == sorted(rates, reverse=True)


def test_its_comparisons_are_paired():
    (table,) = small(["smart-v1"], panel="easy", games=200)["tables"]
    paired = compare(*(evaluate(name, "easy", games=200) for name in ("smart-v1", "easy")))
    assert table["comparisons"] == [paired.to_dict()] and paired.real


def test_habits_tell_how_agents_play():
    rows = standings(small(["never-asks", agents.FirstLegal()]))
    assert rows["never-asks"]["habits"]["asks"] == 0 < rows["normal"]["habits"]["asks"]
    assert rows["FirstLegal"]["habits"]["attacks"] == 0 < rows["never-asks"]["habits"]["attacks"]
    rows = standings(small([agents.last_legal], game="poopyhead", games=4))
    assert rows["last_legal"]["habits"]["waits"] == 0 < rows["easy"]["habits"]["waits"]


@pytest.mark.needs("choix")
@pytest.mark.parametrize("seats", [2, 4])
def test_ratings_recover_known_strengths(seats):
    true, generator, matches = {"a": 1000, "b": 1200, "c": 700}, np.random.default_rng(0), {}
    for agent in true:
        for against in true:
            odds = 10 ** ((true[agent] - true[against]) / 400)
            won = generator.random((3000, seats)) < odds / (odds + seats - 1)
            matches[agent, against] = Outcomes(won, (~won).astype(np.int8), *[None] * 6)
    fitted = ratings.ratings(list(true), {k: [m] for k, m in matches.items()}, "a", seed=0)
    assert fitted["a"] == (1000, (1000, 1000))
    for name in "bc":
        rating, (low, high) = fitted[name]
        assert rating == pytest.approx(true[name], abs=10) and low < rating < high < low + 25


@pytest.mark.needs("choix")
def test_an_agent_that_forfeits_every_game_has_a_finite_and_uncertain_rating():
    row = standings(small([agents.illegal]))["illegal"]
    assert (row["illegal"], row["win_rate"]) == (row["games"], 0)
    assert -2000 < row["rating_ci"][0] < row["rating_ci"][1] - 100 < 700


def test_without_choix_it_reports_all_but_the_ratings(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(sys.modules, "choix", None)
    code, output, errors = gopoo(capsys, "ladder", "--out", tmp_path, *SMALL_FLAGS)
    assert code == 0 and "normal" in output and 'pip install ".[ratings]"' in errors
    assert standings(read_results(tmp_path / "ladder.json"))["easy"]["rating"] is None
    assert "There are no ratings" in (tmp_path / "report.html").read_text()


def test_the_files_are_the_same_at_any_number_of_workers(tmp_path):
    entrants = {
        "batches": agents.GlobalDice(),
        "views": "tests.support.arena_agents:FirstLegalFromView",
        "function": lambda observation, mask: int(mask.argmax()),
        "unpicklable": "tests.support.arena_agents:Locked",
        "printing": agents.Talkative(),
        "broken": agents.raises,
    }
    for workers in (0, 2):
        small(entrants, tmp_path / str(workers), games=22, workers=workers)
    assert list(errors_of(read_results(tmp_path / "2/ladder.json"))) == ["broken"]
    for name in ("ladder.json", "standings.csv", "matches.csv", "report.html"):
        assert (tmp_path / "0" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()


def test_an_agent_with_its_own_generator_starts_every_block_afresh():
    results = small({"one": agents.OwnDice(), "two": agents.OwnDice()}, workers=1)
    assert standings(results)["one"]["habits"] == standings(results)["two"]["habits"]


def test_broken_agents_are_reported_and_cost_the_others_nothing():
    class LateFailure(agents.FirstLegalFromView):
        shared_attributes = ("games",)

        def start(self, seat, options, seed):
            self.games.append(seed)
            assert len(self.games) < 50, "tired"
            super().start(seat, options, seed)

    late = LateFailure()
    late.games = []
    broken = [agents.raises, agents.exits, agents.hangs, late, "absent:agent"]
    results = small([*broken, "smart"], time_limit=2)
    errors = errors_of(results)
    assert "KeyError" in errors["raises"] and "sys.exit(3)" in errors["exits"]
    assert "time limit of 2 s" in errors["hangs"] and "tired" in errors["LateFailure"]
    assert "No module named 'absent'" in errors["absent:agent"]
    assert results["tables"][0] | {"broken": []} == small(["smart"])["tables"][0]


def test_an_agent_that_kills_its_process_or_cannot_travel_is_broken_too(monkeypatch):
    monkeypatch.setattr("gopoo_env.arena.workers.pools.TRIES", 1)  # each death costs a start-up
    results = small([agents.crashes, agents.Locked(), "smart"], panel="easy", workers=1)
    errors = errors_of(results)
    assert "a worker process died" in errors["crashes"] and "cannot be copied" in errors["Locked"]
    assert standings(results) == standings(small(["smart"], panel="easy"))


def test_a_broken_panel_stops_the_run():
    with pytest.raises(ChildProcessError, match="the panel could not play: agent 'raises'"):
        small(panel=[agents.raises])


def test_the_command_names_agents_and_tells_of_broken_ones(tmp_path, capsys):
    entrants = [
        "[red]mine=tests.support.arena_agents:Talkative",
        "tests.support.arena_agents:raises",
    ]
    code, output, errors = gopoo(capsys, "ladder", *entrants, "--out", tmp_path, *SMALL_FLAGS)
    assert code == 1 and "[red]mine" in output and "Go Poo!, 2 players" in output
    assert "tests.support.arena_agents:raises is left out of Go Poo!, 2 players" in errors
    code, output, _ = gopoo(
        capsys, "ladder", entrants[0], "--out", tmp_path, "--json", *SMALL_FLAGS
    )
    assert code == 0 and json.loads(output) == read_results(tmp_path / "ladder.json")


def test_an_agent_for_one_game_sits_out_the_other(tmp_path, capsys):
    flags = ["--out", tmp_path, "--game", "poopyhead", *SMALL_FLAGS]
    code, _, errors = gopoo(capsys, "ladder", "never-asks", *flags)
    assert code == 0 and "never-asks is left out of Poopyhead, 2 players" in errors
    tables = read_results(tmp_path / "ladder.json")["tables"]
    assert [len(table["standings"]) for table in tables] == [2, 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"entrants": ["smrt"]}, "unknown agent 'smrt'"),
        ({"entrants": ["a=smart", "a=random"]}, "two agents are named 'a'"),
        ({"entrants": ["easy=smart"]}, "the panel has an agent named 'easy'"),
        ({"entrants": ["=smart"]}, "name is 1 to 200 characters"),
        ({"entrants": [f"{n}=easy" for n in range(31)]}, "at most 32 agents or seeds, not 33"),
        ({"entrants": [f"{n}=easy" for n in range(20)], "games": 10**5}, "at most 20,000,000"),
        ({"games": 0}, "games must be a whole number from 1 to 100,000"),
        ({"game": "uno"}, "game must be one of"),
        ({"game": []}, "at least one game"),
        ({"num_players": [2, 5]}, "from 2 to 4, not 5"),
        ({"panel": []}, "the panel needs at least one agent"),
        ({"panel": ["smrt"]}, "unknown agent 'smrt'"),
        ({"seed": -1}, "seed must be"),
        ({"time_limit": 0}, "the time limit must be"),
        ({"workers": -2}, "workers must be"),
        ({"ray": "nowhere"}, "local, auto or HOST:PORT"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(arguments, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        small(out=tmp_path / "out", **arguments)
    assert not (tmp_path / "out").exists()


def test_a_file_in_the_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(ValueError, match=r"cannot write the file .*taken"):
        small(out=tmp_path / "taken")
    assert (tmp_path / "taken").read_text() == "mine"


def test_a_report_that_cannot_be_written_is_refused_before_the_games(tmp_path):
    (tmp_path / "report.html").mkdir()
    with pytest.raises(ValueError, match="that is a folder"):
        small(out=tmp_path, progress=pytest.fail)
