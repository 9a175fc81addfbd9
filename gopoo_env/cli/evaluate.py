"""`gopoo eval`."""

import re
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from gopoo_env.cli.common import (
    AGENT_HELP,
    ForceFlag,
    GameFlag,
    JsonFlag,
    OptionFlags,
    PlayersFlag,
    RayFlag,
    SeedFlag,
    game_options,
    progress_bar,
)
from gopoo_env.cli.output import long_work, print_json

PHRASE_END = re.compile(r"(?<=[:,;] )|(?=  \()")


def command(
    agent: Annotated[str, typer.Argument(help=f"The agent to measure. {AGENT_HELP}")],
    against: Annotated[
        list[str] | None,
        typer.Option(help="The opponent. Repeat it to fill each seat, clockwise. Default: smart."),
    ] = None,
    game: GameFlag = "gopoo",
    players: PlayersFlag = 2,
    games: Annotated[
        int,
        typer.Option(
            help="The number of games. It is rounded up to play each deal from every seat."
        ),
    ] = 10_000,
    seed: SeedFlag = 0,
    option: OptionFlags = None,
    compare_with: Annotated[
        str | None,
        typer.Option(
            "--compare",
            metavar="AGENT",
            help="A second agent to measure on the same deals, and compare with the first.",
        ),
    ] = None,
    greedy: Annotated[
        bool, typer.Option("--greedy", help="Make the agent always play its likeliest move.")
    ] = False,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the games in this replay file.")
    ] = None,
    force: ForceFlag = False,
    workers: Annotated[
        int, typer.Option(help="The number of worker processes. With 0, this process plays.")
    ] = 0,
    ray: RayFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure an agent's win rate against a table of opponents."""
    from gopoo_env.arena import compare
    from gopoo_env.arena.evaluation import evaluate_each, evaluation_setup

    against = against or ["smart"]
    opponents = against if len(against) > 1 else against[0]
    agents = [agent] if compare_with is None else [agent, compare_with]
    setup = evaluation_setup(game, players, game_options(option))
    # Agents' prints go to stderr. Only a run that saves its games should outlive its terminal.
    with (
        long_work() if record else redirect_stdout(sys.stderr),
        progress_bar("Playing") as progress,
    ):
        reports = evaluate_each(
            agents, opponents, setup, games, seed, progress, workers, ray, greedy, record, force
        )
    printed, figures = list(map(str, reports)), reports[0].to_dict()
    if compare_with is not None:
        comparison = compare(*reports)
        printed.append(str(comparison))
        figures |= {"compared_with": reports[1].to_dict(), "comparison": comparison.to_dict()}
    if as_json:
        print_json(figures)
    else:
        width = shutil.get_terminal_size(fallback=(sys.maxsize, 0)).columns
        print("\n".join(_wrapped(line, width) for text in printed for line in text.splitlines()))


def _wrapped(line: str, width: int) -> str:
    """Wraps only between phrases, so that a figure stays beside its name."""
    first, *phrases = PHRASE_END.split(line)
    rows = [first]
    for phrase in phrases:
        if len((rows[-1] + phrase).rstrip()) <= width:
            rows[-1] += phrase
        else:
            rows.append("    " + phrase.lstrip())
    return "\n".join(row.rstrip() for row in rows)
