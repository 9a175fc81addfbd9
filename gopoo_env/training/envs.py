"""Some of a league's tables, played on to wherever the trainer has to choose.

A *place* is one seat at one table: SEATS * table + seat.
"""

from typing import Any

import numpy as np

from gopoo_env.agents import AgentError, Bot, Policy
from gopoo_env.agents.networks.expert import Expert
from gopoo_env.agents.networks.mlp import Network
from gopoo_env.agents.networks.on_states import StateNetwork
from gopoo_env.agents.networks.weights import GRU, NORMALIZED
from gopoo_env.agents.runner import CALLER, SeatedTables
from gopoo_env.engine.record import LIVE, OUTSIDE, SEATS, TERMINATED, words_of
from gopoo_env.games.event_log import EventLog
from gopoo_env.games.features.from_states import compiled
from gopoo_env.training import kernels
from gopoo_env.training.league import EMPTY, LEARNER, League
from gopoo_env.training.rewards import ENDED, POINTS, TRUNCATED, WON
from gopoo_env.training.settings import PAST, Settings

Results = dict[str, tuple[int, int, int]]  # games, wins and truncations, by opponent


class Tables:
    """What the two kinds below share."""

    records: np.ndarray

    def __init__(
        self, settings: Settings, league: League, numbers: np.ndarray, luck: np.random.Generator
    ) -> None:
        self.setup, self.league, self.luck = settings.setup(), league, luck
        self.opponent, self.seating = league.opponent[numbers], league.seating[numbers].ravel()
        self.places = len(self.seating)
        self.outcomes = np.zeros((self.places, 4), np.float32)  # see `rewards`
        self.outcomes[:, ENDED] = 1
        # Only a reward function is shown how a game ended.
        kept = 0 if settings.reward in ("win", "score") else self.places
        self._endings = np.zeros((kept, self.setup.spec.dtype.itemsize // 8), np.int64)
        self._learner_seat = league.learner_seat[numbers]
        self._results = np.zeros((len(numbers), SEATS, 3), np.int64)

    def advance(self) -> np.ndarray:
        """The places of the learner and its past that now have a real choice."""
        raise NotImplementedError

    def events(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What these places have seen since they were last asked."""
        raise NotImplementedError

    def choose(self, places: np.ndarray, actions: np.ndarray) -> None:
        which = places // SEATS
        movers = places % SEATS if self.setup.spec.simultaneous else 0
        self.records["choices"][which, movers] = actions

    def take_outcomes(self, places: np.ndarray) -> np.ndarray:
        outcomes = self.outcomes.take(places, axis=0)
        self.outcomes[places] = 0
        return outcomes

    def observe(self, places: np.ndarray) -> np.ndarray:
        return self.setup.observe(self.records, *np.divmod(places, SEATS))[0]

    def observe_endings(self, places: np.ndarray) -> np.ndarray:
        endings = np.frombuffer(self._endings, self.setup.spec.dtype)
        return self.setup.observe(endings, places, places % SEATS)[0]

    def take_results(self) -> Results:
        by_table = self._results[np.arange(len(self.opponent)), self._learner_seat]
        self._results[:] = 0
        names = enumerate(self.league.names)
        return {name: tuple(by_table[self.opponent == n].sum(axis=0).tolist()) for n, name in names}


class QuickTables(Tables):
    """Against bots, the learner's own network, and agents that need only the position."""

    def __init__(
        self,
        settings: Settings,
        league: League,
        numbers: np.ndarray,
        luck: np.random.Generator,
        logged: bool = False,
    ) -> None:
        """Events are kept for a recurrent network, or if `logged`."""
        super().__init__(settings, league, numbers, luck)
        count, sizes = len(numbers), league.size[numbers]
        blanks = b"".join(settings.setup(size).blank for size in settings.table_sizes)
        blank_words = np.frombuffer(blanks, np.int64).reshape(len(settings.table_sizes), -1)
        self._words = blank_words[np.searchsorted(settings.table_sizes, sizes)]
        self.records = np.frombuffer(self._words, self.setup.spec.dtype)
        self._streams = np.zeros((count, SEATS), np.uint64)
        seeds = luck.integers(2**64, size=count, dtype=np.uint64)
        self.setup.spec.kernels.start_some(
            self.records, np.arange(count), seeds, self._streams, seeds
        )

        self.levels = np.full((count, SEATS), OUTSIDE, np.int8)
        self._agents: list[Any] = []
        self._asked = np.full(self.places, -1)  # by place: an index into those, if one plays it
        for (name, size), agent in league.agents.items():
            theirs = (self.seating == league.names.index(name)) & np.repeat(sizes == size, SEATS)
            if type(agent) is Bot:
                self.levels.ravel()[theirs] = agent.level
            elif theirs.any():
                self._asked[theirs] = len(self._agents)
                self._agents.append((name, _quickest_form(agent, size)))

        logged |= settings.network == GRU
        self._kernel = kernels.advance_logged if logged else kernels.advance
        self._log = EventLog(self.setup, count if logged else 1)
        if logged:
            past = league.names.index(PAST) if PAST in league.names else LEARNER
            listening = np.isin(self.seating, (LEARNER, past)).reshape(count, SEATS)
            self._log.start(self.records, np.arange(count), listening[:, : self.setup.num_players])

    def advance(self) -> np.ndarray:
        log, waiting = self._log, np.empty(self.places, np.int64)
        log.make_room()
        found = compiled(self.setup.spec, self._kernel)(
            *(self.records, self._words, self.levels, self.setup.deck_counts, self._streams),
            *(self.outcomes, self._endings, self._results, waiting, log.entries, log.counts),
        )
        places = waiting[:found]
        if not self._agents:
            return places
        asked = self._asked[places]
        for number, (name, agent) in enumerate(self._agents):
            if len(theirs := places[asked == number]):
                self.choose(theirs, self._actions_of(name, agent, *np.divmod(theirs, SEATS)))
        return places[asked < 0]

    def events(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._log.take(*np.divmod(places, SEATS))

    def history(self, which: np.ndarray, seats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """All that these seats have seen of their games, unless `events` has handed it out."""
        return self._log.read(which, seats)

    def _actions_of(self, name: str, agent: Any, which: np.ndarray, seats: np.ndarray) -> Any:
        if isinstance(agent, StateNetwork):
            return agent.pick(self.records, which, seats, self.luck.random(len(which)))
        observations, masks = self.setup.observe(self.records, which, seats, full=True)
        if isinstance(agent, Policy):
            actions = agent.pick(observations, masks, self.luck.random(len(which)))
        else:
            actions = agent.act(observations, masks.copy())
        if not masks[np.arange(len(masks)), actions].all():
            raise AgentError(f"agent {name!r} chose an illegal action")
        return actions


class SlowTables(Tables):
    """Tables of one size against one agent with a memory, seated as in an evaluation."""

    def __init__(
        self, settings: Settings, league: League, numbers: np.ndarray, luck: np.random.Generator
    ) -> None:
        super().__init__(settings, league, numbers, luck)
        size = int(league.size[numbers[0]])
        agents = [CALLER, *[league.agents[league.names[self.opponent[0]], size]] * (size - 1)]
        setup, recurrent = settings.setup(size), settings.network == GRU
        self._seated = SeatedTables(setup, len(numbers), agents, events=recurrent)
        self.records = self._seated.tables
        assert (self.seating != EMPTY).sum() == size * len(numbers)
        self._deal(np.arange(len(numbers)))

    def advance(self) -> np.ndarray:
        seated, records, seats = self._seated, self.records, self._learner_seat
        which = np.arange(len(seats))
        places = SEATS * which + seats
        seated.run()
        over, whole = records["status"] != LIVE, records["status"] == TERMINATED
        won = whole & (records["winners"] >> seats & 1 == 1)
        self._results[which, seats] += np.column_stack([over, won, over & ~whole])
        open_ = self.outcomes[places, ENDED] == 0
        self.outcomes[places[open_], POINTS] += seated.rewards[which, seats][open_]
        seated.rewards[:] = 0
        for column, flags in ((WON, won), (TRUNCATED, over & ~whole), (ENDED, over)):
            self.outcomes[places[open_], column] = flags[open_]
        if len(self._endings):
            self._endings[places[open_ & over]] = words_of(records)[open_ & over]
        self._deal(which[over])

        masks = self.setup.observe(records, which[~over], seats[~over])[1]
        forced = masks.sum(axis=1) == 1
        self.choose(places[~over][forced], masks[forced].argmax(axis=1))
        return places[~over][~forced]

    def events(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._seated.events(*np.divmod(places, SEATS))

    def _deal(self, which: np.ndarray) -> None:
        if len(which):
            seeds = self.luck.integers(2**64, size=len(which), dtype=np.uint64)
            self._seated.start(which, seeds, self._learner_seat[which])


def tables_for(
    settings: Settings, league: League, numbers: np.ndarray, luck: np.random.Generator
) -> list[Tables]:
    """These tables of the league, in as few groups as can be."""
    slow = np.array([league.remembers(name) for name in league.names])[league.opponent[numbers]]
    kinds = SEATS * league.opponent[numbers] + league.size[numbers] - 1
    groups: list[Tables] = [
        SlowTables(settings, league, numbers[kinds == kind], luck)
        for kind in np.unique(kinds[slow])
    ]
    return groups if slow.all() else [QuickTables(settings, league, numbers[~slow], luck), *groups]


def _quickest_form(agent: Any, size: int) -> Any:
    network = agent.networks[size] if type(agent) is Expert else agent
    plain = type(network) is Network and network.weights.inputs != NORMALIZED
    return StateNetwork(network) if plain else agent
