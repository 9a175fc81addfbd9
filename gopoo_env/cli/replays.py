"""`gopoo record`, `gopoo replay` and `gopoo export`."""

import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gopoo_env._checks import brief, whole_number
from gopoo_env.cli.common import (
    AGENT_HELP,
    ForceFlag,
    GameFlag,
    JsonFlag,
    OptionalPlayersFlag,
    OptionFlags,
    SeedFlag,
    options_with_players,
    progress_bar,
    refuse_unused,
)
from gopoo_env.cli.output import long_work, print_json, replace_unencodable
from gopoo_env.games import set_up
from gopoo_env.games.text.wording import checked_language

if TYPE_CHECKING:
    from gopoo_env.show import Replay

LOOK_AHEAD = 200  # games read after the one that is shown, to warn of damage in the file
STDOUT = ("/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")
ReplayFile = Annotated[Path, typer.Argument(help="A replay file.")]


def record(
    agents: Annotated[
        list[str],
        typer.Argument(
            help=f"The players, from seat 0. The last fills any seats that remain. {AGENT_HELP}"
        ),
    ],
    out: Annotated[Path, typer.Option(help="The replay file to write, such as games.jsonl.")],
    game: GameFlag = "gopoo",
    players: OptionalPlayersFlag = None,
    games: Annotated[int, typer.Option(help="The number of games.")] = 1,
    seed: SeedFlag = 0,
    option: OptionFlags = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Play agents against each other, and save the games."""
    from gopoo_env.agents.spec import AgentSpec
    from gopoo_env.show import play_games, write_replays
    from gopoo_env.show.replays.files import replay_output

    options = options_with_players(players, option)
    set_up(game, **options)  # refuses `--option seed=1`, which `play_games` would take as its own
    piped = is_stdout(out, as_json)
    replay_output(out, force).check(inputs=[AgentSpec.parse(agent).file for agent in agents])
    with long_work():
        replays = play_games(agents, game, games, seed, **options)
        write_replays(out, with_progress(replays, "Playing", games), games, force=force)
    _report(as_json, f"Saved {_games(games)} in {out}", piped, file=str(out), games=games)


def replay(
    file: ReplayFile,
    number: Annotated[
        int | None, typer.Option(help="Which game of the file to show. Default: 1.")
    ] = None,
    seat: Annotated[
        str | None,
        typer.Option(
            help="Whose view to show: a seat number, or spectator. "
            "Default: that of whoever saved the game, or 0."
        ),
    ] = None,
    language: Annotated[
        str | None, typer.Option(help="The language: en (English) or zh (Chinese). Default: en.")
    ] = None,
    first: Annotated[
        int | None, typer.Option("--from", help="The step to start at. Default: 0, the deal.")
    ] = None,
    last: Annotated[
        int | None, typer.Option("--to", help="The GIF's last step. Default: the end.")
    ] = None,
    gif: Annotated[Path | None, typer.Option(help="Draw the game as a GIF in this file.")] = None,
    force: ForceFlag = False,
    check: Annotated[
        bool,
        typer.Option(
            "--check", help="Check every game in the file against the rules, and show none."
        ),
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Step through a recorded game, or draw it."""
    from gopoo_env.show import read_replays, write_gif
    from gopoo_env.show.replays.gif import gif_output
    from gopoo_env.show.terminal.viewer import step_through

    replace_unencodable()
    if gif is None:
        refuse_unused("there is no --gif", to=last, force=force)
    if check or (as_json and gif is None):
        shown = {"number": number, "seat": seat, "language": language, "from_": first, "gif": gif}
        refuse_unused(f"{'--check' if check else '--json'} only checks the whole file", **shown)
        count = sum(1 for _ in with_progress(read_replays(file), "Checking"))
        return _report(as_json, f"{file}: {_games(count)}, all by the rules", games=count)
    language = checked_language("en" if language is None else language)
    number = whole_number("--number", 1 if number is None else number, 1, 2**31)
    piped = gif is not None and is_stdout(gif, as_json)
    if gif is not None:
        gif_output(gif, force).check(inputs=[file])
    games = UsableGames(file, number)
    chosen, *_ = islice(
        with_progress(islice(games, number + LOOK_AHEAD), "Reading"), number - 1, None
    )
    viewer = chosen.seat or 0 if seat is None else _viewer(seat, chosen.setup.num_players)
    first = whole_number("--from", first or 0, 0, len(chosen.transcript.steps))
    if gif is None:
        return step_through(chosen, viewer, language, first)
    with progress_bar("Drawing") as progress:
        write_gif(gif, chosen, viewer, language, first, last, progress, force=force)
    _report(as_json, f"Drew game {number} in {gif}", piped, file=str(gif), **games.notes())


def export(
    file: ReplayFile,
    dataset: Annotated[
        str, typer.Argument(help="The data set's name in Minari, such as gopoo/smart-v0.")
    ],
    player: Annotated[
        str | None, typer.Option(help="Keep only the seats of the player with this name.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Turn recorded games into a Minari data set."""
    from gopoo_env.show import export_minari

    games = UsableGames(file)
    with long_work(), warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: warn(message)  # type: ignore[assignment]
        made = export_minari(with_progress(games, "Exporting"), dataset, player)
    episodes, steps = int(made.total_episodes), int(made.total_steps)
    folder = str(Path(made.spec.data_path).parent)
    text = f"{dataset}: {episodes:,} episodes, {steps:,} steps, in {folder}"
    made_of = {"episodes": episodes, "steps": steps, "folder": folder}
    _report(as_json, text, False, dataset=dataset, **made_of, **games.notes())


class UsableGames:
    """Yields a file's games up to any damage, and warns of it. Fewer than `needed` is an error."""

    def __init__(self, file: Path, needed: int = 1) -> None:
        self._file, self._needed = file, needed
        self.damage: str | None = None

    def __iter__(self) -> Iterator["Replay"]:
        from gopoo_env.show import ReplayError, read_replays

        count = 0
        try:
            for game in read_replays(self._file):
                count += 1
                yield game
        except ReplayError as error:
            usable = f"; the {_games(count)} before it can be used" if count else ""
            if count < self._needed:
                raise ValueError(f"{error}{usable}") from None
            self.damage = str(error)
            warn(f"{error}{usable}")
        if count < self._needed:
            raise ValueError(f"there is no game {self._needed}: {self._file} holds {_games(count)}")

    def notes(self) -> dict[str, str]:
        """For `--json`, whose reader may never see the warning."""
        return {"damage": self.damage} if self.damage else {}


def is_stdout(output: Path, as_json: bool) -> bool:
    """Whether the output goes to stdout, which `--json` cannot share."""
    if as_json and os.path.abspath(output) in STDOUT:
        raise ValueError(f"--json needs stdout for itself: name another output than {output}")
    return os.path.abspath(output) in STDOUT


def warn(message: object) -> None:
    print(f"gopoo: warning: {message}", file=sys.stderr)


def _viewer(seat: str, num_players: int) -> int | None:
    viewers = {str(number): number for number in range(num_players)} | {"spectator": None}
    if seat.strip().lower() not in viewers:
        raise ValueError(f"--seat is one of {', '.join(viewers)}, not {brief(seat)}")
    return viewers[seat.strip().lower()]


def with_progress(replays: Iterable["Replay"], label: str, total: Any = None) -> Iterator["Replay"]:
    with progress_bar(label) as progress:
        for done, game in enumerate(replays, 1):
            progress(done, total)
            yield game


def _games(count: int) -> str:
    return f"{count:,} game{'' if count == 1 else 's'}"


def _report(as_json: bool, text: str, piped: bool = False, /, **result: Any) -> None:
    if as_json:
        print_json(result, indent=None)
    else:
        print(text, file=sys.stderr if piped else sys.stdout)
