"""The moves that agents made, a byte each: with the seed, enough to play their games again."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from gopoo_env.agents.runner import SeatedTables
from gopoo_env.games.setup import Setup

ACTION_BITS = 5


class Moves(NamedTuple):
    """Of consecutive games. The compiled bots' are left out, as the seed fixes them."""

    codes: np.ndarray  # seat << ACTION_BITS | action, game after game
    counts: np.ndarray  # by game

    @classmethod
    def joined(cls, blocks: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*blocks, strict=True)))

    def between(self, first: int, end: int) -> "Moves":
        counts, start = self.counts[first:end], self.counts[:first].sum()
        return Moves(self.codes[start : start + counts.sum()], counts)

    def play_on(self, seated: SeatedTables) -> None:
        """Plays the games out, on fresh tables where the caller has every seat but the bots'."""
        starts = np.cumsum(self.counts) - self.counts
        seated.run()
        for turn in range(self.counts.max()):
            which = np.flatnonzero((self.counts > turn) & ~seated.finished)
            codes = self.codes[starts[which] + turn].astype(np.int64)
            seated.choose(which, *np.divmod(codes, 1 << ACTION_BITS))
            seated.run()


class LoggedTables(SeatedTables):
    """Notes every move that is made outside compiled code."""

    def __init__(self, setup: Setup, count: int, agents: Sequence[Any]) -> None:
        super().__init__(setup, count, agents)
        self._chosen = [(np.zeros(0, np.int64),) * 3]

    def choose(self, which: np.ndarray, seats: np.ndarray, actions: np.ndarray) -> None:
        self._chosen.append((which, seats, actions))
        super().choose(which, seats, actions)

    def moves(self) -> Moves:
        which, seats, actions = map(np.concatenate, zip(*self._chosen, strict=True))
        by_game = np.argsort(which.astype(np.uint16), kind="stable")  # 16 bits get a radix sort
        codes = (seats << ACTION_BITS | actions).astype(np.uint8)
        return Moves(
            codes[by_game], np.bincount(which, minlength=len(self.tables)).astype(np.int32)
        )
