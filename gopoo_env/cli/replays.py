"""`gopoo record`, `gopoo replay` and `gopoo export`."""

import json
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gopoo_env._checks import brief, whole_number
from gopoo_env.cli.common import (
    AGENT_HELP,
    GameFlag,
    JsonFlag,
    OptionFlags,
    SeedFlag,
    game_options,
    progress_bar,
)
from gopoo_env.cli.play import LanguageFlag, TableSizeFlag, forgive_encodings

if TYPE_CHECKING:
    from gopoo_env.show import Replay

LOOK_AHEAD = 200  # games checked after the one that is shown
ReplayFile = Annotated[Path, typer.Argument(help="A replay file.")]


def record(
    agents: Annotated[
        list[str], typer.Argument(help=f"From seat 0; the last fills the rest. {AGENT_HELP}")
    ],
    out: Annotated[Path, typer.Option(help="The replay file to write, such as games.jsonl.")],
    game: GameFlag = "gopoo",
    players: TableSizeFlag = None,
    games: Annotated[int, typer.Option(help="How many to play.")] = 1,
    seed: SeedFlag = 0,
    option: OptionFlags = None,
    as_json: JsonFlag = False,
) -> None:
    """Play agents against each other, and save the games."""
    from gopoo_env.show import play_games, write_replays

    options = ({} if players is None else {"num_players": players}) | game_options(option)
    replays = play_games(agents, game, games, seed, **options)
    write_replays(out, _with_bar(replays, "Playing", games), games)
    _report(as_json, f"Saved {_games(games)} in {out}", file=str(out), games=games)


def replay(
    file: ReplayFile,
    number: Annotated[int, typer.Option(help="Which game in the file, from 1.")] = 1,
    seat: Annotated[str, typer.Option(help="Whose view: a seat number, or spectator.")] = "0",
    language: LanguageFlag = "en",
    first: Annotated[int, typer.Option("--from", help="The step to start at.")] = 0,
    last: Annotated[int | None, typer.Option("--to", help="The GIF's last step.")] = None,
    gif: Annotated[Path | None, typer.Option(help="Draw the game into this file.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Only check the whole file.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Step through a recorded game, or draw it."""
    from gopoo_env.show import read_replays, write_gif
    from gopoo_env.show.viewer import step_through

    forgive_encodings()
    if check or (as_json and gif is None):
        count = sum(1 for _ in _with_bar(read_replays(file), "Checking"))
        return _report(as_json, f"{file}: {_games(count)}, all by the rules", games=count)
    chosen = _game_number(file, whole_number("--number", number, 1, 2**31))
    viewer = _viewer(seat, chosen.setup.num_players)
    if gif is not None:
        with progress_bar("Drawing") as progress:
            write_gif(gif, chosen, viewer, language, first, last, progress)
        return _report(as_json, f"Drew game {number} in {gif}", file=str(gif))
    if last is not None:
        raise ValueError("--to ends a GIF, so it needs --gif")
    first = whole_number("--from", first, 0, len(chosen.transcript.steps))
    step_through(chosen, viewer, language, first)


def export(
    file: ReplayFile,
    dataset: Annotated[str, typer.Argument(help="Its name in Minari, such as gopoo/smart-v0.")],
    player: Annotated[str | None, typer.Option(help="Keep only this player's seats.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Turn recorded games into a Minari data set."""
    from gopoo_env.show import export_minari

    made = export_minari(_with_bar(_usable(file), "Exporting"), dataset, player)
    episodes, steps = int(made.total_episodes), int(made.total_steps)
    folder = str(Path(made.spec.data_path).parent)
    text = f"{dataset}: {episodes:,} episodes, {steps:,} steps, in {folder}"
    _report(as_json, text, dataset=dataset, episodes=episodes, steps=steps, folder=folder)


def _usable(file: Path, needed: int = 1) -> Iterator["Replay"]:
    """The games before any damage, with a warning. Too few of them is an error."""
    from gopoo_env.show import ReplayError, read_replays

    count = 0
    try:
        for game in read_replays(file):
            count += 1
            yield game
    except ReplayError as error:
        usable = f"; the {_games(count)} before it can be used" if count else ""
        if count < needed:
            raise ValueError(f"{error}{usable}") from None
        print(f"gopoo: warning: {error}{usable}", file=sys.stderr)
    if count < needed:
        raise ValueError(f"there is no game {needed}: {file} holds {_games(count)}")


def _game_number(file: Path, number: int) -> "Replay":
    wanted = islice(_usable(file, number), number + LOOK_AHEAD)
    chosen, *_ = islice(_with_bar(wanted, "Reading"), number - 1, None)
    return chosen


def _viewer(seat: str, num_players: int) -> int | None:
    viewers = {str(number): number for number in range(num_players)} | {"spectator": None}
    if seat.strip().lower() not in viewers:
        raise ValueError(f"--seat is one of {', '.join(viewers)}, not {brief(seat)}")
    return viewers[seat.strip().lower()]


def _with_bar(replays: Iterator["Replay"], label: str, total: Any = None) -> Iterator["Replay"]:
    with progress_bar(label) as progress:
        for done, game in enumerate(replays, 1):
            progress(done, total)
            yield game


def _games(count: int) -> str:
    return f"{count:,} game{'' if count == 1 else 's'}"


def _report(as_json: bool, text: str, /, **facts: Any) -> None:
    print(json.dumps(facts) if as_json else text)
