"""Measures `search` at two seats, and rewrites its table in baselines/README.md.

python -m baselines.planning
"""

import time

import numpy as np

from baselines.benchmarks.pages import ROOT, markdown_table, rewrite_between_markers, win_rate
from gopoo_env import evaluate
from gopoo_env.agents.search import Search
from gopoo_env.arena import compare
from gopoo_env.games import GAMES, set_up
from gopoo_env.games.view import View

GAMES_A_MATCH = 1000
SEED = 1


class TimedSearch(Search):
    def __init__(self) -> None:
        super().__init__()
        self.seconds: list[float] = []  # each game's copy of the agent shares this list

    def choose(self, view: View) -> int:
        started = time.perf_counter()
        action = super().choose(view)
        if len(view.legal_actions) > 1:
            self.seconds.append(time.perf_counter() - started)
        return action


def column(game: str) -> dict[str, str]:
    evaluate("search", "smart", game, games=1)  # compiles
    search, match = TimedSearch(), (game, 2, GAMES_A_MATCH, SEED)
    against_smart = evaluate(search, "smart", *match)
    gain = compare(against_smart, evaluate("expert", "smart", *match))
    low, high = (100 * end for end in gain.difference_ci)
    milliseconds = 1000 * np.array(search.seconds)
    cells = {
        "Against `smart`": win_rate(against_smart),
        "Gain over `expert` there, in points": f"{100 * gain.difference:+.1f} "
        f"({low:+.1f} to {high:+.1f})",
        "Against `expert`": win_rate(evaluate("search", "expert", *match)),
        "A move with a choice: mean": f"{milliseconds.mean():.1f} ms",
        "The same: 99th percentile": f"{np.percentile(milliseconds, 99):.1f} ms",
    }
    print(game, cells, flush=True)
    return cells


if __name__ == "__main__":
    columns = [column(game) for game in GAMES]
    headings = [f"`search`, {GAMES_A_MATCH:,} games", *(set_up(game).spec.title for game in GAMES)]
    text = markdown_table(headings, [[row, *(c[row] for c in columns)] for row in columns[0]])
    rewrite_between_markers(ROOT / "baselines/README.md", "search", text)
