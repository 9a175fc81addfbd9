"""How well `gopoo train` learns two-seat Go Poo! at its defaults, for baselines/README.md.

    python -m baselines.learning                          about 45 minutes of one core, on Linux
    python -m baselines.learning --minutes 2 --seed 1     one row; the others keep their figures

With `--beside CHECKOUT`, another release trains after each run. Its row is printed, not published.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from baselines.pages import RESULTS_PAGE, ROOT, rewrite_row, win_rate
from gopoo_env import evaluate
from gopoo_env.training.runs.folder import RunFolder

GAMES = 10_000
HEADINGS = ["Minutes", "Seed", "Steps", "Against `expert-v1`", "Against `smart`", "Truncated"]
TARGETS = {2: 0.40, 10: 0.46}  # against `expert-v1`, by the minutes
TARGET_AGAINST_SMART = 0.77


def measure(minutes: int, seed: int, checkout: Path) -> list[str]:
    core = max(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder:
        for length, out in (("--steps=1", "compiles"), (f"--minutes={minutes}", "run")):
            flags = [length, f"--seed={seed}", "--device=cpu", "--games=2", f"--out={folder}/{out}"]
            subprocess.run(
                [sys.executable, "-m", "gopoo_env", "train", *flags],
                cwd=checkout,
                preexec_fn=lambda: os.sched_setaffinity(0, [core]),
                capture_output=True,
                check=True,
            )
        run = RunFolder(f"{folder}/run")
        end = run.read_checkpoint()
        assert end is not None
        reports = [
            evaluate(run.agent, rival, games=GAMES, seed=1) for rival in ("expert-v1", "smart")
        ]
    for report, target in zip(
        reports, (TARGETS.get(minutes, 0), TARGET_AGAINST_SMART), strict=True
    ):
        if report.win_rate < target:
            print(f"MISSES {target:.0%} against {report.against[0]}")
    cells = [str(minutes), str(seed), f"{end.steps / 1e6:.0f} M", *map(win_rate, reports)]
    return [*cells, str(sum(report.truncated for report in reports))]


def main(
    minutes: Annotated[list[int] | None, typer.Option()] = None,
    seed: Annotated[list[int] | None, typer.Option()] = None,
    beside: Path | None = None,
) -> None:
    for length in minutes or TARGETS:
        for each in seed or range(3):
            row = measure(length, each, ROOT)
            rewrite_row(RESULTS_PAGE, "learning", HEADINGS, row, key=2)
            if beside:
                print(beside, *measure(length, each, beside), sep=" | ", flush=True)


if __name__ == "__main__":
    typer.run(main)
