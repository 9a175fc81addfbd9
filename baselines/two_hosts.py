"""Runs a ladder and a training on a Ray cluster of two hosts, and cuts the worker off midway.

    sudo "$(which python)" -m baselines.two_hosts

It needs Linux, root, iproute2, and the [ray] and [train] extras. Each host is a set of network,
mount and process namespaces. One cable joins them, and neither has a route anywhere else. Both see
the installed code, read-only, and each has a home of its own in memory. Nothing outlasts the run.
"""

import difflib
import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import typer

from gopoo_env.parallel.cluster import LOOPBACK_ONLY, NO_REPORTS, NO_WEB

ROOT = Path(__file__).parents[1]
HEAD, PORT = "10.77.0.1", 6379
PATIENCE = 1500  # seconds, for any one step

AGENT = """
import os, time
import numpy as np

class Agent:
    def __init__(self):
        self.liking = np.loadtxt("liking.txt")  # which only the head has

    def act(self, observations, masks):
        with open(os.environ["HOME"] + "/moves", "a") as log:
            print(len(masks), file=log)
        time.sleep(0.01)
        return (masks * self.liking[: masks.shape[1]]).argmax(axis=1)
"""
RECIPE = """
steps = 60_000
tables = 128
rollout_steps = 32
hidden = [32]
options = { max_cycles = 20 }
league = { self = 0.5, "mine:Agent" = 0.5 }
"""
# `ray start --address` finds its own address by opening a socket towards a public DNS server, and
# will not run with that switched off. This is the node that it would start.
JOIN = """
import sys
from ray._private.node import Node
from ray._private.parameter import RayParams

node = RayParams(gcs_address=sys.argv[1], node_ip_address=sys.argv[2], num_cpus=1)
Node(node, head=False, shutdown_at_exit=False, spawn_reaper=False)
"""


class Host:
    def __init__(self, pid: int, address: str, home: str, token: str) -> None:
        self.pid, self.address, self.home = pid, address, home
        own = {"HOME": home, "TMPDIR": home, "RAY_TMPDIR": home, "PYTHONPATH": str(ROOT)}
        access = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token, "PATH": os.environ["PATH"]}
        self.environment = own | access | NO_REPORTS | LOOPBACK_ONLY | NO_WEB

    def start(self, *command: Any, **settings: Any) -> subprocess.Popen[str]:
        spaces = ["--net", "--mount", f"--pid=/proc/{self.pid}/ns/pid_for_children"]
        enter = ["nsenter", "--target", str(self.pid), *spaces, "env", "--chdir", self.home]
        return subprocess.Popen(
            [*enter, *map(str, command)], env=self.environment, text=True, **settings
        )

    def run(self, *command: Any) -> None:
        finish(self.start(*command, stdout=subprocess.DEVNULL))

    def gopoo(self, *arguments: Any) -> subprocess.Popen[str]:
        with open(self.file("printed.json"), "w") as output:
            return self.start(
                sys.executable, "-m", "gopoo_env", *arguments, "--json", stdout=output
            )

    def result_of(self, command: subprocess.Popen[str]) -> Any:
        finish(command)
        return json.loads(self.file("printed.json").read_text())

    def file(self, name: str) -> Path:
        return Path(f"/proc/{self.pid}/root{self.home}", name)

    def moves(self) -> int:
        """How often the user's agent has been asked on this host."""
        log = self.file("moves")
        return log.read_text().count("\n") if log.exists() else 0


def finish(process: subprocess.Popen[str]) -> None:
    if process.wait(PATIENCE):
        raise SystemExit(f"exit code {process.returncode} from {process.args!r}")


@contextmanager
def new_host(address: str, home: str, token: str) -> Iterator[Host]:
    """It lives, with all that was started on it, until the pipe to its first process closes."""
    boot = (
        'mount -t tmpfs none "$0" && mount -t tmpfs none /dev/shm && mount --bind -o ro "$1" "$1"'
        ' && ip link set lo up && ip address add "$2" dev lo && echo up && exec cat'
    )
    spaces = ["--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"]
    command = ["unshare", *spaces, "sh", "-c", boot, home, str(ROOT), address]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        if not (first.stdout and first.stdout.readline()):
            raise SystemExit("cannot make the namespaces: this needs Linux and root")
        yield Host(first.pid, address, home, token)


def join(worker: Host, head: Host, cable: str) -> None:
    ends = [cable, "netns", str(head.pid), "type", "veth", "peer", cable, "netns", str(worker.pid)]
    subprocess.run(["ip", "link", "add", *ends], check=True)
    for host, other in ((head, worker), (worker, head)):
        host.run("ip", "address", "add", host.address, "peer", other.address, "dev", cable)
        host.run("ip", "link", "set", cable, "up")
    worker.run(sys.executable, "-c", JOIN, f"{HEAD}:{PORT}", worker.address)


def cut_off_midway(worker: Host, cable: str, head: Host, *arguments: Any) -> Any:
    """Runs `gopoo` on the head, and gives what it printed. The worker vanishes without a word."""
    command, deadline = head.gopoo(*arguments), time.monotonic() + PATIENCE
    while worker.moves() < 50:
        if command.poll() is not None or time.monotonic() > deadline:
            raise SystemExit(f"the worker took no part in gopoo {arguments[0]}")
        time.sleep(0.1)
    worker.run("ip", "link", "set", cable, "down")
    cut_at, before = time.monotonic(), head.moves()
    result = head.result_of(command)
    if head.moves() == before:
        raise SystemExit("the cut came too late to matter")
    print(
        f"gopoo {arguments[0]} ended {time.monotonic() - cut_at:.0f} s after the cut. The agent "
        f"was asked {worker.moves():,} times on the worker, and {head.moves() - before:,} times on "
        "the head after the cut."
    )
    return result


def check_ladder(worker: Host, head: Host) -> None:
    join(worker, head, "ladder")
    ladder = ["ladder", "mine:Agent", "--game", "gopoo", "--players", 2, "--games", 4000]
    ladder += ["--panel", "easy", "--panel", "smart", "--option", "max_cycles=20"]
    shared = cut_off_midway(worker, "ladder", head, *ladder, "--out", "shared", "--ray", "auto")
    alone = head.result_of(head.gopoo(*ladder, "--out", "alone", "--workers", 0))
    if shared != alone:
        one, other = (json.dumps(results, indent=1).splitlines() for results in (shared, alone))
        changes = "\n".join(difflib.unified_diff(one, other, n=1))
        raise SystemExit(f"the ladder's results differ from those of one process:\n{changes}")
    print("Its results equal those of one process.")


def check_training(worker: Host, head: Host) -> None:
    join(worker, head, "training")
    train = ["train", "recipe.toml", "--out", "run", "--games", 200, "--actors", 2]
    report = cut_off_midway(worker, "training", head, *train, "--ray", f"{HEAD}:{PORT}")
    print(f"It trained to the end, and its agent played {report['games']} games.")


def main(ladder: bool = True, training: bool = True) -> None:
    token = secrets.token_hex(32)
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(prefix="host"))
        head = stack.enter_context(new_host(HEAD, home, token))
        head.file("mine.py").write_text(AGENT)
        head.file("liking.txt").write_text(" ".join(str(1 + n * 7 % 64) for n in range(64)))
        head.file("recipe.toml").write_text(RECIPE)
        start = ["start", "--head", "--node-ip-address", HEAD, "--port", PORT, "--num-cpus", 1]
        start += ["--include-dashboard", "false", "--disable-usage-stats"]
        head.run(sys.executable, "-m", "ray.scripts.scripts", *start)
        checks = [check_ladder] * ladder + [check_training] * training
        for number, check in enumerate(checks, 2):
            with new_host(f"10.77.0.{number}", home, token) as worker:
                check(worker, head)


if __name__ == "__main__":
    typer.run(main)
