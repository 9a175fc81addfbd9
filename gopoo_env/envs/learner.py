"""One learner among opponents, in many games: what the Gymnasium and SB3 environments wrap."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from gopoo_env import migrations
from gopoo_env._checks import MAX_SEED, whole_number, whole_numbers
from gopoo_env._pickling import VersionedPickle
from gopoo_env.agents.runner import Runner
from gopoo_env.agents.spec import AgentLike, load_all, parse_opponents
from gopoo_env.engine.record import TERMINATED, TRUNCATED
from gopoo_env.envs.common import checked_num_envs, env_seeds, not_reset, vector_space
from gopoo_env.envs.rendering import Renderer
from gopoo_env.games import set_up
from gopoo_env.games.event_log import EVENT_DTYPE, padded
from gopoo_env.games.game import Game, warn_of_forfeit

MAX_REDEALS = 1000
MIN_EVENT_ROWS, MAX_EVENT_ROWS = 64, 4096  # in an observation: for events=True, and at most
MAX_STEPS = 2**62
LearnerTables = migrations.Refused  # pickles from 0.2 and earlier name it


class LearnerEnvs(VersionedPickle):
    """With `events`, an observation is a dict that also has the events since the last one."""

    def __init__(
        self,
        game: str,
        count: int,
        keep_games: bool = False,
        /,
        opponents: AgentLike = "smart",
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
        self._watcher: Callable[[Game, list[str]], None] | None = None
        self._unwatched = np.zeros(self.count, bool)  # games with moves that `_watcher` has not had
        self._events: np.ndarray | None = None  # (count, rows, F)
        self._max_steps: int | None = None
        if not isinstance(events, bool | np.bool_) or events:
            enough = max(setup.options.most_events_between_decisions(), MIN_EVENT_ROWS)
            rows = enough if isinstance(events, bool | np.bool_) else events
            shape = (whole_number("events", rows, 1, MAX_EVENT_ROWS), len(setup.event_sizes))
            self._events = np.zeros((self.count, *shape), EVENT_DTYPE)
        if max_episode_steps not in (None, -1):  # gymnasium.make takes both for no limit
            self._max_steps = whole_number("max_episode_steps", max_episode_steps, 1, MAX_STEPS)
            self._steps = np.zeros(self.count, np.int64)
        self.seat_opponents(opponents)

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
        """By env: whether its episode is over."""
        if self._max_steps is None:
            return self.runner.finished
        return self.runner.finished | (self._steps >= self._max_steps)

    def watch(self, watcher: Callable[[Game, list[str]], None]) -> None:
        """Calls `watcher` with each game that ends or is abandoned, and its agents' names.

        `deal` must follow.
        """
        self._watcher, self._keep_games = watcher, True
        self.runner.keep_games()
        self.dealt = False

    def report_games(self, envs: np.ndarray) -> None:
        """Hands these envs' games to the watcher as they stand, if the learner has moved since."""
        if self._watcher:
            for env in envs[self._unwatched[envs]].tolist():
                self._unwatched[env] = False
                self._watcher(self.runner.games[env], self.runner.distinct_names_in(env))

    def seat_opponents(self, opponents: AgentLike) -> None:
        """Abandons the games in progress; `deal` must follow."""
        agents = load_all(parse_opponents(opponents, self.setup), self.setup)
        self.report_games(self.everyone)
        self.runner = Runner(
            self.setup,
            self.count,
            [None, *agents],
            keep_games=self._keep_games,
            events=self._events is not None,
        )
        self.dealt = False

    def swap_opponents(self, opponents: AgentLike, *, envs: np.ndarray | None = None) -> None:
        """The new opponents play from each env's next episode on."""
        agents = load_all(parse_opponents(opponents, self.setup), self.setup)
        self.runner.assign(self.everyone if envs is None else envs, [None, *agents])

    def seeds_for(self, seed: Any, generator: np.random.Generator | None = None) -> np.ndarray:
        """For a reset with Gymnasium's `seed`. An env that is given none draws one from
        `generator`, or else goes on from its last game."""
        given = np.array([each is not None for each in seed] if np.ndim(seed) else seed is not None)
        seeds = env_seeds(seed, self.count)
        if generator is not None and not given.all():
            return np.where(given, seeds, generator.integers(MAX_SEED, size=self.count, dtype="u8"))
        if self.dealt:
            return np.where(given, seeds, self.setup.next_seeds(self.runner.states["seed"]))
        return seeds

    def deal(self, envs: np.ndarray, seeds: np.ndarray | None = None, deal: Any = None) -> None:
        """Starts these envs' next games, or those of `seeds`, up to the learner's first move."""
        setup, runner, dealing = self.setup, self.runner, envs
        if deal is not None:
            setup.spec.read_deal(deal, setup.options)  # refuse before any change
            runner.keep_games()
        self.report_games(envs)
        self.dealt = False  # if an opponent raises, the games are half played, and need a reset
        for _ in range(MAX_REDEALS):
            if seeds is None:
                seeds = setup.next_seeds(runner.states["seed"][envs])
            seats = np.full(len(envs), self._seat or 0, np.int64)
            if self._seat is None:
                setup.spec.kernels.draw_seats(seeds, setup.num_players, seats)
            runner.start(envs, seeds, seats, deal=deal)
            self.seats[envs] = seats
            runner.run()
            envs, seeds = envs[runner.finished[envs]], None
            if not len(envs):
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
        """Rewards, terminated and truncated. Envs that had finished ignore their actions."""
        setup, runner = self.setup, self.runner
        if not self.dealt:
            raise not_reset()
        actions = whole_numbers("actions", actions, (self.count,), setup.num_actions - 1)
        envs = (~self.finished).nonzero()[0]
        seats, actions = self.seats[envs], actions[envs]
        legal = runner.legal_bits(envs, seats)
        for row in (~legal >> actions & 1).nonzero()[0][:1]:
            if not setup.forfeits:
                who = "the learner" + (f" in env {envs[row]}" if self.count > 1 else "")
                raise ValueError(setup.spec.illegal_message(who, actions[row], int(legal[row])))
            warn_of_forfeit()
        runner.choose(envs, seats, actions)
        self.dealt = False  # if an opponent raises, the step is half played, and needs a reset
        runner.run()
        self.dealt = True
        self._collect_events(envs)
        rewards = runner.rewards[self.everyone, self.seats]
        runner.rewards.fill(0)
        status = runner.states["status"]
        truncated = status == TRUNCATED
        if self._max_steps is not None:
            self._steps[envs] += 1
            truncated |= self._steps >= self._max_steps  # whether or not it ended, as in TimeLimit
        if self._watcher:
            self._unwatched[envs] = True
            self.report_games(envs[self.finished[envs]])
        return rewards, status == TERMINATED, truncated

    def observe(self, envs: np.ndarray | None = None) -> tuple[Any, np.ndarray]:
        """The learner's observations and masks."""
        if not self.dealt:
            raise not_reset()
        envs = self.everyone if envs is None else envs
        vectors, masks = self.setup.observe(self.runner.states, envs, self.seats[envs])
        return self.with_events(vectors, envs), masks

    def with_events(self, vectors: np.ndarray, envs: np.ndarray | int) -> Any:
        if self._events is None:
            return vectors
        return {"events": self._events.take(envs, axis=0), "observation": vectors}

    def seat_flag(self, field: str) -> np.ndarray:
        """1 where the learner is among an env's "offenders" or "winners"."""
        return self.runner.states[field] >> self.seats & 1

    def render(self, index: int) -> Any:
        if not self.dealt:
            raise not_reset()
        self.renderer.require_mode()
        return self.renderer.render(self.runner.games[index], int(self.seats[index]), index)

    def _collect_events(self, envs: np.ndarray) -> None:
        if self._events is not None:
            events = self.runner.events(envs, self.seats[envs])
            self._events[envs] = padded(events, self._events.shape[1])


def one_by_one(observations: Any) -> list[Any]:
    """Splits a batch of observations, which may be a dict of arrays, into a list."""
    if isinstance(observations, dict):
        rows = zip(*observations.values(), strict=True)
        return [dict(zip(observations, row, strict=True)) for row in rows]
    return list(observations)
