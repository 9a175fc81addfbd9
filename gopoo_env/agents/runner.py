"""The runner: it seats agents in many games, and asks them for moves.

The environments, matches, the trainer and reviews use it directly. Rooms and terminal play use it
through `SeatedAgent`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gopoo_env._pickling import VersionedPickle
from gopoo_env.agents.interface import (
    NOT_PREPARED,
    Agent,
    AgentError,
    Events,
    Turns,
    blamed_on,
    distinct_names,
)
from gopoo_env.engine.event_rows import IGNORED
from gopoo_env.engine.record import LIVE, OUTSIDE, OUTSIDE_UNLESS_FORCED, SEATS
from gopoo_env.games.event_log import EventLog
from gopoo_env.games.forfeits import warn_of_forfeit
from gopoo_env.games.game import Game
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View

CALLER = 0  # in a lineup (each seat's player number), a seat that the caller plays
LEARNER = "learner"  # the caller's name
LOG_LENGTH = 64  # steps that compiled code may play before a kept `Game` catches up


class Player(NamedTuple):
    """An agent in this runner."""

    agent: Agent
    spawned: Agent  # its copy, which holds the state of its seats in this runner
    full: bool  # whether it gets the fields that `memory=False` leaves out
    place: int  # in its lineup, clockwise from the agent under test


def ask(agent: Agent, turns: Turns, setup: Setup, legal: np.ndarray) -> np.ndarray:
    """An agent's actions. `legal` has a bit for each legal action of each turn."""
    with blamed_on(agent.name, agent):
        actions = agent.decide(turns)
    if len(wrong := (~legal >> actions & 1).nonzero()[0]):

        def describe() -> str:
            who, turn = f"agent {agent.name!r}", wrong[0]
            order = agent.action_order(turns, turn)
            return setup.spec.illegal_message(who, actions[turn], int(legal[turn]), order)

        if not setup.forfeits:
            raise AgentError(describe(), agent)
        warn_of_forfeit(describe)
    return actions


class Runner(VersionedPickle):
    """Plays `count` environments until each has finished or waits for the caller.

    Bots play inside compiled code, and any other agent is asked for many games at once.
    Each seat has a random stream and a memory of its own, so no game depends on those beside it.

    `agents` are as in `assign`. `keep_games` mirrors each environment in a `Game`, which views
    and rendering need. `events` logs events for the caller's seats. With `skip_forced`, a seat
    with one legal action is not asked, unless its agent has a memory. `states` are existing game
    states to play on, in place.
    """

    def __init__(
        self,
        setup: Setup,
        count: int,
        agents: Sequence[Agent | None] = (),
        *,
        keep_games: bool = False,
        events: bool = False,
        skip_forced: bool = False,
        states: np.ndarray | None = None,
    ) -> None:
        self.setup = setup
        self.states = setup.new_states(count) if states is None else states
        self.everyone = np.arange(count, dtype=np.int64)
        by_seat = count, setup.num_players
        self.players: dict[int, Player] = {}  # by their numbers in `lineups`
        self.lineups = np.zeros(by_seat, np.int64)
        self.streams = np.zeros((count, SEATS), np.uint64)  # each seat's random stream
        self.waiting = np.zeros(by_seat, bool)  # for a choice from outside compiled code
        self.rewards = np.zeros(by_seat)  # summed until the caller clears them
        self.play_stats = np.zeros((*by_seat, len(setup.spec.play_stats)), np.int64)
        self.games: dict[int, Game] = {}  # by environment, if they are kept

        self._caller_keeps_games, self._caller_reads_events = keep_games, events
        self._unless_forced = OUTSIDE_UNLESS_FORCED if skip_forced else OUTSIDE
        self._next_lineups = np.zeros(by_seat, np.int64)  # clockwise from the first seat
        self._levels = np.zeros(by_seat, np.int8)
        self._moves_logged = np.zeros(count, np.int64)
        self._events: EventLog | None = None
        self._prepare_for_players()
        if agents:
            self.assign(self.everyone, agents)

    @property
    def finished(self) -> np.ndarray:
        return self.states["status"] != LIVE

    # Who plays where.

    def add(self, agent: Agent, place: int = 1, full: bool = True) -> int:
        """Registers an agent, and returns its player number. `assign` drops unused players."""
        setup = self.setup
        full = full or agent.needs.full_observation or setup.is_full
        for number, player in self.players.items():
            same_call = agent.batches_seats or player.place == place
            if player.agent is agent and player.full == full and same_call:
                return number
        with blamed_on(agent.name, agent):
            spawned = agent.spawn(setup.fully_observed() if full else setup, self.lineups.size)
        number = min(set(range(1, len(self.players) + 2)) - set(self.players))
        self.players[number] = Player(agent, spawned, full, place)
        self._prepare_for_players()
        return number

    def assign(
        self, envs: np.ndarray, agents: Sequence[Agent | None], full: Sequence[bool] = ()
    ) -> None:
        """These agents play in these environments from their next `start` on, clockwise.

        None stands for the caller. `full` says which agents get the fields that `memory=False`
        leaves out: by default all but the first, which is the one under test.
        """
        self._next_lineups[envs] = self.lineup_of(agents, full)
        self.drop_players(keep=self._next_lineups)

    def lineup_of(self, agents: Sequence[Agent | None], full: Sequence[bool] = ()) -> list[int]:
        """Registers agents that are as in `assign`, and returns their player numbers."""
        return [
            CALLER if agent is None else self.add(agent, place, full[place] if full else place > 0)
            for place, agent in enumerate(agents)
        ]

    def drop_players(self, keep: np.ndarray) -> None:
        """Forgets those that are neither in a game nor among the numbers in `keep`."""
        needed = np.union1d(self.lineups, keep)
        self.players = {n: player for n, player in self.players.items() if n in needed}
        self._prepare_for_players()

    def keep_games(self) -> None:
        """Mirrors each environment in a `Game`, from its next `start` on."""
        self._caller_keeps_games = True
        self._prepare_for_players()

    def names_in(self, env: int) -> list[str]:
        """Who plays there, by seat."""
        return [self.players[n].agent.name if n else LEARNER for n in self.lineups[env].tolist()]

    def distinct_names_in(self, env: int) -> list[str]:
        """Like `names_in`, but different agents never share a name, whichever seats they have."""
        agents = [player.agent for player in self.players.values()]
        names = dict(zip(self.players, distinct_names(agents, taken=[LEARNER]), strict=True))
        return [names.get(number, LEARNER) for number in self.lineups[env].tolist()]

    def start(
        self,
        envs: np.ndarray,
        seeds: np.ndarray,
        first_seats: np.ndarray | None,
        agent_seeds: np.ndarray | None = None,
        deal: object = None,
        lineups: np.ndarray | None = None,
    ) -> None:
        """Deals new games, with the first of their agents at `first_seats`.

        With None, everyone stays seated as before. The agents' random streams come from
        `agent_seeds`, by default the games' own. A chosen `deal` needs `keep_games`. `lineups`,
        one for each game, take the place of those that were assigned.
        """
        setup = self.setup
        games = [setup.new_game(seed, deal) for seed in seeds.tolist()] if self._keep_games else []
        agent_seeds = seeds if agent_seeds is None else agent_seeds
        setup.spec.kernels.start_some(self.states, envs, seeds, self.streams, agent_seeds)
        self.rewards[envs] = 0
        self.play_stats[envs] = 0
        for env, game in zip(envs.tolist(), games, strict=False):
            self.games[env] = game
            self._copy_state_of_game(env)
        if first_seats is None:
            self._begin(envs)
        else:
            clockwise = (np.arange(setup.num_players) - first_seats[:, None]) % setup.num_players
            lineups = self._next_lineups[envs] if lineups is None else lineups
            self.seat(envs, lineups[np.arange(len(envs))[:, None], clockwise])
        if self._events is not None:
            self._events.start(self.states, envs, self._reads_events[self.lineups[envs]])

    def seat(self, envs: np.ndarray, lineups: np.ndarray) -> None:
        """Puts players, by number and seat, into these games as they stand."""
        self.lineups[envs] = lineups
        self._levels[envs] = self._level_of[lineups]
        self._begin(envs)

    def _begin(self, envs: np.ndarray) -> None:
        """Tells the agents that have a memory of their new games."""
        for number, (agent, spawned, *_) in self.players.items():
            if agent.needs.memory and (theirs := self.lineups[envs] == number).any():
                found, seats = theirs.nonzero()
                # Only 32 bits, so that an agent cannot recover the game's seed, and so the deal.
                seeds = self.streams[envs[found], seats] >> np.uint64(32)
                with blamed_on(agent.name, agent):
                    spawned.begin(envs[found] * self.setup.num_players + seats, seeds)

    # Playing.

    def run(self) -> None:
        """Plays until every environment has finished, or waits for the caller alone."""
        while self.step():
            pass

    def step(self) -> bool:
        """Lets the bots play, and then asks each other agent once. False if nothing is left to do.

        Afterwards `waiting` has the caller's seats that must choose.
        """
        self.setup.run_bots(
            *(self.states, self._levels, self.streams, self.waiting),
            *(self.rewards, self.play_stats, self._move_log, self._moves_logged),
            events=self._events,
        )
        busy = self._keep_games and self._update_games()
        for number in self._asked:
            rows = np.flatnonzero(self.waiting & (self.lineups == number))
            if len(rows):
                player = self.players[number]
                envs, seats = np.divmod(rows, self.setup.num_players)
                turns, legal = self.turns(player, rows, envs, seats), self.legal_bits(envs, seats)
                self.choose(envs, seats, ask(player.spawned, turns, self.setup, legal))
                self.waiting.flat[rows] = False
                busy = True
        return busy

    def turns(self, player: Player, rows: np.ndarray, envs: np.ndarray, seats: np.ndarray) -> Turns:
        """What a player needs at these waiting seats. It consumes events and random numbers."""
        setup, needs, random = self.setup, player.agent.needs, np.empty(len(rows))
        setup.spec.kernels.draw_uniform(self.streams, envs, seats, random)
        observations = masks = NOT_PREPARED
        if needs.observations:
            observations, masks = setup.observe(self.states, envs, seats, player.full)
        events = self.events(envs, seats) if needs.events else None
        views = list(map(self._view, envs.tolist(), seats.tolist())) if needs.views else []
        if player.full:
            views = [view.fully_observed() for view in views]
        states = self.states if needs.states else NOT_PREPARED
        return Turns(rows, random, observations, masks, events, views, states)

    def choose(self, envs: np.ndarray, seats: np.ndarray, actions: np.ndarray) -> None:
        """Writes actions, which must already be checked, for seats that are waiting."""
        self.states["choices"][envs, seats - self.states["mover"][envs]] = actions

    def legal_bits(self, envs: np.ndarray, seats: np.ndarray) -> np.ndarray:
        """A bitmask of the legal actions of each of these waiting seats."""
        return self.states["legal"][envs, seats - self.states["mover"][envs]]

    def events(self, envs: np.ndarray, seats: np.ndarray, consume: bool = True) -> Events:
        """What these seats have seen since they last consumed their events, or since the deal."""
        if self._events is None:
            raise RuntimeError("this runner keeps no events: make it with events=True")
        rows, counts = (self._events.take if consume else self._events.read)(envs, seats)
        if self.games:  # only the `Game` knows the cards of a later round that `deal` fixed
            for env, seat, count, end in zip(envs, seats, counts, counts.cumsum(), strict=True):
                if count and env in self.games and self.games[env].has_chosen_deals:
                    rows[end - count : end] = self.games[env].view(seat).events[-count:]
        return rows, counts

    def _view(self, env: int, seat: int) -> View:
        return self.games[env].view(seat)

    def _prepare_for_players(self) -> None:
        """Turns event logs and `Game`s on or off, as the players need. No game is restarted."""
        numbers = max(self.players, default=CALLER) + 1
        self._level_of = np.full(numbers, self._unless_forced, np.int8)
        self._reads_events = np.zeros(numbers, bool)
        self._reads_events[CALLER] = self._caller_reads_events
        self._keep_games = self._caller_keeps_games
        self._asked = []
        for number, (agent, *_) in self.players.items():
            self._reads_events[number] = agent.needs.events
            self._keep_games |= agent.needs.views
            if agent.bot_level is None:
                self._asked.append(number)
                if agent.needs.memory:
                    self._level_of[number] = OUTSIDE
                elif agent.needs.states:  # one of our networks, which has nothing to decide then
                    self._level_of[number] = OUTSIDE_UNLESS_FORCED
            else:
                self._level_of[number] = agent.bot_level

        self._move_log = np.zeros((len(self.states), LOG_LENGTH * self._keep_games), np.int64)
        if not self._keep_games:
            self.games.clear()
        if not self._reads_events.any():
            self._events = None
        elif self._events is None:
            self._events = EventLog(self.setup, len(self.states))
            self._events.counts[:] = IGNORED

    def _update_games(self) -> bool:
        """Replays the logged moves on the kept games. True if compiled code must go on."""
        unfinished = False
        for env in self._moves_logged.nonzero()[0].tolist():
            moves = self._move_log[env, : self._moves_logged[env]].tolist()
            unfinished |= len(moves) == LOG_LENGTH
            if (game := self.games.get(env)) is None:  # it was dealt before games were kept
                continue
            for move in moves:
                game.play_move(move)
            if game.has_chosen_deals:  # only the `Game` knows the fixed deals of later rounds
                self._copy_state_of_game(env)
                self.waiting[env] = False
                unfinished = True
        return unfinished

    def _copy_state_of_game(self, env: int) -> None:
        self.states[env : env + 1].view(np.uint8)[:] = self.games[env].record().view(np.uint8)
