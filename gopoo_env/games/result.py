"""How a game ended."""

from typing import NamedTuple, Self

from gopoo_env.engine.record import TRUNCATED, State


class Result(NamedTuple):
    scores: tuple[int, ...]  # points in Go Poo!, piles in Poopyhead
    winners: tuple[int, ...]
    truncated: bool  # cut short by max_cycles, and ranked as the seats stood
    offenders: tuple[int, ...]  # seats that forfeited by an illegal action

    @classmethod
    def of(cls, table: State) -> Self:
        seats = range(table["num_players"])
        return cls(
            scores=tuple(int(table["scores"][seat]) for seat in seats),
            winners=tuple(seat for seat in seats if table["winners"] >> seat & 1),
            truncated=bool(table["status"] == TRUNCATED),
            offenders=tuple(seat for seat in seats if table["offenders"] >> seat & 1),
        )
