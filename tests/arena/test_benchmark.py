"""The standard ladders never change, and a ladder that departs from them says so."""

import pytest

from gopoo_env import evaluate
from gopoo_env.arena import read_results, run_ladder
from gopoo_env.arena.ladder import entrants as benchmark
from gopoo_env.arena.reports import wording
from gopoo_env.games import GAMES, set_up
from tests.support.arena import gopoo
from tests.support.ladders import few_resamples, small, standings  # noqa: F401

# What release 0.1 published: wins in 2,400 games at 3 seats, for easy and smart against each.
PUBLISHED_V1 = {"gopoo": [759, 245, 1865, 815], "poopyhead": [1270, 75, 2344, 1298]}


@pytest.mark.parametrize(
    ("version", "smart", "expert"), [(1, "smart-v0", "expert-v0"), (2, "smart-v1", "expert-v1")]
)
def test_each_version_is_fixed(version, smart, expert):
    """If this fails, published results no longer hold: add a version instead."""
    assert (benchmark.STANDARD_GAMES, benchmark.STANDARD_SEED) == (2400, 0)
    panels = {game: benchmark.standard_panel(set_up(game), version) for game in GAMES}
    assert {game: [entrant.source for entrant in panel] for game, panel in panels.items()} == {
        "gopoo": ["random", "easy", "normal", smart, "never-asks", expert],
        "poopyhead": ["random", "easy", "normal", smart, expert],
    }
    tallies = [evaluate("normal", "easy", game, 3, 120).outcomes.play_stats.sum() for game in GAMES]
    assert tallies == [7198, 23270]


@pytest.mark.parametrize("game", GAMES)
def test_version_1_gives_the_published_figures(game, monkeypatch):
    monkeypatch.setitem(benchmark.PANELS, game, ("easy", "smart"))  # the rest take minutes
    results = run_ladder(game=game, num_players=3, benchmark=1, workers=0)
    assert (results["benchmark"], results["standard"]) == (1, True)
    matches = sorted(results["tables"][0]["matches"], key=lambda m: (m["agent"], m["against"]))
    assert [round(2400 * match["win_rate"]) for match in matches] == PUBLISHED_V1[game]


def test_todays_smart_can_enter_version_1(tmp_path, capsys):
    flags = ["--game", "poopyhead", "--players", 2, "--games", 2, "--workers", 0, "--out", tmp_path]
    code, output, _ = gopoo(capsys, "ladder", "smart", "smart-v0", "--benchmark", 1, *flags)
    results = read_results(tmp_path / "ladder.json")
    assert code == 0 and "smart is smart-v0" in " ".join(output.split())
    assert set(standings(results)) == {*benchmark.PANELS["poopyhead"], "smart-v1"}
    assert results["tables"][0]["permanent_names"]["smart"] == "smart-v0"


def test_the_newest_expert_is_an_entrant_only_where_the_panels_is_older(monkeypatch):
    for game in GAMES:
        monkeypatch.setitem(benchmark.PANELS, game, ("easy", "expert"))
    results = run_ladder("expert", num_players=2, games=2, workers=0)
    names = [{row["agent"] for row in table["standings"]} for table in results["tables"]]
    assert names == [{"easy", "expert", "expert-v2"}, {"easy", "expert"}]
    assert wording.aliases(results) == "Here expert is expert-v1."


def test_a_report_says_what_an_alias_means_in_each_game():
    results = run_ladder("expert", panel=["easy"], num_players=2, games=2, workers=0)
    meanings = "expert is expert-v1 in Poopyhead, expert is expert-v2 in Go Poo!"
    assert meanings in wording.aliases(results)


def test_an_option_takes_effect_and_makes_it_custom(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(benchmark.PANELS, "poopyhead", ("easy",))
    flags = ["--game", "poopyhead", "--players", 2, "--workers", 0, "--out", tmp_path]
    assert "Standard ladder v2: 2,400" in gopoo(capsys, "ladder", *flags)[1]
    output = gopoo(capsys, "ladder", *flags, "--option", "rounds=1")[1]
    assert "Custom ladder: 2,400 games a match, seed 0, rounds=1" in output
    (table,) = read_results(tmp_path / "ladder.json")["tables"]
    alone = evaluate("easy", "easy", "poopyhead", games=2400, options={"rounds": 1})
    play_stats = list(table["standings"][0]["habits"].values())
    assert play_stats == pytest.approx(alone.outcomes.play_stats.mean(axis=(0, 1)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"benchmark": 3}, "benchmark must be a whole number from 1 to 2"),
        ({"options": {"rounds": 1}, "game": list(GAMES)}, "rounds.*--game picks one game"),
        ({"options": {"num_players": 3}}, "num_players is 2, but 3 in options"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(arguments, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        small(out=tmp_path / "out", **arguments)
    assert not (tmp_path / "out").exists()
