"""The review of a file of games: a summary, and the games that say most."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from os import PathLike as OsPath
from typing import Any

from gopoo_env._checks import brief, whole_number
from gopoo_env._files import PathLike, write_atomically
from gopoo_env.engine.record import SEATS
from gopoo_env.show.replays.files import read_replays
from gopoo_env.show.replays.players import PlayerSearch
from gopoo_env.show.replays.replay import Replay
from gopoo_env.show.review import page
from gopoo_env.show.review.decisions import LOST, GameReview
from gopoo_env.show.review.judges import DEFAULT_SAMPLES, Judges
from gopoo_env.show.review.summary import Tally
from gopoo_env.show.review.workers import MAX_WORKERS, Job, run_all

FORMAT, VERSION = "gopoo-review", 1
WORST_MOVES = 10
JUDGED_IN_FULL = 100  # games; the rest are judged quickly, and again in full if they are kept
DEFAULT_KEEP, MAX_KEEP = 10, 200
USERS_NAMES = ("human", "learner")  # what the terminal and the environments call their caller


@dataclass(frozen=True)
class Review:
    """`summaries` has one entry for each game and table size in the file."""

    agent: str | None  # whose seats were reviewed, if they were found by name
    summaries: list[dict[str, Any]] = field(repr=False)
    games: list[GameReview] = field(repr=False)  # the most telling first
    skipped: int = 0  # games without that agent or seat
    damage: str | None = None  # why the file could not be read to its end

    def to_dict(self) -> dict[str, Any]:
        games = [game.to_dict() for game in self.games]
        moves = [
            {"number": game["number"], "seat": game["seat"]} | decision
            for game in games
            for decision in game["decisions"]
            if decision["loss"] > 0 and not decision["by_bot"]
        ]
        return {
            "format": FORMAT,
            "version": VERSION,
            "agent": self.agent,
            "skipped": self.skipped,
            "damage": self.damage,
            "summaries": self.summaries,
            "worst_moves": sorted(moves, key=lambda move: -move["loss"])[:WORST_MOVES],
            "games": games,
        }

    def to_html(self) -> str:
        """One page that loads nothing. It shows every card."""
        return page.html(self.to_dict(), self.games)

    def write_html(self, path: PathLike) -> None:
        write_atomically(path, self.to_html())


def review_games(
    replays: PathLike | Iterable[Replay],
    seat: int | None = None,
    agent: str | None = None,
    judge: Any = None,
    *,
    keep: int = DEFAULT_KEEP,
    samples: int = DEFAULT_SAMPLES,
    seed: int | None = 0,
    workers: int = 1,
    first_number: int = 1,
) -> Review:
    """Reviews a seat, or the seats of the player named `agent`, one game at a time.

    It keeps the games with the ten worst moves, and `keep` more: the costliest, defeats first.
    `workers` are processes, and change no figure.
    """
    if seat is not None and agent is not None:
        raise ValueError("choose a seat or an agent, not both")
    seat = None if seat is None else whole_number("the seat", seat, 0, SEATS - 1)
    keep, judges = whole_number("keep", keep, 0, MAX_KEEP), Judges(judge, samples, seed)
    if whole_number("workers", workers, 1, MAX_WORKERS) > 1 and not isinstance(judge, str | None):
        raise ValueError("each worker loads the judge: name it, such as by module:attribute")
    games = iter(read_replays(replays) if isinstance(replays, str | OsPath) else replays)
    if (first := next(games, None)) is None:
        raise ValueError("there are no games to review")
    if not isinstance(first, Replay):
        raise TypeError(f"a review takes a replay file or replays, not {brief(first)}")
    agent = _likely_subject(first) if seat is None and agent is None else agent
    search, quickly_from, skipped = PlayerSearch(agent), first_number + JUDGED_IN_FULL, 0

    def jobs() -> Iterator[Job]:
        nonlocal skipped
        for number, replay in enumerate(chain([first], games), first_number):
            seats = search.seats_in(replay)
            if agent is None:
                seats = [s for s in seats if s == (replay.seat or 0 if seat is None else seat)]
            skipped += not seats
            if seats:
                yield Job(number, replay, seats, number >= quickly_from)

    tallies: dict[tuple[Any, ...], Tally] = {}
    worst, costliest = _Top(WORST_MOVES, _worst_move), _Top(keep, _cost)
    with closing(run_all(jobs(), judges, workers)) as results:
        for sides in results:
            setup = sides[0].replay.setup
            key = setup.spec.name, setup.num_players, sides[0].judge, sides[0].exact
            tallies.setdefault(key, Tally(setup, judges.of(setup))).add(sides)
            for left_out in filter(None, map(worst.add, sides)):
                costliest.add(left_out)
    search.require_found()
    if not tallies:
        raise ValueError(f"none of these games has a seat {seat}: seats count from 0")
    kept = [*worst.games, *costliest.games]
    for at, game in enumerate(kept):
        if game.number >= quickly_from and judges.of(game.replay.setup).samples:
            (kept[at],) = Job(game.number, game.replay, [game.seat], quickly=False).run(judges)
    kept.sort(key=_cost, reverse=True)
    return Review(agent, [tally.to_dict() for tally in tallies.values()], kept, skipped)


class _Top:
    def __init__(self, size: int, key: Callable[[GameReview], Any]) -> None:
        self._size, self._key = size, key
        self._ranked: list[tuple[Any, GameReview]] = []

    @property
    def games(self) -> list[GameReview]:
        return [game for _, game in self._ranked]

    def add(self, game: GameReview) -> GameReview | None:
        """Gives the game that there is no room for."""
        self._ranked.append((self._key(game), game))
        self._ranked.sort(key=lambda entry: entry[0], reverse=True)
        return self._ranked.pop()[1] if len(self._ranked) > self._size else None


def _worst_move(game: GameReview) -> float:
    return sum(decision.loss for decision in game.worst(1))


def _cost(game: GameReview) -> tuple[bool, float, int]:
    return game.outcome == LOST, game.loss, -game.number


def _likely_subject(first: Replay) -> str | None:
    """A name to follow from seat to seat, as an evaluation rotates them."""
    if first.seat is not None or first.players is None:
        return None
    return next((name for name in USERS_NAMES if name in first.players), first.players[0])
