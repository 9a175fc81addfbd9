"""Child processes, and the hash that says whether two of them play by the same rules."""

import os
import sys
import time
from contextlib import closing
from functools import partial

import pytest

from gopoo_env.parallel.children import CallError, Child, ChildDied
from gopoo_env.parallel.digest import DECIDES_RESULTS, PACKAGE, deciding_files
from tests.support import stuck_children
from tests.support.processes import start


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can end the first kind")
@pytest.mark.parametrize("child", ["in_compiled_code", "asleep_on_another_system"])
def test_a_stuck_child_ends_with_its_parent(child):
    parent = start(sys.executable, "-m", "tests.support.stuck_children", child)
    assert "stuck\n" in parent.stderr
    parent.kill()
    parent.communicate(timeout=60)  # the child holds this stderr open for as long as it lives


def test_a_call_gets_its_result_or_its_error_whatever_the_child_prints_or_reads(capfd):
    with closing(Child()) as child:
        assert child.submit(partial(os.write, 1, b"chatter")).result() == 7
        assert child.submit(partial(os.read, 0, 100)).result() == b""
        with pytest.raises(CallError, match="refused"):
            child.submit(stuck_children.refuses).result()
        started, on_start = child.callback()
        child.submit(partial(on_start, "begun"))
        assert started.result() == "begun"
        crash, queued = child.submit(partial(int, "a bug")), child.submit(os.getpid)
        for call in (crash, queued):
            with pytest.raises(ChildDied, match="status 1"):
                call.result()
        assert isinstance(child.submit(os.getpid).exception(), ChildDied)
        assert not child.is_alive
    assert "a bug" in capfd.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="it calls the C library's sleep")
def test_neither_a_stuck_call_nor_a_full_pipe_blocks_the_parent():
    with closing(Child()) as child:
        waiting = child.submit(partial(time.sleep, 600), in_thread=True)
        assert child.submit(partial(len, "ab"), in_thread=True).result(60) == 2
        stuck, on_stuck = child.callback()
        child.submit(partial(stuck_children.in_compiled_code, on_stuck))
        stuck.result(60)
        unread = [child.submit(partial(len, bytes(2**20))) for _ in range(8)]
    assert all(isinstance(call.exception(60), ChildDied) for call in [waiting, *unread])


def test_the_hash_covers_what_decides_results_and_no_art():
    covered = {path.relative_to(PACKAGE).as_posix() for path in deciding_files()}
    for game in ("gopoo", "poopyhead"):
        assert {f"games/{game}/{name}.py" for name in ("rules", "bots", "observation")} <= covered
        assert f"agents/shipped/expert-v0-{game}-2.safetensors" in covered
    assert {"engine/referee.py", "agents/runner.py", "arena/matches.py"} <= covered
    assert all(any(PACKAGE.glob(pattern)) for pattern in DECIDES_RESULTS)
    assert not [name for name in covered if name.startswith(("render", "web", "show"))]
