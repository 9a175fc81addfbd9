"""A seat's events as input for the built-in recurrent networks.

These keep a small hidden state for each *slot*: a category in Go Poo!, a kind of card in Poopyhead.
All slots share one set of weights, so what is learned for one holds for the others.
"""

import functools
from typing import NamedTuple

import numpy as np

from gopoo_env.engine.event_rows import COLUMNS
from gopoo_env.engine.kernels import Floats1, Floats3, Int, Ints1, Ints2, Shorts2
from gopoo_env.games.features.from_states import compiled
from gopoo_env.games.setup import Setup
from gopoo_env.games.spec import GameSpec

KIND = COLUMNS.index("kind")


class Channel(NamedTuple):
    """Events of one kind, counted by the seat in one of their columns."""

    kind: str
    column: str = "seat"
    weight: float = 1.0


class Slots(NamedTuple):
    """A game's `features.SLOTS`. Weights files depend on it, as on its features."""

    number: int
    column: str  # the event column that gives the slot; if it is 0, every slot gets the event
    channels: tuple[Channel, ...]
    fields: tuple[str, ...]  # of the observation, each beginning with an entry for every slot
    first_action: int  # from here on, one action per slot: `Features.actions` gives their order


def tally_events(setup: Setup, rows: np.ndarray, counts: np.ndarray, seats: int) -> np.ndarray:
    """(N, slots, channels x seats) float32: counts of the new events of N positions."""
    slots: Slots = setup.spec.features.SLOTS
    channels, weights = _channels_of(setup.spec)
    tallies = np.zeros((len(counts), slots.number, len(channels) * seats), np.float32)
    compiled(setup.spec, add_events)(
        *(np.asarray(rows, np.int16).reshape(-1, len(COLUMNS)), np.asarray(counts, np.int64)),
        *(COLUMNS.index(slots.column), channels, weights, tallies),
    )
    return tallies


@functools.cache
def _channels_of(spec: GameSpec) -> tuple[np.ndarray, np.ndarray]:
    """The channels and their weights, as `add_events` takes them."""
    channels = spec.features.SLOTS.channels
    numbers = [(1 + spec.event_kinds.index(c.kind), COLUMNS.index(c.column)) for c in channels]
    return np.array(numbers, np.int64), np.array([c.weight for c in channels], np.float32)


def add_events(
    rows: Shorts2, counts: Ints1, column: Int, channels: Ints2, weights: Floats1, tallies: Floats3
) -> None:
    """Compiled. A channel is a kind of event and its seat's column. Users may supply the rows."""
    slots, seats, end = tallies.shape[1], tallies.shape[2] // len(channels), 0
    for position, count in enumerate(counts):
        end += max(count, 0)
        for at in range(end - count, min(end, len(rows))):
            slot = rows[at, column]
            for channel in range(len(channels)):
                seat = max(rows[at, channels[channel, 1]] - 1, 0)
                if rows[at, KIND] == channels[channel, 0] and seat < seats:
                    for each in range(max(slot - 1, 0), min(slot or slots, slots)):
                        tallies[position, each, channel * seats + seat] += weights[channel]


def slot_entries(setup: Setup) -> np.ndarray:
    """(slots, fields): where in the observation each slot's own entries are."""
    slots: Slots = setup.spec.features.SLOTS
    starts = np.array([setup.full.layout.start(name) for name in slots.fields])
    return starts + np.arange(slots.number)[:, None]


def slot_inputs(setup: Setup, observations: np.ndarray) -> np.ndarray:
    """(N, slots, fields): each slot's entries of the observation, unscaled and then halved."""
    entries = slot_entries(setup)
    return observations[:, entries] * (setup.full.limits[entries] / 2)


def slot_order(setup: Setup, actions: np.ndarray) -> np.ndarray:
    """(N, slots): the canonical order of the slots, given the (N, A) `Features.actions`."""
    slots: Slots = setup.spec.features.SLOTS
    return actions[:, slots.first_action : slots.first_action + slots.number] - slots.first_action
