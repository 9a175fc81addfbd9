"""Measures the newest expert beside the one before, and rewrites its column in baselines/README.md.

python -m baselines.experts GAME PLAYERS
"""

import functools

import typer

from baselines.pages import RESULTS_PAGE, rewrite_row, table_rows, win_rate
from gopoo_env import evaluate
from gopoo_env.agents.networks.expert import EXPERTS
from gopoo_env.arena.comparison import compare
from gopoo_env.games import set_up

GAMES_AGAINST_PREVIOUS = 20_000
GAMES_AGAINST_BOTS = {"gopoo": 10_000, "poopyhead": 4000}
SEED = 1
PLAYER_COUNTS = (2, 3, 4)
BOTS = {
    "gopoo": ("smart-v1", "smart-v0", "normal", "easy", "random", "never-asks", "always-asks"),
    "poopyhead": ("smart-v1", "normal", "easy", "random"),
}


def main(game: str, players: int) -> None:
    spec, marker = set_up(game).spec, f"experts-{game}"
    *_, previous, expert = EXPERTS[spec.name]
    headings = [f"{spec.title}: `{expert}` against", *(f"{size} seats" for size in PLAYER_COUNTS)]
    rows = {row[0]: row for row in table_rows(RESULTS_PAGE, marker)}

    def publish(label: str, cell: str) -> None:
        row = rows.setdefault(label, [label, *[""] * len(PLAYER_COUNTS)])
        row[1 + PLAYER_COUNTS.index(players)] = cell
        rewrite_row(RESULTS_PAGE, marker, headings, row, key=1)

    play = functools.partial(evaluate, game=game, num_players=players, seed=SEED)
    reports = [play(expert, expert, games=4000)]
    for rival in (previous, *BOTS[game]):
        games = GAMES_AGAINST_PREVIOUS if rival == previous else GAMES_AGAINST_BOTS[game]
        reports.append(ours := play(expert, rival, games=games))
        cell = win_rate(ours)
        # Among its own kind it gets par, unless wins can be shared.
        if rival != previous or (spec.simultaneous and players > 2):
            lead = compare(ours, play(previous, rival, games=games))
            low, high = lead.difference_ci
            cell += f", {100 * lead.difference:+.1f} ± {50 * (high - low):.1f}"
        publish(f"`{rival}`", cell)
    truncated = max(report.truncated / report.games for report in reports)
    publish("Most truncated, self-play included", f"{truncated:.2%}")


if __name__ == "__main__":
    typer.run(main)
