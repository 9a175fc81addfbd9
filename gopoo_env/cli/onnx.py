"""`gopoo onnx`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from gopoo_env.cli.common import (
    ForceFlag,
    GameFlag,
    JsonFlag,
    OptionFlags,
    PlayersFlag,
    game_options,
)
from gopoo_env.cli.output import print_json


def command(
    agent: Annotated[
        str, typer.Argument(help="The agent: expert, a .safetensors file or an SB3 .zip file.")
    ],
    out: Annotated[Path, typer.Option(help="The .onnx file to write.")],
    game: GameFlag = "gopoo",
    players: PlayersFlag = 2,
    option: OptionFlags = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Export a trained agent to ONNX, with its features and mask inside."""
    from gopoo_env.onnx import export_onnx

    if out.suffix.lower() in (".safetensors", ".zip"):
        raise ValueError(f"--out {out} is named like an agent's own file: end it in .onnx")
    difference = export_onnx(agent, out, game, players, game_options(option), force=force)
    if as_json:
        print_json({"out": str(out), "largest_difference": difference})
    else:
        print(
            f"Wrote {out}. In trial games its probabilities were within {difference:.0e} of "
            "the agent's.",
            file=sys.stderr,
        )
