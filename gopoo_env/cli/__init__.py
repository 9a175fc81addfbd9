"""The `gopoo` command. Each subcommand imports what it needs when it runs, so help is quick."""

import re
import sys
from typing import Annotated

import typer

from gopoo_env._extras import MissingExtraError
from gopoo_env._user_errors import described, place_of
from gopoo_env._version import __version__
from gopoo_env.cli import evaluate, ladder, onnx, play, replays, review, serve, train
from gopoo_env.cli.output import command_streams

USER_MISTAKE, INTERRUPTED = 2, 130
MEMORY_SETTINGS = {  # what each subcommand suggests lowering when memory runs out
    "eval": "--games or --workers",
    "ladder": "--games or --workers",
    "train": "tables, rollout_steps or hidden in the recipe, or --actors",
    "exploit": "--games",
    "record": "--games",
    "replay": "the number of steps drawn, with --from and --to",
    "review": "--samples, --keep or --workers",
    "export": "the number of games in the file",
}

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.command("eval")(evaluate.command)
app.command("train")(train.train)
app.command("exploit")(train.exploit)
app.command("plot")(train.plot)
app.command("ladder")(ladder.command)
app.command("serve")(serve.command)
app.command("play")(play.command)
app.command("record")(replays.record)
app.command("replay")(replays.replay)
app.command("review")(review.command)
app.command("export")(replays.export)
app.command("onnx")(onnx.command)


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Train, measure and play agents for Go Poo! and Poopyhead."""
    if version:
        print(f"gopoo-env {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main(arguments: list[str] | None = None) -> None:
    """A user's mistake gets one line on stderr and exit code 2."""
    with command_streams(restore=arguments is not None):
        sys.exit(_run(sys.argv[1:] if arguments is None else arguments))


def _run(arguments: list[str]) -> int:
    try:
        return app(arguments, prog_name="gopoo", standalone_mode=False) or 0
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except SystemExit as error:
        if error.code:
            raise
        message = f"an agent called sys.exit(){place_of(error)} before the work was done"
    except Exception as error:
        if _is_out_of_memory(error):
            setting = MEMORY_SETTINGS.get(arguments[0])
            message = f"out of memory; lower {setting}" if setting else "out of memory"
        # Typer's usage errors are told by this method, as their class moves between its releases.
        elif hasattr(error, "format_message"):
            message = error.format_message()
        elif place_of(error):  # from the user's own code, such as a property of an agent
            message = described(error)
        elif isinstance(error, ValueError | TypeError | OSError | MissingExtraError):
            message = str(error)
        else:
            raise
    print("gopoo: " + " ".join(message.split()), file=sys.stderr)
    return USER_MISTAKE


def _is_out_of_memory(error: Exception) -> bool:
    """On the CPU, PyTorch raises a plain RuntimeError, so only the message can tell."""
    pattern = r"out of memory|can't allocate memory|not enough memory"
    from_torch = isinstance(error, RuntimeError) and re.search(pattern, str(error))
    return isinstance(error, MemoryError) or bool(from_torch)
