"""Running Python in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
TIMEOUT = 600


def start(*command, cwd=ROOT, **variables):
    """A variable given as None is removed from the environment."""
    environment = {name: v for name, v in (os.environ | variables).items() if v is not None}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=cwd, env=environment, **pipes)


def finish(process):
    """Its (stdout, stderr). It must succeed."""
    try:
        output, errors = process.communicate(timeout=TIMEOUT)
    finally:
        process.kill()
    assert process.returncode == 0, output + errors
    return output, errors


def run(*command, **settings):
    return finish(start(*command, **settings))


def python(*arguments, **settings):
    return run(sys.executable, *arguments, **settings)
