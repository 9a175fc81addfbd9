"""Keeps the learning curve of a finished run of an expert's recipe, in baselines/results.

python -m baselines.curves RUN NAME

NAME is that of the recipe, such as expert-v2-gopoo-2.
"""

import csv
from pathlib import Path

import typer

from baselines.pages import ROOT
from gopoo_env import training
from gopoo_env.training.runs.metrics import EVAL_GAMES, EVAL_WIN_RATE

RIVAL = "expert-v1"


def main(run: Path, name: str) -> None:
    with (ROOT / f"baselines/results/{name}.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["steps", "seconds", "games", f"win rate against {RIVAL}"])
        for line in training.read_metrics(run):
            if games := line.get(EVAL_GAMES + RIVAL):
                rate = line[EVAL_WIN_RATE + RIVAL]
                writer.writerow([line["steps"], round(line["seconds"]), games, f"{rate:.4f}"])


if __name__ == "__main__":
    typer.run(main)
