"""How quickly `gopoo train` and MaskablePPO learn two-seat Go Poo!, for docs/training.md.

    python -m baselines.learning [--beside CHECKOUT]   about 8 minutes, and 6 more for a checkout
    python -m baselines.learning --sb3                 about 25 minutes

It wants two cores to itself, on Linux. CHECKOUT is another release, which runs in between.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path
from typing import Any

import torch
import typer
from sb3_contrib import MaskablePPO

from baselines.pages import ROOT, markdown_table, rewrite_between_markers, win_rate
from gopoo_env import evaluate
from gopoo_env.sb3 import make_vec_env, save_agent
from gopoo_env.training.runs.curve import GAMES_PER_POINT
from gopoo_env.training.runs.folder import RunFolder
from training.train_sb3 import TUNED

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


def maskable_ppo(
    name: str, minutes: float, tables: int, reward: str = "win", **settings: Any
) -> list[str]:
    env = make_vec_env("GoPoo-v0", tables, seed=2**40, opponents="smart", reward=reward)
    model = MaskablePPO("MlpPolicy", env, seed=0, device="cpu", **settings)
    model.learn(1)  # compiles
    latest: deque[bool] = deque(maxlen=GAMES_PER_POINT)
    started, reached = time.perf_counter(), None

    def goes_on(variables: dict[str, Any], _: Any) -> bool:
        nonlocal reached
        seconds = time.perf_counter() - started
        latest.extend(info["is_success"] for info in variables["infos"] if "episode" in info)
        if reached is None and variables["dones"].any() and 2 * sum(latest) >= GAMES_PER_POINT:
            reached = seconds
        return seconds < 60 * minutes

    model.learn(10**12, callback=goes_on)
    seconds = time.perf_counter() - started
    with tempfile.TemporaryDirectory() as out:
        save_agent(model, agent := f"{out}/agent.safetensors")
        return row(name, seconds, model.num_timesteps, reached, agent)


def main(beside: Path | None = None, sb3: bool = False) -> None:
    torch.set_num_threads(1)
    if sb3:
        rows = [
            maskable_ppo("MaskablePPO, its defaults", 5, tables=1),
            maskable_ppo("MaskablePPO, as in `train_sb3.py`", 10, tables=256, **TUNED),
            maskable_ppo('The same, with `reward="score"`', 10, 256, reward="score", **TUNED),
        ]
    else:
        rows = []
        for seed in range(3):
            rows.append(ours(f"`gopoo train --seed {seed}`, one core", seed))
            if beside:
                ours(f"{beside}, seed {seed}", seed, checkout=beside)  # printed, not published
        rows.append(ours("`gopoo train --seed 0`, two cores", 0, cores=2))
    marker = "sb3" if sb3 else "learning"
    rewrite_between_markers(ROOT / "docs/training.md", marker, markdown_table(HEADINGS, rows))


if __name__ == "__main__":
    typer.run(main)
