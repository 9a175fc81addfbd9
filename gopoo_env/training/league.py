"""Who sits where: the learner against itself, its past and the bots."""

from typing import Any

import numpy as np

from gopoo_env.agents import agent_for, reads_views
from gopoo_env.training.settings import Settings

SELF, PAST = "self", "past"
LEARNER = -1


class League:
    """Each table has one opponent from `settings.league` for the whole run, in all other seats."""

    def __init__(self, settings: Settings, sent: dict[str, Any] | None = None) -> None:
        """`sent` holds agents that came from another machine, whose files are not here."""
        setup, players = settings.setup(), settings.players
        self.names = list(settings.league)
        self.agents: dict[str, Any] = {
            name: agent_for((sent or {}).get(name, name), setup)
            for name in self.names
            if name not in (SELF, PAST)
        }
        for name, agent in self.agents.items():
            if reads_views(agent):
                raise ValueError(f"{name} reads histories, which the trainer's tables do not keep")

        shares = np.cumsum(list(settings.league.values()))
        tables = np.arange(settings.tables)
        self.opponent = np.searchsorted(shares, (tables + 0.5) / settings.tables * shares[-1])
        self.learner_seat = tables % players
        # Who plays each (table, seat): LEARNER, or an index into `names`.
        self.seating = np.repeat(self.opponent[:, None], players, axis=1)
        self.seating[tables, self.learner_seat] = LEARNER
        if SELF in self.names:
            self.seating[self.opponent == self.names.index(SELF)] = LEARNER
