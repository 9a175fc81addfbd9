"""`gopoo train` and `gopoo exploit`."""

import functools
import json
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from gopoo_env.cli.common import (
    AGENT_HELP,
    GameFlag,
    JsonFlag,
    OptionFlags,
    PlayersFlag,
    RayFlag,
    SeedFlag,
    game_options,
)

MinutesFlag = Annotated[float | None, typer.Option(help="How long to train (default: 10).")]
StepsFlag = Annotated[
    int | None, typer.Option(help="Decisions to learn from, instead: the weights are repeatable.")
]
GamesFlag = Annotated[int, typer.Option(min=1, max=10**7, help="Fresh games to measure it on.")]


def train(
    out: Annotated[Path, typer.Option(help="A new folder for the agent, logs and checkpoint.")],
    recipe: Annotated[
        Path | None, typer.Argument(help="A TOML file of settings. Flags override it.")
    ] = None,
    game: Annotated[str | None, typer.Option(help="gopoo (the default) or poopyhead.")] = None,
    players: Annotated[int | None, typer.Option(help="2 (the default), 3 or 4.")] = None,
    minutes: MinutesFlag = None,
    steps: StepsFlag = None,
    seed: Annotated[int | None, typer.Option(help="Default: 0.")] = None,
    option: OptionFlags = None,
    device: Annotated[str | None, typer.Option(help="cpu, cuda or auto (the default).")] = None,
    ray: RayFlag = None,
    actors: Annotated[
        int | None, typer.Option(help="Ray actors that play. Default: one for each core.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")] = False,
    games: GamesFlag = 10_000,
    as_json: JsonFlag = False,
) -> None:
    """Train an agent by self-play, with masked PPO."""
    from gopoo_env import training
    from gopoo_env.training.best_response import final_report
    from gopoo_env.training.folder import RunFolder

    flags = _given(game=game, players=players, minutes=minutes, steps=steps, seed=seed)
    flags |= _given(options=game_options(option) or None, device=device)
    make = training.Settings
    settings = make.from_recipe(recipe, **flags) if recipe else make(**flags)
    if resume:
        asked, settings = settings, RunFolder(out).read_settings()
        for name in asked.to_dict() if recipe else flags:
            if getattr(asked, name) != (kept := getattr(settings, name)):
                raise ValueError(
                    f"the run in {out} has {name}={kept}, and --resume cannot change it"
                )
    try:
        with _training_bar() as show:
            start = training.resume if resume else functools.partial(training.train, settings)
            agent = start(out, show, ray=ray, actors=actors)
    except KeyboardInterrupt:
        if RunFolder(out).agent.exists():
            again = f"gopoo train --out {shlex.quote(str(out))} --resume"
            print(f"Stopped. To go on from the checkpoint: {again}", file=sys.stderr)
        raise
    report = final_report(agent, settings, games)
    print(json.dumps(report.to_dict(), indent=2) if as_json else report)


def exploit(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
    game: GameFlag = "gopoo",
    players: PlayersFlag = 2,
    minutes: MinutesFlag = None,
    steps: StepsFlag = None,
    seed: SeedFlag = 0,
    option: OptionFlags = None,
    out: Annotated[Path | None, typer.Option(help="A new folder to keep the response in.")] = None,
    games: GamesFlag = 20_000,
    as_json: JsonFlag = False,
) -> None:
    """Train a best response to a frozen agent: a lower bound on its exploitability."""
    from gopoo_env import training

    settings = _given(game=game, players=players, minutes=minutes, steps=steps, seed=seed)
    settings["options"] = game_options(option)
    with tempfile.TemporaryDirectory() as scratch, _training_bar() as show:
        report = training.exploit(agent, out or scratch, games, show, **settings)
    untrained = report.agent == "expert"
    response = "The expert, which this training did not better," if untrained else "The response"
    result = report.to_dict() | {"agent": "expert" if untrained else "best response"}
    above_par = [max(0.0, rate - report.par) for rate in (report.win_rate, report.win_rate_ci[0])]
    if as_json:
        print(json.dumps(result | {"exploitability_lower_bound": above_par[0]}, indent=2))
    else:
        print(str(report).replace(report.agent, response, 1))
        print(
            f"A lower bound on exploitability: {100 * above_par[0]:.1f} points above par "
            f"({100 * above_par[1]:.1f} at the interval's low end). More training may find more."
        )


def _given(**flags: Any) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


@contextmanager
def _training_bar() -> Iterator[Callable[[float, str], None]]:
    """A bar on a terminal; elsewhere, a line for each tenth of the run."""
    console, tenths_shown = Console(stderr=True), 0
    columns = BarColumn(20), TaskProgressColumn(), TimeRemainingColumn()
    status = TextColumn("{task.description}", markup=False)
    with Progress(*columns, status, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("warming up", total=1)

        def show(fraction: float, line: str) -> None:
            nonlocal tenths_shown
            bar.update(task, completed=fraction, description=line)
            if not console.is_terminal and int(10 * fraction) > tenths_shown:
                tenths_shown = int(10 * fraction)
                print(f"{fraction:4.0%}  {line}", file=sys.stderr)

        yield show
