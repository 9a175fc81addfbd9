"""What a seat sees now, as OpenSpiel's observation string and tensor."""

from typing import Any

import numpy as np

from gopoo_env._checks import whole_number
from gopoo_env.games.layout import Layout
from gopoo_env.games.setup import Setup
from gopoo_env.openspiel.node import ADAPTERS, Node


class Observer:
    """Our observation, or its public or private fields. At a chance node it is the last step's."""

    def __init__(self, setup: Setup, public: bool, private: bool) -> None:
        whole, secrets = setup.observed.layout, ADAPTERS[setup.spec.name].PRIVATE_FIELDS
        layout = Layout(*(f for f in whole.fields if (private if f.name in secrets else public)))
        self._setup, self._private = setup, private
        self._entries = np.r_[tuple(whole.slices[name] for name in layout.slices)]
        self.tensor = np.zeros(layout.size, np.float32)
        self.dict = {name: np.atleast_1d(part) for name, part in layout.split(self.tensor).items()}

    def set_from(self, state: Any, player: int) -> None:
        self.tensor[:] = self._observation(state.node, player)[self._entries]

    def string_from(self, state: Any, player: int) -> str:
        fields = self._setup.observed.decode(self._observation(state.node, player))
        return "\n".join(f"{name} {fields[name].tolist()}" for name in self.dict)

    def _observation(self, node: Node, player: int) -> np.ndarray:
        # An observation counts seats from the observer, but the public one is the same for all.
        return observe(node, player if self._private else 0)[0]


def observe(node: Node, seat: int, full: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """A seat's observation and mask; zeros before the first deal is complete."""
    setup, seats = node.setup, np.array([checked_seat(node, seat)])
    if node.last_complete is None:
        return np.zeros(setup.observed.size, np.float32), np.zeros(setup.num_actions, np.int8)
    vectors, masks = setup.observe(node.last_complete.states, np.zeros(1, np.int64), seats, full)
    return vectors[0], masks[0]


def checked_seat(node: Node, seat: int) -> int:
    return whole_number("player", seat, 0, node.setup.num_players - 1)
