"""`gopoo play`, `record`, `replay` and `export`."""

import io
import json
import re
from pathlib import Path

import pytest

from gopoo_env import gopoo_v0, poopyhead_v0
from gopoo_env.show import Replay, read_replays, write_replays
from tests.support.apis import TABLES, every_game
from tests.support.showing import finished, gopoo  # noqa: F401

# ruff: noqa: F811
ALWAYS_FIRST = "1\n" * 2000
OWN_AGENTS = ("chatty", "Viewer", "Counting")


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_a_whole_game_is_played_summed_and_recorded(game, players, gopoo):
    short = "--option rounds=1" if game == "poopyhead" else ""
    line = f"play --game {game} --players {players} --seat 1 --seed 4 --record g.jsonl {short}"
    code, out, err = gopoo(line, ALWAYS_FIRST)
    (replay,) = read_replays("g.jsonl")
    assert (code, err) == (0, "")
    assert replay.players[:2] == ("normal", "human")
    own_sum = re.search(r"^  You +(.*)", out.partition("Final scores")[2], re.M)[1]
    assert re.search(rf"(^|= ){replay.result.scores[1]}\b", own_sum)


def test_a_typo_asks_again_and_words_work_as_well_as_numbers(gopoo):
    typed = "dance\n\n0\n99\ngive 3\n" + "9" * 5000 + "\nr\nASK for Smell!\nq\n"
    code, out, _ = gopoo("play --seed 1 --record g.jsonl", typed)
    assert code == 0 and out.count("Type a number from 1 to 6") == 6
    assert "You are playing Go Poo!" in out and "Bye for now!" in out
    assert next(read_replays("g.jsonl")).transcript.steps[0].actions == (5,)


def test_only_legal_choices_are_offered(gopoo):
    _, out, _ = gopoo("play --game poopyhead --seed 1 --language zh")
    assert poopyhead_v0.Game(seed=1).legal_actions(0) == [0, 13]
    assert re.findall(r" \d (\S+)", out.partition("快！")[2]) == [
        "等一等",
        "按放屁垫：“出不了啦！”",
    ]


class CtrlC(io.StringIO):
    def readline(self, *size):
        if line := super().readline(*size):
            return line
        raise KeyboardInterrupt


def test_ctrl_c_and_the_end_of_input_leave_cleanly_and_keep_the_game(gopoo):
    for typed, expected in ((CtrlC("1\n"), 130), ("1\n", 0)):
        code, out, err = gopoo("play --seed 1 --record g.jsonl", typed)
        assert (code, err.strip()) == (expected, "") and "Bye for now!" in out
    first, second = read_replays("g.jsonl")
    assert first == second and first.result is None and first.transcript.steps


@every_game
def test_recorded_games_are_stepped_through_from_any_seat(game, gopoo):
    assert gopoo(f"record easy normal random --game {game} --games 2 --out g.jsonl")[0] == 0
    assert json.loads(gopoo("replay g.jsonl --check --json")[1]) == {"games": 2}
    last = len(list(read_replays("g.jsonl"))[1].transcript.steps)
    code, out, _ = gopoo("replay g.jsonl --number 2 --seat 2", "\n\nb\noops\n7\ns\ne\nq\n")
    steps = [int(step) for step in re.findall(rf"Step (\d+) of {last}>", out)]
    assert code == 0 and steps == [0, 1, 2, 1, 1, 7, 7, last]
    as_seat, _, as_spectator = out.partition("Step 7")
    assert "Your hand" in as_seat and "Easy's hand" not in as_seat and "Easy's hand" in as_spectator
    assert "Final scores" in gopoo("replay g.jsonl")[1], "with no input it plays to the end"


def test_games_before_the_damage_are_usable(gopoo):
    gopoo("record easy --games 3 --out g.jsonl")
    Path("g.jsonl").write_bytes(Path("g.jsonl").read_bytes()[:-40])
    cause = "g.jsonl, line 3: the line is cut off"
    code, out, err = gopoo("replay g.jsonl --number 2", "q\n")
    assert code == 0 and "Your hand" in out and f"warning: {cause}" in err
    for flags in ("--number 3", "--check"):
        code, _, err = gopoo(f"replay g.jsonl {flags}")
        assert code == 2 and cause in err


def test_a_replay_opens_at_its_owners_seat_and_says_where_a_bot_stood_in(gopoo):
    write_replays("g.jsonl", [Replay.of(finished("poopyhead"), ["Ann", "Bo"], 1, [(1, 0), (3, 0)])])
    steps = gopoo("replay g.jsonl", "\n\nq\n")[1].split("Step ")
    assert "Bo" not in steps[0] and "Moves that a bot made for Ann: 2." in steps[0]
    assert ["A bot moved for Ann." in step for step in steps[:3]] == [False, False, True]


@pytest.mark.parametrize(
    "agent", ["perfect", "search@4", *(f"tests.support.showing:{name}" for name in OWN_AGENTS)]
)
def test_every_kind_of_agent_plays_in_the_terminal_and_is_recorded(agent, gopoo):
    game = "--game poopyhead --option rounds=1"
    assert gopoo(f"play {game} --against {agent} --record g.jsonl", ALWAYS_FIRST)[0] == 0
    assert next(read_replays("g.jsonl")).result
    code, out, _ = gopoo(f"record {agent} smart {game} --out g.jsonl --force --json")
    assert code == 0 and json.loads(out) == {"file": "g.jsonl", "games": 1}
    assert next(read_replays("g.jsonl")).players[1] == "smart-v1"


def test_an_opponent_that_exits_is_an_error_and_the_game_is_kept(gopoo):
    code, _, err = gopoo("play --against tests.support.showing:quits --record g.jsonl", "1\n")
    assert code == 2 and "called sys.exit" in err
    assert len(next(read_replays("g.jsonl")).transcript.steps) == 1


@every_game
def test_the_table_loses_nothing_at_60_columns(game, gopoo, monkeypatch):
    names = [f"{letter * 20}" for letter in "WXYZ"]
    write_replays("g.jsonl", [Replay.of(finished(game, 4), names)])
    monkeypatch.setenv("COLUMNS", "60")
    out = gopoo("replay g.jsonl --seat spectator", "20\n40\n60\ne\nq\n")[1]
    assert "…" not in out and max(len(line.rpartition("> ")[2]) for line in out.splitlines()) <= 60


def test_a_players_name_stays_text(gopoo):
    write_replays("g.jsonl", [Replay.of(gopoo_v0.Game(seed=0), ["a", "[/red]\x1b[2J{who}"])])
    code, out, _ = gopoo("replay g.jsonl")
    assert code == 0 and "[/red] [2J{who}" in out and "\x1b" not in out


@pytest.mark.needs("PIL", "minari")
def test_a_recording_becomes_a_gif_and_a_data_set(gopoo, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path("minari").absolute()))
    gopoo("record easy normal --games 2 --out g.jsonl")
    assert gopoo("replay g.jsonl --gif g.gif --to 2 --seat spectator")[0] == 0
    assert Path("g.gif").read_bytes().startswith(b"GIF89a")
    assert json.loads(gopoo("export g.jsonl gopoo/easy-v0 --json")[1])["episodes"] == 4


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("play --against nobody", "unknown agent 'nobody'"),
        ("play --seat 2", "seat must be a whole number from 0 to 1"),
        ("play --language fr", "'en', 'zh'"),
        ("play --record .", "is a folder"),
        ("record easy easy easy --players 2 --out x.jsonl", "3 agents cannot sit"),
        ("record easy --games 0 --out x.jsonl", "games must be"),
        ("record easy --option seed=3 --out x.jsonl", "unknown option 'seed'"),
        ("record easy --players 3 --option num_players=2 --out x.jsonl", "contradicts"),
        ("play --players 3 --option num_players=2", "contradicts"),
        ("record easy --out g.jsonl/x.jsonl", "g.jsonl"),
        ("record easy --out /dev/stdout --json", "needs stdout for itself"),
        ("record tests.support.showing:quits --out x.jsonl", "called sys.exit"),
        ("replay g.jsonl --check --gif g.gif", "--check only checks"),
        ("replay g.jsonl --gif g.jsonl", "is an input"),
        ("replay .", "is a folder"),
        ("replay missing.jsonl", "no such file"),
        ("replay g.jsonl --number 2", "holds 1 game"),
        ("replay g.jsonl --seat 2", "0, 1, spectator"),
        ("replay g.jsonl --from 9", "--from must be"),
    ],
)
def test_a_mistake_gets_one_line(line, cause, gopoo):
    write_replays("g.jsonl", [Replay.of(gopoo_v0.Game(seed=0))])
    code, _, err = gopoo(line)
    assert code == 2 and cause in err and err.count("\n") == 1
    assert [path.name for path in Path().iterdir()] == ["g.jsonl"]
