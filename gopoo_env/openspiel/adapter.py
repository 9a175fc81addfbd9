"""What each game supplies to OpenSpiel, beyond its rules."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from gopoo_env.games.history import History, apply_deal
from gopoo_env.games.setup import Setup
from gopoo_env.games.spec import Event

Weights = Mapping[int, int]  # the outcomes of a chance node, each with its number of ways
Numbers = tuple[int, ...]


class Adapter(Protocol):
    """A module with these functions. A `record` is a state record, as bytes."""

    PRIVATE_FIELDS: tuple[str, ...]  # of the observation; the others are public

    def resolve(
        self, setup: Setup, record: bytes | None, actions: Numbers, outcomes: Numbers
    ) -> bytes | Weights:
        """The record after a step, or the next chance node's weights if it needs more outcomes.

        The first deal is a step with no record and no actions.
        """

    def outcome_names(self, setup: Setup) -> tuple[str, ...]: ...

    def longest_game(self, setup: Setup) -> tuple[int, int]:
        """The most steps, and the most chance nodes."""

    def points_range(self, setup: Setup) -> tuple[int, int]:
        """Bounds on a return under reward="score"."""

    def token_names(self, setup: Setup) -> tuple[str, ...]:
        """The information-state tensor's vocabulary: at most 63 names, the actions among them."""

    def tokens(self, setup: Setup, event: Event) -> tuple[str, ...]:
        """What a seat learns from an event as it saw it, beyond what the earlier ones imply."""

    def most_tokens(self, setup: Setup) -> int:
        """A bound on one seat's tokens in a game."""

    def replay(
        self, state: Any, setup: Setup, seat: int, seen: History, rng: np.random.Generator
    ) -> None:
        """Plays a random history in which `seat` sees these events, on a new OpenSpiel state."""


def first_record(setup: Setup, deck: Numbers) -> bytes:
    record = bytearray(setup.blank)
    setup.spec.kernels.start_one(record, np.uint64(0))
    apply_deal(setup, record, bytes(deck))
    return bytes(record)


def cards_left(copies: list[int], dealt: Numbers) -> dict[int, int]:
    left = copies.copy()
    for card in dealt:
        left[card] -= 1
    return {card: count for card, count in enumerate(left) if count}
