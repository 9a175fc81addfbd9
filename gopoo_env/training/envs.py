"""The environments that training plays in, and the one loop that plays them.

A *row* is one seat of one environment: `SEATS * env + seat`, whatever the number of players.
"""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gopoo_env.agents.interface import Events
from gopoo_env.agents.networks.on_states import on_states
from gopoo_env.agents.networks.weights import GRU
from gopoo_env.agents.runner import Runner
from gopoo_env.engine.kernels import Doubles2, Floats2, Ints1, Ints2, States
from gopoo_env.engine.record import LIVE, SEATS, TERMINATED
from gopoo_env.games.features.from_states import compiled
from gopoo_env.training.league import LEARNER, League
from gopoo_env.training.rewards import ENDED, POINTS, TRUNCATED, WON
from gopoo_env.training.settings import Settings

Results = dict[str, tuple[int, int, int]]  # games, wins and truncations, by opponent
Chooser = Callable[[np.ndarray], np.ndarray]  # from rows to their actions


class _Group(NamedTuple):
    """Consecutive environments, which one runner plays."""

    runner: Runner
    first: int
    end: int
    slow: bool  # its opponent has a memory


class TrainingEnvs:
    """Some of a league's environments. The runner plays its agents, and the trainer the rest.

    Forced moves are made without asking, and a finished game is dealt again for the next round.
    """

    def __init__(
        self,
        settings: Settings,
        league: League,
        numbers: np.ndarray,
        rng: np.random.Generator,
        events: bool = False,
    ) -> None:
        """Events are kept for a recurrent network, or if `events`."""
        # A runner has one number of players. An agent with a memory gets one to itself: it is
        # asked even for forced moves, and may make the runner mirror every game in Python.
        apart = np.array([league.needs(name).memory for name in league.names])
        opponent = league.opponent[numbers]
        kinds = (SEATS + 1) * np.where(apart[opponent], 1 + opponent, 0) + league.size[numbers]
        numbers = numbers[np.argsort(kinds, kind="stable")]
        bounds = [0, *np.unique(kinds, return_counts=True)[1].cumsum().tolist()]

        self.setup, self.league, self.rng = settings.setup(), league, rng
        self.opponent, self.seating = league.opponent[numbers], league.seating[numbers].ravel()
        self.rows = len(self.seating)
        self.outcomes = np.zeros((self.rows, 4), np.float32)  # `rewards.py` names the columns
        self.outcomes[:, ENDED] = 1
        self._learner_seat = league.learner_seat[numbers]
        self._results = np.zeros((len(numbers), 3), np.int64)
        self._rewards = np.zeros((len(numbers), SEATS))  # all the runners', for one kernel call
        self.states = self.setup.new_states(len(numbers))
        # Terminal states are kept only for a user's reward function.
        shown = settings.reward not in ("win", "score")
        self._endings = self.setup.new_states(self.rows * shown)

        self._groups = []
        self.thread_safe = True  # known only of compiled bots and our own networks
        for first, end in itertools.pairwise(bounds):
            setup = settings.setup(int(league.size[numbers[first]]))
            self.states[first:end] = setup.new_states(1)
            runner = Runner(
                setup,
                end - first,
                events=events or settings.network == GRU,
                skip_forced=True,
                states=self.states[first:end],
            )
            runner.rewards = self._rewards[first:end]
            for number, name in enumerate(league.names):
                if len(envs := np.flatnonzero(self.opponent[first:end] == number)):
                    agent = league.agents.get(
                        (name, setup.num_players)
                    )  # None for our own networks
                    if agent:
                        agent = on_states(agent, setup)
                        self.thread_safe &= agent.bot_level is not None or agent.needs.states
                    runner.assign(envs, [None] + [agent] * (setup.num_players - 1))
            self._groups.append(_Group(runner, first, end, bool(apart[self.opponent[first]])))
            runner.start(runner.everyone, self._seeds(end - first), self._learner_seat[first:end])

    def play(self, rounds: int, learner: Chooser, others: Chooser | None = None) -> None:
        """A round advances each game to its next unforced decision. `learner` may get no rows."""
        for _ in range(rounds):
            rows = self._advance()
            is_learners = self.seating[rows] == LEARNER
            if others and len(theirs := rows[~is_learners]):
                self._choose(theirs, others(theirs))
            self._choose(mine := rows[is_learners], learner(mine))

    def take_outcomes(self, rows: np.ndarray) -> np.ndarray:
        """Returns and clears what these rows have accumulated since their last decisions."""
        outcomes = self.outcomes.take(rows, axis=0)
        self.outcomes[rows] = 0
        return outcomes

    def take_results(self) -> Results:
        results = by_opponent(self._results, self.opponent, self.league.names)
        self._results[:] = 0
        return results

    def observe(self, rows: np.ndarray) -> np.ndarray:
        return self.setup.observe(self.states, *np.divmod(rows, SEATS))[0]

    def observe_endings(self, rows: np.ndarray) -> np.ndarray:
        """The final observations of the games that followed these rows' last decisions."""
        return self.setup.observe(self._endings, rows, rows % SEATS)[0]

    def events(self, rows: np.ndarray, consume: bool = True) -> Events:
        """What these rows, in ascending order, have seen since they last consumed their events."""
        envs, seats = np.divmod(rows, SEATS)
        parts = [
            runner.events(envs[theirs] - first, seats[theirs], consume)
            for runner, first, end, _ in self._groups
            for theirs in [slice(*envs.searchsorted([first, end]))]
        ]
        return np.concatenate([p[0] for p in parts]), np.concatenate([p[1] for p in parts])

    def _advance(self) -> np.ndarray:
        """Gives the rows that wait for the trainer."""
        waiting = np.zeros((len(self.states), SEATS), bool)
        for runner, first, end, slow in self._groups:
            # One step asks each agent for one move, which keeps its batches large.
            runner.run() if slow else runner.step()
            waiting[first:end, : runner.setup.num_players] = runner.waiting
        finished = np.empty(len(self.states), np.int64)
        count = compiled(self.setup.spec, record_outcomes)(
            *(self.states, self._rewards, self._learner_seat),
            *(self.outcomes, self._results, self._endings, finished),
        )
        finished, seeds = finished[:count], self._seeds(count)
        for runner, first, end, _ in self._groups:
            theirs = slice(*finished.searchsorted((first, end)))
            if theirs.start < theirs.stop:
                runner.start(finished[theirs] - first, seeds[theirs], None)
        return np.flatnonzero(waiting)

    def _seeds(self, count: int) -> np.ndarray:
        return self.rng.bit_generator.random_raw(count)

    def _choose(self, rows: np.ndarray, actions: np.ndarray) -> None:
        movers = rows % SEATS if self.setup.spec.simultaneous else 0
        self.states["choices"][rows // SEATS, movers] = actions


def by_opponent(tallies: np.ndarray, opponents: np.ndarray, names: list[str]) -> Results:
    """Sums each env's tallies. `opponents` has each env's index into `names`."""
    return {name: tuple(tallies[opponents == n].sum(0).tolist()) for n, name in enumerate(names)}


def record_outcomes(
    states: States,
    rewards: Doubles2,
    learner_seats: Ints1,
    outcomes: Floats2,
    results: Ints2,
    endings: States,
    finished: Ints1,
) -> int:
    """Compiled. Moves `rewards` into `outcomes`, and tallies the games that have ended.

    Lists those in `finished`, and returns their count.
    """
    count = 0
    for env in range(len(states)):
        state = states[env]
        over, terminated = state["status"] != LIVE, state["status"] == TERMINATED
        if not (over or state["dense"]):
            continue
        for seat in range(state["num_players"]):
            row, won = SEATS * env + seat, terminated and state["winners"] >> seat & 1 == 1
            if not outcomes[row, ENDED]:  # else the seat has made no decision in this game
                outcomes[row, POINTS] += rewards[env, seat]
                outcomes[row, WON], outcomes[row, ENDED] = won, over
                outcomes[row, TRUNCATED] = over and not terminated
                if over and len(endings):
                    endings[row] = state
            rewards[env, seat] = 0
            if over and seat == learner_seats[env]:
                results[env, 0] += 1
                results[env, 1] += won
                results[env, 2] += not terminated
        finished[count] = env
        count += over
    return count
