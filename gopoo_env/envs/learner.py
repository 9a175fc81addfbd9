"""One learner among opponents, at many tables: what Gymnasium's and SB3's environments all wrap."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from gopoo_env._checks import MAX_SEED, whole_number, whole_numbers
from gopoo_env.agents import load_opponents
from gopoo_env.agents.runner import CALLER, SeatedTables
from gopoo_env.agents.stateful import padded
from gopoo_env.engine.record import TERMINATED, TRUNCATED
from gopoo_env.envs.common import checked_num_envs, not_reset, table_seeds, vector_space, writable
from gopoo_env.envs.rendering import Renderer
from gopoo_env.games import set_up
from gopoo_env.games.event_log import EVENT_DTYPE
from gopoo_env.games.game import Game, warn_of_forfeit

MAX_REDEALS = 1000
EVENT_ROWS, MAX_EVENT_ROWS = 64, 4096  # in an observation: for events=True, and at most
MAX_STEPS = 2**62


class LearnerTables:
    """With `events`, an observation is a dict that also has the events since the last one."""

    _events: np.ndarray | None = None  # (count, rows, F)
    _max_steps: int | None = None

    def __init__(
        self,
        game: str,
        count: int,
        keep_games: bool = False,
        /,
        opponents: Any = "smart",
        seat: int | None = None,
        *,
        events: bool | int = False,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self.count = checked_num_envs(count)
        self.renderer = Renderer.take_from(options)
        self.setup = setup = set_up(game, **{"illegal_action": "forfeit"} | options)
        self.renderer.check_view(setup.num_players)
        self._seat = None if seat is None else whole_number("seat", seat, 0, setup.num_players - 1)
        self._keep_games = keep_games or self.renderer.mode is not None
        self.everyone = np.arange(self.count, dtype=np.int64)
        self.seats = np.zeros(self.count, np.int64)
        self.dealt = False
        self._watcher: Callable[[Game, list[Any]], None] | None = None
        if not isinstance(events, bool | np.bool_) or events:
            rows = EVENT_ROWS if isinstance(events, bool | np.bool_) else events
            shape = (whole_number("events", rows, 1, MAX_EVENT_ROWS), len(setup.event_sizes))
            self._events = np.zeros((self.count, *shape), EVENT_DTYPE)
        if max_episode_steps not in (None, -1):  # gymnasium.make takes both for no limit
            self._max_steps = whole_number("max_episode_steps", max_episode_steps, 1, MAX_STEPS)
            self._steps = np.zeros(self.count, np.int64)
        self.seat_opponents(opponents)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(writable(state))

    @property
    def observation_space(self) -> spaces.Space:
        vector = vector_space(self.setup.observed)
        if self._events is None:
            return vector
        highest = np.broadcast_to(np.array(self.setup.event_sizes) - 1, self._events.shape[1:])
        events = spaces.Box(0, highest.astype(EVENT_DTYPE), dtype=EVENT_DTYPE)
        return spaces.Dict(events=events, observation=vector)

    @property
    def finished(self) -> np.ndarray:
        """By table: whether its episode is over."""
        if self._max_steps is None:
            return self.seated.finished
        return self.seated.finished | (self._steps >= self._max_steps)

    def watch(self, watcher: Callable[[Game, list[Any]], None]) -> None:
        """Hands it each game as it ends, with its agents by seat. `deal` must follow."""
        self._watcher, self._keep_games = watcher, True
        self.seated.keep_games()
        self.dealt = False

    def seat_opponents(self, opponents: Any) -> None:
        """Clears the tables for other opponents; `deal` must follow."""
        agents = [CALLER, *load_opponents(opponents, self.setup)]
        reads_events = self._events is not None
        self.seated = SeatedTables(self.setup, self.count, agents, self._keep_games, reads_events)
        self.dealt = False

    def swap_opponents(self, opponents: Any, *, which: np.ndarray | None = None) -> None:
        """They play from each table's next deal on."""
        which = self.everyone if which is None else which
        self.seated.swap_opponents(load_opponents(opponents, self.setup), which)

    def seeds_for(self, seed: Any, generator: np.random.Generator | None = None) -> np.ndarray:
        """For a reset with Gymnasium's `seed`. A table that is given none draws one from
        `generator`, or else goes on from its last game."""
        given = np.array([each is not None for each in seed] if np.ndim(seed) else seed is not None)
        seeds = table_seeds(seed, self.count)
        if generator is not None and not given.all():
            return np.where(given, seeds, generator.integers(MAX_SEED, size=self.count, dtype="u8"))
        if self.dealt:
            return np.where(given, seeds, self.setup.next_seeds(self.seated.tables["seed"]))
        return seeds

    def deal(self, which: np.ndarray, seeds: np.ndarray | None = None, deal: Any = None) -> None:
        """Starts these tables' next games, or those of `seeds`, up to the learner's first move."""
        setup, seated, dealing = self.setup, self.seated, which
        if deal is not None:
            setup.spec.read_deal(deal, setup.options)  # refuse before any change
            seated.keep_games()
        self.dealt = False  # if an opponent raises, the tables are half played, and need a reset
        for _ in range(MAX_REDEALS):
            if seeds is None:
                seeds = setup.next_seeds(seated.tables["seed"][which])
            seats = np.full(len(which), self._seat or 0, np.int64)
            if self._seat is None:
                setup.spec.kernels.draw_seats(seeds, setup.num_players, seats)
            seated.start(which, seeds, seats, deal=deal)
            self.seats[which] = seats
            seated.run()
            which, seeds = which[seated.finished[which]], None
            if not len(which):
                self.dealt = True
                self._collect_events(dealing)
                if self._max_steps is not None:
                    self._steps[dealing] = 0
                return
        raise ValueError(
            f"{MAX_REDEALS} games in a row ended before the learner's first move: "
            "raise max_cycles, use a larger deck, or choose an earlier seat"
        )

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rewards, terminated and truncated. Tables that had finished ignore their actions."""
        setup, seated = self.setup, self.seated
        if not self.dealt:
            raise not_reset()
        actions = whole_numbers("actions", actions, (self.count,), setup.num_actions - 1)
        which = (~self.finished).nonzero()[0]
        seats, actions = self.seats[which], actions[which]
        legal = seated.legal_bits(which, seats)
        for row in (~legal >> actions & 1).nonzero()[0][:1]:
            if not setup.forfeits:
                who = "the learner" + (f" at table {which[row]}" if self.count > 1 else "")
                raise ValueError(setup.spec.illegal_message(who, actions[row], int(legal[row])))
            warn_of_forfeit()
        seated.choose(which, seats, actions)
        self.dealt = False  # if an opponent raises, the step is half played, and needs a reset
        seated.run()
        self.dealt = True
        self._collect_events(which)
        if self._watcher:
            for index in which[seated.finished[which]].tolist():
                self._watcher(seated.games[index], [seated.agents[n] for n in seated.lineup[index]])
        rewards = seated.rewards[self.everyone, self.seats]
        seated.rewards.fill(0)
        status = seated.tables["status"]
        truncated = status == TRUNCATED
        if self._max_steps is not None:
            self._steps[which] += 1
            truncated |= self._steps >= self._max_steps  # whether or not it ended, as in TimeLimit
        return rewards, status == TERMINATED, truncated

    def observe(self, which: np.ndarray | None = None) -> tuple[Any, np.ndarray]:
        """The learner's observations and masks."""
        if not self.dealt:
            raise not_reset()
        which = self.everyone if which is None else which
        vectors, masks = self.setup.observe(self.seated.tables, which, self.seats[which])
        return self.with_events(vectors, which), masks

    def with_events(self, vectors: np.ndarray, which: np.ndarray | int) -> Any:
        if self._events is None:
            return vectors
        return {"events": self._events.take(which, axis=0), "observation": vectors}

    def seat_flag(self, field: str) -> np.ndarray:
        """1 where the learner is among a table's "offenders" or "winners"."""
        return self.seated.tables[field] >> self.seats & 1

    def render(self, index: int) -> Any:
        if not self.dealt:
            raise not_reset()
        self.renderer.require_mode()
        return self.renderer.render(self.seated.games[index], int(self.seats[index]), index)

    def _collect_events(self, which: np.ndarray) -> None:
        if self._events is not None:
            events = self.seated.events(which, self.seats[which])
            self._events[which] = padded(events, self._events.shape[1])


def one_by_one(observations: Any) -> list[Any]:
    """A batch of observations, which may be a dict of arrays, as a list."""
    if isinstance(observations, dict):
        rows = zip(*observations.values(), strict=True)
        return [dict(zip(observations, row, strict=True)) for row in rows]
    return list(observations)
