"""`gopoo play`."""

import io
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from gopoo_env.cli.common import AGENT_HELP, GameFlag, OptionFlags, game_options
from gopoo_env.games import set_up

LanguageFlag = Annotated[str, typer.Option("--language", help="en (English) or zh (Chinese).")]
TableSizeFlag = Annotated[
    int | None,
    typer.Option("--players", help="Seats: 2, 3 or 4 (default: enough for the agents named)."),
]


def command(
    against: Annotated[
        list[str] | None,
        typer.Option(help=f"{AGENT_HELP} Repeat it to fill each seat. (default: normal)"),
    ] = None,
    game: GameFlag = "gopoo",
    players: TableSizeFlag = None,
    seat: Annotated[int, typer.Option(help="Your seat; 0 starts.")] = 0,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same deal.")] = None,
    language: LanguageFlag = "en",
    record: Annotated[Path | None, typer.Option(help="Add the game to this replay file.")] = None,
    option: OptionFlags = None,
) -> None:
    """Play a game in the terminal."""
    from gopoo_env.show.terminal.play import play

    against = against or ["normal"]
    setup = set_up(game, **{"num_players": len(against) + 1} | table_options(players, option))
    forgive_encodings()
    play(setup, against if len(against) > 1 else against[0], seat, seed, language, record)


def table_options(players: int | None, flags: list[str] | None) -> dict[str, Any]:
    """The `--option` flags, with `--players` among them."""
    options = game_options(flags)
    if players is not None and options.setdefault("num_players", players) != players:
        raise ValueError(f"--players {players} contradicts --option num_players")
    return options


def forgive_encodings() -> None:
    """A letter that the terminal cannot carry becomes a question mark, and not a crash."""
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
