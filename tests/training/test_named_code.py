"""Runs that name Python code: when it may be imported, and when two runs have the same."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from gopoo_env import training
from gopoo_env.training import Settings
from tests.support.showing import gopoo  # noqa: F401
from tests.support.training import TINY

CODE = """
import pathlib
from run_helper import PAY
pathlib.Path(__file__).with_name("imported").touch()
def reward(step): return PAY * step.won
def agent(observation, mask): return mask.argmax()
"""
QUICK = TINY | {"game": "poopyhead", "steps": 500, "league": {"easy": 1}, "against": "easy"}


def forget_code():
    for name in ("run_code", "run_helper"):
        sys.modules.pop(name, None)
    sys.path_importer_cache.clear()
    sys.path[:] = [entry for entry in sys.path if entry and not Path(entry, "run_code.py").exists()]
    Path("project/imported").unlink(missing_ok=True)


@pytest.fixture
def train(tmp_path, monkeypatch):
    """Trains in the folder `project`, as a process of its own would."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("project").mkdir()
    Path("project/run_code.py").write_text(CODE)
    Path("project/run_helper.py").write_text("PAY = 1.0")

    def train(out, user="me", **settings):
        forget_code()
        with monkeypatch.context() as patch:
            patch.chdir("project")
            if user != "me":
                patch.setenv("XDG_CONFIG_HOME", str(tmp_path / user))
            training.train(Settings(**QUICK | settings), tmp_path / out)
        forget_code()

    yield train
    forget_code()


def edit_settings(run, change):
    path = Path(run, "settings.json")
    settings = json.loads(path.read_text())
    change(settings)
    path.write_text(json.dumps(settings))


@pytest.mark.parametrize(
    "change",
    [
        lambda s: s.update(reward="run_code:reward"),
        lambda s: s.update(network="run_code:Net"),
        lambda s: s.update(against="run_code:agent"),
        lambda s: s["league"].update({"run_code:Net@agent.safetensors": 1}),
        lambda s: s["pins"]["sources"].update(easy="run_code:agent"),
    ],
)
def test_no_part_of_a_runs_settings_imports_code(change, train, gopoo):  # noqa: F811
    train("run")
    edit_settings("run", change)
    path = sys.path[:]
    for flags in ("", "--set league.easy=1"):
        code, _, error = gopoo(f"train --out run --resume --steps 4000 {flags}")
        assert code == 2 and "--trust run_code:" in error and "project/run_code.py" in error
    assert not Path("project/imported").exists() and sys.path == path


def test_a_runs_folder_is_not_searched_for_modules_unless_its_code_is_there(train):
    train("run")
    training.resume("run")
    assert str(Path("project").absolute()) not in sys.path


@pytest.mark.filterwarnings("ignore:the run is now")
@pytest.mark.parametrize("flag", ["--trust run_code:agent", "--set league.run_code:agent=1"])
def test_a_run_that_was_sent_goes_on_once_its_code_is_named(flag, train, gopoo):  # noqa: F811
    train("run", user="sender", league={"run_code:agent": 1})
    resume = "train --out run --resume --games 2"
    assert gopoo(resume)[0] == 2 and not Path("project/imported").exists()
    assert gopoo(f"{resume} {flag}")[0] == 0 and Path("project/imported").exists()
    forget_code()
    assert gopoo(resume)[0] == 0


def test_my_own_run_goes_on_when_moved_but_not_with_other_code_of_that_name(train):
    train("run", reward="run_code:reward")
    shutil.move("run", "moved")
    training.resume("moved")
    forget_code()
    shutil.copytree("project", "theirs")
    edit_settings("moved", lambda s: s["pins"].update(folder=str(Path("theirs").absolute())))
    with pytest.raises(ValueError, match="no file may make us run code"):
        training.resume("moved")
    assert not Path("theirs/imported").exists()


def test_runs_are_seeds_of_one_recipe_only_if_their_code_is_known_to_be_the_same(train):
    def groups(*runs):
        return len(training.plot_runs(runs, "curves.svg", metric="entropy"))

    for seed in (0, 1):
        train(f"named{seed}", seed=seed, reward="run_code:reward")
        train(f"object{seed}", seed=seed, reward=lambda step: 1.0 * step.won)
    Path("project/run_helper.py").write_text("PAY = -1.0")
    train("edited", seed=2, reward="run_code:reward")
    assert groups("named0", "named1") == 1
    assert groups("named0", "named1", "edited") == groups("object0", "object1") == 2
    with pytest.warns(UserWarning, match="has changed since the run began"):
        training.resume("named1")
    assert groups("named0", "named1", "edited") == 3

    shutil.copytree("edited", "copy")
    edit_settings("copy", lambda s: s["pins"]["sources"].update(easy="normal"))
    assert groups("edited", "copy") == 2
