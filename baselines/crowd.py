"""Measures Go Poo!'s Smart at three and four seats, and rewrites its table in baselines/README.md.

python -m baselines.crowd

It also prints each figure beside its target and `smart-v0`'s, and fails if a target is missed.
"""

import functools
import sys

import numpy as np

from baselines.pages import (
    RESULTS_PAGE,
    markdown_table,
    rewrite_between_markers,
    win_rate,
)
from gopoo_env import evaluate
from gopoo_env.agents.runner import Runner
from gopoo_env.agents.spec import load
from gopoo_env.games import set_up

GAMES = 20_000
SEED = 1
PLAYER_COUNTS = (3, 4)
TARGETS = {  # the range that a figure must lie in, at each table size
    "Asks a game, among its own kind": ((30, np.inf), (30, np.inf)),
    "Such games with no ask": ((0, 0.05), (0, 0.05)),
    "Against `smart-v0`": ((0.32, 1), (0.25, 1)),
    "Against `normal`": ((0.66, 1), (0.60, 1)),
    "Against `easy`": ((0.80, 1), (0.80, 1)),
    "One `easy` at its table": ((0, 0.05), (0, 0.05)),
}


def play_stats_of(game: str, level: str, players: int, games: int) -> dict[str, np.ndarray]:
    """Each play statistic in each game, summed over the seats, which one bot plays."""
    setup = set_up(game, num_players=players)
    runner = Runner(setup, games, [load(level, setup)] * players)
    envs = runner.everyone
    runner.start(envs, envs.astype(np.uint64), np.zeros_like(envs))
    runner.run()
    return dict(zip(setup.spec.play_stats, runner.play_stats.sum(axis=1).T, strict=True))


def figures(smart: str, players: int) -> dict[str, tuple[float, str]]:
    """Each as a number, and as it is printed."""
    asks = play_stats_of("gopoo", smart, players, GAMES)["asks"]
    silent = float((asks == 0).mean())
    play = functools.partial(evaluate, num_players=players, games=GAMES, seed=SEED)
    rivals, guests = ("smart-v0", "normal", "easy", "never-asks"), ("easy", "normal", "never-asks")
    reports = {f"Against `{rival}`": play(smart, rival) for rival in rivals}
    reports |= {f"One `{guest}` at its table": play(guest, smart) for guest in guests}
    return {
        "Asks a game, among its own kind": (asks.mean(), f"{asks.mean():.1f}"),
        "Such games with no ask": (silent, f"{silent:.1%}"),
        **{row: (report.win_rate, win_rate(report)) for row, report in reports.items()},
    }


def main() -> None:
    columns, missed = [], False
    for column, players in enumerate(PLAYER_COUNTS):
        columns.append(figures("smart-v1", players))
        earlier = figures("smart-v0", players)
        print(f"{players} seats: smart-v1, smart-v0, target")
        for row, (figure, text) in columns[-1].items():
            verdict = ""
            if row in TARGETS:
                low, high = TARGETS[row][column]
                missed |= not low <= figure <= high
                verdict = f"{low} to {high}: {'met' if low <= figure <= high else 'MISSED'}"
            print(f"  {row:32}{text:22}{earlier[row][1]:22}{verdict}")
    headings = ["`smart-v1`", *(f"{players} seats" for players in PLAYER_COUNTS)]
    rows = [[row, *(column[row][1] for column in columns)] for row in columns[0]]
    rewrite_between_markers(RESULTS_PAGE, "crowd", markdown_table(headings, rows))
    sys.exit(missed)


if __name__ == "__main__":
    main()
