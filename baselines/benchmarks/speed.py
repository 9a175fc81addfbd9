"""Measures this package and its peers in one run, and rewrites the figures in docs/speed.md.

    pip install ".[peers,train]"
    python -m baselines.speed --write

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
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

import gopoo_env
from baselines.benchmarks import speed_loops as loops
from baselines.benchmarks.pages import ROOT, rewrite_between_markers
from gopoo_env import gopoo_v0, poopyhead_v0

GAMES = {"Go Poo!": gopoo_v0, "Poopyhead": poopyhead_v0}
ENV_IDS = {"Go Poo!": "GoPoo-v0", "Poopyhead": "Poopyhead-v0"}
LEDUC, GO_FISH, CLONE = "PettingZoo Leduc `env()`", "OpenSpiel Go Fish", "OpenSpiel `clone()`"
PGX = "Pgx Leduc, batch 4,096"
FEW, MANY = 1024, 262_144

# What is compared, ours and theirs, and the least ratio that we aim for.
COMPARISONS = [
    ("AEC `env()` / PettingZoo's Leduc", "AEC `env()`", LEDUC, 20),
    ("`Game` / OpenSpiel's Go Fish", "`Game`", GO_FISH, 1),
    ("`copy()` / OpenSpiel's `clone()`", "`copy()`", CLONE, 1 / 3),
    ("Batch / OpenSpiel's Go Fish", "batch 4,096", GO_FISH, 30),
    ("Batch / Pgx's Leduc", "batch 4,096", PGX, 5),
    ("Two threads / one", "batch 4,096, two threads", "batch 4,096", 1.6),
    ("Two threads / one, 65,536 tables", "batch 65,536, two threads", "batch 65,536", 1.6),
    (f"{MANY:,} tables / {FEW:,}", f"batch {MANY:,}", f"batch {FEW:,}", 0.5),
]


def all_loops() -> dict[str, loops.Loop]:
    timed = {
        LEDUC: loops.pettingzoo_leduc(),
        "RLCard Uno": loops.rlcard_uno(),
        GO_FISH: loops.openspiel_go_fish(),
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
            "batch 4,096": loops.our_batch(module),
            "batch 4,096, two threads": loops.our_batch(module, threads=2),
            "batch 4,096, its bytes alone": loops.bytes_alone(module),
            "batch 65,536": loops.our_batch(module, 65_536),
            "batch 65,536, two threads": loops.our_batch(module, 65_536, threads=2),
            f"batch {MANY:,}": loops.our_batch(module, MANY),
        }
        timed |= {f"{title} {name}": loop for name, loop in ours.items()}
    return timed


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
    # The settings of training/train_sb3.py: far quicker than SB3's defaults, so a harder test.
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
    script = (
        "import time; started = time.perf_counter(); import gopoo_env\n"
        f"env = gopoo_env.{game}_v0.env(); env.reset(); env.last(); env.step(0)\n"
        "print(time.perf_counter() - started)"
    )
    with tempfile.TemporaryDirectory() as cache:
        command, environment = (
            [sys.executable, "-c", script],
            os.environ | {"NUMBA_CACHE_DIR": cache},
        )
        runs = [subprocess.run(command, env=environment, capture_output=True) for _ in range(6)]
    first, *later = (float(run.stdout) for run in runs)
    return first, float(np.median(later))


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    packages = ("numba", "numpy", "pettingzoo", "open_spiel", "rlcard", "pgx", "jax")
    versions = ", ".join(f"{package} {version(package)}" for package in packages)
    processor = named[1] if named else platform.processor()
    return (
        f"{os.cpu_count()} cores of an {processor}; Python {platform.python_version()}, {versions}"
    )


def short(rate: float) -> str:
    return f"{rate / 1e6:.3g} M" if rate >= 999_500 else f"{rate / 1e3:.3g} k"


def ratio_rows(rates: dict[str, np.ndarray]) -> list[str]:
    rows = []
    for label, ours, theirs, target in COMPARISONS:
        cells = []
        for title in GAMES:
            other = rates[theirs] if theirs in rates else rates[f"{title} {theirs}"]
            ratio = float(np.median(rates[f"{title} {ours}"] / other))
            cells.append(f"{ratio:.3g} x" + ("" if ratio >= target else " (missed)"))
        rows.append(f"| {label} | at least {target:.2g} x | {' | '.join(cells)} |")
    return rows


def other_rows() -> list[str]:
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
        ("Start-up, the first time", first, 15, " s"),
        ("A table's state", [spec.dtype.itemsize for spec in specs], 512, " bytes"),
    ]
    rows = []
    for label, figures, most, unit in measured:
        cells = [f"{x:.3g}{unit}" + ("" if x <= most else " (missed)") for x in figures]
        rows.append(f"| {label} | at most {most}{unit} | {' | '.join(cells)} |")
    return rows


def rate_rows(rates: dict[str, np.ndarray], timed: dict[str, loops.Loop]) -> list[str]:
    rows = []
    for name, figures in rates.items():
        low, median, high = map(short, np.percentile(figures, [25, 50, 75]))
        rows.append(f"| {name} | {median} | {low} to {high} | {timed[name].features or ''} |")
    return rows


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
    parser.add_argument("--write", action="store_true", help="update docs/speed.md and its plot")
    args = parser.parse_args()

    timed = all_loops()
    rates = interleaved(timed, args.rounds, args.seconds)
    page = "\n".join(
        [
            f"| Measure | Target | {' | '.join(GAMES)} |\n|---|---|---|---|",
            *ratio_rows(rates),
            *other_rows(),
            "\n| Loop | Steps (or copies) a second | Middle half | Observation |",
            "|---|---|---|---|",
            *rate_rows(rates, timed),
            f"\nMedians of {args.rounds} rounds, on {hardware()}.",
        ]
    )
    print(page)
    if args.write:
        rewrite_between_markers(ROOT / "docs/speed.md", "speed", page)
        plot(rates, timed, ROOT / "docs/media/speed.png")


if __name__ == "__main__":
    main()
