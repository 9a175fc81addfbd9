"""Checks the 95% intervals against known truths, and measures what rotating the seats gains.

python -m baselines.intervals
"""

import numpy as np
import typer

from gopoo_env import evaluate
from gopoo_env.agents.adapters import PolicyAdapter
from gopoo_env.agents.bots import Bot
from gopoo_env.agents.interface import Turns
from gopoo_env.arena import run_ladder
from gopoo_env.arena.ladder.ratings import ANCHOR_RATING
from gopoo_env.arena.statistics import Interval, rate_interval
from gopoo_env.games import GAMES, set_up
from gopoo_env.games.setup import Setup

SIZES = (2, 3, 4)


class Twin(PolicyAdapter):
    """Exactly as strong as its bot, but it turns the same random numbers into other choices."""

    def __init__(self, name: str, setup: Setup) -> None:
        super().__init__(Bot(name, setup), setup, None)
        self.bot_level = None  # or the compiled bot would play in its place

    def decide(self, turns: Turns) -> np.ndarray:
        return super().decide(turns._replace(random=(turns.random + 0.5) % 1))


def holds(interval: Interval, truth: float) -> bool:
    return interval[0] <= truth <= interval[1]


def par_coverage(players: int, games: int, seeds: int) -> float:
    """Poopyhead's par is exact, so equal players show how often an interval holds the truth."""
    reports = (evaluate("smart", "smart", "poopyhead", players, games, s) for s in range(seeds))
    return sum(holds(report.win_rate_ci, report.par) for report in reports) / seeds


def twin_coverage(games: int, seeds: int) -> tuple[float, float]:
    """How often a twin's lead is rightly not called real, and its rating's interval is right."""
    twin = {"twin": Twin("normal", set_up("poopyhead"))}
    settings: dict = {"game": "poopyhead", "num_players": 2, "panel": ["normal"], "workers": 0}
    leads = ratings = 0
    for seed in range(seeds):
        (table,) = run_ladder(twin, games=games, seed=seed, **settings)["tables"]
        (row,) = (row for row in table["standings"] if row["agent"] == "twin")
        leads += not table["comparisons"][0]["real"]
        ratings += holds(row["rating_ci"], ANCHOR_RATING)
    return leads / seeds, ratings / seeds


def narrowing(agent: str, against: str, game: str, players: int, games: int) -> float:
    """How much narrower the interval is than that of as many games, each on a deal of its own."""
    report = evaluate(agent, against, game, players, games)
    unrotated = rate_interval(report.outcomes.won.reshape(-1, 1))
    return float(1 - np.ptp(report.win_rate_ci) / np.ptp(unrotated))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(first: str) -> None:
    print_row(first, *(f"{players} players" for players in SIZES))
    print_row(*["---"] * (1 + len(SIZES)))


def main(seeds: int = 1000, games: int = 1200, rotated_games: int = 24_000) -> None:
    print(f"How often the interval holds Poopyhead's par, over {seeds} seeds\n")
    print_head("Games")
    for count in (games, 120, 12):
        print_row(f"{count:,}", *(f"{par_coverage(size, count, seeds):.1%}" for size in SIZES))

    leads, ratings = twin_coverage(games, seeds)
    print(f"\nBetween equals, the lead's interval holds 0 for {leads:.1%} of the seeds,")
    print(f"and the rating's interval holds the true rating for {ratings:.1%}.")

    print(f"\nHow much rotating the seats narrows the interval, in {rotated_games:,} games\n")
    print_head("Match")
    for game in GAMES:
        for agent, against in (("smart", "smart"), ("smart", "normal")):
            gains = (narrowing(agent, against, game, size, rotated_games) for size in SIZES)
            title = f"{set_up(game).spec.title}, `{agent}` against `{against}`"
            print_row(title, *(f"{gain:.0%}" for gain in gains))


if __name__ == "__main__":
    typer.run(main)
