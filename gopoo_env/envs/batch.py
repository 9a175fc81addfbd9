"""The batch environment: many tables, every seat played by the caller."""

from typing import Any, NamedTuple

import numpy as np

from gopoo_env._checks import as_array, flag, one_of, whole_number, whole_numbers
from gopoo_env.engine.record import RANDOM, SEATS
from gopoo_env.envs.common import checked_num_envs, not_reset, table_seeds
from gopoo_env.envs.spares import Spares
from gopoo_env.envs.threads import MAX_THREADS, Crew
from gopoo_env.games.event_log import EventLog
from gopoo_env.games.game import warn_of_forfeit
from gopoo_env.games.setup import Setup

MANY_RANDOM_ACTIONS = 16_384  # fewer are chosen sooner than they are shared among threads


class BatchStep(NamedTuple):
    """N tables with M movers each. A table that finished already shows its next game."""

    observation: np.ndarray  # (N, M, D) float32
    action_mask: np.ndarray  # (N, M, A) int8
    seat: np.ndarray  # (N, M) whose they are
    reward: np.ndarray  # (N, num_players) float32, by seat
    terminated: np.ndarray  # (N,) bool
    truncated: np.ndarray  # (N,) bool
    scores: np.ndarray  # (N, num_players), where a table finished
    winners: np.ndarray  # (N, num_players) bool, likewise
    illegal_action: np.ndarray  # (N, num_players) bool: who forfeited
    final_observation: np.ndarray  # (K, num_players, D) of the K tables that finished, in order


class BatchEnv:
    """Table i plays the game of `seed + i`, and then the games that follow from it.

    With `copy=False` each step overwrites the last one's observation, mask and seat.

    >>> from gopoo_env import gopoo_v0
    >>> batch = gopoo_v0.batch_env(8, seed=0)
    >>> batch.reset().action_mask.shape
    (8, 1, 25)
    >>> batch.step(batch.bot_actions("smart")).reward.shape
    (8, 2)
    """

    _log: EventLog | None = None

    def __init__(
        self,
        setup: Setup,
        num_envs: int,
        seed: Any = None,
        threads: int = 1,
        copy: bool = True,
        events: bool = False,
    ) -> None:
        self.setup = setup
        self.num_envs = count = checked_num_envs(num_envs)
        self.num_players = setup.num_players
        self._crew = Crew(whole_number("threads", threads, 1, MAX_THREADS))
        self._copy = flag("copy", copy)
        self._first_seeds = table_seeds(seed, count)
        self._dealt = False
        # Records are kept as plain words, which NumPy copies far faster than structures.
        self._words = setup.new_tables(count).view(np.int64).reshape(count, -1)
        self._finished_words = np.zeros(self._words.shape, np.int64)
        self._streams = np.zeros((count, SEATS), np.uint64)
        # Copies of two fields, so that checking actions need not touch every record.
        self._legal = np.zeros((count, setup.movers), np.int32)
        self._seats = np.zeros((count, setup.movers), np.int64)
        self._everywhere = np.ones((count, setup.movers), bool)
        self._vectors = Spares((count, setup.movers, setup.observed.size), np.float32)
        self._masks = Spares((count, setup.movers, setup.num_actions), np.int8)
        self._reused: tuple[np.ndarray, np.ndarray] | None = None
        if flag("events", events):
            self._log = EventLog(setup, count)

    def reset(self, seed: Any = None) -> BatchStep:
        """Deals every table: from `seed`, else the constructor's, else each table's next game."""
        setup, count, tables = self.setup, self.num_envs, self._tables(self._words)
        if seed is not None:
            seeds = table_seeds(seed, count)
        else:
            seeds = setup.next_seeds(tables["seed"]) if self._dealt else self._first_seeds
        setup.spec.kernels.start_some(tables, np.arange(count), seeds, self._streams, seeds)
        if self._log is not None:
            self._log.start(tables, np.arange(count))
        self._dealt = True
        return self._first_step()

    def step(self, actions: Any) -> BatchStep:
        """Plays an (N, M) array of actions. If any is rejected, no table changes."""
        setup, count = self.setup, self.num_envs
        if not self._dealt:
            raise not_reset()
        actions = checked_actions(setup, actions, self._legal, self._seats)
        if self._reused is None:
            vectors, masks = self._vectors.take(), self._masks.take()
            self._reused = None if self._copy else (vectors, masks)
        else:
            vectors, masks = self._reused
        rewards = np.zeros((count, setup.num_players), np.float32)
        terminated, truncated = np.zeros(count, bool), np.zeros(count, bool)
        log: tuple[np.ndarray, ...] = ()
        if self._log is not None:
            self._log.make_room()
            log = (self._log.entries, self._log.counts)
        self._crew.run(
            setup.spec.kernels.step_batch_logged if log else setup.spec.kernels.step_batch,
            count,
            *(self._tables(self._words), self._words, self._finished_words, self._streams),
            *(self._legal, actions, setup.observed.scale),
            *(vectors, masks, self._seats, rewards, terminated, truncated, *log),
        )
        endings = self._endings((terminated | truncated).nonzero()[0])
        return BatchStep(
            vectors, masks, self._seats.copy(), rewards, terminated, truncated, *endings
        )

    def events(self) -> tuple[np.ndarray, np.ndarray]:
        """What each mover has seen since its last decision, or since the deal.

        (E, F) rows as in `view.events`, table by table and mover by mover, and (N, M) counts.
        """
        if self._log is None:
            raise RuntimeError("this batch keeps no events: make it with events=True")
        if not self._dealt:
            raise not_reset()
        which = np.repeat(np.arange(self.num_envs), self.setup.movers)
        rows, counts = self._log.read(which, self._seats.ravel())
        return rows, counts.reshape(self._seats.shape)

    def bot_actions(self, level: str, where: Any = None) -> np.ndarray:
        """A compiled bot's (N, M) actions. `where`, (N,) or (N, M) bools, leaves the rest 0."""
        bots = self.setup.spec.bots
        number = bots.index(one_of("the bot's level", level, bots))
        tables, kernels = self._live_tables(), self.setup.spec.kernels
        where = self._everywhere if where is None else checked_where(where, self._legal.shape)
        actions = np.zeros(self._legal.shape, np.int64)
        count, rest = self.num_envs, (self._streams, where, actions)
        if number != RANDOM:
            self._crew.run(
                kernels.bot_actions, count, tables, number, self.setup.deck_counts, *rest
            )
        elif actions.size >= MANY_RANDOM_ACTIONS:
            self._crew.run(kernels.random_actions, count, self._legal, self._seats, *rest)
        else:
            kernels.random_actions(0, count, self._legal, self._seats, *rest)
        return actions

    def observe(self, seats: Any) -> np.ndarray:
        """Any seats' observations, to bootstrap from: `seats` is one seat, (N,) or (N, K)."""
        tables, count = self._live_tables(), self.num_envs
        if as_array("seats", seats).ndim == 0:
            seats = np.full(count, whole_number("seat", seats, 0, self.num_players - 1))
        shape = (count, *np.shape(seats)[1:2])
        seats = whole_numbers("seats", seats, shape, self.num_players - 1)
        which = np.repeat(np.arange(count), seats.size // count)
        vectors, _ = self.setup.observe(tables, which, seats.ravel())
        return vectors.reshape(*shape, self.setup.observed.size)

    def state(self) -> np.ndarray:
        """(N, M, S): everything, hidden cards too, relative to each mover. For critics."""
        which = np.repeat(np.arange(self.num_envs), self.setup.movers)
        states = self.setup.reveal(self._live_tables(), which, self._seats.ravel())
        return states.reshape(*self._seats.shape, -1)

    def state_of(self, rows: np.ndarray) -> np.ndarray:
        """(K, S): `state()` for some movers only. Mover m of table i is row i * M + m."""
        rows = whole_numbers("rows", rows, (np.size(rows),), self._seats.size - 1)
        which = rows // self.setup.movers
        return self.setup.reveal(self._live_tables(), which, self._seats.ravel()[rows])

    def records(self, which: np.ndarray) -> np.ndarray:
        """Copies of some tables' state records, for compiled playouts."""
        return self._tables(self._words[which])

    def close(self) -> None:
        self._crew.close()

    def _tables(self, words: np.ndarray) -> np.ndarray:
        return np.frombuffer(words, self.setup.spec.dtype)

    def _live_tables(self) -> np.ndarray:
        if not self._dealt:
            raise not_reset()
        return self._tables(self._words)

    def _first_step(self) -> BatchStep:
        """What the tables show now, with nothing earned and nothing finished."""
        setup, count, tables = self.setup, self.num_envs, self._live_tables()
        self._legal[:] = tables["legal"][:, : setup.movers]
        self._seats[:] = tables["mover"][:, None] + np.arange(setup.movers)
        which = np.repeat(np.arange(count), setup.movers)
        vectors, masks = setup.observe(tables, which, self._seats.ravel())
        return BatchStep(
            vectors.reshape(count, setup.movers, -1),
            masks.reshape(count, setup.movers, -1),
            self._seats.copy(),
            np.zeros((count, setup.num_players), np.float32),
            np.zeros(count, bool),
            np.zeros(count, bool),
            *self._endings(np.zeros(0, np.int64)),
        )

    def _endings(self, finished: np.ndarray) -> tuple[np.ndarray, ...]:
        """Scores, winners, offenders and final observations of the games just put aside."""
        setup, by_seat = self.setup, (self.num_envs, self.num_players)
        scores = np.zeros(by_seat, np.int32)
        winners, offenders = np.zeros(by_seat, bool), np.zeros(by_seat, bool)
        vectors = np.empty((len(finished), self.num_players, setup.observed.size), np.float32)
        setup.spec.kernels.report_endings(
            *(self._tables(self._finished_words), finished, setup.observed.scale),
            *(scores, winners, offenders, vectors),
        )
        return scores, winners, offenders, vectors


def checked_actions(setup: Setup, actions: Any, legal: np.ndarray, seats: np.ndarray) -> np.ndarray:
    """Actions that are safe to play, given each mover's legal ones as bits, and its seat."""
    flat = setup.movers == 1 and as_array("actions", actions).shape == legal.shape[:1]
    shape = legal.shape[:1] if flat else legal.shape
    actions = whole_numbers("actions", actions, shape, setup.num_actions - 1).reshape(legal.shape)
    wrong = setup.spec.kernels.first_illegal(legal, actions)
    if wrong >= 0 and not setup.forfeits:
        at = divmod(int(wrong), setup.movers)
        who = f"seat {seats[at]} of table {at[0]}"
        raise ValueError(setup.spec.illegal_message(who, actions[at], int(legal[at])))
    if wrong >= 0:
        warn_of_forfeit()
    return actions


def checked_where(where: Any, shape: tuple[int, ...]) -> np.ndarray:
    chosen = as_array("where", where)
    if chosen.dtype != bool:
        raise TypeError(f"where must be an array of bools, not of {chosen.dtype}")
    if chosen.shape not in (shape, shape[:1]):
        raise ValueError(f"where must have shape {shape} or {shape[:1]}, not {chosen.shape}")
    return np.ones(shape, bool) & chosen.reshape(shape[0], -1)
