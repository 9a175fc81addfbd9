"""Two ways to say what each legal move of a Poopyhead position is worth, for `fitting`."""

from typing import Any, NamedTuple

import numpy as np

from gopoo_env.agents.perfect import Perfect
from gopoo_env.agents.playout import play_on
from gopoo_env.engine.record import OUTSIDE, SEATS, SMART, UNCHOSEN
from gopoo_env.games.poopyhead.cards import WAIT
from gopoo_env.training.settings import Settings

# Against perfect play waiting often costs nothing, but a slower player would profit by it.
COST_OF_WAITING = 0.02


class Worths(NamedTuple):
    """Both are (N, A), by the game's action, and 0 where it is illegal."""

    moves: np.ndarray  # only the differences in a row count
    win_chances: np.ndarray


class Playouts:
    """Every legal move is played out with the same luck, by the compiled bots."""

    def __init__(self, settings: Settings, luck: np.random.Generator) -> None:
        self._settings, self._luck = settings, luck

    def judge(self, tables: np.ndarray, seats: np.ndarray, levels: np.ndarray) -> Worths:
        worths = np.zeros((len(tables), self._settings.setup().num_actions), np.float32)
        for size in self._settings.table_sizes:
            rows = np.flatnonzero(tables["num_players"] == size)
            if len(rows):
                worths[rows] = self._play_out(size, tables[rows], seats[rows], levels[rows, :size])
        return Worths(worths, worths)

    def _play_out(
        self, size: int, tables: np.ndarray, seats: np.ndarray, levels: np.ndarray
    ) -> np.ndarray:
        setup, playouts = self._settings.setup(size), self._settings.playouts
        masks = setup.observe(tables, np.arange(len(tables)), seats)[1]
        positions, moves = np.nonzero(masks)
        rows = np.repeat(positions, playouts)
        words = np.frombuffer(tables, np.int64).reshape(len(tables), -1)[rows]
        copies = np.frombuffer(words, tables.dtype)
        # The true cards are a fair sample of what this seat cannot see. Only the luck is new.
        luck = self._luck.integers(2**64, size=(len(tables), playouts, 1 + SEATS), dtype=np.uint64)
        luck = luck[positions].reshape(len(rows), -1)
        copies["seed"], streams = luck[:, 0], luck[:, 1:].copy()
        copies["choices"] = UNCHOSEN
        copies["choices"][np.arange(len(rows)), seats[rows]] = np.repeat(moves, playouts)
        bots = np.where(levels == OUTSIDE, SMART, levels).astype(np.int8)[rows]
        outlook: Any = setup.spec.outlook
        won = outlook.win_chances(
            copies, seats[rows], lambda: play_on(setup, copies, bots, streams)
        )
        worths = np.zeros(masks.shape, np.float32)
        worths[positions, moves] = won.reshape(-1, playouts).mean(axis=1)
        return worths


class Solver:
    """Exact values. It is quickest when each table's positions come together, in order."""

    def __init__(self, settings: Settings) -> None:
        self._setup = settings.setup()
        self._perfect = Perfect("perfect", self._setup)

    def judge(self, tables: np.ndarray, seats: np.ndarray, levels: np.ndarray) -> Worths:
        # Moves are judged by the round alone: a match that is decided would teach nothing.
        last_round, outlook = tables.copy(), self._setup.spec.outlook
        last_round["piles"], last_round["rounds_left"] = 0, 1
        seen = self._setup.observe(last_round, np.arange(len(tables)), seats)
        safe = np.nan_to_num(self._perfect.action_values(*seen)).astype(np.float32)
        assert outlook is not None
        win_chances = outlook.duel_chances(tables, seats, safe)
        safe[:, WAIT] -= COST_OF_WAITING * seen[1][:, WAIT]
        return Worths(safe, win_chances)
