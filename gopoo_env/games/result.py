"""How a game ended."""

from typing import NamedTuple, Self

from gopoo_env.engine.record import TRUNCATED, State


class Result(NamedTuple):
    """How a game ended.

    Attributes:
        scores: Each seat's points in Go Poo!, or its piles in Poopyhead.
        winners: The seats that won. If the game was truncated, they are those that were leading.
        truncated: Whether `max_cycles` stopped the game.
        offenders: The seats that forfeited by an illegal action.
    """

    scores: tuple[int, ...]
    winners: tuple[int, ...]
    truncated: bool
    offenders: tuple[int, ...]

    @classmethod
    def of(cls, state: State) -> Self:
        seats = range(state["num_players"])
        return cls(
            scores=tuple(int(state["scores"][seat]) for seat in seats),
            winners=tuple(seat for seat in seats if state["winners"] >> seat & 1),
            truncated=bool(state["status"] == TRUNCATED),
            offenders=tuple(seat for seat in seats if state["offenders"] >> seat & 1),
        )
