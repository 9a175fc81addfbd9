"""`gopoo train`, `gopoo exploit` and `gopoo plot`."""

import dataclasses
import sys
import tomllib
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Column

from gopoo_env._console import command_line
from gopoo_env._files import temporary_folder
from gopoo_env.agents.files import holds_seeds, runs_in
from gopoo_env.arena.best_response.match import DEFAULT_DEALS, exact_response
from gopoo_env.cli.common import (
    AGENT_HELP,
    ForceFlag,
    GameFlag,
    JsonFlag,
    OptionFlags,
    PlayersFlag,
    RayFlag,
    SeedFlag,
    game_options,
    options_with_players,
    progress_bar,
    refuse_unused,
)
from gopoo_env.cli.output import long_work, print_json
from gopoo_env.games import set_up

if TYPE_CHECKING:
    from gopoo_env.arena.results import Report
    from gopoo_env.training.runs.folder import RunFolder

MinutesFlag = Annotated[float | None, typer.Option(help="How many minutes to train. Default: 10.")]
StepsFlag = Annotated[
    int | None,
    typer.Option(
        help="How many decisions to train on, in place of --minutes. "
        "The same seed then gives the same weights."
    ),
]
GamesFlag = Annotated[
    int, typer.Option(min=1, max=10**7, help="The number of games in the final evaluation.")
]
DeviceFlag = Annotated[
    str | None, typer.Option(help="Where to train: cpu or cuda. Default: auto, which means cpu.")
]
SetFlags = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="Any training setting, such as network=gru or league.self=0.5. Repeatable.",
    ),
]
ExactFlag = Annotated[
    bool,
    typer.Option(
        "--exact", help="Compute the true best response. This needs two-player Poopyhead."
    ),
]
DealsFlag = Annotated[
    int | None,
    typer.Option(
        "--deals", help=f"With --exact, the number of deals to solve. Default: {DEFAULT_DEALS}."
    ),
]
RESPONSE_GAMES = 20_000
DICT_SETTINGS = ("options", "league")  # `--set league.self=0.5` sets one entry of these


def train(
    out: Annotated[Path, typer.Option(help="A new folder for the agent, logs and checkpoint.")],
    recipe: Annotated[
        Path | None,
        typer.Argument(
            help="A TOML file of settings, or a run's settings.json. Flags override it."
        ),
    ] = None,
    game: Annotated[
        str | None, typer.Option(help="The game: gopoo or poopyhead. Default: gopoo.")
    ] = None,
    players: Annotated[
        str | None,
        typer.Option(
            help="The number of players: 2, 3 or 4, or several, such as 2,3,4. Default: 2."
        ),
    ] = None,
    minutes: MinutesFlag = None,
    steps: StepsFlag = None,
    seed: Annotated[
        str | None,
        typer.Option(help="The seed. A list, such as 0,1,2, trains a run for each. Default: 0."),
    ] = None,
    option: OptionFlags = None,
    device: DeviceFlag = None,
    ray: RayFlag = None,
    actors: Annotated[
        int | None,
        typer.Option(help="The number of Ray actors that play. Default: one for each core."),
    ] = None,
    resume: Annotated[
        bool,
        typer.Option(
            "--resume",
            help="Go on with the run in --out. A larger --minutes or --steps extends it.",
        ),
    ] = False,
    trust: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODULE:NAME",
            help="Python code that someone else's run may import when you resume or repeat it. "
            "Repeatable.",
        ),
    ] = None,
    games: GamesFlag = 10_000,
    as_json: JsonFlag = False,
    set_: SetFlags = None,
) -> None:
    """Train an agent by self-play, with masked PPO."""
    from gopoo_env import training
    from gopoo_env.training.runs.folder import read_stored
    from gopoo_env.training.runs.run import settings_file_of
    from gopoo_env.training.settings import SELF, changed, read_recipe

    repeats = recipe is not None and (recipe.is_dir() or recipe.suffix.lower() == ".json")
    if resume and repeats:
        raise ValueError(f"--resume takes its settings from --out, so leave out {recipe}")
    if not (resume or repeats):
        refuse_unused("a new run imports the code that you name", trust=trust or None)
    flags = _given(game=game, players=players and _parse_value(players), device=device)
    flags |= _given(minutes=minutes, steps=steps, seed=None if seed is None else _parse_value(seed))
    given = read_recipe(recipe) if recipe and not repeats else {}
    base, stored, trust = given, {}, trust or []
    if resume or repeats:
        original = (
            read_stored(settings_file_of(recipe)) if recipe and repeats else _first_run(out).read()
        )
        base = changed(stored := original.settings.to_dict(), given)
        # The stored league must not pass for one that the user has named.
        typed = _with_sets(flags, option, set_, base | {"league": {SELF: 1}})
        trust += [*given.get("league", ()), *typed.get("league", ())]
    given = changed(given, _with_sets(flags, option, set_, base))
    if stored and given.get("league") == stored["league"]:
        del given["league"]
    seeds = given.pop("seed") if isinstance(given.get("seed"), list) else None
    if resume and (seeds or holds_seeds(out)):
        _check_seeds(out, seeds, given, is_typed=seed is not None)
    how: dict[str, Any] = {"ray": ray, "actors": actors}
    try:
        with long_work(), _training_bar() as show:
            if resume:
                agent = training.resume(out, show, **how, trust=trust, **given)
            elif recipe and repeats:
                agent = training.repeat(recipe, out, show, **how, seeds=seeds, trust=trust, **given)
            else:
                agent = training.train(training.Settings(**given), out, show, **how, seeds=seeds)
    except KeyboardInterrupt:
        if _first_run(out).is_started:
            again = command_line("gopoo", "train", "--out", out, "--resume")
            print(f"Stopped. To go on from the checkpoint: {again}", file=sys.stderr)
        raise
    reports = _final_reports(agent, _first_run(out), games)
    if as_json:
        results = [report.to_dict() for report in reports]
        print_json(results[0] | ({"tables": results} if len(results) > 1 else {}))
    else:
        print(*reports, sep="\n\n")


def _first_run(out: Path) -> "RunFolder":
    from gopoo_env.training.runs.folder import RunFolder

    return RunFolder(runs_in(out)[0] if holds_seeds(out) else out)


def _check_seeds(out: Path, seeds: list[Any] | None, given: dict[str, Any], is_typed: bool) -> None:
    """A folder of seeds resumes as a whole, so `--seed` may only repeat its list."""
    from gopoo_env.training.runs.folder import RunFolder

    held = sorted(RunFolder(run).read_settings().seed for run in runs_in(out) or [out])
    given.pop("seed", None)  # a recipe's, which the list replaced
    if (is_typed or seeds) and sorted(seeds or (), key=str) != sorted(held, key=str):
        raise ValueError(f"{out} has the seeds {held}, and --resume cannot change them")


def _final_reports(agent: Path, run: "RunFolder", games: int) -> list["Report"]:
    from gopoo_env.training.runs.best_response import final_report, run_agent
    from gopoo_env.training.settings import label

    settings, references, *_ = run.read()
    against = label(settings.against)
    with warnings.catch_warnings(action="ignore"):  # resuming has shown them
        sources = references.sources_now(settings, needs_start=False)
    opponent = _name_or_source(against, sources.get(against, against), settings.game)
    measured = dataclasses.replace(settings, against=opponent)
    return [
        final_report(run_agent(agent, settings), measured, games, size)
        for size in settings.player_counts
    ]


def exploit(
    agent: Annotated[str, typer.Argument(help=f"The agent to exploit. {AGENT_HELP}")],
    game: GameFlag = "gopoo",
    players: PlayersFlag = 2,
    minutes: MinutesFlag = None,
    steps: StepsFlag = None,
    seed: SeedFlag = 0,
    option: OptionFlags = None,
    out: Annotated[Path | None, typer.Option(help="A new folder to keep the response in.")] = None,
    games: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=10**7,
            help="The number of games on which the response is measured. Default: 20,000.",
        ),
    ] = None,
    as_json: JsonFlag = False,
    device: DeviceFlag = None,
    set_: SetFlags = None,
    exact: ExactFlag = False,
    deals: DealsFlag = None,
) -> None:
    """Train a best response to a frozen agent, or with --exact compute the true one."""
    if exact:
        training_flags = _given(minutes=minutes, steps=steps, out=out, device=device, set=set_)
        reason = "--exact trains nothing and plays no games (--deals narrows its interval)"
        refuse_unused(reason, **training_flags, games=games)
        options = options_with_players(players, option)
        deals = DEFAULT_DEALS if deals is None else deals
        with progress_bar("Solving deals") as progress:
            solved = exact_response(agent, game, deals, seed, options, progress=progress)
        return print_json(solved.to_dict()) if as_json else print(solved)
    if deals is not None:
        raise ValueError("--deals goes with --exact")
    from gopoo_env import training  # only here, since --exact needs no PyTorch

    flags = {"game": game, "players": players, "seed": seed}
    flags |= _with_sets(_given(minutes=minutes, steps=steps, device=device), option, set_, {})
    with temporary_folder() as scratch, long_work(), _training_bar() as show:
        kept = Path(out or scratch)
        report = training.exploit(agent, kept, games or RESPONSE_GAMES, show, **flags)
    trained = report.agent.endswith(str(kept / "agent.safetensors"))
    response = "The response" if trained else f"{report.agent}, which this training did not better,"
    result = report.to_dict() | {"agent": "best response" if trained else report.agent}
    above_par = [max(0.0, rate - report.par) for rate in (report.win_rate, report.win_rate_ci[0])]
    if as_json:
        print_json(result | {"exploitability_lower_bound": above_par[0]})
    else:
        print(str(report).replace(report.agent, response, 1))
        print(
            f"A lower bound on exploitability: {100 * above_par[0]:.1f} points above par "
            f"({100 * above_par[1]:.1f} at the interval's low end). More training may find more."
        )
    return None


def plot(
    runs: Annotated[
        list[Path],
        typer.Argument(
            help="Runs' folders, or folders of seeds. The seeds of one recipe form a group."
        ),
    ],
    out: Annotated[
        Path, typer.Option(help="The picture to write: a .png, .svg or .pdf file.")
    ] = Path("curves.png"),
    metric: Annotated[
        str | None, typer.Option(help="The key of metrics.jsonl to plot. Default: the win rate.")
    ] = None,
    force: ForceFlag = False,
) -> None:
    """Plot training runs, each group of seeds as a mean with its 95% interval."""
    from gopoo_env import training

    for name, band in training.plot_runs(runs, out, metric, force=force).items():
        low, mean, high = (band[part][-1] for part in ("low", "mean", "high"))
        seeds = ", ".join(f"{value:.3f}" for value in band["seeds"][:, -1])
        detail = f" (95% interval {low:.3f} to {high:.3f}; seeds {seeds})" * (
            len(band["seeds"]) > 1
        )
        print(f"{name}: {mean:.3f}{detail} at {band['steps'][-1]:,.0f} steps")
    print(f"Wrote {out}")


def _given(**flags: Any) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def _with_sets(
    flags: dict[str, Any], options: list[str] | None, sets: list[str] | None, base: dict[str, Any]
) -> dict[str, Any]:
    """Adds `--option` and `--set` to the flags. `--set league.NAME` extends `base`'s league."""
    from gopoo_env.training.settings import Settings, by_setting, is_same_opponent

    given: dict[str, Any] = {}
    entries: set[tuple[str, str]] = set()
    # Entries come last, as the default league that they extend depends on other settings.
    for flag in sorted(sets or [], key=lambda flag: "." in flag.partition("=")[0]):
        key, equals, text = flag.partition("=")
        if not equals:
            raise ValueError(f"--set takes NAME=VALUE, such as network=gru, not {flag!r}")
        setting, _, entry = key.strip().partition(".")
        (name,) = by_setting({setting: None})
        if name in flags or (name in given and not entry):
            raise ValueError(f"{name} is given twice")
        if entry and name not in DICT_SETTINGS:
            raise ValueError(f"only {' and '.join(DICT_SETTINGS)} have entries, not {name}")
        known = base | given | flags
        if entry and name == "league" and name not in given:
            sizes = {key: known[key] for key in ("game", "players", "tables") if key in known}
            given[name] = base.get(name) or Settings(**sizes).league
        if not entry:
            given[name] = _parse_agents(text) if name == "eval_against" else _parse_value(text)
            continue
        table, entry = given.get(name, {}), entry.strip()
        if name == "league":  # `league.Smart` sets the share of `smart`
            game = set_up(known.get("game", Settings.game)).spec.name
            entry = next((each for each in table if is_same_opponent(each, entry, game)), entry)
        if (name, entry) in entries:
            raise ValueError(f"{name}.{entry} is given twice")
        entries.add((name, entry))
        given[name] = table | {entry: _parse_value(text)}
    if added := game_options(options):
        for name in added.keys() & given.get("options", {}).keys():
            raise ValueError(f"the option {name} is given twice")
        given["options"] = given.get("options", {}) | added
    return flags | given


def _parse_value(text: str) -> Any:
    """Parses a TOML value, but text needs no quotes, a list no brackets, and "none" is None."""
    plain = text.strip()
    if plain.lower() in ("true", "false", "none"):
        return {"true": True, "false": False, "none": None}[plain.lower()]
    for spelled in (plain, f"[{plain}]"):
        try:
            return tomllib.loads(f"value = {spelled}")["value"]
        except tomllib.TOMLDecodeError:
            continue
    return plain


def _parse_agents(text: str) -> Any:
    """A list of names needs no quotes either, as in `smart,expert`."""
    value = _parse_value(text)
    if not isinstance(value, str):
        return value
    return [name.strip() for name in value.strip("[]").split(",") if name.strip()]


def _name_or_source(name: str, source: str, game: str) -> str:
    """`name` if it still means the agent `source` that the run used, or else `source`."""
    from gopoo_env.training.settings import permanent

    return name if permanent(name, game) == source else source


@contextmanager
def _training_bar() -> Iterator[Callable[[float, str], None]]:
    """A bar on a terminal; elsewhere, a line for each tenth of the run. Warnings are one line."""
    console, tenths_shown = Console(stderr=True), 0
    columns = (
        BarColumn(20 if console.width > 100 else 8),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    status = TextColumn("{task.description}", markup=False, table_column=Column(overflow="fold"))
    bar = Progress(*columns, status, console=console, disable=not console.is_terminal)
    with bar, warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f"gopoo: {message}", file=sys.stderr)
        task = bar.add_task("warming up", total=1)

        def show(fraction: float, line: str) -> None:
            nonlocal tenths_shown
            bar.update(task, completed=fraction, description=line)
            if not console.is_terminal and int(10 * fraction) > tenths_shown:
                tenths_shown = int(10 * fraction)
                print(f"{fraction:4.0%}  {line}", file=sys.stderr)

        yield show
