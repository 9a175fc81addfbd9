"""The ladder: everyone against everyone and a fixed panel, on fixed deals."""

import logging
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gopoo_env._checks import MAX_SEED, checked_options, whole_number
from gopoo_env._extras import MissingExtraError
from gopoo_env._files import PathLike, check_writable
from gopoo_env._user_errors import described, place_of
from gopoo_env.agents.networks.expert import expert_knows_deck
from gopoo_env.arena.evaluation import evaluation_setup
from gopoo_env.arena.ladder import ratings
from gopoo_env.arena.ladder.entrants import (
    BENCHMARK_VERSION,
    PLAYER_COUNTS,
    STANDARD_GAMES,
    STANDARD_SEED,
    Entrant,
    by_seed,
    entrants_from,
    standard_panel,
)
from gopoo_env.arena.ladder.schedule import Schedule
from gopoo_env.arena.ladder.standings import figures_of
from gopoo_env.arena.ladder.tables import Table
from gopoo_env.arena.reports.files import (
    LADDER_FORMAT,
    RECEIPTS,
    report_outputs,
    write_reports,
)
from gopoo_env.arena.results import versions
from gopoo_env.arena.workers import pool_of
from gopoo_env.games import GAMES
from gopoo_env.games.setup import Setup
from gopoo_env.parallel.digest import code_digest

MAX_AGENTS, MAX_GAMES, MAX_TOTAL_GAMES = 32, 100_000, 20_000_000
SAVED_GAMES = ".games"


def run_ladder(
    agents: object = (),
    out: PathLike | None = None,
    *,
    game: str | Sequence[str] = tuple(GAMES),
    num_players: int | Sequence[int] = PLAYER_COUNTS,
    games: int = STANDARD_GAMES,
    seed: int = STANDARD_SEED,
    panel: object = None,
    options: dict[str, Any] | None = None,
    benchmark: int = BENCHMARK_VERSION,
    workers: int | None = None,
    ray: str | None = None,
    time_limit: int = 1800,
    fresh: bool = False,
    force: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, Any]:
    """Plays every agent against every other, and against a panel of reference agents.

    An agent that fails is left out of that table, and the results give its error. See
    `docs/benchmark.md`.

    Args:
        agents: A list of agents, or a mapping from names to agents.
        out: A folder for the reports and the games. An interrupted run goes on from the games that
            are saved there.
        game: One game's name, or several.
        num_players: One number of players, or several.
        games: The number of games in each match.
        seed: It decides the deals and the agents' random choices.
        panel: Agents to use in place of the standard panel, in the same form as `agents`.
        options: A dict of game options, which apply at every table.
        benchmark: The version of the standard ladder, which decides the panel.
        workers: The number of processes that play, by default one for each core. With 0, this
            process plays.
        ray: "local", "auto" or `HOST:PORT`, to play on Ray.
        time_limit: The seconds that an agent may take for one block of games.
        fresh: If true, the games that are saved in `out` are discarded.
        force: If true, the reports may replace files that this package did not write.
        progress: A function that is called with the number of games played and the total.

    Returns:
        The contents of `ladder.json`.

    Raises:
        ValueError: If none of `agents` can be loaded, two have the same name, the panel cannot play
            under these options, or a report would replace another file. Also if there are over 32
            agents or 20 million games, if an older `benchmark` is given with `panel`, or if `fresh`
            or `force` is given without `out`.

    Example:
        >>> results = run_ladder(panel=["easy", "normal"], num_players=2, games=200, workers=0)
        >>> [row["agent"] for row in results["tables"][0]["standings"]]
        ['normal', 'easy']
    """
    games = whole_number("games", games, 1, MAX_GAMES)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    time_limit = whole_number("the time limit", time_limit, 1, 10**7)
    benchmark = whole_number("benchmark", benchmark, 1, BENCHMARK_VERSION)
    options = checked_options(options)
    entrants = [member for entrant in entrants_from(agents) for member in by_seed(entrant)]
    references = None if panel is None else entrants_from(panel)
    if references == []:
        raise ValueError("the panel needs at least one agent")
    if references and benchmark != BENCHMARK_VERSION:
        raise ValueError(
            "benchmark picks a standard panel, and panel replaces it: give one of them"
        )
    if out is None and (fresh or force):
        raise ValueError("fresh and force are about the files in out, which is not given")
    setups = _setups(game, num_players, options)
    if references is None and not all(map(expert_knows_deck, setups)):
        raise ValueError(
            "the standard panel includes expert, which was trained on the default deck and can "
            "play no other. Name a panel that can, such as --panel smart --panel normal "
            "(in Python, panel=['smart', 'normal'])"
        )
    panels = [references or standard_panel(setup, benchmark) for setup in setups]
    _check_size(games, entrants, references or [], panels)
    tables = _tables(setups, games, entrants, panels)
    if out is not None:
        _warn_of_unsaved_games(tables)
    with pool_of(workers, ray) as pool:
        folder = None if out is None else _folder_for_games(Path(out), force)
        schedule = Schedule(tables, seed, folder)
        if fresh:
            schedule.delete_saved_blocks()
        schedule.play(pool, time_limit, progress)

    notes = []
    try:
        ratings.import_choix()
    except MissingExtraError as error:
        notes.append(f"There are no ratings. {error}")
    results = {
        "format": LADDER_FORMAT,
        "benchmark": benchmark,
        "standard": (games, seed, panel, options) == (STANDARD_GAMES, STANDARD_SEED, None, {}),
        "games": games,
        "seed": seed,
        "options": {name: v for name, v in setups[0].options.to_dict().items() if name in options},
        "versions": versions() | {"code_sha256": code_digest()},
        "notes": notes,
        "tables": [figures_of(table, seed, rated=not notes) for table in tables],
    }
    if out is not None:
        write_reports(results, out, force)
    return results


def _setups(games: Any, sizes: Any, options: dict[str, Any]) -> list[Setup]:
    if sizes is PLAYER_COUNTS:
        sizes = options.get("num_players", sizes)
    games, sizes = (
        given if isinstance(given, list | tuple | range) else [given] for given in (games, sizes)
    )
    for game in games:
        evaluation_setup(game, None, None)  # a mistake in its name is not one in the options
    try:
        setups = [evaluation_setup(game, size, options) for game in games for size in sizes]
    except (ValueError, TypeError) as error:
        if not options or len(games) == 1:
            raise
        raise ValueError(f"{error}. Options hold at every table; --game picks one game") from None
    if not setups:
        raise ValueError("a ladder needs at least one game and one number of players")
    return list({(setup.spec.name, setup.num_players): setup for setup in setups}.values())


def _check_size(
    games: int, entrants: list[Entrant], references: list[Entrant], panels: list[list[Entrant]]
) -> None:
    count = len(entrants) + len(references)
    if count > MAX_AGENTS:
        raise ValueError(f"a ladder takes at most {MAX_AGENTS} agents or seeds, not {count}")
    total = games * sum((len(entrants) + len(panel)) ** 2 for panel in panels)
    if total > MAX_TOTAL_GAMES:
        raise ValueError(
            f"that is {total:,} games in all, and a ladder holds at most {MAX_TOTAL_GAMES:,}; "
            "ask for fewer games, agents or tables"
        )


def _tables(
    setups: list[Setup], games: int, entrants: list[Entrant], panels: list[list[Entrant]]
) -> list[Table]:
    tables = [Table(setup, math.ceil(games / setup.num_players)) for setup in setups]
    for table, panel in zip(tables, panels, strict=True):
        for reference in panel:
            table.seat(reference, in_panel=True)
        game = table.setup.spec.name
        for entrant in entrants:
            if not any(_is_same(entrant, reference, game) for reference in panel):
                _enter(_renamed_if_taken(entrant, panel, game), table)
    # If none of the user's agents loads, playing the panel alone would only waste minutes.
    if entrants and all(len(table.broken) == len(entrants) for table in tables):
        raise ValueError(tables[0].broken[entrants[0].name]["error"])
    for entrant in entrants:
        if all(entrant.name in table.broken for table in tables):  # warn before the long run
            logging.getLogger(__name__).warning(
                "%s cannot be loaded; playing on without it", entrant.name
            )
    return tables


def _warn_of_unsaved_games(tables: list[Table]) -> None:
    agents = {name: player.agent for table in tables for name, player in table.players.items()}
    for name in [name for name, agent in agents.items() if agent.identity is None]:
        logging.getLogger(__name__).warning(
            "%s is Python code with no `identity`, so a resumed run plays its games again", name
        )


def _is_unnamed(entrant: Entrant) -> bool:
    return isinstance(entrant.source, str) and entrant.name == entrant.source.strip()


def _is_same(entrant: Entrant, reference: Entrant, game: str) -> bool:
    """Naming a member of the panel does not enter it twice."""
    if not _is_unnamed(entrant):
        return entrant.name == reference.name and entrant.source is reference.source
    if (ours := entrant.built_in(game)) and (theirs := reference.built_in(game)):
        return ours == theirs
    return entrant.name in (reference.name, reference.source)


def _renamed_if_taken(entrant: Entrant, panel: list[Entrant], game: str) -> Entrant:
    """A panel's `expert` may be an older one than the user's, which then needs another name."""
    taken = any(entrant.name.lower() == reference.name for reference in panel)
    if taken and _is_unnamed(entrant) and (permanent := entrant.built_in(game)):
        return Entrant(permanent, entrant.source)
    return entrant


def _enter(entrant: Entrant, table: Table) -> None:
    name = entrant.group[0] if entrant.group else entrant.name
    if name in table.panel:
        raise ValueError(f"the panel has an agent named {name!r}; give yours another name")
    try:
        table.seat(entrant)
    except (Exception, SystemExit) as error:  # importing a user's module runs their code
        explained = isinstance(error, ValueError | TypeError | ImportError | OSError)
        message = str(error) if explained and not place_of(error) else described(error)
        table.mark_broken(entrant.name, "load", message)


def _folder_for_games(out: Path, force: bool) -> Path:
    """Made before any game is played, so that a bad `out` costs nothing."""
    is_from_before_receipts = (out / SAVED_GAMES).is_dir() and not (out / RECEIPTS).exists()
    for output in report_outputs(out, force).values():
        if is_from_before_receipts and Path(output.path).is_file():
            output.claim(output.path)
        output.check()
    for folder in (out / RECEIPTS, out / SAVED_GAMES):
        check_writable(folder / "file")
        folder.mkdir(parents=True, exist_ok=True)
    return out / SAVED_GAMES
