"""`gopoo ladder`."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from gopoo_env.cli.common import (
    AGENT_HELP,
    ForceFlag,
    JsonFlag,
    OptionFlags,
    RayFlag,
    SeedFlag,
    game_options,
    progress_bar,
)
from gopoo_env.cli.output import long_work, print_json
from gopoo_env.games import GAMES

AGENT_FAILED = 1  # the exit code


def command(
    out: Annotated[
        Path, typer.Option(help="The folder for the reports. An interrupted run resumes from it.")
    ],
    agents: Annotated[
        list[str] | None,
        typer.Argument(
            help=f"The agents to enter. {AGENT_HELP} NAME=AGENT gives it a name.",
            show_default=False,
        ),
    ] = None,
    game: Annotated[
        list[str] | None,
        typer.Option(help=f"The game: {' or '.join(GAMES)}. Repeatable. Default: both."),
    ] = None,
    players: Annotated[
        list[int] | None,
        typer.Option(help="The number of players: 2, 3 or 4. Repeatable. Default: all."),
    ] = None,
    games: Annotated[
        int | None, typer.Option(help="The number of games in each match. Default: 2,400.")
    ] = None,
    seed: SeedFlag = 0,
    panel: Annotated[
        list[str] | None,
        typer.Option(
            help="An agent for a panel of your own, in place of the standard one. Repeatable."
        ),
    ] = None,
    option: OptionFlags = None,
    benchmark: Annotated[
        int | None, typer.Option(help="The standard ladder's version. Default: the newest.")
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(
            help="The number of worker processes. With 0, this process plays. "
            "Default: one for each core."
        ),
    ] = None,
    ray: RayFlag = None,
    time_limit: Annotated[
        int | None,
        typer.Option(
            help="The seconds that an agent may take for a block of games before it is left out. "
            "Default: 1,800."
        ),
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Discard the games saved in --out.")
    ] = False,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Run the standard benchmark: everyone against everyone and the reference panel."""
    from gopoo_env.arena.ladder.run import run_ladder
    from gopoo_env.arena.reports.terminal import print_standings
    from gopoo_env.arena.reports.wording import failures

    flags = {"game": game, "num_players": players, "games": games, "time_limit": time_limit}
    flags |= {"benchmark": benchmark}
    given: dict[str, Any] = {name: value for name, value in flags.items() if value is not None}
    try:
        with long_work(), progress_bar("Playing") as progress:
            results = run_ladder(
                agents or (),
                out,
                seed=seed,
                panel=panel or None,
                options=game_options(option),
                workers=workers,
                ray=ray,
                fresh=fresh,
                force=force,
                progress=progress,
                **given,
            )
    except KeyboardInterrupt:
        print("gopoo: stopped. Run it again, without --fresh, to go on from here.", file=sys.stderr)
        raise
    if as_json:
        print_json(results)
    else:
        print_standings(results, Console(highlight=False))
        print(f"\nThe report is {out / 'report.html'}, with JSON and CSV beside it.")
    for agent, where, error in failures(results):
        print(f"gopoo: {agent} is left out of {where}: {error}", file=sys.stderr)
    for note in results["notes"]:
        print(f"gopoo: {note}", file=sys.stderr)
    if _any_agent_failed(results["tables"]):
        raise typer.Exit(AGENT_FAILED)


def _any_agent_failed(tables: list[dict[str, Any]]) -> bool:
    """Whether an agent failed in play, or could never be loaded.

    Each of `tables` is one game at one number of players. An agent may be made for only some.
    """
    rows = [row for table in tables for row in table["broken"]]
    failures = Counter(row["agent"] for row in rows)
    return any(row["stage"] == "play" or failures[row["agent"]] == len(tables) for row in rows)
