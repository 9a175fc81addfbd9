"""`gopoo eval`."""

import json
import sys
from contextlib import ExitStack, redirect_stdout
from typing import Annotated

import typer

from gopoo_env.cli.common import (
    AGENT_HELP,
    GameFlag,
    JsonFlag,
    OptionFlags,
    PlayersFlag,
    RayFlag,
    SeedFlag,
    game_options,
    progress_bar,
)


def command(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
    against: Annotated[
        list[str] | None,
        typer.Option(help="The opponent (default: smart). Repeat it to fill each seat, clockwise."),
    ] = None,
    game: GameFlag = "gopoo",
    players: PlayersFlag = 2,
    games: Annotated[
        int, typer.Option(help="Rounded up to play each deal from every seat.")
    ] = 10_000,
    seed: SeedFlag = 0,
    option: OptionFlags = None,
    compare_with: Annotated[
        str | None,
        typer.Option("--compare", metavar="AGENT", help="Play this one too, on the same deals."),
    ] = None,
    workers: Annotated[int, typer.Option(help="Processes to play in. 0 plays in this one.")] = 0,
    ray: RayFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure an agent's win rate against a table of opponents."""
    from gopoo_env.agents import agent_for
    from gopoo_env.arena import compare, evaluate
    from gopoo_env.arena.evaluation import evaluation_setup
    from gopoo_env.arena.workers import pool_of

    against = against or ["smart"]
    opponents = against if len(against) > 1 else against[0]
    options = game_options(option)
    reports = []
    with redirect_stdout(sys.stderr), ExitStack() as stack:  # an agent may print
        if compare_with is not None:  # a mistake in it should not wait for the first's games
            agent_for(compare_with, evaluation_setup(game, players, options))
            stack.enter_context(pool_of(workers, ray))  # one Ray serves both
        for each in [agent] if compare_with is None else [agent, compare_with]:
            with progress_bar("Playing") as progress:
                conditions = opponents, game, players, games, seed, options
                reports.append(
                    evaluate(each, *conditions, progress=progress, workers=workers, ray=ray)
                )
    printed, figures = list(map(str, reports)), reports[0].to_dict()
    if compare_with is not None:
        comparison = compare(*reports)
        printed.append(str(comparison))
        figures |= {"compared_with": reports[1].to_dict(), "comparison": comparison.to_dict()}
    print(json.dumps(figures, indent=2) if as_json else "\n".join(printed))
