"""Races `gopoo train` against MaskablePPO at two-seat Go Poo!, and rewrites docs/training.md.

    python -m baselines.learning

It takes about an hour, and wants a core to itself.
"""

import tempfile
import time
from collections import deque
from typing import Any

import torch
from sb3_contrib import MaskablePPO

from baselines.benchmarks.pages import ROOT, markdown_table, rewrite_between_markers, win_rate
from gopoo_env import evaluate, training
from gopoo_env.sb3 import make_vec_env, save_agent
from gopoo_env.training.curve import GAMES_PER_POINT
from gopoo_env.training.folder import RunFolder
from training.train_sb3 import TUNED

GAMES = 20_000


def row(name: str, seconds: float, steps: int, reached: float | None, agent: Any) -> list[str]:
    cells = [name, f"{seconds / 60:.0f}", f"{steps / seconds:,.0f}"]
    cells += [f"{reached:.0f} s" if reached else "not reached"]
    cells += [win_rate(evaluate(agent, "smart", games=GAMES, seed=1))]
    print(*cells, sep=" | ", flush=True)
    return cells


def ours(seed: int) -> list[str]:
    with tempfile.TemporaryDirectory() as out:
        agent = training.train(training.Settings(seed=seed, device="cpu"), out)
        end = RunFolder(out).read_checkpoint()
        assert end is not None
        winning = (seconds for _, seconds, games, wins in end.curve["smart"] if 2 * wins >= games)
        name = f"`gopoo train --seed {seed}`"
        return row(name, end.seconds, end.steps, next(winning, None), agent)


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


def main() -> None:
    torch.set_num_threads(1)
    rows = [
        *map(ours, range(3)),
        maskable_ppo("MaskablePPO, its defaults", 5, tables=1),
        maskable_ppo("MaskablePPO, as in `train_sb3.py`", 10, tables=256, **TUNED),
        maskable_ppo('The same, with `reward="score"`', 10, tables=256, reward="score", **TUNED),
    ]
    headings = ["Trainer", "Minutes", "Samples a second", "Time to 50%", f"Wins of {GAMES:,}"]
    rewrite_between_markers(ROOT / "docs/training.md", "learning", markdown_table(headings, rows))


if __name__ == "__main__":
    main()
