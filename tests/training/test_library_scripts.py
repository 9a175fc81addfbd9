"""The scripts for other libraries, each at a tiny size."""

import re
import runpy
import sys

import pytest

from tests.support.processes import ROOT

needs = pytest.mark.needs


def win_rates(script, flags, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [script, *flags.split()])
    runpy.run_path(str(ROOT / "training" / f"{script}.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert printed.count("forfeited 0,") == 2
    return [float(rate) for rate in re.findall(r"win rate +([\d.]+)%", printed)]


@pytest.mark.parametrize(
    ("script", "flags"),
    [
        pytest.param("train_ppo", "--players 3 --iterations 2 --envs 16", marks=needs("torch")),
        pytest.param("train_tianshou", "--iterations 2 --steps 256", marks=needs("tianshou")),
        pytest.param("train_agilerl", "--iterations 1", marks=needs("agilerl")),
        pytest.param("openspiel_nfsp", "--episodes 50", marks=needs("pyspiel", "tree")),
        pytest.param(
            "openspiel_nfsp", "--episodes 10 --perfect-recall", marks=needs("pyspiel", "tree")
        ),
        pytest.param("openspiel_ismcts", "--simulations 3 --max-cycles 12", marks=needs("pyspiel")),
    ],
)
def test_a_script_runs_and_keeps_to_the_masks(script, flags, monkeypatch, capsys):
    assert len(win_rates(script, f"{flags} --games 2", monkeypatch, capsys)) == 2


@needs("torch")
def test_the_one_file_ppo_learns(monkeypatch, capsys):
    flags = "--game poopyhead --against easy --iterations 8 --envs 128 --games 400"
    untrained, trained = win_rates("train_ppo", flags, monkeypatch, capsys)
    assert trained > untrained + 15
