"""Everything that the environments need to know about a game."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gopoo_env._checks import whole_number
from gopoo_env.games.decks import names_in
from gopoo_env.games.layout import Layout
from gopoo_env.games.options import Options
from gopoo_env.games.text.commands import action_named

if TYPE_CHECKING:
    from gopoo_env.engine.jit.compiler import Kernels
    from gopoo_env.games.text.wording import Words


class Event(NamedTuple):
    """One thing that happened in a game. A history is a tuple of these.

    Attributes:
        kind: What happened, such as "draw".
        seat: The seat that did it, if any. Seats are numbered as in the game, not from the
            observer.
        target: The seat to which it was done, if any.
        topic: A category or an action's name, if it concerns one.
        cards: The names of the cards. Those that the observer did not see are left out.
        numbers: Its figures, such as scores.
    """

    kind: str
    seat: int | None = None
    target: int | None = None
    topic: str | None = None
    cards: tuple[str, ...] = ()
    numbers: tuple[int, ...] = ()


def hands_as_dealt(state: Any, card_names: Sequence[str]) -> list[Event]:
    """A "deal" event for each seat's current hand."""
    hands = enumerate(state["hand"][: state["num_players"]])
    return [Event("deal", seat, cards=names_in(hand, card_names)) for seat, hand in hands]


@dataclass(frozen=True, eq=False)
class GameSpec:
    name: str
    title: str
    version: int
    simultaneous: bool  # all seats choose in every step
    options: type[Options]
    dtype: np.dtype
    layout: Layout  # the full observation
    action_names: tuple[str, ...]
    card_names: tuple[str, ...]
    event_kinds: tuple[str, ...]
    event_topics: tuple[str, ...]
    bots: tuple[str, ...]  # the compiled ones, by number: `record.LEVELS`, then the game's own
    play_stats: tuple[str, ...]  # what `count_actions` and `count_outcome` tally
    modules: tuple[ModuleType, ...]  # between them they hold the rules that `contract` declares
    read_deal: Callable[[Any, Any], tuple[bytes, ...]]  # (deal=, options) to a deck for each deal
    write_deal: Callable[[Sequence[bytes]], Any]  # and back
    deal_events: Callable[[Any], list[Event]]  # takes the game's own `State`
    step_events: Callable[[Any, tuple[int, ...], Any], list[Event]]  # before, actions, after
    as_seen: Callable[[Event, int], Event | None]  # the part that one seat sees, if any
    words: type["Words"]  # the text shown to players
    features: ModuleType  # the input of the built-in networks
    match_odds: ModuleType | None = None  # if it has rounds: who wins, given this round

    def rule(self, name: str) -> Any:
        for module in self.modules:
            if hasattr(module, name):
                return getattr(module, name)
        raise NotImplementedError(f"{self.title} supplies no rule named {name}")

    @property
    def observation_size(self) -> int:
        return self.layout.size

    @functools.cached_property
    def kernels(self) -> "Kernels":
        from gopoo_env.engine.jit.compiler import Kernels  # importing Numba is slow

        return Kernels(self)

    def checked_action(self, action: Any) -> int:
        return whole_number("an action", action, 0, len(self.action_names) - 1)

    def action_name(self, action: Any) -> str:
        """Gives the name of an action.

        Args:
            action: The action's number. It must not be in the features' order.

        Returns:
            A name that `parse_action` reads back, such as "draw".
        """
        return self.action_names[self.checked_action(action)]

    def parse_action(self, text: str) -> int:
        """Finds an action by its name.

        Args:
            text: The name. Its case, spacing and punctuation do not matter.

        Returns:
            The action's number.

        Raises:
            ValueError: If the text names no action, or could mean several.
        """
        return action_named(text, self.action_names)

    def illegal_message(
        self, who: str, action: int, legal_bits: int, order: np.ndarray | None = None
    ) -> str:
        """`order` has the game's actions as the caller numbers them, if it does so differently."""

        def number(action: int) -> int:
            return action if order is None else order.tolist().index(action)

        def named(action: int) -> str:
            return f"{number(action)} ({self.action_names[action]})"

        legal = ", ".join(map(named, sorted(actions_in(legal_bits), key=number)))
        return f"{who} may not take action {named(action)} now; legal actions: {legal}"


def actions_in(legal_bits: int) -> list[int]:
    return [action for action in range(legal_bits.bit_length()) if legal_bits >> action & 1]
