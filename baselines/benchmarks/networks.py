"""Tries for a better two-seat Go Poo! expert, and rewrites the try's row in baselines/README.md.

    python -m baselines.networks plain|large|gru|onwards --out FOLDER

The other rows keep their figures.
"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from baselines.benchmarks.exploits import learning_curve
from baselines.benchmarks.pages import RESULTS_PAGE, ROOT, rewrite_row, win_rate
from gopoo_env import evaluate, training

GAMES, SEED = 20_000, 1
HEADINGS = [
    "Network",
    "Minutes",
    "Steps",
    "% won against `expert-v0`, by quarter of training",
    "Against `expert-v0`",
    "Against `expert-v1`",
]


class Trial(StrEnum):
    plain = "plain"
    large = "large"
    gru = "gru"
    onwards = "onwards"


# The stage of the expert whose recipe each one follows, and what it changes there.
TRIALS: dict[Trial, tuple[str, dict[str, Any]]] = {
    Trial.plain: ("self-play", {"start_from": None, "hidden": (192, 128)}),
    Trial.large: ("self-play", {"start_from": None, "hidden": (384, 256)}),
    Trial.gru: ("self-play", {"start_from": None, "hidden": (192, 128), "network": "gru"}),
    Trial.onwards: ("details", {"start_from": "expert-v1", "seed": 372}),
}


def main(trial: Trial, out: Annotated[Path, typer.Option()], minutes: float = 20) -> None:
    stage, changes = TRIALS[trial]
    recipe = ROOT / f"training/recipes/v1-stages/gopoo-2-{stage}.toml"
    settings = training.Settings.from_recipe(recipe, minutes=minutes, threads=1, **changes)
    agent = training.train(settings, out)
    updates = training.read_metrics(out)
    row = [f"`{trial.value}`", f"{minutes:g}", f"{updates[-1]['steps'] / 1e6:.0f} M"]
    row.append(learning_curve(updates, "expert-v0"))
    for expert in ("expert-v0", "expert-v1"):
        row.append(win_rate(evaluate(agent, expert, games=GAMES, seed=SEED)))
    rewrite_row(RESULTS_PAGE, "networks", HEADINGS, row, key=1)


if __name__ == "__main__":
    typer.run(main)
