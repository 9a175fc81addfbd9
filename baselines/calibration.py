"""Holds the experts' `value` to how their own games end, and rewrites baselines/validation.md.

python -m baselines.calibration
"""

import numpy as np

from baselines.pages import VALIDATION_PAGE, markdown_table, rewrite_between_markers
from gopoo_env import load_agent
from gopoo_env.envs.batch import BatchEnv
from gopoo_env.games import GAMES, set_up

TABLES, SEED, BINS = 1000, 2**40, 5


def row(game: str, players: int) -> list[str]:
    """The first game of each table, at every position with a choice."""
    setup = set_up(game, num_players=players)
    batch, expert = BatchEnv(setup, TABLES, SEED), load_agent("expert", game, seed=0)
    step, live, won = batch.reset(), np.ones(TABLES, bool), np.zeros((TABLES, players), bool)
    forecasts = []
    while live.any():
        actions = batch.bot_actions("random")
        tables, movers = np.nonzero(live[:, None] & (step.action_mask.sum(axis=2) > 1))
        if len(tables):
            seen = step.observation[tables, movers]
            actions[tables, movers] = expert.act(seen, step.action_mask[tables, movers])
            forecasts.append((tables, step.seat[tables, movers], expert.value(seen)))
        step = batch.step(actions)
        won[live & step.terminated] = step.winners[live & step.terminated]
        live &= ~(step.terminated | step.truncated)
    tables, seats, values = map(np.concatenate, zip(*forecasts, strict=True))
    bins, outcomes = np.minimum(values * BINS, BINS - 1).astype(int), won[tables, seats]
    cells = [
        f"{100 * values[bins == n].mean():.0f}/{100 * outcomes[bins == n].mean():.0f}"
        for n in range(BINS)
    ]
    return [f"{setup.spec.title}, {players}", *cells]


if __name__ == "__main__":
    headings = [
        "Forecast/won, in %",
        *(f"{100 * n // BINS}–{100 * (n + 1) // BINS}" for n in range(BINS)),
    ]
    table = markdown_table(
        headings, [row(game, players) for game in GAMES for players in (2, 3, 4)]
    )
    print(table)
    rewrite_between_markers(VALIDATION_PAGE, "calibration", table)
