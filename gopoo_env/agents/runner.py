"""Tables with agents seated at them: the engine behind the Gymnasium environments and the arena."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gopoo_env.agents import AgentError, Bot, Policy, blamed_on, keeps_state, name_of, reads_views
from gopoo_env.agents.policy import sample
from gopoo_env.agents.seating import started_copy
from gopoo_env.agents.stateful import Events, StatefulPolicy, States
from gopoo_env.engine.event_rows import IGNORED
from gopoo_env.engine.record import LIVE, OUTSIDE, SEATS
from gopoo_env.envs.common import writable
from gopoo_env.games.event_log import EventLog
from gopoo_env.games.game import Game, warn_of_forfeit
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View

LOG_LENGTH = 64  # steps that the compiled bots may play before a kept Game catches up
CALLER = None  # in place of an agent: the caller chooses for that seat


class SeatedTables:
    """Plays tables on until they end or need the caller.

    Bots play inside compiled code. Other agents are asked for all their tables at once, and those
    that read views one table at a time, unless they have `choose_many(copies, views)`. Every seat
    has a random stream and a memory of its own, so a game never depends on the tables beside it.

    `agents[0]` is the one under test and gets the observation that the options describe; the
    rest always get the full one. With `events`, the caller's seats can read theirs.
    """

    def __init__(
        self,
        setup: Setup,
        count: int,
        agents: Sequence[Any],
        keep_games: bool = False,
        events: bool = False,
    ) -> None:
        self.setup = setup
        self.tables = setup.new_states(count)
        self.lineup = np.zeros((count, setup.num_players), np.int64)  # indices into `agents`
        self.rewards = np.zeros((count, setup.num_players))  # summed until the caller clears them
        self.play_stats = np.zeros((count, setup.num_players, len(setup.spec.play_stats)), np.int64)
        self.games: dict[int, Game] = {}  # by table, if kept: views and rendering need histories
        self.copies: dict[tuple[int, int], Any] = {}  # of view readers, by table and seat

        self._caller_keeps_games, self._caller_reads_events = keep_games, events
        # For each table's next deal: indices into `agents`, clockwise from the one under test.
        self._next_lineup = np.tile(np.arange(setup.num_players, dtype=np.int64), (count, 1))
        self._levels = np.zeros((count, setup.num_players), np.int8)
        self._streams = np.zeros((count, SEATS), np.uint64)
        self._waiting = np.zeros((count, setup.num_players), bool)
        self._logged = np.zeros(count, np.int64)
        self._events: EventLog | None = None
        self._take_on(list(agents), _states_of(agents, count))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(writable(state))
        if "_copies" in state:  # release 0.1
            self.copies = vars(self).pop("_copies")
            self._caller_keeps_games, self._caller_reads_events = self._keep_games, False
            self._next_lineup = np.indices(self.lineup.shape, np.int64)[1]
            self._events = None
            self._take_on(self.agents, {})

    @property
    def finished(self) -> np.ndarray:
        return self.tables["status"] != LIVE

    def start(
        self,
        which: np.ndarray,
        seeds: np.ndarray,
        first_seats: np.ndarray,
        agent_seeds: np.ndarray | None = None,
        deal: Any = None,
    ) -> None:
        """Deals these tables, with `agents[0]` at `first_seats` and the rest clockwise from it.

        A chosen `deal` needs `keep_games`.
        """
        setup, which = self.setup, _indices(which)
        games = [setup.new_game(seed, deal) for seed in seeds.tolist()] if self._keep_games else []
        agent_seeds = seeds if agent_seeds is None else agent_seeds
        setup.spec.kernels.start_some(self.tables, which, seeds, self._streams, agent_seeds)
        places = (np.arange(setup.num_players) - first_seats[:, None]) % setup.num_players
        self.lineup[which] = lineup = self._next_lineup[which[:, None], places]
        self._levels[which] = self._level_of[lineup]
        self.rewards[which] = 0
        self.play_stats[which] = 0
        for states in self._states.values():
            states.reset(which)
        for index, game in zip(which.tolist(), games, strict=False):
            self.games[index] = game
            self._follow_game(index)
            self._start_view_readers(index)
        if self._events is not None:
            self._events.start(self.tables, which, self._reads_events[lineup])

    def swap_opponents(self, opponents: Sequence[Any], which: np.ndarray) -> None:
        """These follow `agents[0]` at these tables from their next deals on."""
        first_new = len(self.agents)
        states = self._states | _states_of(opponents, len(self.tables), first_new)
        agents = [*self.agents, *opponents]
        self._next_lineup[which, 1:] = np.arange(first_new, len(agents))
        # Agents that no table has, or will have, are let go.
        needed = np.union1d(self.lineup, self._next_lineup)
        self.lineup = np.searchsorted(needed, self.lineup)
        self._next_lineup = np.searchsorted(needed, self._next_lineup)
        kept = {new: states[old] for new, old in enumerate(needed.tolist()) if old in states}
        self._take_on([agents[old] for old in needed], kept)

    def keep_games(self) -> None:
        """From each table's next deal on."""
        self._caller_keeps_games = True
        self._take_on(self.agents, self._states)

    def choose(self, which: np.ndarray, seats: np.ndarray, actions: np.ndarray) -> None:
        """Takes checked actions for seats that are waiting."""
        self.tables["choices"][which, seats - self.tables["mover"][which]] = actions

    def legal_bits(self, which: np.ndarray, seats: np.ndarray) -> np.ndarray:
        """Of seats that are waiting."""
        return self.tables["legal"][which, seats - self.tables["mover"][which]]

    def events(self, which: np.ndarray, seats: np.ndarray) -> Events:
        """What these seats have seen since this was last asked for them, or since the deal."""
        if self._events is None:
            raise RuntimeError("these tables keep no events: make them with events=True")
        rows, counts = self._events.take(which, seats)
        if self.games:  # only the game knows the cards of a chosen later round
            for index, seat, count, end in zip(which, seats, counts, counts.cumsum(), strict=True):
                if count and index in self.games and self.games[index].has_chosen_deals:
                    rows[end - count : end] = self.games[index].view(seat).events[-count:]
        return rows, counts

    def run(self) -> None:
        """Plays until every table has finished or waits for the caller alone."""
        setup, busy = self.setup, True
        while busy:
            setup.run_bots(
                *(self.tables, self._levels, self._streams, self._waiting),
                *(self.rewards, self.play_stats, self._log, self._logged),
                events=self._events,
            )
            busy = self._keep_games and self._update_games()
            for number in self._asked:
                pairs = np.flatnonzero(self._waiting & self._seats_asked_with(number))
                if len(pairs):
                    self._ask(number, *np.divmod(pairs, setup.num_players))
                    self._waiting.flat[pairs] = False
                    busy = True

    def _take_on(self, agents: list[Any], states: dict[int, States]) -> None:
        """Keeps what these agents need, and no more. Games in progress go on as they are."""
        self.agents, self._states = agents, states
        levels = [agent.level if type(agent) is Bot else OUTSIDE for agent in agents]
        self._level_of = np.array(levels, np.int8)
        self._asked = [n for n, a in enumerate(agents) if levels[n] == OUTSIDE and a is not CALLER]

        self._keep_games = self._caller_keeps_games or any(map(reads_views, agents))
        self._log = np.zeros((len(self.tables), LOG_LENGTH if self._keep_games else 0), np.int64)
        if not self._keep_games:
            self.games.clear()
            self.copies.clear()

        self._reads_events = np.array([a is CALLER and self._caller_reads_events for a in agents])
        self._reads_events[list(states)] = [each.wants_events for each in states.values()]
        if not self._reads_events.any():
            self._events = None
        elif self._events is None:
            self._events = EventLog(self.setup, len(self.tables))
            self._events.counts[:] = IGNORED

    def _seats_asked_with(self, number: int) -> np.ndarray:
        agent = self.agents[number]
        if _chooses_many(agent):
            return np.array([other is agent for other in self.agents])[self.lineup]
        return self.lineup == number

    def _update_games(self) -> bool:
        """Replays the logs on the kept games. True if a table stopped only as its log was full."""
        full = False
        for index in self._logged.nonzero()[0].tolist():
            moves = self._log[index, : self._logged[index]].tolist()
            full |= len(moves) == LOG_LENGTH
            if (game := self.games.get(index)) is None:  # dealt before games were kept
                continue
            for move in moves:
                game.play_move(move)
            if game.has_chosen_deals:  # only the game knows those of later rounds
                self._follow_game(index)
                self._waiting[index] = False
                full = True
        return full

    def _follow_game(self, index: int) -> None:
        self.tables[index : index + 1].view(np.uint8)[:] = self.games[index].record().view(np.uint8)

    def _start_view_readers(self, index: int) -> None:
        for seat, number in enumerate(self.lineup[index].tolist()):
            agent = self.agents[number]
            if reads_views(agent):
                setup = self.setup.fully_observed() if number else self.setup
                stream = self._streams[index, seat]
                self.copies[index, seat] = started_copy(agent, setup, seat, stream)

    def _ask(self, number: int, which: np.ndarray, seats: np.ndarray) -> None:
        agent, setup = self.agents[number], self.setup
        if reads_views(agent):
            actions = self._choose_from_views(agent, which, seats)
        elif isinstance(agent, Policy):
            seen = setup.observe(self.tables, which, seats, full=True)
            actions = agent.pick(*seen, self._fractions(which, seats))
        elif number in self._states:
            actions = self._step_states(number, which, seats)
        else:
            actions = agent.act(*setup.observe(self.tables, which, seats, full=number > 0))
        legal = self.legal_bits(which, seats)
        for row in np.flatnonzero(~legal >> actions & 1)[:1]:
            if not setup.forfeits:
                who = f"agent {name_of(agent)!r}"
                raise AgentError(setup.spec.illegal_message(who, actions[row], int(legal[row])))
            warn_of_forfeit()
        self.choose(which, seats, actions)

    def _fractions(self, which: np.ndarray, seats: np.ndarray) -> np.ndarray:
        fractions = np.empty(len(which))
        self.setup.spec.kernels.draw_fractions(self._streams, which, seats, fractions)
        return fractions

    def _step_states(self, number: int, which: np.ndarray, seats: np.ndarray) -> np.ndarray:
        """An entry of `agents` has one seat at each table, so its states go by table."""
        states = self._states[number]
        ours = isinstance(states.agent, StatefulPolicy)
        seen = self.setup.observe(self.tables, which, seats, full=ours or number > 0)
        events = self.events(which, seats) if states.wants_events else None
        if ours:
            return sample(states.probabilities(which, *seen, events), self._fractions(which, seats))
        return states.step(which, *seen, events)

    def _choose_from_views(self, agent: Any, which: np.ndarray, seats: np.ndarray) -> np.ndarray:
        places = list(zip(which.tolist(), seats.tolist(), strict=True))
        copies = [self.copies[place] for place in places]
        views = [self._view(*place) for place in places]
        with blamed_on(agent):
            if _chooses_many(agent):
                actions = list(agent.choose_many(copies, views))
                if len(actions) != len(views):
                    raise ValueError(f"choose_many() gave {len(actions)} moves for {len(views)}")
            else:
                actions = [own.choose(view) for own, view in zip(copies, views, strict=True)]
            return np.array([self.setup.spec.checked_action(a) for a in actions], np.int64)

    def _view(self, index: int, seat: int) -> View:
        view = self.games[index].view(seat)
        return view.fully_observed() if self.lineup[index, seat] else view


def _states_of(agents: Sequence[Any], count: int, first: int = 0) -> dict[int, States]:
    return {n: States(agent, count) for n, agent in enumerate(agents, first) if keeps_state(agent)}


def _indices(values: np.ndarray) -> np.ndarray:
    """As the kernels take them: NumPy 1's default integer has 32 bits on Windows."""
    return np.asarray(values, np.int64)


def _chooses_many(agent: Any) -> bool:
    return reads_views(agent) and hasattr(agent, "choose_many")
