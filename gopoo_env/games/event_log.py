"""Histories as arrays: one seat's whole history, and the unread events of many envs."""

import functools
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from gopoo_env.engine.event_rows import COLUMNS, IGNORED, MOST_PER_STEP, NONE, seat_column
from gopoo_env.games.setup import Setup
from gopoo_env.games.spec import Event

EVENT_DTYPE = np.int16
PADDING_ENVS = 20


def event_rows(setup: Setup, history: tuple[Event, ...], observer: int) -> np.ndarray:
    """A seat's history as (T, F) rows."""
    rows = bytearray().join([_rows_of(setup, event, observer) for event in history])
    return np.frombuffer(rows, EVENT_DTYPE).reshape(-1, len(COLUMNS))


@functools.lru_cache(maxsize=8192)
def _rows_of(setup: Setup, event: Event, observer: int) -> bytes:
    spec, players = setup.spec, setup.num_players
    rows = [
        (
            1 + spec.event_kinds.index(kind),
            seat_column(NONE if seat is None else seat, observer, players),
            seat_column(NONE if target is None else target, observer, players),
            0 if topic is None else 1 + spec.event_topics.index(topic),
            1 + spec.card_names.index(cards[0]) if cards else 0,
            numbers[0] if numbers else 0,
        )
        for kind, seat, target, topic, cards, numbers in _single_row_events(event)
    ]
    return np.array(rows, EVENT_DTYPE).tobytes()


def _single_row_events(event: Event) -> Iterator[Event]:
    """Splits an event that has several cards, or a number for each seat."""
    if len(event.cards) > 1:
        yield from (event._replace(cards=(card,)) for card in event.cards)
    elif len(event.numbers) > 1:
        if event.seat is not None:
            yield event._replace(numbers=())
        kind = event.kind if event.seat is None else "left"
        yield from (Event(kind, seat, numbers=(n,)) for seat, n in enumerate(event.numbers))
    else:
        yield event


def padded(events: tuple[np.ndarray, np.ndarray], length: int) -> np.ndarray:
    """(N, length, F): each seat's rows, then rows of zeros. Of too many, the latest are kept."""
    rows, counts = events
    owners = np.repeat(np.arange(len(counts)), counts)
    places = np.arange(len(rows)) - (counts.cumsum() - np.minimum(counts, length))[owners]
    fits = places >= 0
    if not fits.all():
        warnings.warn(
            f"More than {length} events came between two decisions, so the earliest were "
            "dropped. Make the env with a larger events=.",
            stacklevel=1,
        )
    window = np.zeros((len(counts), length, rows.shape[1]), rows.dtype)
    window[owners[fits], places[fits]] = rows[fits]
    return window


class EventLog:
    """The unread events of each seat in each env.

    Kernels fill `entries` and `counts` by the rules in `engine.events`. `entries` is replaced
    when it grows, so fetch it for each call.
    """

    def __init__(self, setup: Setup, count: int) -> None:
        self.setup = setup
        self.counts = np.zeros((count, setup.num_players), np.int32)
        self.entries = self._blank(2 * MOST_PER_STEP)

    def start(self, states: np.ndarray, envs: np.ndarray, listening: Any = True) -> None:
        """Restarts these envs' logs with the deals just made.

        `listening`, (len(envs), num_players) bools, leaves out the seats that will never read.
        """
        self.counts[envs] = np.where(listening, 0, IGNORED)
        self.setup.spec.kernels.log_deals(states, _indices(envs), self.entries, self.counts)

    def read(self, envs: np.ndarray, seats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The unread rows of each (env, seat) pair, concatenated, and how many each has."""
        envs, seats = _indices(envs), _indices(seats)
        if envs.shape != seats.shape:
            raise ValueError(f"give a seat for each of {len(envs)} envs, not {len(seats)}")
        kernels, counts = self.setup.spec.kernels, np.empty(len(envs), np.int64)
        total = kernels.count_events(self.entries, self.counts, envs, seats, counts)
        if total < 0:
            raise RuntimeError("these events were not kept: the seat was left out, or the log full")
        rows = np.empty((total, len(COLUMNS)), EVENT_DTYPE)
        kernels.read_events(self.entries, envs, seats, counts, rows)
        return rows, counts

    def take(self, envs: np.ndarray, seats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Like `read`, and marks those rows as read."""
        events = self.read(envs, seats)
        self.counts[envs, seats] = 0
        return events

    def for_kernels(self) -> tuple[np.ndarray, np.ndarray, int]:
        """The arrays, with room for a step, and an env's index, which the kernel replaces."""
        self.make_room()
        return self.entries, self.counts, 0

    def make_room(self) -> None:
        """Grows, if needed, so that one more step fits in every env."""
        most = int(self.counts.max())
        if most > len(self.entries):
            raise RuntimeError("events were lost: an env was stepped without room in its log")
        if most + MOST_PER_STEP > len(self.entries):
            grown = self._blank(2 * len(self.entries))
            grown[:most] = self.entries[:most]
            self.entries = grown

    def _blank(self, positions: int) -> np.ndarray:
        """Position-major: most seats have few unread rows, and those then lie close together.

        The padding keeps one env's positions from mapping to the same set of the CPU's cache.
        """
        num_envs, players = self.counts.shape
        return np.zeros((positions, num_envs + PADDING_ENVS, players), np.int32)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"entries": self.entries[: max(self.counts.max(), 0)]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.setup, self.counts, used = state["setup"], state["counts"].copy(), state["entries"]
        self.entries = self._blank(len(used) + 2 * MOST_PER_STEP)
        self.entries[: len(used)] = used


def _indices(values: Any) -> np.ndarray:
    return np.asarray(values, np.int64)
