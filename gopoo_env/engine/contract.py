"""What a game supplies to the compiled core. `linker` puts the game's own rules in their place."""

# mypy: disable-error-code="empty-body"
from typing import Any

from gopoo_env.engine.jit.decorators import Counts, supplied
from gopoo_env.engine.random_streams import Bits
from gopoo_env.engine.record import State


@supplied
def mover_count(state: State) -> int:
    """How many seats choose in a step. They are table["mover"] and those after it."""


@supplied
def open_game(state: State) -> None:
    """Clears the last game, shuffles and deals."""


@supplied
def deal(state: State) -> None:
    """Lays out table["deck"]. Called again, it replaces the deal just made."""


@supplied
def legal_bits(state: State, seat: int) -> int:
    """A bit for each action open to a mover in a live game."""


@supplied
def play(state: State) -> None:
    """Applies table["choices"], all legal; counts cycles; sets TERMINATED at the end."""


@supplied
def forfeit(state: State, seat: int) -> int:
    """Applies the penalty for an illegal action, and gives the offender's whole dense return."""


@supplied
def dense_points(state: State, seat: int) -> int:
    """What a seat's return under reward="score" should be by now."""


@supplied
def score(state: State, seat: int) -> int:
    """A seat's score if the game stopped now."""


@supplied
def winner_bits(state: State) -> int:
    """A bit for each winner, given table["scores"]."""


@supplied
def observe(state: State, seat: int, observation: Counts) -> None:
    """Writes every entry of a seat's full observation, as whole numbers."""


@supplied
def observe_hidden(state: State, seat: int, observation: Counts) -> None:
    """Writes what the state adds to the observation, into zeros."""


@supplied
def conceal(state: State, seat: int) -> None:
    """Wipes whatever this seat has not seen."""


@supplied
def determinize(state: State, seat: int, stream: Bits) -> None:
    """Deals the hidden cards of a concealed table anew, true to all that is public."""


@supplied
def log_deal(state: State, log: Any) -> None:
    """Tells each seat what it sees of the deal just made, by `event_rows.tell`."""


@supplied
def log_choices(state: State, log: Any) -> Any:
    """Tells of table["choices"], legal or not, before the step. Gives what `log_outcome` needs."""


@supplied
def log_outcome(state: State, before: Any, log: Any) -> None:
    """Tells of the rest of a step that nobody forfeited."""


@supplied
def bot_policy(
    level: int, observation: Counts, legal: int, deck_counts: Counts, probabilities: Counts
) -> None:
    """Writes a bot's probability of each action, into zeros."""


@supplied
def count_actions(state: State, play_stats: Counts) -> None:
    """Tallies table["choices"] by seat and habit, before they are played."""


@supplied
def count_outcome(state: State, play_stats: Counts) -> None:
    """Tallies the habits that show when a game has ended."""
