"""An output replaces only what was written there as that output, and leaves no scratch file."""

import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from gopoo_env import evaluate
from gopoo_env._outputs import Output
from gopoo_env.agents.networks.expert import FOLDER
from gopoo_env.arena.reports.files import FILES, RECEIPTS
from gopoo_env.show import append_replay, play_games, read_replays, review_games, write_replays
from tests.support.ladders import SMALL_FLAGS, few_resamples, small  # noqa: F401
from tests.support.processes import ROOT, start
from tests.support.showing import gopoo  # noqa: F401
from tests.support.training import files_in

WEIGHTS = FOLDER / "expert-v0-poopyhead-2.safetensors"
QUICK = "--game poopyhead --option rounds=1"
LADDER = "ladder " + " ".join(map(str, SMALL_FLAGS))
RUN = ROOT / "tests/samples/run_format_2"


def needing(module, *values):
    return pytest.param(*values, marks=pytest.mark.needs(module))


@pytest.fixture(autouse=True)
def in_folder_with_a_game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_replays("in.jsonl", play_games(["easy"], "poopyhead", rounds=1))


@pytest.mark.parametrize(
    ("command", "path"),
    [
        (f"eval easy {QUICK} --games 2 --record out", "out"),
        (f"record easy {QUICK} --out out", "out"),
        ("review in.jsonl --html out", "out"),
        (f"{LADDER} --out out", "out/standings.csv"),
        needing("PIL", "replay in.jsonl --to 0 --gif out.gif", "out.gif"),
        needing("torch", f"plot {RUN} --metric entropy --out out.svg", "out.svg"),
        needing("onnx", "onnx expert --game poopyhead --out out", "out"),
    ],
    ids=lambda text: text.split()[0],
)
def test_a_command_replaces_its_own_output_and_another_file_only_by_force(command, path, gopoo):  # noqa: F811
    path = Path(path)
    path.parent.mkdir(exist_ok=True)
    shutil.copy(WEIGHTS, path)
    before = files_in(Path())
    code, _, error = gopoo(command)
    assert code == 2 and "already exists" in error and "--force" in error
    assert files_in(Path()) == before

    assert gopoo(f"{command} --force")[0] == 0 and path.read_bytes() != WEIGHTS.read_bytes()
    assert gopoo(command)[0] == 0
    path.write_bytes(edited := path.read_bytes() + b"\n")
    code, _, error = gopoo(command)
    assert code == 2 and "has changed" in error and path.read_bytes() == edited


def test_one_kind_of_output_does_not_replace_another_nor_force_an_input(gopoo):  # noqa: F811
    shutil.copy(WEIGHTS, "a.safetensors")
    before = files_in(Path())
    with pytest.raises(ValueError, match="already exists"):
        review_games("in.jsonl").write_html("in.jsonl")
    for command in (
        "review in.jsonl --html in.jsonl",
        "record a.safetensors --game poopyhead --out a.safetensors",
        "eval easy --against a.safetensors --game poopyhead --record ./a.safetensors",
    ):
        code, _, error = gopoo(f"{command} --force")
        assert code == 2 and "is an input" in error
    assert files_in(Path()) == before


def test_a_game_that_is_added_during_the_work_is_kept_and_so_is_the_work():
    (mine,) = play_games(["normal"], "poopyhead", rounds=1)
    with pytest.raises(ValueError, match=r"has changed.* is kept as in-new-"):
        add_mine = lambda *_: append_replay("in.jsonl", mine)  # noqa: E731
        evaluate("easy", game="poopyhead", games=2, record="in.jsonl", progress=add_mine)
    (kept,) = Path().glob("in-new-*.jsonl")
    assert list(read_replays("in.jsonl"))[-1] == mine and len(list(read_replays(kept))) == 2


def test_no_game_is_appended_to_another_kind_of_file():
    shutil.copy(WEIGHTS, "a")
    with pytest.raises(ValueError, match="no replay file"):
        append_replay("a", next(read_replays("in.jsonl")))
    assert Path("a").read_bytes() == WEIGHTS.read_bytes()


def test_an_empty_file_is_free_and_another_users_receipt_is_not_ours(monkeypatch):
    Path("out").touch()
    Output("out", "note").check().write("first")
    monkeypatch.setenv("XDG_CONFIG_HOME", os.path.abspath("in.jsonl/unwritable"))
    with pytest.raises(ValueError, match="already exists"):
        Output("out", "note").check()
    Output("out", "note", force=True).write("second")
    assert Path("out").read_text() == "second"


def test_a_ladder_goes_on_in_a_moved_folder_and_in_one_from_before_receipts(monkeypatch):
    first = small(out="first")
    shutil.move("first", "moved")
    monkeypatch.setenv("XDG_CONFIG_HOME", os.path.abspath("elsewhere"))
    assert small(out="moved") == first
    shutil.rmtree(Path("moved", RECEIPTS))
    assert small(out="moved") == first


def test_a_report_that_is_edited_during_a_ladder_keeps_both_runs_whole():
    small(out="out")
    before = {name: Path("out", name).read_bytes() for name in FILES} | {"matches.csv": b"mine"}
    with pytest.raises(ValueError, match=r"matches\.csv has changed"):
        small(out="out", seed=1, progress=lambda *_: Path("out/matches.csv").write_text("mine"))
    assert {name: Path("out", name).read_bytes() for name in FILES} == before
    assert len(list(Path("out").glob("*-new-*"))) == len(FILES)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs SIGTERM")
def test_sigterm_leaves_no_scratch_file_or_folder(tmp_path):
    script = (
        "import time; from gopoo_env._files import replacing, temporary_folder\n"
        "with temporary_folder() as folder, replacing('in.jsonl') as scratch:\n"
        "    (folder / 'half').touch(); scratch.write_text('half'); print(flush=True)\n"
        "    while True:\n"
        "        try: time.sleep(60)\n"
        "        except BaseException: pass"
    )
    before = files_in(tmp_path)
    variables = {"TMPDIR": str(tmp_path), "PYTHONPATH": str(ROOT)}
    with start(sys.executable, "-c", script, cwd=tmp_path, **variables) as process:
        process.stdout.readline()
        during = os.listdir()
        process.terminate()
        assert process.wait(30) == -signal.SIGTERM
    assert len(during) == 3 and os.listdir() == ["in.jsonl"] and files_in(tmp_path) == before
