"""Reviews many games: a summary of all of them, and the costliest ones in full."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from os import PathLike as OsPath
from typing import Any

from gopoo_env._checks import brief, whole_number
from gopoo_env._files import PathLike
from gopoo_env._outputs import Output
from gopoo_env.agents.spec import AgentLike
from gopoo_env.engine.record import SEATS
from gopoo_env.show.replays.files import read_replays
from gopoo_env.show.replays.players import PlayerSearch
from gopoo_env.show.replays.replay import Replay
from gopoo_env.show.review import page
from gopoo_env.show.review.decisions import LOST, GameReview
from gopoo_env.show.review.judges import DEFAULT_SEED, Judges
from gopoo_env.show.review.summary import Summary, to_dicts
from gopoo_env.show.review.workers import MAX_WORKERS, Job, run_all

FORMAT, VERSION = "gopoo-review", 2
WORST_MOVES = 10
DEFAULT_KEEP, MAX_KEEP = 10, 200
# Terminal play and the environments record the user's own seat under these names.
USERS_NAMES = ("human", "learner")


@dataclass(frozen=True)
class Review:
    """The result of `review_games`.

    Attributes:
        agent: The name of the player that was reviewed, or None if it was chosen by seat.
        summaries: A dict of figures for each game and set of options among the replays.
        games: A `GameReview` for each game that was kept. Defeats come first, and then the largest
            losses.
        skipped: The number of games that did not have that player or seat.
    """

    agent: str | None
    summaries: list[dict[str, Any]] = field(repr=False)
    games: list[GameReview] = field(repr=False)
    skipped: int = 0
    damage: str | None = None  # why the file could not be read to its end

    def to_dict(self) -> dict[str, Any]:
        """Describes the review in plain Python values.

        Returns:
            What `gopoo review --json` prints. `docs/reference/formats.md` describes it.
        """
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
        """Makes a page on which to step through the games. It reveals every card.

        Returns:
            HTML that needs no other file.
        """
        return page.html(self.to_dict(), self.games)

    def write_html(self, path: PathLike, *, force: bool = False) -> None:
        """Writes the page of `to_html` to a file.

        Args:
            path: The file.
            force: If true, it may replace a file that this package did not write.

        Raises:
            ValueError: If the file cannot be written, or may not be replaced.
        """
        page_output(path, force).check().write(self.to_html())


def page_output(path: PathLike, force: bool) -> Output:
    return Output(path, "review's page", force)


def review_games(
    replays: PathLike | Iterable[Replay],
    seat: int | None = None,
    agent: str | None = None,
    judge: AgentLike | None = None,
    *,
    keep: int = DEFAULT_KEEP,
    samples: int | None = None,
    seed: int | None = DEFAULT_SEED,
    workers: int = 1,
    first_number: int = 1,
) -> Review:
    """Reviews one player in many games, and sums up where its losses come from.

    Args:
        replays: The path of a replay file, or the replays themselves.
        seat: The seat to review in each game.
        agent: The name of the player to review, wherever it sits. With neither this nor `seat`, it
            is whoever saved the games, or the "human" or "learner", or else the first game's seat
            0.
        judge: As in `review_game`.
        keep: How many games to keep in full, besides those with the ten worst moves.
        samples: As in `review_game`.
        seed: As in `review_game`.
        workers: The number of processes. It changes no result. With more than one, give the judge
            as text, such as `module:attribute`.
        first_number: The number that the first game has in the review.

    Returns:
        A summary of all the games, and the costliest ones in full.

    Raises:
        ValueError: If both `seat` and `agent` are given, or no game has that seat or player, and as
            in `review_game`.
        ReplayError: If the file is damaged.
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
    agent = _default_agent(first) if seat is None and agent is None else agent
    first_number = whole_number("first_number", first_number, 1, 2**31)
    search, skipped = PlayerSearch(agent), 0

    def jobs() -> Iterator[Job]:
        nonlocal skipped
        for number, replay in enumerate(chain([first], games), first_number):
            seats = search.seats_in(replay)
            if agent is None:
                wanted = (replay.seat or 0) if seat is None else seat
                seats = [wanted] if wanted in seats else []
            skipped += not seats
            if seats:
                yield Job(number, replay, seats)

    summaries: dict[tuple[Any, ...], Summary] = {}
    worst, costliest = _TopGames(WORST_MOVES, _worst_move), _TopGames(keep, _cost)
    with closing(run_all(jobs(), judges, workers)) as results:
        for reviews in results:
            setup = reviews[0].replay.setup
            if (key := (setup.spec.name, setup.options)) not in summaries:
                summaries[key] = Summary(setup, judges.of(setup))
                if judge is not None:  # the default judge may differ in a later game
                    judges.refuse_unused([judges.of(setup)])
            summaries[key].add(reviews)
            for dropped in filter(None, map(worst.add, reviews)):
                costliest.add(dropped)
    search.require_found()
    if not summaries:
        raise ValueError(f"none of these games has a seat {seat}: seats count from 0")
    judges.refuse_unused([summary.judge for summary in summaries.values()])
    kept = sorted([*worst.games, *costliest.games], key=_cost, reverse=True)
    return Review(agent, to_dicts(summaries.values()), kept, skipped)


class _TopGames:
    """Keeps the `size` games with the largest keys."""

    def __init__(self, size: int, key: Callable[[GameReview], Any]) -> None:
        self._size, self._key = size, key
        self._ranked: list[tuple[Any, GameReview]] = []

    @property
    def games(self) -> list[GameReview]:
        return [game for _, game in self._ranked]

    def add(self, game: GameReview) -> GameReview | None:
        """Returns the game that drops out, if any."""
        self._ranked.append((self._key(game), game))
        self._ranked.sort(key=lambda entry: entry[0], reverse=True)
        return self._ranked.pop()[1] if len(self._ranked) > self._size else None


def _worst_move(game: GameReview) -> float:
    return sum(decision.loss for decision in game.worst(1))


def _cost(game: GameReview) -> tuple[bool, float, int]:
    return game.outcome == LOST, game.loss, -game.number


def _default_agent(first: Replay) -> str | None:
    """Whom to review if the replay marks no seat: a name, as an evaluation rotates the seats."""
    if first.seat is not None or first.players is None:
        return None
    return next((name for name in USERS_NAMES if name in first.players), first.players[0])
