"""The batch environment: many games, every seat played by the caller."""

from typing import Any, NamedTuple

import numpy as np

from gopoo_env._checks import as_array, flag, one_of, whole_number, whole_numbers
from gopoo_env._pickling import VersionedPickle
from gopoo_env.engine.batch_kernels import BLOCK, Batch, Outputs
from gopoo_env.engine.record import RANDOM, SEATS
from gopoo_env.envs.buffer_pool import MAX_BUFFERS, BufferPool, aligned, cache_bytes
from gopoo_env.envs.common import Seeding, checked_num_envs, not_reset
from gopoo_env.envs.thread_pool import MAX_THREADS, ThreadPool
from gopoo_env.games.event_log import EventLog
from gopoo_env.games.forfeits import reject_illegal
from gopoo_env.games.setup import Setup

WORKING_ARRAYS = {"_batch", "_everywhere", "_env_of_row", "_observations", "_masks", "_reused"}


class BatchStep(NamedTuple):
    """What a batch's `reset` and `step` return.

    Each of the N environments has M movers, the seats that act in a step. M is 1 in Go Poo!, and
    the number of players in Poopyhead. If a game has just ended, the observation, mask and seat
    already belong to the next one.

    Attributes:
        observation: Each mover's observation, as (N, M, D) `float32`.
        action_mask: Each mover's mask, as (N, M, A) `int8`.
        seat: Each mover's seat, as (N, M) integers.
        reward: Each seat's reward for this step, as (N, players) `float32`.
        terminated: Whether each game ended by the rules or by a forfeit, as N bools.
        truncated: Whether `max_cycles` stopped each game, as N bools.
        scores: The (N, players) final scores, in the rows of the games that ended.
        winners: The (N, players) bools that say who won those games.
        illegal_action: The (N, players) bools that say who forfeited those games.
        final_observation: The (K, players, D) last observations of the K games that ended, in the
            order of their environments.
    """

    observation: np.ndarray
    action_mask: np.ndarray
    seat: np.ndarray
    reward: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    scores: np.ndarray
    winners: np.ndarray
    illegal_action: np.ndarray
    final_observation: np.ndarray


class BatchEnv(VersionedPickle):
    """Many games that are stepped together, in which you play every seat.

    Make it with `batch_env`. A game that ends is dealt again in the same step. `BatchStep` explains
    the shapes.

    Attributes:
        num_envs: The number of environments, N.
        num_players: The number of seats in each.

    Example:
        >>> from gopoo_env import gopoo_v0
        >>> batch = gopoo_v0.batch_env(8, seed=0)
        >>> batch.reset().action_mask.shape
        (8, 1, 25)
        >>> batch.step(batch.bot_actions("smart")).reward.shape
        (8, 2)
    """

    _reused: tuple[np.ndarray, np.ndarray] | None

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
        self._threads = ThreadPool(whole_number("threads", threads, 1, MAX_THREADS))
        self._copy = flag("copy", copy)
        self._seeding = Seeding(count)
        self._first_seeds = self._seeding.for_reset(seed, np.zeros(count, np.uint64))
        self._dealt = False
        # States are stored as int64 words, which NumPy copies far faster than structured arrays.
        self._words = setup.new_states(count).view(np.int64).reshape(count, -1)
        self._streams = np.zeros((count, SEATS), np.uint64)
        self._log = EventLog(setup, count) if flag("events", events) else None
        self._make_working_arrays()

    def reset(self, seed: Any = None) -> BatchStep:
        """Deals a game in every environment.

        Args:
            seed: One seed, of which environment i gets `seed + i`, or a list with a seed or None
                for each. Without one, the first reset uses the seed of `batch_env`, and a later one
                deals each environment's next game.

        Returns:
            The first observations, with rewards of zero.
        """
        setup, states, everyone = self.setup, self._batch.states, np.arange(self.num_envs)
        following = setup.next_seeds(states["seed"]) if self._dealt else self._first_seeds
        seeds = self._seeding.for_reset(seed, following)
        setup.spec.kernels.start_some(states, everyone, seeds, self._streams, seeds)
        if self._log is not None:
            self._log.start(states, everyone)
        self._dealt = True
        self._note_movers()
        outputs = self._blank_outputs(self._observations.take(), self._masks.take())
        for output in outputs:
            output.fill(0)
        outputs.seats[:] = seats = self._batch.seats
        setup.spec.kernels.observe_some(
            *(states, self._env_of_row, seats.ravel(), setup.observed.scale),
            *(outputs.observations.reshape(seats.size, -1), outputs.masks.reshape(seats.size, -1)),
        )
        return BatchStep(*outputs, self._final_observations(outputs))

    def step(self, actions: Any) -> BatchStep:
        """Plays an action for every mover. If it raises, no game changes.

        Args:
            actions: (N, M) integers. In Go Poo! the shape may also be (N,).

        Returns:
            The next observations, the rewards, and the results of the games that ended.

        Raises:
            ValueError: If the shape is wrong, or an action is illegal, unless
                `illegal_action="forfeit"`.
            RuntimeError: If no games have been dealt.
        """
        batch, kernels, log = self._live_batch(), self.setup.spec.kernels, self._log
        work_queue = self._threads.work_queue(self.num_envs)
        is_plain = type(actions) is np.ndarray and actions.dtype == np.int64
        if not (
            is_plain
            and actions.shape == batch.legal.shape
            and kernels.accept_actions(work_queue, batch.legal, actions, batch.actions)
        ):
            batch.actions[:] = checked_actions(self.setup, actions, batch.legal, batch.seats)
        large = self._reused or (self._observations.take(), self._masks.take())
        self._reused = None if self._copy else large
        outputs = self._blank_outputs(*large)
        if log is None:
            kernels.unchecked("step_batch")(work_queue, batch, outputs, None)
        else:
            kernels.logged.unchecked("step_batch")(work_queue, batch, outputs, log.for_kernels())
        return BatchStep(*outputs, self._final_observations(outputs))

    def events(self) -> tuple[np.ndarray, np.ndarray]:
        """Gives what each mover has seen since its last decision, or since the deal.

        Returns:
            `(rows, counts)`. The (E, 6) rows are as in `view.events`, ordered by environment and
            then by mover. The (N, M) counts say how many belong to each mover.

        Raises:
            RuntimeError: If the batch was made without `events=True`, or no games have been dealt.
        """
        if self._log is None:
            raise RuntimeError("this batch keeps no events: make it with events=True")
        seats = self._live_batch().seats
        rows, counts = self._log.read(self._env_of_row, seats.ravel())
        return rows, counts.reshape(seats.shape)

    def bot_actions(self, level: str, where: Any = None) -> np.ndarray:
        """Asks a built-in bot for each mover's action.

        Args:
            level: The bot's name, such as "smart" or "random".
            where: (N,) or (N, M) bools that choose the movers to ask. The others get action 0.

        Returns:
            (N, M) actions for `step`.

        Raises:
            ValueError: If this game has no such bot.
            RuntimeError: If no games have been dealt.
        """
        bots = self.setup.spec.bots
        number = bots.index(one_of("the bot's level", level, bots))
        batch, kernels = self._live_batch(), self.setup.spec.kernels
        where = self._everywhere if where is None else checked_where(where, batch.legal.shape)
        work_queue, actions = (
            self._threads.work_queue(self.num_envs),
            np.empty(batch.legal.shape, np.int64),
        )
        if number == RANDOM:
            kernels.unchecked("random_actions")(work_queue, batch, where, actions)
        else:
            kernels.bot_actions(work_queue, batch, number, self.setup.deck_counts, where, actions)
        return actions

    def observe(self, seats: Any) -> np.ndarray:
        """Observes any seats, whether or not they are to move, as bootstrapping a value needs.

        Args:
            seats: One seat for all the environments, or an array of shape (N,) or (N, K).

        Returns:
            (N, D) observations, or (N, K, D).

        Raises:
            RuntimeError: If no games have been dealt.
        """
        states, count = self._live_batch().states, self.num_envs
        if as_array("seats", seats).ndim == 0:
            seats = np.full(count, whole_number("seat", seats, 0, self.num_players - 1))
        shape = (count, *np.shape(seats)[1:2])
        seats = whole_numbers("seats", seats, shape, self.num_players - 1)
        envs = np.repeat(np.arange(count), seats.size // count)
        observations = self._observations_of(states, envs, seats.ravel())
        return observations.reshape(*shape, observations.shape[1])

    def state(self) -> np.ndarray:
        """Gives the whole state, with the hidden cards. It is for critics, never for policies.

        Returns:
            An (N, M, S) array, with `game.state(seat)` for each mover.

        Raises:
            RuntimeError: If no games have been dealt.
        """
        batch = self._live_batch()
        states = self.setup.reveal(batch.states, self._env_of_row, batch.seats.ravel())
        return states.reshape(*batch.seats.shape, -1)

    def state_of(self, rows: np.ndarray) -> np.ndarray:
        """(K, S): `state()` for some movers only. Mover m of env i is row i * M + m."""
        batch = self._live_batch()
        rows = whole_numbers("rows", rows, (np.size(rows),), batch.seats.size - 1)
        return self.setup.reveal(batch.states, self._env_of_row[rows], batch.seats.ravel()[rows])

    def records(self, envs: np.ndarray) -> np.ndarray:
        """Copies of some envs' state records, for compiled playouts."""
        return np.frombuffer(self._words[envs], self.setup.spec.dtype)

    def last_actions(self) -> np.ndarray:
        """(N, M): those of the last step, as the game numbers them."""
        return self._batch.actions.copy()

    def close(self) -> None:
        """Stops the batch's threads."""
        self._threads.close()

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: value for name, value in state.items() if name not in WORKING_ARRAYS}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._make_working_arrays()

    def _make_working_arrays(self) -> None:
        """Builds the arrays that derive from the states, and so are left out of a pickle."""
        setup, by_mover = self.setup, (self.num_envs, self.setup.movers)
        words, self._words = self._words, aligned(self._words.shape, np.int64)
        self._words[:] = words
        buffers = MAX_BUFFERS if self._copy else 1
        observation_bytes = 4 * self.num_envs * setup.movers * setup.observed.size
        self._batch = Batch(
            states=np.frombuffer(self._words, setup.spec.dtype),
            words=self._words,
            finished_words=np.zeros(self._words.shape, np.int64),
            streams=self._streams,
            legal=np.zeros(by_mover, np.int32),
            seats=np.zeros(by_mover, np.int64),
            actions=np.zeros(by_mover, np.int8),
            scale=np.tile(setup.observed.scale, BLOCK * setup.movers),
            outgrows_cache=int(words.nbytes + buffers * observation_bytes > cache_bytes()),
        )
        self._note_movers()
        self._everywhere = np.ones(by_mover, bool)
        self._env_of_row = np.repeat(np.arange(self.num_envs, dtype=np.int64), setup.movers)
        self._observations = BufferPool((*by_mover, setup.observed.size), np.float32)
        self._masks = BufferPool((*by_mover, setup.num_actions), np.int8)
        self._reused = None

    def _note_movers(self) -> None:
        batch, movers = self._batch, self.setup.movers
        batch.legal[:] = batch.states["legal"][:, :movers]
        batch.seats[:] = batch.states["mover"][:, None] + np.arange(movers)

    def _observations_of(
        self, states: np.ndarray, envs: np.ndarray, seats: np.ndarray
    ) -> np.ndarray:
        return self.setup.observe(states, envs, seats)[0]

    def _live_batch(self) -> Batch:
        if not self._dealt:
            raise not_reset()
        return self._batch

    def _blank_outputs(self, observations: np.ndarray, masks: np.ndarray) -> Outputs:
        count, by_seat = self.num_envs, (self.num_envs, self.num_players)
        return Outputs(
            observations,
            masks,
            np.empty(masks.shape[:2], np.int64),
            np.empty(by_seat, np.float32),
            np.empty(count, bool),
            np.empty(count, bool),
            np.empty(by_seat, np.int32),
            np.empty(by_seat, bool),
            np.empty(by_seat, bool),
        )

    def _final_observations(self, outputs: Outputs) -> np.ndarray:
        """Observes the games that have just ended, from the copies made before their autoreset."""
        setup, finished = self.setup, (outputs.terminated | outputs.truncated).nonzero()[0]
        observations = np.empty((len(finished), self.num_players, setup.observed.size), np.float32)
        if len(finished):
            states = np.frombuffer(self._batch.finished_words, setup.spec.dtype)
            setup.spec.kernels.observe_all_seats(
                states, finished, setup.observed.scale, observations
            )
        return observations


def checked_actions(
    setup: Setup,
    actions: Any,
    legal: np.ndarray,
    seats: np.ndarray,
    order: np.ndarray | None = None,
) -> np.ndarray:
    """Actions that are safe to play, given each mover's legal ones as bits, and its seat.

    With `order`, (N, M, A), the actions are indices into that.
    """
    flat = setup.movers == 1 and as_array("actions", actions).shape == legal.shape[:1]
    shape = legal.shape[:1] if flat else legal.shape
    actions = whole_numbers("actions", actions, shape, setup.num_actions - 1).reshape(legal.shape)
    if order is not None:
        actions = np.take_along_axis(order, actions[..., None], 2)[..., 0].astype(np.int64)
    wrong = setup.spec.kernels.first_illegal(legal, actions)
    if wrong >= 0:
        at = divmod(int(wrong), setup.movers)
        who = f"seat {seats[at]} of env {at[0]}"
        numbering = None if order is None else order[at]
        reject_illegal(setup, who, actions[at], int(legal[at]), numbering)
    return actions


def checked_where(where: Any, shape: tuple[int, ...]) -> np.ndarray:
    chosen = as_array("where", where)
    if chosen.dtype != bool:
        raise TypeError(f"where must be an array of bools, not of {chosen.dtype}")
    if chosen.shape not in (shape, shape[:1]):
        raise ValueError(f"where must have shape {shape} or {shape[:1]}, not {chosen.shape}")
    return np.broadcast_to(chosen.reshape(shape[0], -1), shape).copy()
