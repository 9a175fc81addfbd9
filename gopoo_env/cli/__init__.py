"""The `gopoo` command. Each subcommand imports what it needs when it runs, so help is quick."""

import sys
from typing import Annotated

import typer

from gopoo_env._extras import MissingExtraError
from gopoo_env._version import __version__
from gopoo_env.cli import evaluate, ladder, play, replays, serve, train

USER_MISTAKE, INTERRUPTED = 2, 130

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.command("eval")(evaluate.command)
app.command("train")(train.train)
app.command("exploit")(train.exploit)
app.command("ladder")(ladder.command)
app.command("serve")(serve.command)
app.command("play")(play.command)
app.command("record")(replays.record)
app.command("replay")(replays.replay)
app.command("export")(replays.export)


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
    try:
        sys.exit(app(arguments, prog_name="gopoo", standalone_mode=False) or 0)
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(INTERRUPTED)
    except Exception as error:
        # Typer's usage errors are known by this method, as their class has moved between releases.
        if hasattr(error, "format_message"):
            message = error.format_message()
        elif isinstance(error, ValueError | TypeError | OSError | MissingExtraError):
            message = str(error)
        else:
            raise
        print("gopoo: " + " ".join(message.split()), file=sys.stderr)
        sys.exit(USER_MISTAKE)
