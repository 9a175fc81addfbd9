"""`gopoo eval`."""

import json
from typing import Annotated

import typer

from gopoo_env.cli.common import (
    AGENT_HELP,
    GameFlag,
    JsonFlag,
    OptionFlags,
    PlayersFlag,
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
    as_json: JsonFlag = False,
) -> None:
    """Measure an agent's win rate against a table of opponents."""
    from gopoo_env.arena.evaluation import evaluate

    against = against or ["smart"]
    opponents = against if len(against) > 1 else against[0]
    options = game_options(option)
    with progress_bar("Playing") as progress:
        report = evaluate(agent, opponents, game, players, games, seed, options, progress=progress)
    print(json.dumps(report.to_dict(), indent=2) if as_json else report)
