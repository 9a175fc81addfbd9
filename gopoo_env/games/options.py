"""The options that every game has. A game extends them, and says what they imply."""

import dataclasses
from typing import Any, Self

from gopoo_env._checks import one_of, whole_number
from gopoo_env.engine.event_rows import MOST_PER_STEP
from gopoo_env.engine.record import SEATS
from gopoo_env.games.layout import Layout

MAX_CYCLES = 2**31 - 1


@dataclasses.dataclass(frozen=True)
class Options:
    num_players: int = 2
    reward: str = "win"
    illegal_action: str = "raise"
    max_cycles: int | None = None

    @classmethod
    def parse(cls, given: dict[str, Any]) -> Self:
        defaults = {field.name: field.default for field in dataclasses.fields(cls)}
        for name in given:
            if name not in defaults:
                raise TypeError(f"unknown option {name!r}; the options are {', '.join(defaults)}")
        return cls(**cls.checked(defaults | given))

    @classmethod
    def checked(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Every option, checked and in its plain, hashable form."""
        limit = given["max_cycles"]
        return {
            "num_players": whole_number("num_players", given["num_players"], 2, SEATS),
            "reward": one_of("reward", given["reward"], ("win", "score")),
            "illegal_action": one_of(
                "illegal_action", given["illegal_action"], ("raise", "forfeit")
            ),
            "max_cycles": None
            if limit is None
            else whole_number("max_cycles", limit, 1, MAX_CYCLES),
        }

    def to_dict(self) -> dict[str, Any]:
        """Keyword arguments that any environment accepts, and that JSON can hold."""
        return dict(vars(self))

    def configure(self, state: Any) -> None:
        """Writes the options into a blank record, of the game's own `State`."""
        state["num_players"] = self.num_players
        state["dense"] = self.reward == "score"
        state["max_cycles"] = self.max_cycles or 0

    def fully_observed(self) -> Self:
        return self

    def observed_layout(self) -> Layout:
        """The observation: the full layout, or a prefix of it."""
        raise NotImplementedError

    def state_layout(self) -> Layout:
        """The full layout, followed by what it hides."""
        raise NotImplementedError

    def largest_event_number(self) -> int:
        raise NotImplementedError

    def most_events_between_decisions(self) -> int:
        """A bound on the rows of events that one seat can see. This one is for a single step."""
        return MOST_PER_STEP

    def limits(self) -> dict[str, int]:
        """The values of the layouts' named limits."""
        raise NotImplementedError

    def deck_counts(self) -> list[int]:
        """The deck's copies of each card, if the bots need them."""
        return []

    def par(self) -> float:
        """The win rate of each player when all are equally strong."""
        raise NotImplementedError
