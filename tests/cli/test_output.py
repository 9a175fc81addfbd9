"""What every command does about its terminal, its pipes and its failures."""

import json
import os
import signal
import subprocess
import sys

import pytest

from gopoo_env._console import command_line
from gopoo_env.arena import read_results
from tests.support.arena import gopoo
from tests.support.processes import ROOT, finish, python, start

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX's calls")
LADDER = ["-m", "gopoo_env", "ladder", "--game", "gopoo", "--players", "2", "--games", "2"]
LADDER += ["--panel", "easy", "--workers", "0"]
NOISY = """
import atexit, ctypes, os, sys

print("on import")
atexit.register(print, "at exit")

def agent(observation, mask):
    print("from Python")
    print("past sys.stdout", file=sys.__stdout__)
    os.write(1, b"to the descriptor")
    ctypes.CDLL(None).puts(b"from C")
    return mask.argmax()
"""
WAITS = """
import os, pathlib, sys

def agent(observation, mask):
    if not pathlib.Path("asked").exists():
        pathlib.Path("asked").touch()
        print("waiting", flush=True)
        sys.stdin.read()
    print("thinking", flush=True)
    return mask.argmax()
"""


@pytest.fixture
def in_folder(tmp_path):
    return {"cwd": tmp_path, "PYTHONPATH": str(ROOT)}


@posix_only
def test_json_is_alone_whatever_an_agent_prints(tmp_path, in_folder):
    (tmp_path / "noisy.py").write_text(NOISY)
    output, errors = python(*LADDER, "noisy:agent", "--out", "out", "--json", **in_folder)
    assert json.loads(output) == read_results(tmp_path / "out/ladder.json")
    for words in ("on import", "at exit", "from Python", "past sys", "the descriptor", "from C"):
        assert words in errors


def test_a_legacy_code_page_gets_straight_columns(in_folder):
    command = sys.executable, *LADDER, "一号=random", "--out", "结果"
    output, _ = finish(start(*command, PYTHONIOENCODING="cp1252", **in_folder))
    rows = [line for line in output.splitlines() if "% (" in line]
    assert any(r"\u4e00\u53f7" in row for row in rows) and r"\u7ed3\u679c" in output
    assert len(rows) == 2 and len({row.index("%") for row in rows}) == 1


@posix_only
def test_long_work_outlives_its_terminal(tmp_path):
    (tmp_path / "waits.py").write_text(WAITS)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    command = [sys.executable, *LADDER, "waits:agent", "--out", "out"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, **pipes) as ladder:
        assert b"waiting\n" in ladder.stdout
        ladder.stdout.close()
        ladder.send_signal(signal.SIGHUP)
    assert not read_results(tmp_path / "out/ladder.json")["tables"][0]["broken"]


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (MemoryError(), "out of memory; lower --games or --workers"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "out of memory; lower"),
        (RuntimeError("CUDA out of memory. Tried to allocate"), "out of memory; lower"),
        (SystemExit(), "an agent called sys.exit()"),
    ],
)
def test_a_failure_is_one_line(error, message, tmp_path, capsys, monkeypatch):
    def fail(*arguments, **settings):
        raise error

    monkeypatch.setattr("gopoo_env.arena.ladder.run.run_ladder", fail)
    code, output, errors = gopoo(capsys, "ladder", "--out", tmp_path)
    assert (code, output, errors.count("\n")) == (2, "", 1) and message in errors


@pytest.mark.parametrize(
    ("system", "line"),
    [
        ("linux", r"gopoo --out 'runs\a' 'R&D runs'"),
        ("win32", r'gopoo --out runs\a "R&D runs"'),
    ],
)
def test_a_printed_command_is_quoted_for_its_shell(system, line, monkeypatch):
    monkeypatch.setattr(sys, "platform", system)
    assert command_line("gopoo", "--out", r"runs\a", "R&D runs") == line
