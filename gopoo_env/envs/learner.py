"""One learner among opponents, in many games: what the Gymnasium and SB3 environments wrap."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from gopoo_env import migrations
from gopoo_env._checks import MAX_SEED, one_of, whole_number, whole_numbers
from gopoo_env._pickling import VersionedPickle
from gopoo_env.agents.runner import Runner
from gopoo_env.agents.spec import AgentLike
from gopoo_env.engine.record import TERMINATED, TRUNCATED
from gopoo_env.envs.common import Seeding, checked_num_envs, env_seeds, given_seeds, not_reset
from gopoo_env.envs.features import observation_space, observer_for
from gopoo_env.envs.opponents import Opponents, load_opponents
from gopoo_env.envs.rendering import Renderer, warn_of_no_mode
from gopoo_env.games import set_up
from gopoo_env.games.event_log import EVENT_DTYPE, padded
from gopoo_env.games.features import PLAIN_NAME
from gopoo_env.games.forfeits import reject_illegal
from gopoo_env.games.game import Game

MAX_REDEALS = 1000
MIN_EVENT_ROWS, MAX_EVENT_ROWS = 64, 4096  # in an observation: for events=True, and at most
MAX_STEPS = 2**62
ILLEGAL_ACTIONS = ("raise", "forfeit", "replace")
REPLACEMENT_PENALTY = 0.02  # small beside a win, yet a learner soon picks up the masks from it
LearnerTables = migrations.Refused  # pickles from 0.2 and earlier name it


class _Pool(NamedTuple):
    opponents: Opponents
    lineups: np.ndarray  # for each entry, the runner's player numbers, from the learner's on

    @classmethod
    def of(cls, opponents: Opponents, runner: Runner) -> "_Pool":
        lineups = [runner.lineup_of([None, *agents]) for agents in opponents.lineups]
        return cls(opponents, np.array(lineups, np.int64))


class LearnerEnvs(VersionedPickle):
    """With `events`, an observation is a dict that also has the events since the last one."""

    runner: Runner

    def __init__(
        self,
        game: str,
        count: int,
        keep_games: bool = False,
        /,
        opponents: AgentLike = "smart",
        seat: int | None = None,
        *,
        observation: str = PLAIN_NAME,
        illegal_action: str = "forfeit",
        events: bool | int = False,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self.count = checked_num_envs(count)
        self.renderer = Renderer.take_from(options)
        self._replaces = one_of("illegal_action", illegal_action, ILLEGAL_ACTIONS) == "replace"
        for_others = "forfeit" if self._replaces else illegal_action
        self.setup = setup = set_up(game, illegal_action=for_others, **options)
        self.features = observer_for(observation, setup)
        self.renderer.check_view(setup.num_players)
        self._seat = None if seat is None else whole_number("seat", seat, 0, setup.num_players - 1)
        self._keep_games = keep_games or self.renderer.mode is not None
        self.everyone = np.arange(self.count, dtype=np.int64)
        self.seats = np.zeros(self.count, np.int64)
        self._seeding = Seeding(self.count)
        self.dealt = False
        self.has_pool = False  # once it has had one, the infos say who was met
        self._met = np.zeros(self.count, np.int64)  # each game's entry of its pool
        self._replaced = np.zeros(self.count, bool)  # in the last step
        self._order: np.ndarray | None = None  # of the actions, if these positions were observed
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
        vector = observation_space(self.setup, self.features)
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
        loaded, events = load_opponents(opponents, self.setup), self._events is not None
        runner = Runner(self.setup, self.count, keep_games=self._keep_games, events=events)
        pool = _Pool.of(loaded, runner)
        self.report_games(self.everyone)
        if self.dealt:  # so that the next games follow from the last
            runner.states["seed"] = self.runner.states["seed"]
        self.runner, self._pools = runner, [pool]
        self._pool_numbers = np.zeros(self.count, np.int64)
        self.has_pool |= loaded.is_pool
        self.dealt = False

    def swap_opponents(self, opponents: AgentLike, *, envs: np.ndarray | None = None) -> None:
        """The new opponents play from each env's next episode on."""
        pools = [*self._pools, _Pool.of(load_opponents(opponents, self.setup), self.runner)]
        self.has_pool |= pools[-1].opponents.is_pool
        self._pool_numbers[self.everyone if envs is None else envs] = len(self._pools)
        in_use, self._pool_numbers = np.unique(self._pool_numbers, return_inverse=True)
        self._pools = [pools[number] for number in in_use]
        self.runner.drop_players(keep=np.concatenate([pool.lineups for pool in self._pools]))

    def pool_of(self, env: int) -> dict[Any, float]:
        """The opponents of its next episode, as a pool that `swap_opponents` takes."""
        return dict(self._pools[self._pool_numbers[env]].opponents.shares)

    def reset(
        self,
        seed: Any,
        deal: Any = None,
        generator: np.random.Generator | None = None,
        chosen: np.ndarray | bool = True,
    ) -> None:
        """Deals the `chosen` envs from Gymnasium's `seed`. One that is given none draws its seed
        from `generator`, or else goes on from its last game."""
        if generator is not None:
            drawn = generator.integers(MAX_SEED, size=self.count, dtype="u8")
            seed = np.where(given_seeds(seed), env_seeds(seed, self.count), drawn)
        following = self.setup.next_seeds(self.runner.states["seed"])
        seeds = self._seeding.for_reset(seed, following, chosen)
        envs = np.flatnonzero(np.broadcast_to(chosen, self.count))
        self.deal(envs, seeds[envs], deal)

    def deal(self, envs: np.ndarray, seeds: np.ndarray | None = None, deal: Any = None) -> None:
        """Starts these envs' next games, or those of `seeds`, up to the learner's first move."""
        setup, runner, dealing = self.setup, self.runner, envs
        if deal is not None:
            setup.spec.read_deal(deal, setup.options)  # refuse before any change
            runner.keep_games()
        self.report_games(envs)
        self._replaced[envs], self._order = False, None
        self.dealt = False  # if an opponent raises, the games are half played, and need a reset
        for _ in range(MAX_REDEALS):
            if seeds is None:
                seeds = self._seeding.or_random(setup.next_seeds(runner.states["seed"][envs]), envs)
            seats = np.full(len(envs), self._seat or 0, np.int64)
            if self._seat is None:
                setup.spec.kernels.draw_seats(seeds, setup.num_players, seats)
            runner.start(envs, seeds, seats, deal=deal, lineups=self._draw_lineups(envs, seeds))
            self.seats[envs] = seats
            runner.run()
            envs, seeds = envs[runner.finished[envs]], None
            if not len(envs):
                self.dealt = True
                self._collect_events(dealing)
                if self._max_steps is not None:
                    self._steps[dealing] = 0
                self._show(dealing, is_new=True)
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
        runner.choose(envs, self.seats[envs], self._game_actions(envs, actions[envs]))
        self._order = None
        self.dealt = False  # if an opponent raises, the step is half played, and needs a reset
        runner.run()
        self.dealt = True
        self._collect_events(envs)
        rewards = runner.rewards[self.everyone, self.seats]
        runner.rewards.fill(0)
        if self._replaces:
            rewards -= REPLACEMENT_PENALTY * self._replaced
        status = runner.states["status"]
        truncated = status == TRUNCATED
        if self._max_steps is not None:
            self._steps[envs] += 1
            truncated |= self._steps >= self._max_steps  # whether or not it ended, as in TimeLimit
        if self._watcher:
            self._unwatched[envs] = True
            self.report_games(envs[self.finished[envs]])
        self._show(envs)
        return rewards, status == TERMINATED, truncated

    def observe(self, envs: np.ndarray | None = None) -> tuple[Any, np.ndarray]:
        """The learner's observations and masks."""
        if not self.dealt:
            raise not_reset()
        everyone, envs = envs is None, self.everyone if envs is None else envs
        if self.features is None:
            vectors, masks = self.setup.observe(self.runner.states, envs, self.seats[envs])
        else:
            vectors, masks, order = self.features.observe(
                self.runner.states, envs, self.seats[envs]
            )
            self._order = order if everyone else self._order
        return self.with_events(vectors, envs), masks

    def with_events(self, vectors: np.ndarray, envs: np.ndarray | int) -> Any:
        if self._events is None:
            return vectors
        return {"events": self._events.take(envs, axis=0), "observation": vectors}

    def infos(self) -> dict[str, np.ndarray]:
        """The figures in an info, by env. Any may be the last, as a wrapper can end episodes."""
        states = self.runner.states
        illegal, won = self._replaced.astype(np.int64), np.zeros(self.count, bool)
        if np.count_nonzero(states["status"]):  # some game has ended; rare in a single env
            won = (states["status"] == TERMINATED) & (states["winners"] >> self.seats & 1 == 1)
            illegal |= states["offenders"] >> self.seats & 1
        infos = {"illegal_action": illegal, "is_success": won}
        if self.has_pool:
            infos["opponent"] = self._met.copy()
        return infos

    def render(self, index: int) -> Any:
        if self.renderer.mode is None:
            return warn_of_no_mode()
        if not self.dealt:
            raise not_reset()
        return self.renderer.render(self.runner.games[index], int(self.seats[index]), index)

    def _show(self, envs: np.ndarray, is_new: bool = False) -> None:
        if self.renderer.follows:
            for env in envs.tolist():
                self.renderer.follow(self.runner.games[env], int(self.seats[env]), is_new, env)

    def _draw_lineups(self, envs: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        lineups = np.empty((len(envs), self.setup.num_players), np.int64)
        for number, pool in enumerate(self._pools):
            own = self._pool_numbers[envs] == number
            self._met[envs[own]] = met = pool.opponents.draw(self.setup, seeds[own])
            lineups[own] = pool.lineups[met]
        return lineups

    def _game_actions(self, envs: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """The learner's actions as the game numbers them, with `illegal_action` applied."""
        setup, runner, seats = self.setup, self.runner, self.seats[envs]
        if self.features and self._order is None:
            self.observe()
        order = None if self._order is None else self._order[envs]
        if order is not None:
            actions = order[np.arange(len(envs)), actions].astype(np.int64)
        legal = runner.legal_bits(envs, seats)
        wrong = (~legal >> actions & 1).nonzero()[0]
        if self._replaces:
            self._replaced[:] = False
            self._replaced[envs[wrong]] = True
            setup.spec.kernels.replace_illegal(runner.streams, envs, seats, legal, actions)
        elif len(wrong):
            row, numbering = wrong[0], None if order is None else order[wrong[0]]
            who = "the learner" + (f" in env {envs[row]}" if self.count > 1 else "")
            reject_illegal(setup, who, actions[row], int(legal[row]), numbering)
        return actions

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
