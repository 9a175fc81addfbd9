"""`gopoo serve`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from gopoo_env._receipts import settings_folder
from gopoo_env.cli.common import AGENT_HELP


def command(
    host: Annotated[
        str, typer.Option(help="The address to listen on; 0.0.0.0 lets other devices in.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(help="The port to listen on. With 0, it takes any free one.")
    ] = 8000,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The folder in which rooms are kept. Default: your settings folder."
        ),
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=PATH",
            help=f"Your own agent, which a room's host may seat. Repeatable. {AGENT_HELP}",
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A domain name by which the server may be reached, as behind a proxy. Repeatable.",
        ),
    ] = None,
    pace: Annotated[
        float | None,
        typer.Option(help="The seconds that a bot pauses in Go Poo!. Default: each room's choice."),
    ] = None,
    tick: Annotated[
        float | None,
        typer.Option(help="The seconds in a tick of Poopyhead. Default: each room's choice."),
    ] = None,
) -> None:
    """Play in the browser, with friends, bots and your own agents."""
    from gopoo_env.web import Settings, serve

    logging.basicConfig(format="gopoo: %(message)s")
    folder = data or settings_folder()
    settings = Settings(
        pace=Settings.pace if pace is None else pace, tick=Settings.tick if tick is None else tick
    )
    serve(folder, host, port, named_agents(agent or []), allow_host or (), settings)


def named_agents(flags: list[str]) -> dict[str, str]:
    agents: dict[str, str] = {}
    for flag in flags:
        name, _, source = (part.strip() for part in flag.partition("="))
        if not (name and source):
            raise ValueError(
                f"--agent takes NAME=PATH, such as mine=best.safetensors, not {flag!r}"
            )
        if name in agents:
            raise ValueError(f"--agent gives the name {name!r} twice")
        agents[name] = str(Path(source).expanduser()) if source.startswith("~") else source
    return agents
