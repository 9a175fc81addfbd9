"""The benchmark of memory: `mlp` and `gru`, with and without the observation's memory fields.

    python -m baselines.memory [FOLDER]

It rewrites its table in baselines/README.md, in about twenty minutes of one core. Runs that are
already in FOLDER are finished, not repeated.
"""

import sys
from pathlib import Path

from baselines.pages import RESULTS_PAGE, ROOT, markdown_table, rewrite_between_markers, win_rate
from gopoo_env import evaluate, training

GAMES, SEEDS = 10_000, (0, 1)
RUNS = {"mlp-without": SEEDS, "gru-without": SEEDS, "mlp-with": (0,), "gru-with": (0,)}


def cell(folder: Path, name: str, seed: int) -> str:
    recipe = ROOT / f"training/recipes/memory/{name}.toml"
    settings, out = training.Settings.from_recipe(recipe, seed=seed), folder / f"{name}-{seed}"
    agent = training.resume(out) if out.exists() else training.train(settings, out)
    return win_rate(evaluate(agent, "smart", games=GAMES, seed=1, options=settings.options))


def main(folder: str = "runs/memory") -> None:
    rows = [
        [f"`{name}`", *(cell(Path(folder), name, seed) if seed in seeds else "" for seed in SEEDS)]
        for name, seeds in RUNS.items()
    ]
    headings = [f"Wins of {GAMES:,} against `smart`", *(f"Seed {seed}" for seed in SEEDS)]
    rewrite_between_markers(RESULTS_PAGE, "memory", markdown_table(headings, rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
