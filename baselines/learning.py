"""How quickly `gopoo train` learns two-seat Go Poo!, for docs/training.md.

    python -m baselines.learning [--beside CHECKOUT]   about 8 minutes, and 6 more for a checkout

It wants two cores to itself, on Linux. CHECKOUT is another release, which runs in between.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import typer

from baselines.pages import ROOT, markdown_table, rewrite_between_markers, win_rate
from gopoo_env import evaluate
from gopoo_env.training.runs.curve import GAMES_PER_POINT
from gopoo_env.training.runs.folder import RunFolder

GAMES = 20_000
MINUTES = 2
HEADINGS = ["Trainer", "Minutes", "Samples a second", "Time to 50%", f"Wins of {GAMES:,}"]


def row(name: str, seconds: float, steps: int, reached: float | None, agent: object) -> list[str]:
    cells = [name, f"{seconds / 60:.0f}", f"{steps / seconds:,.0f}"]
    cells += [f"{reached:.0f} s" if reached else "not reached"]
    cells += [win_rate(evaluate(agent, "smart", games=GAMES, seed=1))]
    print(*cells, sep=" | ", flush=True)
    return cells


def ours(name: str, seed: int, cores: int = 1, checkout: Path = ROOT) -> list[str]:
    allowed = sorted(os.sched_getaffinity(0))[-cores:]
    with tempfile.TemporaryDirectory() as folder:
        for length, out in (("--steps=1", "compiles"), (f"--minutes={MINUTES}", "run")):
            flags = [length, f"--seed={seed}", "--device=cpu", "--games=2", f"--out={folder}/{out}"]
            subprocess.run(
                [sys.executable, "-m", "gopoo_env", "train", *flags],
                cwd=checkout,
                preexec_fn=lambda: os.sched_setaffinity(0, allowed),
                capture_output=True,
                check=True,
            )
        run = RunFolder(f"{folder}/run")
        end = run.read_checkpoint()
        assert end is not None
        points = [point for point in end.curve["smart"] if point[2] >= GAMES_PER_POINT]
        winning = (seconds for _, seconds, games, wins in points if 2 * wins >= games)
        return row(name, end.seconds, end.steps, next(winning, None), run.agent)


def main(beside: Path | None = None) -> None:
    rows = []
    for seed in range(3):
        rows.append(ours(f"`gopoo train --seed {seed}`, one core", seed))
        if beside:
            ours(f"{beside}, seed {seed}", seed, checkout=beside)  # printed, not published
    rows.append(ours("`gopoo train --seed 0`, two cores", 0, cores=2))
    rewrite_between_markers(ROOT / "docs/training.md", "learning", markdown_table(HEADINGS, rows))


if __name__ == "__main__":
    typer.run(main)
