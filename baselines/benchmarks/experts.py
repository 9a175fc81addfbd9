"""Measures the newest experts, and rewrites their tables in baselines/README.md.

python -m baselines.experts
"""

import functools

from baselines.benchmarks.pages import ROOT, markdown_table, rewrite_between_markers, win_rate
from gopoo_env import evaluate
from gopoo_env.agents.expert import EXPERTS
from gopoo_env.games import GAMES, set_up

EXPERT = EXPERTS["expert"]
GAMES_A_MATCH = 4000
GAMES_AGAINST_V0 = 20_000
SEED = 1
TABLE_SIZES = (2, 3, 4)
RIVALS = {
    "gopoo": ("smart-v1", "smart-v0", "normal", "easy", "random", "never-asks"),
    "poopyhead": ("smart-v1", "normal", "easy", "random"),
}


def column(game: str, players: int) -> dict[str, str]:
    play = functools.partial(
        evaluate, EXPERT, game=game, num_players=players, games=GAMES_A_MATCH, seed=SEED
    )
    reports = {rival: play(rival) for rival in RIVALS[game]}
    if game == "gopoo" or players == 2:  # elsewhere the two play alike
        reports["expert-v0"] = play("expert-v0", games=GAMES_AGAINST_V0)
    cells = {f"`{rival}`": win_rate(report) for rival, report in reports.items()}
    reports["itself"] = play(EXPERT)
    truncated = max(report.truncated / report.games for report in reports.values())
    cells["Most truncated, self-play included"] = f"{truncated:.2%}"
    print(game, players, cells, flush=True)
    return cells


def table(game: str) -> str:
    columns = [column(game, players) for players in TABLE_SIZES]
    title = f"{set_up(game).spec.title}: `{EXPERT}` against"
    headings = [title, *(f"{players} seats" for players in TABLE_SIZES)]
    return markdown_table(
        headings, [[row, *(c.get(row, "") for c in columns)] for row in columns[0]]
    )


if __name__ == "__main__":
    rewrite_between_markers(ROOT / "baselines/README.md", "experts", "\n".join(map(table, GAMES)))
