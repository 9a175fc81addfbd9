"""`gopoo review`."""

from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from gopoo_env._checks import whole_number
from gopoo_env.cli.common import ForceFlag, JsonFlag, SeedFlag, refuse_unused
from gopoo_env.cli.output import long_work, print_json
from gopoo_env.cli.replays import ReplayFile, UsableGames, is_stdout, with_progress

GAMES_PER_WORKER, MAX_WORKERS = 50, 8  # for the default, as a worker takes seconds to start


def command(
    file: ReplayFile,
    seat: Annotated[int | None, typer.Option(help="The seat to review, from 0.")] = None,
    agent: Annotated[
        str | None,
        typer.Option(
            "--agent",
            "--player",
            help="The player to review, by name. Default: you, or the first game's seat 0.",
        ),
    ] = None,
    judge: Annotated[
        str | None,
        typer.Option(
            help="The agent that judges the moves: perfect, expert, search, smart, a run's folder, "
            "a .safetensors file or module:attribute. Default: perfect in two-seat Poopyhead, "
            "smart on another deck, and otherwise expert."
        ),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(help="Write the review as a web page in this file.")
    ] = None,
    force: ForceFlag = False,
    number: Annotated[
        int | None, typer.Option(help="Review only this game of the file, counted from 1.")
    ] = None,
    games: Annotated[
        int | None, typer.Option(help="Review only this many games, from the first.")
    ] = None,
    keep: Annotated[
        int | None,
        typer.Option(
            help="How many games to show besides those with the ten worst moves. Default: 10."
        ),
    ] = None,
    samples: Annotated[
        int | None,
        typer.Option(
            help="The number of sampled deals for each estimate. More of them narrow its margin. "
            "Default: 32."
        ),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(help="The number of processes. Default: up to 8, or 1 with --judge."),
    ] = None,
    seed: SeedFlag = 0,
    as_json: JsonFlag = False,
) -> None:
    """See what each move of recorded games cost, and where the losses come from."""
    from gopoo_env.envs.thread_pool import all_cores
    from gopoo_env.show.replays.files import count_lines
    from gopoo_env.show.review import review_games
    from gopoo_env.show.review.report import DEFAULT_KEEP, page_output
    from gopoo_env.show.review.terminal import show

    if number is not None and games is not None:
        raise ValueError("--number picks one game and --games the first few: give one of them")
    if number is not None and keep is not None:
        raise ValueError("--number shows one game, so --keep has none to add: leave it out")
    first = 1 if number is None else whole_number("--number", number, 1, 2**31)
    last = number if games is None else whole_number("--games", games, 1, 2**31)
    piped = html is not None and is_stdout(html, as_json)
    if html:
        page_output(html, force).check(inputs=[file])
    else:
        refuse_unused("there is no --html", force=force)
    usable, lines = UsableGames(file, first), count_lines(file)
    total = lines and min(lines, last or lines)
    replays = islice(with_progress(islice(usable, last), "Reviewing", total), first - 1, None)
    if workers is None:
        useful = (total or 0) // GAMES_PER_WORKER if judge is None and number is None else 1
        workers = max(min(useful, all_cores(), MAX_WORKERS), 1)
    with long_work():
        review = review_games(
            replays,
            seat,
            agent,
            judge,
            keep=DEFAULT_KEEP if keep is None else keep,
            samples=samples,
            seed=seed,
            workers=workers,
            first_number=first,
        )
    review = replace(review, damage=usable.damage)
    if html:
        review.write_html(html, force=force)
    if as_json:
        print_json(review.to_dict())
    elif not piped:
        show(review.to_dict())
        if html:
            print(f"The page is {html}")
