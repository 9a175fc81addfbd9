"""What each game supplies to OpenSpiel, beyond its rules."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from gopoo_env.games.history import History, apply_deal
from gopoo_env.games.setup import Setup

Weights = Mapping[int, int]  # the outcomes of a chance node, each with its number of ways
Numbers = tuple[int, ...]


class Adapter(Protocol):
    """A module with these functions. A `record` is a state record, as bytes."""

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

    def replay(
        self, state: Any, setup: Setup, seat: int, seen: History, rng: np.random.Generator
    ) -> None:
        """Plays a random history in which `seat` sees these events, on a new OpenSpiel state."""


def first_record(setup: Setup, deck: Numbers) -> bytes:
    states = setup.new_states(1)
    setup.spec.kernels.start_one(states, np.uint64(0))
    apply_deal(setup, states, bytes(deck))
    return states.tobytes()


def cards_left(copies: list[int], dealt: Numbers) -> dict[int, int]:
    left = copies.copy()
    for card in dealt:
        left[card] -= 1
    return {card: count for card, count in enumerate(left) if count}
