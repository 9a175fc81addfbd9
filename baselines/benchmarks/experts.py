"""Measures the shipped experts, and rewrites their tables in baselines/README.md.

python -m baselines.experts
"""

import functools

from baselines.benchmarks.pages import ROOT, markdown_table, rewrite_between_markers, win_rate
from gopoo_env import evaluate
from gopoo_env.games import GAMES, set_up

GAMES_A_MATCH = 20_000
SEED = 1
TABLE_SIZES = (2, 3, 4)
BESIDE_SMART = ("random", "normal")  # an expert should do about as well against these


def column(game: str, players: int) -> dict[str, str]:
    play = functools.partial(
        evaluate, game=game, num_players=players, games=GAMES_A_MATCH, seed=SEED
    )
    setup = set_up(game, num_players=players)
    cells, truncated = {"Par": f"{setup.options.par():.1%}"}, []
    for rival in sorted(setup.spec.bots, key=lambda bot: bot != "smart"):
        report = play("expert", rival)
        cells[f"`expert` against `{rival}`"] = win_rate(report)
        truncated.append(report.truncated)
        if rival in BESIDE_SMART:
            cells[f"`smart` against `{rival}`"] = win_rate(play("smart", rival))
    cells["Truncated against bots, at most"] = f"{max(truncated) / GAMES_A_MATCH:.2%}"
    cells["Truncated in self-play"] = f"{play('expert', 'expert').truncated / GAMES_A_MATCH:.2%}"
    print(game, players, cells, flush=True)
    return cells


def table(game: str) -> str:
    columns = [column(game, players) for players in TABLE_SIZES]
    headings = [set_up(game).spec.title, *(f"{players} seats" for players in TABLE_SIZES)]
    return markdown_table(headings, [[row, *(c[row] for c in columns)] for row in columns[0]])


if __name__ == "__main__":
    rewrite_between_markers(ROOT / "baselines/README.md", "experts", "\n".join(map(table, GAMES)))
