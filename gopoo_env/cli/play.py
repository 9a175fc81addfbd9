"""`gopoo play`."""

from pathlib import Path
from typing import Annotated

import typer

from gopoo_env.cli.common import (
    AGENT_HELP,
    GameFlag,
    LanguageFlag,
    OptionalPlayersFlag,
    OptionFlags,
    options_with_players,
)
from gopoo_env.cli.output import replace_unencodable
from gopoo_env.games import set_up


def command(
    against: Annotated[
        list[str] | None,
        typer.Option(
            help=f"The opponent. {AGENT_HELP} Repeat it to fill each seat. Default: normal."
        ),
    ] = None,
    game: GameFlag = "gopoo",
    players: OptionalPlayersFlag = None,
    seat: Annotated[int, typer.Option(help="Your seat, counted from 0.")] = 0,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same deal.")] = None,
    language: LanguageFlag = "en",
    record: Annotated[Path | None, typer.Option(help="Add the game to this replay file.")] = None,
    hint: Annotated[
        str | None,
        typer.Option(
            metavar="AGENT",
            help="The agent that gives hints, such as your run's folder. "
            "Default: expert, or smart on another deck.",
        ),
    ] = None,
    option: OptionFlags = None,
) -> None:
    """Play a game in the terminal."""
    from gopoo_env.show.terminal.play import play

    against = against or ["normal"]
    setup = set_up(
        game, **{"num_players": len(against) + 1} | options_with_players(players, option)
    )
    replace_unencodable()
    play(setup, against if len(against) > 1 else against[0], seat, seed, language, record, hint)
