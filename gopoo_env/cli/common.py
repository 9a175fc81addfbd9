"""Flags and a progress bar that the subcommands share."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import Progress

from gopoo_env.cli.output import reserve_stdout
from gopoo_env.games import GAMES


def _reserve_stdout_if(wanted: bool) -> bool:
    """With `--json`, only `print_json` may write to stdout, so the output always parses."""
    if wanted:
        reserve_stdout()
    return wanted


GameFlag = Annotated[str, typer.Option("--game", help=f"The game: {' or '.join(GAMES)}.")]
PlayersFlag = Annotated[int, typer.Option("--players", help="The number of players: 2, 3 or 4.")]
LanguageFlag = Annotated[
    str, typer.Option("--language", help="The language: en (English) or zh (Chinese).")
]
OptionalPlayersFlag = Annotated[
    int | None,
    typer.Option(
        "--players", help="The number of players: 2, 3 or 4. Default: enough for the agents named."
    ),
]
SeedFlag = Annotated[int, typer.Option("--seed", help="The same seed gives the same result.")]
JsonFlag = Annotated[
    bool, typer.Option("--json", help="Print the result as JSON.", callback=_reserve_stdout_if)
]
OptionFlags = Annotated[
    list[str] | None,
    typer.Option(
        "--option", metavar="NAME=VALUE", help="A game option, such as rounds=3. Repeatable."
    ),
]
ForceFlag = Annotated[
    bool,
    typer.Option("--force", help="Replace the output file even if this command did not write it."),
]
RayFlag = Annotated[
    str | None,
    typer.Option("--ray", metavar="ADDRESS", help="Run on Ray: local, auto or HOST:PORT."),
]
AGENT_HELP = (
    "An agent is a name such as smart, a run's folder, a weights file, or module:attribute."
)


def game_options(flags: list[str] | None) -> dict[str, Any]:
    """Each value is read as JSON if it can be, and as text otherwise."""
    options = {}
    for flag in flags or []:
        name, equals, value = (part.strip() for part in flag.partition("="))
        if not equals:
            raise ValueError(f"--option takes NAME=VALUE, such as reward=score, not {flag!r}")
        spelled = {"true": "true", "false": "false", "none": "null"}.get(value.lower(), value)
        if name in options:
            raise ValueError(f"--option {name} is given twice")
        try:
            options[name] = json.loads(spelled)
        except ValueError:
            options[name] = value
    return options


def options_with_players(players: int | None, flags: list[str] | None) -> dict[str, Any]:
    """The game's options from `--option`, with `num_players` from `--players`."""
    options = game_options(flags)
    if players is not None and options.setdefault("num_players", players) != players:
        raise ValueError(f"--players {players} contradicts --option num_players")
    return options


def refuse_unused(reason: str, **flags: object) -> None:
    """Raises if any of these flags was given, as it would have no effect."""
    if given := [name for name, value in flags.items() if value is not None and value is not False]:
        names = ", ".join(f"--{name.rstrip('_')}" for name in given)
        raise ValueError(f"{reason}, so leave out {names}")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields update(done, total). The bar is on stderr, and only on a terminal."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
