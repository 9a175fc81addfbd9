"""What a seat sees, as OpenSpiel's strings and tensors."""

import functools
from typing import Any

import numpy as np

from gopoo_env._checks import whole_number
from gopoo_env.games.setup import Setup
from gopoo_env.games.spec import Event
from gopoo_env.openspiel.node import Node


class Observer:
    """Our observation, with its fields by name. At a chance node it is the last step's."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.tensor = np.zeros(setup.observed.size, np.float32)
        fields = setup.observed.layout.split(self.tensor)
        self.dict = {name: np.atleast_1d(values) for name, values in fields.items()}

    def set_from(self, state: Any, player: int) -> None:
        self.tensor[:] = observe(state.node, player)[0]

    def string_from(self, state: Any, player: int) -> str:
        fields = self._setup.observed.decode(observe(state.node, player)[0])
        return "\n".join(f"{name} {values.tolist()}" for name, values in fields.items())


class InformationStateObserver:
    """The information state: a line for each event that the seat has seen. It has no tensor."""

    def __init__(self) -> None:
        self.tensor = None
        self.dict: dict[str, np.ndarray] = {}

    def set_from(self, state: Any, player: int) -> None:
        raise ValueError("an information state has a string but no tensor: use observation_tensor")

    def string_from(self, state: Any, player: int) -> str:
        node: Node = state.node
        lines = [f"seat {_checked_seat(node, player)}", *map(line_for, node.history(player))]
        if node.parent and not node.record:  # the seat remembers what it has just chosen
            chosen = dict(zip(node.parent.to_move, node.actions, strict=True))
            lines += (
                [f"chose {node.setup.spec.action_name(chosen[player])}"] if player in chosen else []
            )
        return "\n".join(lines)


def observe(node: Node, seat: int, full: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """A seat's observation and mask; zeros before the first deal is complete."""
    setup, seats = node.setup, np.array([_checked_seat(node, seat)])
    if node.last_complete is None:
        return np.zeros(setup.observed.size, np.float32), np.zeros(setup.num_actions, np.int8)
    vectors, masks = setup.observe(node.last_complete.states, np.zeros(1, np.int64), seats, full)
    return vectors[0], masks[0]


@functools.lru_cache(maxsize=2**14)
def line_for(event: Event) -> str:
    kind, seat, target, topic, cards, numbers = event
    parts = kind, seat, target, topic, *cards, *numbers
    return " ".join(str(part) for part in parts if part is not None)


def _checked_seat(node: Node, seat: int) -> int:
    return whole_number("player", seat, 0, node.setup.num_players - 1)
