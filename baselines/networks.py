"""Tries for a better two-seat Go Poo! expert, and rewrites the try's row in baselines/README.md.

    python -m baselines.networks plain|large|gru --out FOLDER

The other rows keep their figures.
"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from baselines.exploits import learning_curve
from baselines.pages import RESULTS_PAGE, ROOT, rewrite_row, win_rate
from gopoo_env import evaluate, training

GAMES, SEED = 20_000, 1
HEADINGS = [
    "Network",
    "Minutes",
    "Steps",
    "% won against `expert-v0`, by quarter of training",
    "Against `expert-v0`",
]


class Trial(StrEnum):
    plain = "plain"
    large = "large"
    gru = "gru"


RECIPE = ROOT / "training/recipes/v1-stages/gopoo-2-self-play.toml"
CHANGES: dict[Trial, dict[str, Any]] = {
    Trial.plain: {"hidden": (192, 128)},
    Trial.large: {"hidden": (384, 256)},
    Trial.gru: {"hidden": (192, 128), "network": "gru"},
}


def main(trial: Trial, out: Annotated[Path, typer.Option()], minutes: float = 20) -> None:
    changes = CHANGES[trial] | {"start_from": None, "minutes": minutes, "threads": 1}
    settings = training.Settings.from_recipe(RECIPE, **changes)
    agent = training.train(settings, out)
    updates = training.read_metrics(out)
    row = [f"`{trial.value}`", f"{minutes:g}", f"{updates[-1]['steps'] / 1e6:.0f} M"]
    row.append(learning_curve(updates, "expert-v0"))
    row.append(win_rate(evaluate(agent, "expert-v0", games=GAMES, seed=SEED)))
    rewrite_row(RESULTS_PAGE, "networks", HEADINGS, row, key=1)


if __name__ == "__main__":
    typer.run(main)
