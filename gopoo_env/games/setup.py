"""A game with particular options: the sizes, encodings and blank state that environments share."""

import functools
import struct
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from gopoo_env._checks import one_of
from gopoo_env.engine.record import SEATS
from gopoo_env.games.layout import Encoding
from gopoo_env.games.options import Options

if TYPE_CHECKING:
    from gopoo_env.engine.jit.compiler import Kernel
    from gopoo_env.games.event_log import EventLog
    from gopoo_env.games.game import Game

# Every pickled game, view and env holds a Setup, so this versions them all, state records included.
PICKLE_FORMAT = 1

GAME_CLASSES: dict[str, type["Game"]] = {}  # by name; each adds itself when it is defined


class Setup:
    """Never changes once made, so games and their copies share one."""

    def __init__(self, game_class: type["Game"], options: Options) -> None:
        spec = game_class.spec
        self.game_class = game_class
        self.spec = spec
        self.options = options
        self.num_players = options.num_players
        self.num_actions = len(spec.action_names)
        self.movers = options.num_players if spec.simultaneous else 1
        self.dense = options.reward == "score"
        self.forfeits = options.illegal_action == "forfeit"
        self.observed = Encoding(options.observed_layout(), options.limits())
        self.full = Encoding(spec.layout, options.limits())
        self.state = Encoding(options.state_layout(), options.limits())
        self.deck_counts = np.array(options.deck_counts(), np.int16)

        blank = np.zeros(1, spec.dtype)
        options.configure(blank[0])
        self.blank = blank.tobytes()

        # Offsets for reading a single state from its bytes, which is much faster than NumPy.
        fields: Any = spec.dtype.fields
        self.status_at = fields["status"][1]
        self.mover_at = fields["mover"][1]
        self.deals_at = fields["deals"][1]
        self.read_legal = struct.Struct(f"={fields['legal'][1]}x{self.movers}i").unpack_from
        self.read_paid = struct.Struct(f"={fields['paid'][1]}x{self.num_players}h").unpack_from
        seats = range(self.num_players)
        self.to_move = [
            tuple(range(first, first + self.movers)) if first in seats else ()
            for first in range(SEATS + 1)
        ]
        self.no_rewards = (0.0,) * self.num_players
        self.is_full = self.observed.size == self.full.size

        # The kernels of a single game. They take its record on trust, which must be a `bytearray`.
        self.step_one = self._compiled_on_first_call("step_one")
        self.try_step_one = self._compiled_on_first_call("try_step_one")
        self.observe_one = self._compiled_on_first_call("observe_one")
        self.list_legal_one = self._compiled_on_first_call("list_legal_one")

    def _compiled_on_first_call(self, name: str) -> "Kernel":
        """It then replaces itself. A cached property would be slower to read at every step."""

        def first_call(*arguments: Any) -> Any:
            setattr(self, name, kernel := getattr(self.spec.kernels, name))
            return kernel(*arguments)

        return first_call

    def new_game(self, seed: int | None = None, deal: Any = None) -> "Game":
        return self.game_class.from_setup(self, seed, deal)

    def changed(self, **options: Any) -> "Setup":
        return self.game_class.set_up(**self.options.to_dict() | options)

    def fully_observed(self) -> "Setup":
        """The same game, with nothing left out of the observation."""
        return shared_setup(self.game_class, self.options.fully_observed())

    def new_states(self, count: int, template: bytes | None = None) -> np.ndarray:
        return np.frombuffer(bytearray(template or self.blank) * count, self.spec.dtype)

    def state_in(self, record: bytearray) -> Any:
        """The game's `State` that these bytes hold. Writing to it changes them."""
        return np.frombuffer(record, self.spec.dtype)[0]

    def observe(
        self, states: np.ndarray, envs: np.ndarray, seats: np.ndarray, full: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """An observation and a mask for each (env, seat) pair. Neither is validated."""
        encoding = self.full if full else self.observed
        observations = np.empty((len(envs), encoding.size), np.float32)
        masks = np.empty((len(envs), self.num_actions), np.int8)
        self.spec.kernels.observe_some(states, envs, seats, encoding.scale, observations, masks)
        return observations, masks

    def reveal(self, states: np.ndarray, envs: np.ndarray, seats: np.ndarray) -> np.ndarray:
        """Like `observe`, with the hidden information too: what `state()` returns."""
        observations = np.empty((len(envs), self.state.size), np.float32)
        self.spec.kernels.reveal_some(states, envs, seats, self.state.scale, observations)
        return observations

    def run_bots(
        self,
        states: np.ndarray,
        levels: np.ndarray,
        streams: np.ndarray,
        waiting: np.ndarray,
        rewards: np.ndarray,
        play_stats: np.ndarray,
        moves: np.ndarray,
        moved: np.ndarray,
        events: "EventLog | None" = None,
    ) -> None:
        """Plays each env until it ends, fills its `moves`, or is `waiting` for an OUTSIDE seat.

        Adds to `rewards`, `play_stats` and `events`. `moved` counts the packed moves put in each
        row of `moves`, which records nothing if it has no columns.
        """
        arrays = (
            states,
            levels,
            self.deck_counts,
            streams,
            waiting,
            rewards,
            play_stats,
            moves,
            moved,
        )
        moved[:] = first = 0
        while first < len(states):
            if events is None:
                first = self.spec.kernels.play_bots(first, *arrays, None)
            else:
                first = self.spec.kernels.logged.play_bots(first, *arrays, events.for_kernels())

    @property
    def event_sizes(self) -> tuple[int, ...]:
        """For each column of an event's row, one more than its largest value."""
        spec = self.spec
        indexed = (
            len(spec.event_kinds),
            SEATS,
            SEATS,
            len(spec.event_topics),
            len(spec.card_names),
        )
        return (*(size + 1 for size in indexed), self.options.largest_event_number() + 1)

    def next_seeds(self, seeds: Any) -> np.ndarray:
        """For each seed, that of the same env's next game."""
        following = np.array(seeds, np.uint64)
        self.spec.kernels.follow_seeds(following)
        return following

    def seat_flags(self, bits: np.ndarray) -> np.ndarray:
        """N bitmasks of seats, such as the states' `winners`, as (N, num_players) bools."""
        return (bits[:, None] >> np.arange(self.num_players) & 1).astype(bool)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (PICKLE_FORMAT, self.spec.name, self.options.to_dict())


def set_up(game: str, /, **options: Any) -> Setup:
    """The named game under checked options: what every environment starts from."""
    name = one_of("game", game.strip().lower() if isinstance(game, str) else game, GAME_CLASSES)
    return GAME_CLASSES[name].set_up(**options)


def _restore(pickle_format: int, game: str, options: dict[str, Any]) -> Setup:
    if pickle_format != PICKLE_FORMAT:
        raise ValueError(f"this was pickled in format {pickle_format}, by a newer gopoo-env")
    return set_up(game, **options)


shared_setup: Callable[..., Setup] = functools.lru_cache(maxsize=256)(Setup)
