"""The functions that each game must supply. `jit.linker` replaces these stubs with the game's."""

# mypy: disable-error-code="empty-body"
from typing import Any

from gopoo_env.engine.jit.decorators import Counts, supplied
from gopoo_env.engine.random_streams import Bits
from gopoo_env.engine.record import State


@supplied
def mover_count(state: State) -> int:
    """How many seats act in a step: state["mover"] and those after it."""


@supplied
def open_game(state: State) -> None:
    """Clears the last game, shuffles and deals."""


@supplied
def deal(state: State) -> None:
    """Deals state["deck"] in its present order. A second call replaces the deal just made."""


@supplied
def legal_bits(state: State, seat: int) -> int:
    """The bitmask of legal actions, for a seat that is to act."""


@supplied
def play(state: State) -> None:
    """Applies state["choices"], all legal. Counts cycles, and sets TERMINATED at the end."""


@supplied
def forfeit(state: State, seat: int) -> int:
    """Applies the penalty for an illegal action. Returns the offender's total dense return."""


@supplied
def dense_points(state: State, seat: int) -> int:
    """A seat's return so far under reward="score"."""


@supplied
def score(state: State, seat: int) -> int:
    """A seat's score if the game stopped now."""


@supplied
def winner_bits(state: State) -> int:
    """The bitmask of winning seats, given state["scores"]."""


@supplied
def observe(state: State, seat: int, observation: Counts) -> None:
    """Writes every entry of a seat's full observation, as unscaled integers."""


@supplied
def observe_hidden(state: State, seat: int, observation: Counts) -> None:
    """Writes the hidden information that follows the observation in `state()`, into zeros."""


@supplied
def conceal(state: State, seat: int) -> None:
    """Erases from the state whatever this seat has not seen."""


@supplied
def determinize(state: State, seat: int, stream: Bits) -> None:
    """Samples the hidden cards of a concealed state, consistent with all public information."""


@supplied
def log_deal(state: State, log: Any) -> None:
    """Logs what each seat sees of the deal just made, with `event_rows.log_for`."""


@supplied
def log_choices(state: State, log: Any) -> Any:
    """Logs state["choices"], legal or not, before the step. Returns `log_outcome`'s `before`."""


@supplied
def log_outcome(state: State, before: Any, log: Any) -> None:
    """Logs the remaining events after a step, unless a seat forfeited."""


@supplied
def bot_policy(
    level: int, observation: Counts, legal: int, deck_counts: Counts, probabilities: Counts
) -> None:
    """Writes a bot's probability of each action, into zeros."""


@supplied
def count_actions(state: State, play_stats: Counts) -> None:
    """Adds state["choices"] to the (seat, statistic) counts, before they are played."""


@supplied
def count_outcome(state: State, play_stats: Counts) -> None:
    """Adds the play statistics that are known only once the game has ended."""
