"""Who sits where: the learner against itself, its past and other agents."""

from typing import Any

import numpy as np

from gopoo_env.agents import agent_for, keeps_state, reads_views
from gopoo_env.engine.record import SEATS
from gopoo_env.training.settings import PAST, SELF, Settings, label

LEARNER, EMPTY = -1, -2
SMALLEST_SHARE = 0.25  # of one table, which is the least that an opponent can be given


class League:
    """Each table has one opponent from `settings.league` for the whole run, in all other seats."""

    def __init__(self, settings: Settings, sources: dict[str, Any] | None = None) -> None:
        """`sources` has what to load in place of a name: see `pins`, and `actors`."""
        self.names = [label(agent) for agent in settings.league]
        self.agents: dict[tuple[str, int], Any] = {  # by name and table size
            (name, size): agent_for((sources or {}).get(name, agent), settings.setup(size), 0)
            for name, agent in zip(self.names, settings.league, strict=True)
            if name not in (SELF, PAST)
            for size in settings.table_sizes
        }
        sizes, tables = np.array(settings.table_sizes), np.arange(settings.tables)
        self.opponent = np.repeat(np.arange(len(self.names)), self._apportioned(settings))
        self.size = sizes[tables % len(sizes)]
        self.learner_seat = tables // len(sizes) % self.size
        # Who plays each (table, seat): LEARNER, EMPTY, or an index into `names`.
        self.seating = np.repeat(self.opponent[:, None], SEATS, axis=1)
        self.seating[tables, self.learner_seat] = LEARNER
        if SELF in self.names:
            self.seating[self.opponent == self.names.index(SELF)] = LEARNER
        self.seating[np.arange(SEATS) >= self.size[:, None]] = EMPTY

    def remembers(self, name: str) -> bool:
        """Whether that opponent has a memory, which the quickest tables do not keep."""
        agents = [agent for (named, _), agent in self.agents.items() if named == name]
        return any(reads_views(agent) or keeps_state(agent) for agent in agents)

    def part(self, number: int, count: int) -> np.ndarray:
        """The tables of one of `count` collectors, each of which meets every opponent."""
        groups = [np.flatnonzero(self.opponent == n) for n in range(len(self.names))]
        parts = [
            np.array_split(group, count)[(number + n) % count] for n, group in enumerate(groups)
        ]
        return np.concatenate(parts)

    def _apportioned(self, settings: Settings) -> np.ndarray:
        shares = np.array(list(settings.league.values()))
        exact = shares / shares.sum() * settings.tables
        if exact.min() < SMALLEST_SHARE or len(shares) > settings.tables:
            raise ValueError(
                f"the share of {self.names[exact.argmin()]} is too small for {settings.tables:,} "
                f"tables: raise it, or use {np.ceil(shares.sum() / shares.min()):,.0f} tables"
            )
        counts = np.maximum(exact.astype(np.int64), 1)
        while (spare := settings.tables - counts.sum()) > 0:
            counts[np.argmax(exact - counts)] += 1
        for _ in range(-spare):
            counts[np.argmax(counts)] -= 1
        return counts
