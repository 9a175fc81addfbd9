"""Who sits where: the learner against itself, its past and other agents."""

from collections.abc import Mapping

import numpy as np

from gopoo_env.agents.interface import Agent, Needs
from gopoo_env.agents.spec import AgentLike, AgentSpec
from gopoo_env.engine.record import SEATS
from gopoo_env.training.settings import PAST, SELF, Settings, label

LEARNER, EMPTY, EXPLOITER = -1, -2, -3
SMALLEST_SHARE = 0.25  # of one env, which is the least that an opponent can be given


class League:
    """Each env has one opponent from `settings.league` for the whole run, in all other seats.

    An exploiter instead has one seat among copies of the learner, as a best response would.
    """

    def __init__(self, settings: Settings, sources: Mapping[str, AgentLike] | None = None) -> None:
        """`sources` has what to load in place of a name, in a resumed run or on a Ray actor."""
        self.names = [label(agent) for agent in settings.opponents]
        self.specs = {
            name: AgentSpec.parse((sources or {}).get(name, agent))
            for name, agent in zip(self.names, settings.league, strict=False)
            if name not in (SELF, PAST)
        }
        self.agents: dict[tuple[str, int], Agent] = {  # by name and number of players
            (name, size): spec.load(settings.setup(size))
            for name, spec in self.specs.items()
            for size in settings.player_counts
        }
        sizes, envs = np.array(settings.player_counts), np.arange(settings.tables)
        # By env: an index into `names`, the number of players, and the learner's seat.
        self.opponent = np.repeat(np.arange(len(self.names)), self._apportioned(settings))
        self.size = sizes[envs % len(sizes)]
        self.learner_seat = envs // len(sizes) % self.size
        # By env and seat: LEARNER, EXPLOITER, EMPTY, or an index into `names`.
        self.seating = np.repeat(self.opponent[:, None], SEATS, axis=1)
        self.seating[envs, self.learner_seat] = LEARNER
        if SELF in self.names:
            self.seating[self.opponent == self.names.index(SELF)] = LEARNER
        if settings.exploiter:
            theirs = envs[self.opponent == len(settings.league)]
            size = self.size[theirs]
            steps = 1 + theirs // len(sizes) // size % (size - 1)
            self.seating[theirs] = LEARNER
            self.seating[theirs, (self.learner_seat[theirs] + steps) % size] = EXPLOITER
        self.seating[np.arange(SEATS) >= self.size[:, None]] = EMPTY

    def needs(self, name: str) -> Needs:
        """Of an opponent. The trainer plays its own networks, so those need nothing."""
        agent = self.agents.get((name, int(self.size[0])))
        return agent.needs if agent else Needs()

    def part(self, number: int, count: int) -> np.ndarray:
        """The envs of one of `count` collectors, each of which meets every opponent."""
        groups = [np.flatnonzero(self.opponent == n) for n in range(len(self.names))]
        parts = [
            np.array_split(group, count)[(number + n) % count] for n, group in enumerate(groups)
        ]
        return np.concatenate(parts)

    def _apportioned(self, settings: Settings) -> np.ndarray:
        shares = np.array(list(settings.opponents.values()))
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
