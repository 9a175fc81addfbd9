"""Turns an evaluation's games into replays, without asking any agent again."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gopoo_env.agents import Bot
from gopoo_env.agents.runner import SeatedTables
from gopoo_env.arena.matches import Outcomes, outcomes_of
from gopoo_env.arena.moves import Moves
from gopoo_env.arena.seeding import deal_tables
from gopoo_env.games.setup import Setup
from gopoo_env.show.replays.replay import MAX_NAME, Replay

TABLES = 64  # played side by side
CHECKED = ("won", "scores", "truncated", "illegal", "play_stats")


class Playback(NamedTuple):
    """Both tuples have the agent under test first, and then its opponents clockwise."""

    setup: Setup
    seed: int
    names: tuple[str, ...]
    bots: tuple[Bot | None, ...]  # None where the moves were kept instead
    greedy: bool

    def replays(
        self, first_deal: int, moves: Moves, outcomes: Outcomes, games: range
    ) -> Iterator[Replay]:
        """`moves` and `outcomes` start at `first_deal`, and `games` counts from there."""
        players = self.setup.num_players
        names = [self.names[0] + (" (greedy)" if self.greedy else ""), *self.names[1:]]
        names = [name[-MAX_NAME:] or "agent" for name in names]  # of a long path, the end says most
        for first in games[::TABLES]:
            end = min(first + TABLES, games.stop)
            deals, seats = np.divmod(np.arange(first, end), players)
            seated = SeatedTables(self.setup, len(deals), self.bots, keep_games=True)
            deal_tables(seated, self.seed, (first_deal + deals) * players + seats)
            moves.between(first, end).play_on(seated)
            again = outcomes_of(seated, seats)
            if not seated.finished.all() or not all(
                np.array_equal(getattr(again, name), getattr(outcomes, name)[deals, seats])
                for name in CHECKED
            ):
                raise ValueError(
                    "played again, the game does not end as it was counted: "
                    "use the version of gopoo-env that made the report"
                )
            for row, lineup in enumerate(seated.lineup.tolist()):
                yield Replay.of(seated.games[row], [names[place] for place in lineup])
