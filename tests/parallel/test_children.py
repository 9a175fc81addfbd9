"""Child processes, and the hash that says whether two of them play by the same rules."""

import sys

import pytest

from gopoo_env.parallel.digest import PACKAGE, deciding_files
from tests.support.processes import start


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can end the first kind")
@pytest.mark.parametrize("child", ["in_compiled_code", "asleep_on_another_system"])
def test_a_stuck_child_ends_with_its_parent(child):
    parent = start(sys.executable, "-m", "tests.support.stuck_children", child)
    assert "stuck\n" in parent.stderr
    parent.kill()
    parent.communicate(timeout=60)  # the child holds this stderr open for as long as it lives


def test_the_hash_covers_what_decides_results_and_no_art_or_text():
    covered = {path.relative_to(PACKAGE).as_posix() for path in deciding_files()}
    for game in ("gopoo", "poopyhead"):
        assert {f"games/{game}/{name}.py" for name in ("rules", "bots", "observation")} <= covered
        assert f"agents/shipped/expert-v0-{game}-2.safetensors" in covered
    assert {"engine/referee.py", "agents/network.py", "envs/seated.py"} <= covered
    assert not [name for name in covered if any(map(name.count, ("word", "render", "scene")))]
