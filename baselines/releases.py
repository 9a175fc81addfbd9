"""Times this checkout beside an earlier release, and rewrites that table in docs/speed.md.

    git worktree add ../gopoo-0.2 bb5bf8f
    python -m baselines.releases ../gopoo-0.2

The two take turns, each in a new process on one core. It takes about ten minutes, on Linux.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer

from baselines.pages import ROOT, markdown_table, rewrite_between_markers
from baselines.speed import START_UP

# Each script prints one figure, and uses only names that every release has.
LOOP = """
import time, gopoo_env, gymnasium
{setup}
for seconds in (1, 2):  # the first round warms up
    step()
    started, steps = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - started) < seconds:
        steps += step()
print(steps / elapsed)
"""
BATCH = """
from baselines.{where}speed_loops import our_batch
step = our_batch(gopoo_env.gopoo_v0).run
"""
GYMNASIUM = """
env = gymnasium.make("GoPoo-v0")
def step():
    info, steps, over = env.reset()[1], 0, False
    while not over:
        *_, terminated, truncated, info = env.step(info["action_mask"].argmax())
        steps, over = steps + 1, terminated or truncated
    return steps
"""
TRAINER = """
import tempfile
from gopoo_env import training
settings = training.Settings(minutes=0.25, device="cpu", **{settings})
with tempfile.TemporaryDirectory() as folder:
    training.train(settings, folder)
    first, *_, last = training.read_metrics(folder)
print((last["steps"] - first["steps"]) / (last["seconds"] - first["seconds"]))
"""


class Row(NamedTuple):
    label: str
    script: str
    earlier_script: str = ""  # if it differs
    is_cold: bool = False


def trainer(**settings: object) -> str:
    return TRAINER.format(settings=settings)


ROWS = [
    Row("Seconds to Go Poo!'s first step, with an empty cache", START_UP.format("gopoo"), "", True),
    Row(
        "The Go Poo! batch, steps a second",
        LOOP.format(setup=BATCH.format(where="")),
        LOOP.format(setup=BATCH.format(where="benchmarks.")),
    ),
    Row("A Gymnasium env against `smart`, steps a second", LOOP.format(setup=GYMNASIUM)),
    Row("Training an `mlp`, steps a second", trainer()),
    Row("Training a `gru`, steps a second", trainer(network="gru")),
    Row(
        "The same, with `subsample = 1`",
        trainer(network="gru", subsample=1),
        trainer(network="gru"),
    ),
]


def figure_of(script: str, checkout: Path, is_cold: bool) -> float:
    core = max(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as empty:
        run = subprocess.run(
            [sys.executable, "-c", script],
            cwd=checkout,
            env=os.environ | ({"NUMBA_CACHE_DIR": empty} if is_cold else {}),
            preexec_fn=lambda: os.sched_setaffinity(0, [core]),
            stdout=subprocess.PIPE,
            check=True,
        )
    return float(run.stdout)


def main(earlier: Path, rounds: int = 3) -> None:
    table = []
    for label, script, earlier_script, is_cold in ROWS:
        turns = (earlier_script or script, earlier), (script, ROOT)
        figures = np.array([[figure_of(*turn, is_cold) for turn in turns] for _ in range(rounds)])
        medians = (f"{float(f'{median:.3g}'):,.12g}" for median in np.median(figures, axis=0))
        table.append([label, *medians, f"{np.median(figures[:, 1] / figures[:, 0]):.2f} x"])
        print(*table[-1], sep=" | ", flush=True)
    headings = [f"Medians of {rounds} rounds" if rounds > 1 else "One round", "0.2", "Now", "Ratio"]
    rewrite_between_markers(ROOT / "docs/speed.md", "releases", markdown_table(headings, table))


if __name__ == "__main__":
    typer.run(main)
