"""How a game ended."""

from typing import NamedTuple, Self

from gopoo_env.engine.record import TRUNCATED, State


class Result(NamedTuple):
    scores: tuple[int, ...]  # points in Go Poo!, piles in Poopyhead
    winners: tuple[int, ...]
    truncated: bool  # stopped by max_cycles; the winners are those who led at that point
    offenders: tuple[int, ...]  # seats that forfeited by an illegal action

    @classmethod
    def of(cls, state: State) -> Self:
        seats = range(state["num_players"])
        return cls(
            scores=tuple(int(state["scores"][seat]) for seat in seats),
            winners=tuple(seat for seat in seats if state["winners"] >> seat & 1),
            truncated=bool(state["status"] == TRUNCATED),
            offenders=tuple(seat for seat in seats if state["offenders"] >> seat & 1),
        )
