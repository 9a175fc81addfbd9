"""Trains best responses at two seats, and rewrites their table in baselines/README.md.

python -m baselines.responses
"""

import tempfile

from baselines.benchmarks.pages import ROOT, markdown_table, rewrite_between_markers, win_rate
from gopoo_env import training
from gopoo_env.games import GAMES, set_up

MINUTES = 3
FROZEN = ("smart", "expert")


def best_response(agent: str, game: str) -> str:
    with tempfile.TemporaryDirectory() as out:
        report = training.exploit(agent, out, game=game, minutes=MINUTES)
    print(report, flush=True)
    return win_rate(report) + (", by `expert` untrained" if report.agent == "expert" else "")


if __name__ == "__main__":
    headings = [f"After {MINUTES} minutes against", *(set_up(game).spec.title for game in GAMES)]
    rows = [[f"`{agent}`", *(best_response(agent, game) for game in GAMES)] for agent in FROZEN]
    table = markdown_table(headings, rows)
    rewrite_between_markers(ROOT / "baselines/README.md", "responses", table)
