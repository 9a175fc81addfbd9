"""One recorded game, and its line of JSON. `docs/reference/formats.md` describes the format."""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

from gopoo_env._checks import brief, whole_number
from gopoo_env.engine.record import NOBODY, move_of
from gopoo_env.games import set_up
from gopoo_env.games.decks import listed
from gopoo_env.games.game import Game
from gopoo_env.games.history import Step, Transcript
from gopoo_env.games.result import Result
from gopoo_env.games.setup import Setup
from gopoo_env.games.text.wording import Words

FORMAT = "gopoo-replay"
VERSION = 1
MAX_NAME = 200  # characters in a player's name
MAX_LABEL = 24  # A longer name is shown by its last characters.
REQUIRED = ("game", "rules", "options", "deal", "actions", "result")
NOT_IN_CHECKSUM = ("checksum", "part")

Record = dict[str, Any]


@dataclass(frozen=True)
class Replay:
    """One recorded game, with its deals, its actions and the winners of its races.

    It reveals every card, and holds no seed.

    Attributes:
        players: Each seat's name, or None if they were not recorded.
        result: The `Result`, or None if the game was left unfinished.
        seat: The seat of the person who saved it, or None.
        bot_moves: A `(step, seat)` pair for each move that a bot made in a player's place. Steps
            count from 0.
    """

    setup: Setup
    transcript: Transcript
    players: tuple[str, ...] | None
    result: Result | None
    seat: int | None = None
    bot_moves: tuple[tuple[int, int], ...] = ()

    @classmethod
    def of(
        cls,
        game: Game,
        players: Sequence[str] | None = None,
        seat: int | None = None,
        bot_moves: Iterable[Sequence[int]] = (),
    ) -> Self:
        """Records a game as it stands.

        Args:
            game: The game, which need not be over.
            players: A name for each seat, of up to 200 characters.
            seat: The seat of the person who is saving it.
            bot_moves: A `(step, seat)` pair for each move that a bot made in a player's place.

        Returns:
            The replay.

        Raises:
            RuntimeError: If the game came from `view.sample`, and so was never dealt.
        """
        setup, transcript = game.setup, game.transcript()
        result = game.result() if game.done else None
        extras = _checked_extras(seat, list(bot_moves), setup, transcript)
        return cls(setup, transcript, checked_names(players, setup), result, *extras)

    def positions(self) -> Iterator[Game]:
        """Plays the game again.

        Yields:
            The game after the deal, and after each step. It is the same object each time, so
            `copy()` any position that you keep.
        """
        # The transcript holds every chance outcome, so the seed has no effect.
        game = self.setup.new_game(0, self.transcript.deal)
        yield game
        for step in self.transcript.steps:
            _play(game, step)
            yield game

    def position(self, step: int) -> Game:
        """Gives one position of the game.

        Args:
            step: The number of steps that have been played, from 0.

        Returns:
            A new `Game` at that point.
        """
        step = whole_number("the step", step, 0, len(self.transcript.steps))
        return next(islice(self.positions(), step, None))

    def final(self) -> Game:
        """Gives the game's last position.

        Returns:
            A new `Game` with every recorded step played.
        """
        return self.position(len(self.transcript.steps))

    def bot_move_notes(self, words: Words, step: int | None = None) -> list[str]:
        """Sentences on the moves that a bot made for others: in that step, or in the whole game."""
        seats = [seat for at, seat in self.bot_moves if step in (None, at)]
        key = "bot moves" if step is None else "bot move"
        return [
            words.say(key, whom=words.whom(seat), count=seats.count(seat))
            for seat in sorted(set(seats))
        ]

    def labels(self, language: str = "en") -> list[str]:
        """A display name for each seat. Players who share a name get their seat's number too."""
        if self.players is None:
            return Words.for_setup(self.setup, language).names
        names = [n if len(n) <= MAX_LABEL else "…" + n[-MAX_LABEL:] for n in self.players]
        names = [name.capitalize() if name.isalpha() and name.islower() else name for name in names]
        return [f"{n} {seat}" if names.count(n) > 1 else n for seat, n in enumerate(names)]

    def to_line(self, part: tuple[int, int] | None = None) -> str:
        """One line of JSON, itself a valid replay file. `part` is (3, 10) for the third of ten."""
        spec, steps = self.setup.spec, self.transcript.steps
        record: Record = {
            "format": FORMAT,
            "version": VERSION,
            "game": spec.name,
            "rules": spec.version,
            "options": self.setup.options.to_dict(),
            "players": self.players,
            "deal": self.transcript.deal,
            "actions": [step.actions if spec.simultaneous else step.actions[0] for step in steps],
        }
        if spec.simultaneous:
            record["quickest"] = [step.quickest for step in steps]
        record["result"] = _result_to_json(self.result)
        if self.seat is not None:
            record["seat"] = self.seat
        if self.bot_moves:
            record["bot_moves"] = self.bot_moves
        record["checksum"] = _checksum(record)
        if part:
            record["part"] = part
        return json.dumps(record, separators=(",", ":")) + "\n"

    @classmethod
    def from_record(cls, record: Record) -> Self:
        """Validates a parsed line by playing it. A ValueError or TypeError says what is wrong."""
        missing = [key for key in REQUIRED if key not in record]
        if missing:
            raise ValueError(f"the game lacks {', '.join(map(repr, missing))}")
        setup = _setup_of(record)
        transcript = Transcript(listed(record["deal"], "the deal"), _steps_of(record, setup))
        players = checked_names(record.get("players"), setup)
        extras = _checked_extras(record.get("seat"), record.get("bot_moves", []), setup, transcript)
        result = _verified_result(setup, transcript, record["result"])
        if record.get("checksum") not in (None, _checksum(record)):
            raise ValueError(
                "the game obeys the rules, but was edited since it was recorded; "
                "if that was meant, delete its 'checksum'"
            )
        return cls(setup, transcript, players, result, *extras)


def parse_line(line: str) -> Record:
    """A line's JSON, if it is a replay in a version that we read."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        if FORMAT not in line[:100] and not f'{{"format":"{FORMAT}'.startswith(line.strip()):
            raise ValueError("this is no replay: each line must be one game, as JSON") from None
        raise ValueError("the line is cut off, or is no longer valid JSON") from None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise ValueError(f'this is no replay: it lacks "format": "{FORMAT}"')
    version = whole_number("the version", record.get("version"), 1, 2**31)
    if version > VERSION:
        raise ValueError(
            f"the replay has version {version}; this gopoo-env reads up to {VERSION}: upgrade it"
        )
    return record


def checked_names(players: Any, setup: Setup) -> tuple[str, ...] | None:
    if players is None:
        return None
    names = tuple(listed(players, "players"))
    if len(names) != setup.num_players or not all(
        isinstance(name, str) and 0 < len(name) <= MAX_NAME for name in names
    ):
        raise ValueError(
            f"players must be {setup.num_players} names of 1 to {MAX_NAME} characters, "
            f"not {brief(players)}"
        )
    return names


def _checked_extras(
    seat: Any, bot_moves: Any, setup: Setup, transcript: Transcript
) -> tuple[int | None, tuple[tuple[int, int], ...]]:
    last_seat, last_step = setup.num_players - 1, len(transcript.steps) - 1
    moves = set()
    for move in listed(bot_moves, "bot_moves"):
        if len(pair := listed(move, "a bot's move")) != 2:
            raise ValueError(f"a bot's move is a step and a seat, not {brief(move)}")
        step = whole_number("the step of a bot's move", pair[0], 0, last_step)
        moves.add((step, whole_number("the seat of a bot's move", pair[1], 0, last_seat)))
    owner = None if seat is None else whole_number("the seat", seat, 0, last_seat)
    return owner, tuple(sorted(moves))


def _result_to_json(result: Result | None) -> Record | None:
    if result is None:
        return None
    fields = result._asdict().items()
    return {key: list(value) if isinstance(value, tuple) else value for key, value in fields}


def _checksum(record: Record) -> str:
    covered = {key: value for key, value in record.items() if key not in NOT_IN_CHECKSUM}
    text = json.dumps(covered, sort_keys=True, separators=(",", ":"))
    return f"{zlib.crc32(text.encode()):08x}"


def _setup_of(record: Record) -> Setup:
    options = record["options"]
    if not isinstance(options, dict):
        raise TypeError(f"the options must be an object, not {brief(options)}")
    spec = set_up(record["game"]).spec
    if record["rules"] != spec.version:
        raise ValueError(
            f"the game was played under version {brief(record['rules'])} of the rules, "
            f"and this gopoo-env has version {spec.version}"
        )
    # An option such as `deck` also takes a path, and a replay must not make us open files.
    for name, default in set_up(spec.name).options.to_dict().items():
        if isinstance(default, dict) and not isinstance(options.get(name, {}), dict):
            raise TypeError(f"the {name} must be written out, not {brief(options[name])}")
    return set_up(spec.name, **options)


def _steps_of(record: Record, setup: Setup) -> tuple[Step, ...]:
    moves = listed(record["actions"], "the actions")
    races = listed(record.get("quickest", [None] * len(moves)), "quickest")
    if len(races) != len(moves):
        raise ValueError(f"there are {len(moves)} steps of actions, but {len(races)} of quickest")
    return tuple(
        Step(tuple(move) if isinstance(move, list) else (move,), quickest)
        for move, quickest in zip(moves, races, strict=True)
    )


def _verified_result(setup: Setup, transcript: Transcript, claimed: Any) -> Result | None:
    """The result of playing the transcript, which must be the one claimed."""
    game = setup.new_game(0, transcript.deal)
    deals = len(setup.spec.read_deal(transcript.deal, setup.options))
    forfeited = isinstance(claimed, dict) and bool(claimed.get("offenders"))
    for number, step in enumerate(transcript.steps, 1):
        try:
            _check_step(game, step, forfeited and number == len(transcript.steps))
            _play(game, step)
            state = game.record()[0]
            if step.quickest is None and state["quickest"] != NOBODY:
                raise ValueError("it has a race, but 'quickest' names no winner")
            if state["deals"] > deals:
                raise ValueError(f"it starts round {state['deals']}, which the deal lacks")
        except (TypeError, ValueError) as error:
            raise ValueError(f"step {number}: {error}") from None
    result = game.result() if game.done else None
    if result is None and claimed is not None:
        raise ValueError(
            f"the game has a result, but its {len(transcript.steps)} steps do not end it"
        )
    if claimed != (actual := _result_to_json(result)):
        raise ValueError(f"by the rules the result is {actual}, not {brief(claimed)}")
    return result


def _check_step(game: Game, step: Step, may_forfeit: bool) -> None:
    if game.done:
        raise ValueError("the game had already ended")
    if len(step.actions) != len(game.to_move):
        raise ValueError(f"it needs {len(game.to_move)} action(s), not {len(step.actions)}")
    for seat, action, legal in zip(game.to_move, step.actions, game.legal_bits, strict=True):
        number = game.spec.checked_action(action)
        if not legal >> number & 1 and not (may_forfeit and game.setup.forfeits):
            raise ValueError(game.spec.illegal_message(f"seat {seat}", number, legal))


def _play(game: Game, step: Step) -> None:
    if step.quickest is not None:
        game.step(*step.actions, quickest=step.quickest)
    else:  # Unlike `step`, this does not warn again of a recorded forfeit.
        game.play_move(move_of(step.actions))
