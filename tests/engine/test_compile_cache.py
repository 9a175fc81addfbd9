"""The compile cache saves time, and whatever happens to it costs nothing but time.

Each test works on a copy of the package, in processes of its own.
"""

import shutil
import sys
from pathlib import Path

import pytest

import gopoo_env
from gopoo_env import poopyhead_v0
from tests.support.processes import finish, start

IMPORT = "from gopoo_env.games.poopyhead import Game"
SMALLEST_KERNEL = "print(Game.set_up().next_seeds([0]))"  # the quickest to compile
DEAL = "game = Game(seed=0); print(game.transcript().deal, game.legal_actions(0))"


def launch(folder, code=SMALLEST_KERNEL, **variables):
    unset = dict.fromkeys(["NUMBA_CACHE_DIR", "NUMBA_DISABLE_JIT", "PYTHONPATH"])
    return start(sys.executable, "-c", f"{IMPORT}; {code}", cwd=folder, **unset | variables)


def play(folder, code=SMALLEST_KERNEL, **variables):
    """What the code printed, and whether the rules had to be compiled."""
    output, errors = finish(launch(folder, code, **variables))
    return output, "compiling" in errors


@pytest.fixture(scope="module")
def expected():
    return f"{poopyhead_v0.Game.set_up().next_seeds([0])}\n"


@pytest.fixture
def install(tmp_path):
    source, caches = Path(gopoo_env.__file__).parent, shutil.ignore_patterns("__pycache__")
    shutil.copytree(source, tmp_path / "gopoo_env", ignore=caches)
    return tmp_path


def test_eight_processes_may_start_at_once_and_leave_a_cache_that_works(install, expected):
    processes = [launch(install) for _ in range(8)]
    assert [finish(process)[0] for process in processes] == [expected] * 8
    assert play(install) == (expected, False)


def test_a_damaged_cache_is_replaced(install, expected):
    assert play(install) == (expected, True)
    (code,), (index,) = install.rglob("*.nbc"), install.rglob("*.nbi")
    data = bytearray(code.read_bytes())
    data[1000:1200] = bytes(200)  # it still unpickles, but the machine code is broken
    code.write_bytes(data)
    assert play(install) == (expected, True)
    index.write_bytes(index.read_bytes()[:40])
    assert play(install) == (expected, True)
    assert play(install) == (expected, False)


def test_code_for_another_kind_of_cpu_is_never_run(install, expected):
    assert play(install) == (expected, True)
    (ours,) = install.rglob("*.nbc")
    assert play(install, NUMBA_CPU_NAME="generic") == (expected, True)
    (theirs,) = set(install.rglob("*.nbc")) - {ours}
    ours.write_bytes(theirs.read_bytes())  # as when two machines both take themselves for the first
    assert play(install) == (expected, True)


def test_a_read_only_install_caches_in_the_home_folder_or_not_at_all(install, expected):
    # Permissions do not stop root, but a file in the place of a folder stops everyone.
    for package in install.rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    (install / "nowhere").touch()

    def at_home(name):
        return dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"], str(install / name))

    assert play(install, **at_home("nowhere")) == (expected, True)
    assert play(install, **at_home("home")) == (expected, True)
    assert play(install, **at_home("home")) == (expected, False)
    assert not [*(install / "gopoo_env").rglob("*.nbc")]


def test_an_edit_to_a_rule_is_never_hidden(install):
    def editing_then_dealing(file, text):
        return f"print({text!r}, file=open('gopoo_env/{file}', 'a'), flush=True); {DEAL}"

    # Edited after its import, the file is not what this process compiles, and caches.
    no_shuffle = "@rule\ndef below(bits, bound):\n    return bound - 1"
    shuffled, _ = play(install, editing_then_dealing("engine/random_streams.py", no_shuffle))
    assert shuffled.startswith(str(poopyhead_v0.Game(seed=0).transcript().deal))
    unshuffled, _ = play(
        install, editing_then_dealing("games/poopyhead/cards.py", "ORANGE_TOILET = 4")
    )
    assert unshuffled.startswith("[[['toilet-orange', 'toilet-green', 'toilet-blue', 'poop-")
    assert unshuffled.endswith("[0, 1]\n")
    assert play(install, DEAL)[0].endswith("[0, 5]\n")
