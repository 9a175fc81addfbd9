"""Turns an evaluation's games into replays, without asking any agent again."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gopoo_env.agents.runner import Runner
from gopoo_env.agents.spec import load
from gopoo_env.arena.matches import SEAT_SHIFT, Moves, Outcomes, outcomes_of, start_games
from gopoo_env.games.setup import Setup
from gopoo_env.show.replays.recording import ENVS_AT_ONCE, recorded_name
from gopoo_env.show.replays.replay import Replay

CHECKED = ("won", "scores", "truncated", "illegal", "play_stats")


class Playback(NamedTuple):
    """Both tuples have the agent under test first, and then its opponents clockwise."""

    setup: Setup
    seed: int
    names: tuple[str, ...]
    bots: tuple[int | None, ...]  # compiled bots' numbers; None where the moves were kept
    greedy: bool

    def replays(
        self, first_deal: int, moves: Moves, outcomes: Outcomes, games: range
    ) -> Iterator[Replay]:
        """`moves` and `outcomes` start at `first_deal`, and `games` counts from there."""
        setup, players = self.setup, self.setup.num_players
        bots = [None if n is None else load(setup.spec.bots[n], setup) for n in self.bots]
        names = [self.names[0] + (" (greedy)" if self.greedy else ""), *self.names[1:]]
        names = list(map(recorded_name, names))
        for first in games[::ENVS_AT_ONCE]:
            end = min(first + ENVS_AT_ONCE, games.stop)
            deals, seats = np.divmod(np.arange(first, end), players)
            runner = Runner(setup, len(deals), bots, keep_games=True)
            start_games(runner, self.seed, (first_deal + deals) * players + seats)
            _play_moves(runner, moves.between(first, end))
            again = outcomes_of(runner, seats)
            if not runner.finished.all() or not all(
                np.array_equal(getattr(again, name), getattr(outcomes, name)[deals, seats])
                for name in CHECKED
            ):
                raise ValueError(
                    "played again, the game does not end as it was counted: "
                    "use the version of gopoo-env that made the report"
                )
            for env, seat in enumerate(seats.tolist()):
                yield Replay.of(runner.games[env], names[-seat:] + names[:-seat])


def _play_moves(runner: Runner, moves: Moves) -> None:
    """Replays the recorded moves. Every seat that is not a bot's must be the runner's `CALLER`."""
    starts = np.cumsum(moves.counts) - moves.counts
    runner.run()
    for turn in range(moves.counts.max()):
        envs = np.flatnonzero((moves.counts > turn) & ~runner.finished)
        codes = moves.codes[starts[envs] + turn].astype(np.int64)
        runner.choose(envs, *np.divmod(codes, 1 << SEAT_SHIFT))
        runner.run()
