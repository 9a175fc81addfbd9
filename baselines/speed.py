"""Measures this package and its peers in one run, and rewrites the figures in docs/speed.md.

    pip install ".[peers,train]"
    python -m baselines.speed --write
    python -m baselines.speed --batch    # the batch beside OpenSpiel alone, in seconds

Loops take turns in short slices, so that a slow moment of the machine falls on all alike. A ratio
is the median over rounds of the two loops' ratio in that round.
"""

import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import gopoo_env
from baselines import speed_loops as loops
from baselines.pages import ROOT, markdown_table, rewrite_between_markers
from gopoo_env import gopoo_v0, poopyhead_v0

GAMES = {"Go Poo!": gopoo_v0, "Poopyhead": poopyhead_v0}
ENV_IDS = {"Go Poo!": "GoPoo-v0", "Poopyhead": "Poopyhead-v0"}
LEDUC, GO_FISH, CLONE = "PettingZoo Leduc `env()`", "OpenSpiel Go Fish", "OpenSpiel `clone()`"
PGX = "Pgx Leduc, batch 4,096"
FEW, MANY = 1024, 262_144
START_UP = """
import time; started = time.perf_counter(); import gopoo_env
env = gopoo_env.{}_v0.env(); env.reset(); env.last(); env.step(0)
print(time.perf_counter() - started)
"""

BATCH, TWO_THREADS, EVENTS = "batch 4,096", "batch 4,096, two threads", "batch 4,096, with events"

# What is compared, ours and theirs, and the least ratio that we aim for in each game.
COMPARISONS = [
    ("AEC `env()` / PettingZoo's Leduc", "AEC `env()`", LEDUC, (20, 20)),
    ("`Game` / OpenSpiel's Go Fish", "`Game`", GO_FISH, (1.5, 1.5)),
    ("`copy()` / OpenSpiel's `clone()`", "`copy()`", CLONE, (1.5, 1.5)),
    ("Batch / OpenSpiel's Go Fish", BATCH, GO_FISH, (36, 58)),
    ("Batch / Pgx's Leduc", BATCH, PGX, (5, 5)),
    ("With events / without", EVENTS, BATCH, (0.6, 0.6)),
    ("Two threads / one", TWO_THREADS, BATCH, (1.75, 1.75)),
    ("Two threads / one, 65,536 envs", "batch 65,536, two threads", "batch 65,536", (1.6, 1.6)),
    (f"{MANY:,} envs / {FEW:,}", f"batch {MANY:,}", f"batch {FEW:,}", (0.5, 0.5)),
]


def batch_loops() -> dict[str, loops.Loop]:
    timed = {GO_FISH: loops.openspiel_go_fish()}
    for title, module in GAMES.items():
        timed |= {
            f"{title} {BATCH}": loops.our_batch(module),
            f"{title} {TWO_THREADS}": loops.our_batch(module, threads=2),
            f"{title} {EVENTS}": loops.our_batch(module, events=True),
            f"{title} {BATCH}, its bytes alone": loops.bytes_alone(module),
        }
    return timed


def other_loops() -> dict[str, loops.Loop]:
    timed = {
        LEDUC: loops.pettingzoo_leduc(),
        "RLCard Uno": loops.rlcard_uno(),
        CLONE: loops.openspiel_clone(),
        PGX: loops.pgx_batch("leduc_holdem"),
        "Pgx Sparrow Mahjong, batch 4,096": loops.pgx_batch("sparrow_mahjong"),
    }
    for title, module in GAMES.items():
        ours = {
            "AEC `env()`": loops.aec(module.env(num_players=loops.SEATS)),
            "`Game`": loops.our_game(module),
            "`copy()`": loops.our_copy(module),
            f"batch {FEW:,}": loops.our_batch(module, FEW),
            "batch 65,536": loops.our_batch(module, 65_536),
            "batch 65,536, two threads": loops.our_batch(module, 65_536, threads=2),
            f"batch {MANY:,}": loops.our_batch(module, MANY),
        }
        timed |= {f"{title} {name}": loop for name, loop in ours.items()}
    return timed


class Measure(NamedTuple):
    """A figure for each game."""

    label: str
    figures: Sequence[float]
    unit: str
    targets: Sequence[float]
    more_is_better: bool

    def cells(self) -> list[str]:
        return [f"{figure:.3g}{self.unit}" for figure in self.figures]

    def judged(self) -> list[str]:
        cells = []
        for cell, figure, target in zip(self.cells(), self.figures, self.targets, strict=True):
            met = figure >= target if self.more_is_better else figure <= target
            cells.append(f"{cell} ({'meets' if met else 'MISSES'} {target:.3g})")
        return cells


def interleaved(timed: dict[str, loops.Loop], rounds: int, seconds: float) -> dict[str, np.ndarray]:
    """Steps a second, for each loop and round."""
    rates: dict[str, list[float]] = {name: [] for name in timed}
    for _ in range(rounds):
        for name, loop in timed.items():
            loop.run()  # warms the caches that the loop before has used
            started, steps = time.perf_counter(), 0
            while (elapsed := time.perf_counter() - started) < seconds:
                steps += loop.run()
            rates[name].append(steps / elapsed)
    return {name: np.array(figures) for name, figures in rates.items()}


def share_of_ppo_time(env_id: str) -> float:
    """The time inside our VecEnv, masks included, over all of MaskablePPO's."""
    import torch
    from sb3_contrib import MaskablePPO

    torch.set_num_threads(1)
    env = gopoo_env.sb3.make_vec_env(env_id, 256, seed=0, num_players=loops.SEATS)
    # These settings are far quicker than SB3's defaults, so a harder test.
    model = MaskablePPO("MlpPolicy", env, n_steps=64, batch_size=2048, n_epochs=4, device="cpu")
    model.learn(1)  # compiles
    spent = [0.0]

    def clocked(method: Any) -> Any:
        def call(*arguments: Any, **keywords: Any) -> Any:
            started = time.perf_counter()
            result = method(*arguments, **keywords)
            spent[0] += time.perf_counter() - started
            return result

        return call

    for name in ("step", "env_method", "has_attr"):
        setattr(env, name, clocked(getattr(env, name)))
    started = time.perf_counter()
    model.learn(5 * 64 * 256)
    return spent[0] / (time.perf_counter() - started)


def evaluation_seconds(game: str) -> float:
    gopoo_env.evaluate("smart", "normal", game, loops.SEATS, games=4)
    times = []
    for _ in range(3):
        started = time.perf_counter()
        gopoo_env.evaluate("smart", "normal", game, loops.SEATS, games=10_000)
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def start_up_seconds(game: str) -> tuple[float, float]:
    """From `import` to the first step in a new process: the first time, and the median after."""
    with tempfile.TemporaryDirectory() as cache:
        command, environment = (
            [sys.executable, "-c", START_UP.format(game)],
            os.environ | {"NUMBA_CACHE_DIR": cache},
        )
        runs = [subprocess.run(command, env=environment, capture_output=True) for _ in range(6)]
    first, *later = (float(run.stdout) for run in runs)
    return first, float(np.median(later))


def hardware(peers: Sequence[str]) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    packages = ("numba", "numpy", "open_spiel", *peers)
    versions = ", ".join(f"{package} {version(package)}" for package in packages)
    processor = named[1] if named else platform.processor()
    return (
        f"{os.cpu_count()} cores of an {processor}; Python {platform.python_version()}, {versions}"
    )


def short(rate: float) -> str:
    return f"{rate / 1e6:.3g} M" if rate >= 999_500 else f"{rate / 1e3:.3g} k"


def ratios(rates: dict[str, np.ndarray]) -> list[Measure]:
    """Those for which both loops were timed."""
    measures = []
    for label, ours, theirs, targets in COMPARISONS:
        pairs = [
            (f"{title} {ours}", theirs if theirs in rates else f"{title} {theirs}")
            for title in GAMES
        ]
        if all(name in rates for pair in pairs for name in pair):
            figures = [float(np.median(rates[one] / rates[other])) for one, other in pairs]
            measures.append(Measure(label, figures, " x", targets, more_is_better=True))
    return measures


def costs() -> list[Measure]:
    specs = [module.Game.spec for module in GAMES.values()]
    first, later = zip(*(start_up_seconds(spec.name) for spec in specs), strict=True)
    measured = [
        (
            "Share of MaskablePPO's time",
            [100 * share_of_ppo_time(i) for i in ENV_IDS.values()],
            5,
            "%",
        ),
        ("`evaluate`, 10,000 games", [evaluation_seconds(spec.name) for spec in specs], 2, " s"),
        ("Start-up, warm cache", later, 1.5, " s"),
        ("Start-up, the first time", first, 7, " s"),
        ("A game's state", [spec.dtype.itemsize for spec in specs], 512, " bytes"),
    ]
    return [
        Measure(label, figures, unit, (most, most), more_is_better=False)
        for label, figures, most, unit in measured
    ]


def rate_table(rates: dict[str, np.ndarray]) -> str:
    rows = []
    for name, figures in rates.items():
        low, median, high = map(short, np.percentile(figures, [25, 50, 75]))
        rows.append([name, median, f"{low} to {high}"])
    return markdown_table(["Loop", "Steps (or copies) a second", "Middle half"], rows)


def plot(rates: dict[str, np.ndarray], timed: dict[str, loops.Loop], path: Path) -> None:
    from matplotlib.figure import Figure

    plotted = ("`env()`", "`Game`", "4,096", "Uno", "Fish")
    names = sorted((n for n in rates if n.endswith(plotted)), key=lambda n: np.median(rates[n]))
    low, median, high = np.percentile([rates[name] for name in names], [25, 50, 75], axis=1)
    figure = Figure(figsize=(8, 4.2), dpi=110, layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(
        [f"{name.replace('`', '')} ({timed[name].features})" for name in names],
        median,
        xerr=[median - low, high - median],
        color=["#8a5a2b" if name.startswith(tuple(GAMES)) else "#b8bec6" for name in names],
    )
    axes.bar_label(bars, list(map(short, median)), padding=4)
    axes.set(xscale="log", xlim=(1e3, 5 * median.max()), xlabel="steps a second (log scale)")
    axes.set_title("gopoo-env (brown) and its peers; observation sizes in brackets", fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--seconds", type=float, default=0.15, help="for each loop in each round")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--write", action="store_true", help="update docs/speed.md and its plot")
    which.add_argument("--batch", action="store_true", help="only the batch, beside OpenSpiel")
    args = parser.parse_args()

    timed = batch_loops() | ({} if args.batch else other_loops())
    rates = interleaved(timed, args.rounds, args.seconds)
    measures = ratios(rates) + ([] if args.batch else costs())
    peers = () if args.batch else ("pettingzoo", "rlcard", "pgx", "jax")
    headings, method = (
        ["Measure", *GAMES],
        f"Medians of {args.rounds} rounds, on {hardware(peers)}.",
    )
    judged = markdown_table(headings, [[each.label, *each.judged()] for each in measures])
    print(judged, rate_table(rates), method, sep="\n")
    if args.write:
        table = markdown_table(headings, [[each.label, *each.cells()] for each in measures])
        rewrite_between_markers(ROOT / "docs/speed.md", "speed", f"{table}\n{method}")
        plot(rates, timed, ROOT / "docs/media/speed.png")


if __name__ == "__main__":
    main()
