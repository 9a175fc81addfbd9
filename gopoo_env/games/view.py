"""One seat's side of a game."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from gopoo_env._checks import brief, seed_or_entropy
from gopoo_env.engine.record import LIVE, words_of
from gopoo_env.games.event_log import event_rows
from gopoo_env.games.history import History, Origin
from gopoo_env.games.result import Result
from gopoo_env.games.scene import Scene
from gopoo_env.games.setup import Setup
from gopoo_env.games.text.wording import Words

if TYPE_CHECKING:
    from gopoo_env.games.game import Game

OVERSAMPLING, FEWEST_DRAWN = 3, 64  # candidates for a belief to weigh: per sample, and at least


class Belief(Protocol):
    def log_weights(self, view: "View", states: np.ndarray) -> np.ndarray:
        """For each sampled state record, how well it explains what the view has seen."""


@dataclass(frozen=True, eq=False)
class View:
    """All that one seat has seen. It holds no hidden card and no link to the game.

    Attributes:
        seat: The seat whose view it is.
        observation: Its observation.
        action_mask: An array that is 1 for each legal action.
        history: Each `Event` so far, as this seat saw it.
    """

    seat: int
    observation: np.ndarray = field(repr=False)
    action_mask: np.ndarray = field(repr=False)
    history: History = field(repr=False)
    setup: Setup = field(repr=False)
    _concealed: bytes = field(repr=False)

    @property
    def options(self) -> dict[str, Any]:
        """Every option of the game."""
        return self.setup.options.to_dict()

    @property
    def legal_actions(self) -> list[int]:
        """The legal actions' numbers. There are none if this seat is not to move."""
        return self.action_mask.nonzero()[0].tolist()

    @property
    def fields(self) -> dict[str, np.ndarray]:
        """The observation's named fields, as `decode` gives them."""
        return self.setup.observed.decode_unchecked(self.observation)

    @property
    def events(self) -> np.ndarray:
        """The history as `int16` rows of six columns, with the seats counted from this one.

        `docs/environments.md` describes the columns.
        """
        return event_rows(self.setup, self.history, self.seat)

    @property
    def result(self) -> Result | None:
        """How the game ended, or None if it is not over."""
        state = self.concealed_state()[0]
        return None if state["status"] == LIVE else Result.of(state)

    def concealed_state(self) -> np.ndarray:
        """The state record, as an array of one, with all that this seat has not seen wiped."""
        return self.setup.new_states(1, self._concealed)

    def fully_observed(self) -> "View":
        """This view with the memory that `memory=False` leaves out, which its history implies."""
        if self.setup.is_full:
            return self
        setup = self.setup.fully_observed()
        game = setup.game_class.from_origin(setup, Origin(self._concealed))
        return replace(self, setup=setup, observation=game.observe(self.seat)[0])

    def text(self, language: str = "en") -> str:
        """Describes the position in words.

        Args:
            language: "en" or "zh".

        Returns:
            The table, the recent events and the legal moves.
        """
        scene = Scene.of_view(self)
        return Words.for_scene(scene, language).describe(scene)

    def rules(self, language: str = "en") -> str:
        """Explains the rules under this game's options, for a prompt.

        Args:
            language: "en" or "zh".

        Returns:
            The rules as text.
        """
        return Words.for_setup(self.setup, language).rules()

    def parse_action(self, text: str) -> int:
        """Reads a move from text.

        Args:
            text: An action's name, or the move as `text()` words it in either language.

        Returns:
            The number of a legal action.

        Raises:
            ValueError: If the text does not state exactly one legal move, or this seat is not to
                move.
        """
        scene = Scene.of_view(self)
        return Words.for_scene(scene).parse_action(scene, text)

    def sample(self, seed: int | None = None, belief: Belief | None = None) -> "Game":
        """Makes a game that looks the same from this seat, with the hidden cards dealt anew.

        The sample agrees with all that is public, but is not drawn from the exact posterior.

        Args:
            seed: The same view, seed and belief give the same sample.
            belief: A model such as `load_agent("expert")`. With one, a deal is likelier if it
                explains the other seats' moves well.

        Returns:
            A game that you can play on from this position.

        Raises:
            TypeError: If `belief` has no method `log_weights`.
        """
        origin = Origin(self.sample_states(1, seed, belief).tobytes(), (), self.seat, self.history)
        return self.setup.game_class.from_origin(self.setup, origin)

    def sample_states(
        self, count: int, seed: int | None, belief: Belief | None = None
    ) -> np.ndarray:
        """Many samples at once, as state records for compiled rollouts."""
        if belief is not None and not callable(getattr(belief, "log_weights", None)):
            raise TypeError(
                f"a belief needs a method log_weights(view, states); {brief(belief)} has none"
            )
        seed = seed_or_entropy(seed)
        drawn = count if belief is None else max(OVERSAMPLING * count, FEWEST_DRAWN)
        states = self.setup.new_states(drawn, self._concealed)
        self.setup.spec.kernels.determinize_all(states, self.seat, np.uint64(seed))
        if belief is None:
            return states
        log_weights = np.asarray(belief.log_weights(self, states), np.float64)
        if log_weights.shape != (drawn,) or not np.isfinite(log_weights.max()):
            raise ValueError(
                f"log_weights must give {drawn} numbers, one for each state, with no NaN and a "
                f"finite maximum, not {brief(log_weights)}"
            )
        return np.frombuffer(words_of(states)[_resampled(log_weights, count, seed)], states.dtype)


def _resampled(log_weights: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Indices, by systematic resampling."""
    totals = np.cumsum(np.exp(log_weights - log_weights.max()))
    points = (np.arange(count) + np.random.default_rng(seed).random()) / count * totals[-1]
    return np.searchsorted(totals, points, side="right").clip(max=len(totals) - 1)
