"""`gopoo exploit --exact`, which needs no PyTorch."""

from typing import Annotated, Any

import typer

from gopoo_env.arena.best_response.match import DEFAULT_DEALS, exact_response
from gopoo_env.cli.common import game_options, progress_bar
from gopoo_env.cli.output import print_json

ExactFlag = Annotated[
    bool,
    typer.Option("--exact", help="Compute the true best response: Poopyhead at two seats."),
]
DealsFlag = Annotated[
    int | None,
    typer.Option("--deals", help=f"With --exact, deals to solve (default: {DEFAULT_DEALS})."),
]


def exploit_exactly(
    agent: str,
    game: str,
    players: int,
    deals: int | None,
    seed: int,
    option: list[str] | None,
    as_json: bool,
    **training_flags: Any,
) -> None:
    """`training_flags` are those that mean nothing here: None, unless the user gave them."""
    if given := [f"--{name}" for name, value in training_flags.items() if value is not None]:
        raise ValueError(
            f"--exact trains nothing and plays no games, so leave out {', '.join(given)}; "
            "--deals narrows its interval"
        )
    options = {"num_players": players} | game_options(option)
    deals = DEFAULT_DEALS if deals is None else deals
    with progress_bar("Solving deals") as progress:
        response = exact_response(agent, game, deals, seed, options, progress=progress)
    if as_json:
        print_json(response.to_dict())
    else:
        print(response)
