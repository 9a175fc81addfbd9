"""Finds best responses at two seats, and rewrites their table in baselines/README.md.

python -m baselines.responses [AGENT...] [--no-trained] [--no-exact]

Cells that are not asked for keep their figures, which a permanent name allows.
"""

import tempfile
from typing import Annotated

import typer

from baselines.pages import RESULTS_PAGE, rewrite_row, table_rows, win_rate
from gopoo_env import evaluate, load_agent
from gopoo_env.agents.networks.expert import EXPERTS
from gopoo_env.arena.best_response.match import exact_response

MINUTES = 3
PERFECT_GAMES = 4000
FROZEN = ["easy", "normal", "smart", *EXPERTS["poopyhead"]]  # those that play both games
HEADINGS = ["Against", "Go Poo!: trained", "Poopyhead: trained", "`perfect`", "Exact"]
UNMEASURED = "–"


def trained_cell(agent: str, game: str) -> str:
    from gopoo_env import training  # needs PyTorch

    with tempfile.TemporaryDirectory() as out:
        report = training.exploit(agent, out, game=game, minutes=MINUTES)
    return win_rate(report) + (", untrained" if report.agent.startswith("expert") else "")


def main(
    agents: Annotated[list[str] | None, typer.Argument()] = None,
    trained: bool = True,
    exact: bool = True,
) -> None:
    rows = {row[0]: row for row in table_rows(RESULTS_PAGE, "responses")}
    for agent in agents or FROZEN:
        name = load_agent(agent, "poopyhead").name
        row = rows.setdefault(f"`{name}`", [f"`{name}`", *[UNMEASURED] * len(HEADINGS[1:])])
        if trained:
            row[1:3] = trained_cell(name, "gopoo"), trained_cell(name, "poopyhead")
        if exact:
            row[3] = win_rate(evaluate("perfect", name, "poopyhead", games=PERFECT_GAMES, seed=1))
            row[4] = win_rate(exact_response(name))
        rewrite_row(RESULTS_PAGE, "responses", HEADINGS, row, key=1)


if __name__ == "__main__":
    typer.run(main)
