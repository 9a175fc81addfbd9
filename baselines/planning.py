"""Measures `search` against a table of `expert`, and rewrites its table in baselines/README.md.

    python -m baselines.planning [GAME PLAYERS] [--games N] [--budget N]

Rows that are not asked for keep their figures.
"""

import time
from typing import Annotated

import numpy as np
import typer

from baselines.pages import RESULTS_PAGE, rewrite_row, win_rate
from gopoo_env import evaluate, load_agent
from gopoo_env.agents.search.planner import DEFAULT_BUDGET, Search
from gopoo_env.games import set_up
from gopoo_env.games.view import View

HEADINGS = ["Table", "Rollouts", "Games", "Wins", "Par", "CPU ms a choice", "99th percentile"]
SEED = 1


class TimedSearch(Search):
    shared_attributes = ("seconds",)

    def __init__(self, name: str, budget: int) -> None:
        super().__init__(name, budget)
        self.seconds: list[float] = []

    def choose(self, view: View) -> int:
        started = time.process_time()
        action = super().choose(view)
        if len(view.legal_actions) > 1:
            self.seconds.append(time.process_time() - started)
        return action


def main(
    game: Annotated[str, typer.Argument()] = "gopoo",
    players: Annotated[int, typer.Argument()] = 2,
    games: int = 1000,
    budget: int = DEFAULT_BUDGET,
) -> None:
    evaluate("search@4", "easy", game, players, games=1)  # compiles
    search = TimedSearch(load_agent("search", game).name, budget)
    report = evaluate(search, "expert", game, players, games, SEED)
    row = [f"{set_up(game).spec.title}, {players}", str(budget), f"{report.games:,}"]
    mean, slow = 1000 * np.mean(search.seconds), 1000 * np.quantile(search.seconds, 0.99)
    row += [win_rate(report), f"{report.par:.1%}", f"{mean:.1f}", f"{slow:.0f}"]
    rewrite_row(RESULTS_PAGE, "search", HEADINGS, row, key=2)


if __name__ == "__main__":
    typer.run(main)
