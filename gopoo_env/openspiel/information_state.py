"""All that a seat has seen, as OpenSpiel's information-state string and tensor.

The tensor's history is a sequence of tokens. It has room for the longest game that the options
allow, so it never overflows. One-hot rows for so long a game would take over half a million
entries, so tokens are packed into the 24 bits that a float32 holds exactly.
"""

import functools
import math
from typing import Any

import numpy as np

from gopoo_env.games.layout import Field, Layout
from gopoo_env.games.setup import Setup
from gopoo_env.games.spec import Event
from gopoo_env.openspiel.node import ADAPTERS, Node
from gopoo_env.openspiel.observer import checked_seat, observe

BASE, TOKENS_PER_ENTRY = 64, 4
PLACE_VALUES = float(BASE) ** -np.arange(1, 1 + TOKENS_PER_ENTRY)
LARGEST_TENSOR = 2**16


def tensor_layout(setup: Setup) -> Layout | None:
    """None if games may be too long for a tensor of a usable size."""
    entries = math.ceil(ADAPTERS[setup.spec.name].most_tokens(setup) / TOKENS_PER_ENTRY)
    layout = Layout(
        Field("seat", (setup.num_players,), "the observer's seat, one-hot"),
        Field("observation", (setup.observed.size,), "the observation tensor"),
        Field("scores", (setup.num_players,), "the final scores, which hidden cards can change"),
        Field("history", (entries,), "the tokens from the oldest on, as digits after the point"),
    )
    return layout if layout.size <= LARGEST_TENSOR else None


class InformationStateObserver:
    """Two states give a seat the same tensor exactly when they give it the same string."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._adapter = setup, ADAPTERS[setup.spec.name]
        self.token_names = ("", *self._adapter.token_names(setup))  # 0 is padding
        self._numbers = {name: number for number, name in enumerate(self.token_names)}
        self.tensor: np.ndarray | None = None
        self.dict: dict[str, np.ndarray] = {}
        if layout := tensor_layout(setup):
            self.tensor = np.zeros(layout.size, np.float32)
            self.dict = layout.split(self.tensor)

    def set_from(self, state: Any, player: int) -> None:
        if self.tensor is None:
            raise ValueError(
                f"with these parameters an information-state tensor would need over "
                f"{LARGEST_TENSOR:,} entries: set a lower max_cycles, or use observation_tensor"
            )
        node, setup, fields = state.node, self._setup, self.dict
        seat = checked_seat(node, player)
        seen = node.history(seat)
        tokens = [token for event in seen for token in self._adapter.tokens(setup, event)]
        tokens += _pending_choice(node, seat)
        tokens += [""] * (-len(tokens) % TOKENS_PER_ENTRY)
        digits = np.reshape([self._numbers[token] for token in tokens], (-1, TOKENS_PER_ENTRY))

        self.tensor[:] = 0
        fields["seat"][seat] = 1
        fields["observation"][:] = observe(node, seat)[0]
        if seen and seen[-1].kind == "end":
            fields["scores"][:] = seen[-1].numbers
            fields["scores"] /= max(setup.options.largest_event_number(), 1)
        fields["history"][: len(digits)] = digits @ PLACE_VALUES

    def string_from(self, state: Any, player: int) -> str:
        node: Node = state.node
        seat = checked_seat(node, player)
        chosen = [f"chose {name}" for name in _pending_choice(node, seat)]
        return "\n".join([f"seat {seat}", *map(line_for, node.history(seat)), *chosen])


@functools.lru_cache(maxsize=2**14)
def line_for(event: Event) -> str:
    kind, seat, target, topic, cards, numbers = event
    parts = kind, seat, target, topic, *cards, *numbers
    return " ".join(str(part) for part in parts if part is not None)


def _pending_choice(node: Node, seat: int) -> list[str]:
    """At a chance node the step has no events yet, but a seat remembers what it has just chosen."""
    if node.record or not node.parent:
        return []
    chosen = zip(node.parent.to_move, node.actions, strict=True)
    return [node.setup.spec.action_name(action) for mover, action in chosen if mover == seat]
