"""A seat's events as input for the built-in recurrent networks.

These keep a small hidden state for each *slot*: a category in Go Poo!, a kind of card in Poopyhead.
All slots share one set of weights, so what is learned for one holds for the others.
"""

from typing import NamedTuple

import numpy as np

from gopoo_env.engine.event_rows import COLUMNS
from gopoo_env.games.setup import Setup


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
    width, places, weights = len(slots.channels) * seats, [], []
    owners = np.repeat(np.arange(len(counts)), counts)
    starts = (owners * (1 + slots.number) + rows[:, COLUMNS.index(slots.column)]) * width
    kinds = np.ascontiguousarray(rows[:, COLUMNS.index("kind")])
    for number, channel in enumerate(slots.channels):
        matching = np.flatnonzero(kinds == 1 + setup.spec.event_kinds.index(channel.kind))
        seat = np.maximum(rows[matching, COLUMNS.index(channel.column)] - 1, 0)
        places.append((starts[matching] + number * seats + seat)[seat < seats])
        weights.append(np.full(len(places[-1]), channel.weight, np.float32))
    tallies = np.zeros((len(counts), 1 + slots.number, width), np.float32)
    np.add.at(tallies.reshape(-1), np.concatenate(places), np.concatenate(weights))
    return tallies[:, 1:] + tallies[:, :1]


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
