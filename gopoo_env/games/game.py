"""A single game, independent of any RL library."""

from typing import Any, ClassVar, Self

import numpy as np

from gopoo_env._checks import seed_or_entropy, whole_number
from gopoo_env.engine import referee
from gopoo_env.engine.game_kernels import NEXT_BITS
from gopoo_env.engine.record import FIXED_RACE_SHIFT, LIVE, move_of
from gopoo_env.games.forfeits import reject_illegal
from gopoo_env.games.history import (
    History,
    HistoryBuilder,
    MoveLog,
    Origin,
    Transcriber,
    Transcript,
    advance,
    apply_deal,
    moves_since,
)
from gopoo_env.games.result import Result
from gopoo_env.games.setup import GAME_CLASSES, Setup, shared_setup
from gopoo_env.games.spec import GameSpec
from gopoo_env.games.view import View

_NEXT = (1 << NEXT_BITS) - 1
_new = object.__new__


class Game:
    """One game, with no RL library around it. Make it as `gopoo_v0.Game` or `poopyhead_v0.Game`.

    Args:
        num_players: 2, 3 or 4.
        seed: It decides every deal and every race. Without one, a random seed is drawn.
        deal: The cards to deal, in place of a shuffle. In Go Poo! it is a list of the whole deck's
            card names. In Poopyhead it is a list of rounds, each with a hand for every seat.
        **options: The game's other options. `docs/gopoo.md` and `docs/poopyhead.md` list them.

    Raises:
        TypeError: If the game has no such option.
        ValueError: If `deal` does not hold exactly the game's cards.

    Attributes:
        to_move: The seats that choose next. That is one seat in Go Poo!, every seat in Poopyhead,
            and none when the game is over.
        setup: The game and its options, to pass to `SeatedAgent` or a `Policy`. Its own members are
            not public.

    Example:
        >>> from gopoo_env import gopoo_v0
        >>> game = gopoo_v0.Game(num_players=3, seed=0)
        >>> while not game.done:
        ...     game.step(*[game.legal_actions(seat)[0] for seat in game.to_move])
        >>> len(game.result().scores)
        3
    """

    spec: ClassVar[GameSpec]
    __slots__ = (
        "_decks",
        "_history_builder",
        "_log",
        "_origin",
        "_record",
        "_transcriber",
        "setup",
        "to_move",
    )

    _log: MoveLog
    _transcriber: Transcriber | None
    setup: Setup
    to_move: tuple[int, ...]

    def __init__(
        self, num_players: int = 2, *, seed: int | None = None, deal: Any = None, **options: Any
    ) -> None:
        self._open(self.set_up(num_players=num_players, **options), seed, deal)

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if "spec" in vars(cls):
            GAME_CLASSES.setdefault(cls.spec.name, cls)

    @classmethod
    def set_up(cls, **options: Any) -> Setup:
        return shared_setup(cls, cls.spec.options.parse(options))

    @property
    def num_players(self) -> int:
        """The number of seats."""
        return self.setup.num_players

    @property
    def options(self) -> dict[str, Any]:
        """Every option of this game, in a dict that any environment accepts as keywords."""
        return self.setup.options.to_dict()

    @property
    def seed(self) -> int:
        """The game's seed. It gives away every deal, so do not show it to an agent."""
        return int(self.setup.state_in(self._record)["seed"])

    @property
    def done(self) -> bool:
        """Whether the game is over."""
        return not self.to_move

    def legal_actions(self, seat: int) -> list[int]:
        """Lists the actions that a seat may take now.

        Args:
            seat: Any seat.

        Returns:
            The actions' numbers. The list is empty if that seat is not to move.
        """
        actions = self.setup.list_legal_one(self._record, seat)
        return self.legal_actions(self._checked_seat(seat)) if actions is None else actions

    def observe(self, seat: int) -> tuple[np.ndarray, np.ndarray]:
        """Gives what a seat can see, as a network takes it.

        Args:
            seat: Any seat.

        Returns:
            The `float32` observation, and the `int8` action mask, which is 1 for each legal action.
        """
        setup = self.setup
        seen = setup.observe_one(self._record, seat, setup.full.scale)
        if seen is None:
            return self.observe(self._checked_seat(seat))
        return seen if setup.is_full else (seen[0][: setup.observed.size].copy(), seen[1])

    def step(self, *actions: Any, quickest: int | None = None) -> None:
        """Plays one step. If it raises, the game is unchanged.

        Args:
            *actions: An action for each seat in `to_move`, in that order.
            quickest: The seat that wins this step's race in Poopyhead, to replay a recorded game.
                By default the winner is drawn by lot.

        Raises:
            ValueError: If an action is illegal, unless `illegal_action="forfeit"`, or if `quickest`
                is in no race.
            TypeError: If there is not one action for each seat in `to_move`.
            RuntimeError: If the game is over.
        """
        if quickest is None and not self._decks:
            played = self.setup.try_step_one(self._record, actions)
            if played >= 0:
                self.to_move, self._log = self.setup.to_move[played & _NEXT], (played, self._log)
                return
        if len(actions) != len(self.to_move) or not actions:
            raise self._wrong_count_error(actions)
        move = move_of(map(self.checked_action, self.to_move, actions))
        self.play_move(move if quickest is None else self._with_race_fixed(move, quickest))

    def checked_action(self, seat: int, action: Any) -> int:
        """An action of a seat in `to_move` as an int. Raises, unless it is legal or may forfeit."""
        number = self.spec.checked_action(action)
        legal = self.legal_bits[seat - self.to_move[0]]
        if not legal >> number & 1:
            reject_illegal(self.setup, f"seat {seat}", number, legal)
        return number

    @property
    def rewards(self) -> tuple[float, ...]:
        """Each seat's reward for the last step."""
        setup = self.setup
        if self.to_move and not setup.dense:
            return setup.no_rewards
        state = setup.state_in(self._record)
        return tuple(float(referee.reward(state, seat)) for seat in range(setup.num_players))

    @property
    def returns(self) -> tuple[float, ...]:
        """Each seat's rewards so far, summed."""
        setup = self.setup
        return tuple(map(float, setup.read_paid(self._record))) if setup.dense else self.rewards

    def result(self) -> Result:
        """Says how the game ended.

        Returns:
            The scores and the winners.

        Raises:
            RuntimeError: If the game is not over.
        """
        if self.to_move:
            raise RuntimeError("the game is not over: step it until game.done, then ask again")
        return Result.of(self.setup.state_in(self._record))

    def history(self, seat: int) -> History:
        """Lists all that has happened, as one seat saw it.

        Args:
            seat: Any seat.

        Returns:
            The events, from the first, in a tuple that can be a dict's key.
        """
        return tuple(self._histories().events[self._checked_seat(seat)])

    def spectator_history(self) -> History:
        """Every event, with every card."""
        return tuple(self._histories().events[None])

    def transcript(self) -> Transcript:
        """The deals, actions and race results so far."""
        if self._origin.sampled_by is not None:
            raise RuntimeError("a sampled game was never dealt, so it has no transcript")
        transcriber = self._transcriber or Transcriber(self.setup, self._origin)
        self._transcriber = None  # as in `_histories`
        transcript = transcriber.transcript(self._log)
        self._transcriber = transcriber
        return transcript

    def state(self, seat: int = 0) -> np.ndarray:
        """Gives the whole state, with the hidden cards. It is for critics, never for policies.

        Args:
            seat: The seat from which the others are counted.

        Returns:
            A `float32` vector of that seat's full observation, followed by what it cannot see.
        """
        seats = np.array([self._checked_seat(seat)], np.int64)
        return self.setup.reveal(self.record(), np.zeros(1, np.int64), seats)[0]

    def view(self, seat: int) -> View:
        """Gives all that a seat has seen.

        Args:
            seat: Any seat.

        Returns:
            A view that later steps do not change.
        """
        seat = self._checked_seat(seat)
        concealed = self._record.copy()
        self.spec.kernels.conceal_one(concealed, seat)
        return View(seat, *self.observe(seat), self.history(seat), self.setup, bytes(concealed))

    def copy(self) -> Self:
        """Copies the game.

        Returns:
            An independent game with the same hidden cards and the same future chance outcomes.
        """
        clone = _new(type(self))
        clone.setup = self.setup
        clone.to_move = self.to_move
        clone._origin = self._origin
        clone._decks = self._decks
        clone._log = self._log
        clone._record = self._record.copy()
        clone._history_builder = clone._transcriber = None
        return clone

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.copy()

    def __getstate__(self) -> dict[str, Any]:
        moves = moves_since(None, self._log)
        return {"setup": self.setup, "origin": tuple(self._origin), "log": moves}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._start_at(state["setup"], Origin(*state["origin"]))
        for move in state["log"]:
            self.play_move(move)

    def __repr__(self) -> str:
        stage = f"to_move={self.to_move}" if self.to_move else "over"
        steps = len(moves_since(None, self._log))
        return f"<{self.spec.title} for {self.num_players}, {steps} steps in, {stage}>"

    # For the environments and tools that are built on a Game.

    @property
    def legal_bits(self) -> tuple[int, ...]:
        """For each seat in `to_move`, a bit for each legal action."""
        return self.setup.read_legal(self._record)

    @property
    def has_chosen_deals(self) -> bool:
        """Whether `deal=` fixed later rounds. The state record does not hold those."""
        return bool(self._decks)

    def record(self) -> np.ndarray:
        """A copy of the state record, hidden cards too, as an array of length 1."""
        return np.frombuffer(self._record.copy(), self.spec.dtype)

    @classmethod
    def from_setup(cls, setup: Setup, seed: int | None, deal: Any) -> Self:
        game = cls.__new__(cls)
        game._open(setup, seed, deal)
        return game

    @classmethod
    def from_origin(cls, setup: Setup, origin: Origin) -> Self:
        game = cls.__new__(cls)
        game._start_at(setup, origin)
        return game

    def _open(self, setup: Setup, seed: int | None, deal: Any) -> None:
        seed = seed_or_entropy(seed)
        decks = () if deal is None else self.spec.read_deal(deal, setup.options)
        record = bytearray(setup.blank)
        self.spec.kernels.start_one(record, np.uint64(seed))
        if decks:
            apply_deal(setup, record, decks[0])
        self._start_at(setup, Origin(bytes(record), decks if len(decks) > 1 else ()))

    def _start_at(self, setup: Setup, origin: Origin) -> None:
        self.setup = setup
        self._origin, self._decks = origin, origin.decks
        self._record = record = bytearray(origin.state)
        self._log = None
        self._history_builder: HistoryBuilder | None = None
        self._transcriber = None
        live = record[setup.status_at] == LIVE
        self.to_move = setup.to_move[record[setup.mover_at]] if live else ()

    def play_move(self, move: int) -> None:
        """Plays a move packed by `engine.record`, unchecked: an illegal action forfeits."""
        setup, record, decks = self.setup, self._record, self._decks
        played = advance(setup, record, move, decks) if decks else setup.step_one(record, move)
        self.to_move, self._log = setup.to_move[played & _NEXT], (played, self._log)

    def _with_race_fixed(self, move: int, quickest: int) -> int:
        seat = whole_number("quickest", quickest, 0, self.num_players - 1)
        move |= seat + 1 << FIXED_RACE_SHIFT
        trial = self.copy()
        trial.play_move(move)
        if trial.record()["quickest"][0] != seat:
            raise ValueError(f"seat {seat} cannot be the quickest: it is in no race in this step")
        return move

    def _wrong_count_error(self, actions: tuple[Any, ...]) -> Exception:
        if not self.to_move:
            return RuntimeError("the game is over: read result(), or start a new Game")
        return TypeError(
            f"step() takes one action for each seat in to_move={self.to_move}, "
            f"but got {len(actions)}"
        )

    def _checked_seat(self, seat: Any) -> int:
        return whole_number("seat", seat, 0, self.setup.num_players - 1)

    def _histories(self) -> HistoryBuilder:
        builder = self._history_builder or HistoryBuilder(self.setup, self._origin)
        self._history_builder = None  # one that is interrupted is left half way, so it is dropped
        builder.catch_up(self._log)
        self._history_builder = builder
        return builder
