"""Three ways to say what each legal move of a Poopyhead position is worth, for `fitting`."""

from typing import NamedTuple

import numpy as np

from gopoo_env.agents.playout import play_on
from gopoo_env.agents.search.perfect import Perfect
from gopoo_env.engine.record import OUTSIDE, SEATS, SMART, UNCHOSEN, words_of
from gopoo_env.games.features.from_states import compiled
from gopoo_env.games.poopyhead import outlook
from gopoo_env.games.poopyhead.cards import HAND_SIZE, PLAY, PRESS, WAIT
from gopoo_env.games.poopyhead.pile_odds import SCRATCH_TABLES, count_piles
from gopoo_env.training.settings import Settings

# Against perfect play waiting often costs nothing, but a slower player would profit by it.
COST_OF_WAITING = 0.02
COST_OF_WAITING_IN_A_CROWD = 0.003  # where it can pay, but should not be learned from noise
COST_OF_A_PILE = 0.01  # beyond the chance of winning, so that a decided match is still played well


class Worths(NamedTuple):
    """Both are (N, A), by the game's action, and 0 where it is illegal."""

    moves: np.ndarray  # only the differences in a row count
    win_probabilities: np.ndarray


class Teacher:
    def __init__(self, settings: Settings, luck: np.random.Generator) -> None:
        self._settings, self._luck = settings, luck

    def interest(self, tables: np.ndarray, seats: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """The share of such positions that are worth judging."""
        return outlook.interest(masks)

    def judge(self, tables: np.ndarray, seats: np.ndarray, levels: np.ndarray) -> Worths:
        raise NotImplementedError


class Playouts(Teacher):
    """Every legal move is played out with the same luck, by the league's own bots."""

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
        words = words_of(tables)[rows]
        copies = np.frombuffer(words, tables.dtype)
        # The true cards are a fair sample of what this seat cannot see. Only the luck is new.
        luck = self._luck.integers(2**64, size=(len(tables), playouts, 1 + SEATS), dtype=np.uint64)
        luck = luck[positions].reshape(len(rows), -1)
        copies["seed"], streams = luck[:, 0], luck[:, 1:].copy()
        copies["choices"] = UNCHOSEN
        copies["choices"][np.arange(len(rows)), seats[rows]] = np.repeat(moves, playouts)
        bots = np.where(levels == OUTSIDE, SMART, levels).astype(np.int8)[rows]
        won = outlook.win_probabilities(
            copies, seats[rows], lambda: play_on(setup, copies, bots, streams)
        )
        worths = np.zeros(masks.shape, np.float32)
        worths[positions, moves] = won.reshape(-1, playouts).mean(axis=1)
        return worths


class Odds(Teacher):
    """Many quick playouts on sampled deals, by `pile_odds`, where the move matters most."""

    def interest(self, tables: np.ndarray, seats: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """Nearly all that can be gained is in the second half of a round that is not decided."""
        played = tables["played"].sum(axis=1) / (HAND_SIZE * tables["num_players"])
        lateness = np.clip(2 * played - 0.2, 0.15, 1)
        kinds = masks[:, PLAY:PRESS].sum(axis=1)
        stakes = np.ptp(outlook.win_probabilities_by_taker(tables, seats), axis=1)
        return lateness * np.array([0.15, 0.6, 1])[kinds] * np.clip(2 * stakes, 0.1, 1)

    def judge(self, tables: np.ndarray, seats: np.ndarray, levels: np.ndarray) -> Worths:
        setup, chances = self._settings.setup(), outlook.win_probabilities_by_taker(tables, seats)
        odds = np.zeros((len(tables), setup.num_actions, setup.num_players), np.float32)
        scratch = setup.new_states(SCRATCH_TABLES)
        compiled(setup.spec, count_piles)(
            *(words_of(tables), seats, self._settings.playouts),
            *(self._luck.integers(2**64, dtype=np.uint64), scratch, words_of(scratch), odds),
        )
        # Each round's stakes are scaled to 1, which spares the network a multiplication.
        stakes = chances - COST_OF_A_PILE * (np.arange(setup.num_players) == 0)
        stakes = 1 + (stakes - stakes.max(axis=1, keepdims=True)) / np.ptp(stakes, axis=1)[:, None]
        moves = np.einsum("nas,ns->na", odds, stakes, dtype=np.float32, casting="same_kind")
        moves[:, WAIT] -= COST_OF_WAITING_IN_A_CROWD
        masks = setup.observe(tables, np.arange(len(tables)), seats)[1]
        return Worths(moves * masks, np.einsum("nas,ns->na", odds, chances) * masks)


class Solver(Teacher):
    """Exact values. It is quickest when each table's positions come together, in order."""

    def __init__(self, settings: Settings, luck: np.random.Generator) -> None:
        super().__init__(settings, luck)
        self._setup = settings.setup()
        self._perfect = Perfect("perfect", self._setup)

    def judge(self, tables: np.ndarray, seats: np.ndarray, levels: np.ndarray) -> Worths:
        # Moves are judged by the round alone: a match that is decided would teach nothing.
        last_round = tables.copy()
        last_round["piles"], last_round["rounds_left"] = 0, 1
        seen = self._setup.observe(last_round, np.arange(len(tables)), seats)
        safe = np.nan_to_num(self._perfect.action_values(*seen)).astype(np.float32)
        chances = outlook.two_seat_win_probabilities(tables, seats, safe)
        safe[:, WAIT] -= COST_OF_WAITING * seen[1][:, WAIT]
        return Worths(safe, chances)


TEACHERS = {"playouts": Playouts, "odds": Odds, "solver": Solver}  # by method
