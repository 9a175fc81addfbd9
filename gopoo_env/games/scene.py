"""What one seat, or the spectator, knows of a game: the input of all text and rendering."""

import functools
import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from gopoo_env.games.decks import names_in
from gopoo_env.games.history import History
from gopoo_env.games.result import Result
from gopoo_env.games.setup import Setup
from gopoo_env.games.spec import Event

if TYPE_CHECKING:
    from gopoo_env.games.game import Game
    from gopoo_env.games.view import View

Cards = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Scene:
    """A seat's scene is made from its `View` alone, so nothing shown from it can leak."""

    setup: Setup
    viewer: int | None  # None is the spectator
    hands: tuple[Cards | None, ...]  # by seat; None where the viewer cannot see
    history: History
    legal_actions: tuple[int, ...]  # the viewer's
    result: Result | None
    fields: dict[str, np.ndarray]  # the viewer's observation; seat 0's for the spectator

    @classmethod
    def of_view(cls, view: "View") -> Self:
        setup, fields = view.setup, view.fields
        hand = names_in(fields["hand"].ravel(), setup.spec.card_names)
        hands = tuple(hand if seat == view.seat else None for seat in range(setup.num_players))
        legal = tuple(view.legal_actions)
        return cls(setup, view.seat, hands, view.history, legal, view.result, fields)

    @classmethod
    def of_game(cls, game: "Game", viewer: int | None = None) -> Self:
        """One seat's scene, or the spectator's, which shows every hand."""
        if viewer is not None:
            return cls.of_view(game.view(viewer))
        setup = game.setup
        seen = [setup.observed.decode(game.observe(seat)[0]) for seat in range(game.num_players)]
        hands = tuple(names_in(fields["hand"].ravel(), setup.spec.card_names) for fields in seen)
        result = game.result() if game.done else None
        return cls(setup, None, hands, game.spectator_history(), (), result, seen[0])

    @functools.cached_property
    def seats(self) -> list[int]:
        """Clockwise from the viewer."""
        count = self.setup.num_players
        return [((self.viewer or 0) + steps) % count for steps in range(count)]

    def of_seat(self, field: str, seat: int) -> np.ndarray:
        """A seat's entry in a field that lists the seats."""
        return self.fields[field][self.seats.index(seat)]

    def flagged(self, field: str) -> int | None:
        """The seat that a one-hot field marks."""
        return next(itertools.compress(self.seats, self.fields[field].tolist()), None)

    def events(self, kind: str) -> list[Event]:
        return [event for event in self.history if event.kind == kind]
