"""A room: its seats, its host, who is present, and the game being played."""

import asyncio
import logging
import time
from typing import Any, NamedTuple, Self

from gopoo_env._checks import one_of
from gopoo_env.games import set_up
from gopoo_env.games.setup import Setup
from gopoo_env.web.database import SavedStep
from gopoo_env.web.match import Fault, Match
from gopoo_env.web.pace import PACES, step_seconds
from gopoo_env.web.player import Link, Player, Seats, new_player, restored_seats, unique_name
from gopoo_env.web.protocol import Move, Refusal
from gopoo_env.web.roster import STAND_IN, Roster
from gopoo_env.web.settings import Settings
from gopoo_env.web.store import Store

log = logging.getLogger(__name__)


class Finished(NamedTuple):
    """A game that is over, and who sat where."""

    match: Match
    seats: Seats


class Room:
    """Every method runs to its end on the server's one thread, so no two requests interleave."""

    def __init__(
        self,
        code: str,
        setup: Setup,
        pace: str | None,
        settings: Settings,
        store: Store,
        roster: Roster,
    ) -> None:
        self.code = code
        self.setup = setup
        self.pace = pace
        self.settings = settings
        self.store = store
        self.roster = roster
        self.seats: Seats = [None] * setup.num_players
        self.bots = STAND_IN  # the agent for the seats that are still empty at `start`
        self.match: Match | None = None  # None until the first deal
        self.previous: Finished | None = None  # kept through a rematch
        self.opened_from: str | None = None  # the creator's IP address, for `rooms_an_address`
        self.last_request_at = time.monotonic()
        self._start_timer: asyncio.TimerHandle | None = None  # while a new game waits for all

    @classmethod
    def restored(cls, code: str, settings: Settings, store: Store, roster: Roster) -> Self:
        """Rebuilds the room that `_save` stored, by replaying its games from their seeds."""
        saved, steps = store.database.load(code)
        setup = set_up(saved["game"], **saved["options"])
        if saved["rules"] != setup.spec.version:
            raise ValueError(f"it follows version {saved['rules']} of the rules")
        pace = saved.get("pace") and one_of("pace", saved["pace"], PACES)
        room = cls(code, setup, pace, settings, store, roster)
        if (bots := saved.get("bots")) and roster.plays(bots, setup):
            room.bots = bots
        if number := saved["match"]:
            room.match = Match(room, number, setup.new_game(int(saved["seed"])), steps)
        if before := saved.get("previous"):
            game = setup.new_game(int(before["seed"]))
            match = Match(room, number - 1, game, [SavedStep(*step) for step in before["steps"]])
            room.previous = Finished(match, restored_seats(before["seats"], setup.num_players))
        room.seats = restored_seats(saved["seats"], setup.num_players)
        for agent in {player.agent for player in room.seats if player and player.agent}:
            if not roster.plays(agent, setup):
                log.warning(
                    "room %s seats the agent %s, but this server has none of that name for %s "
                    "with %d players, so %s plays in its place. To bring it back, restart with "
                    "--agent %s=PATH",
                    *(code, agent, setup.spec.title, setup.num_players, STAND_IN, agent),
                )
        return room

    @property
    def people(self) -> list[Player]:
        return [player for player in self.seats if player and player.agent is None]

    @property
    def host(self) -> Player:
        """The first to arrive. The next one takes over while that person is away."""
        return min(self.people, key=lambda person: (person.away, person.rank))

    # Joining and leaving.

    def admit(self, name: str, token: str | None, others: str | None = None) -> tuple[Player, str]:
        """Seats a person, and the agent `others` at every other seat. Returns the seat's token."""
        seats = self.seats.copy()
        name = unique_name(name, [player.name for player in seats if player])
        seats[seats.index(None)] = person = new_player(seats, name=name)
        token = person.issue_token(token)
        self._reseat(seats if others is None else self._filled(seats, others))
        return person, token

    def connect(self, person: Player, link: Link) -> None:
        if person.link is not None:
            person.link.dismiss(Refusal("opened_elsewhere"))
        person.link = link
        self.mark_present(person)
        link.show_table()

    def disconnect(self, person: Player, link: Link, silent_for: float) -> None:
        """A connection that died without a word is noticed late, and that time counts as away."""
        if person.link is link:
            person.link = None
            if not person.away:
                self._time_absence(person, self.settings.away_after - silent_for)
            self._presence_changed()

    def mark_present(self, person: Player) -> None:
        self._welcome_back(person, self._moves_missed(person))

    def leave(self, person: Player) -> None:
        """Before the first deal, this frees the seat. After it, a bot takes the seat over."""
        seats, host = self.seats.copy(), self.host
        bot = Player(person.face, person.rank, person.name, STAND_IN)
        seats[seats.index(person)] = bot if self.match else None
        self._reseat(seats, Refusal("left"))
        self._notify("left" if self.host is host else "host left", name=person, host=self.host)

    def close(self, why: Refusal | None) -> None:
        self._cancel_start_timer()
        if self.match is not None:
            self.match.pause()
        for person in self.people:
            _drop_link(person, why)

    # Requests.

    def fill(self, person: Player, seat: int, agent: str | None) -> None:
        self._check_host(person, in_lobby=True)
        if seat >= len(self.seats) or self.seats[seat] is person:
            raise Refusal("bad_seat")
        occupant = self.seats[seat]
        if agent is not None:
            agent = self.roster.checked(agent, self.setup)
            if occupant in self.people:  # a person arrived while the host was choosing
                raise Refusal("seat_taken")
        if occupant and occupant in self.people and occupant.rank < person.rank:
            raise Refusal("only_standing_in")  # a temporary host may not remove the true one
        seats = self.seats.copy()
        seats[seat] = None
        seats[seat] = None if agent is None else new_player(seats, agent=agent)
        self._reseat(seats, Refusal("removed"))

    def start(self, person: Player) -> None:
        self._check_host(person, in_lobby=True)
        self._reseat(self._filled(self.seats, self.bots))

    def rematch(self, person: Player) -> None:
        """The seats move round by one, so that another player goes first."""
        self._check_host(person, in_lobby=False)
        self.finished(person)
        seats = [*self.seats[1:], self.seats[0]]
        # A bot that finished the game of someone who left now takes a name of its own.
        self._deal([Player(p.face, p.rank, None, p.agent) if p and p.agent else p for p in seats])

    def move(self, person: Player, move: Move) -> None:
        if self.match is None:
            raise Refusal("not_started")
        missed = self._moves_missed(person)
        self.match.choose(self.seats.index(person), move)
        if person.away:
            self._welcome_back(person, missed)

    def finished(self, person: Player, number: int | None = None) -> tuple[Finished, int]:
        """The current game or the one before it, if it is over, and this person's seat in it."""
        seat = self.seats.index(person)
        if self.previous and self.previous.match.number == number:
            return self.previous, (seat + 1) % len(self.seats)
        if self.match is None or not self.match.game.done:
            raise Refusal("not_over")
        if number not in (None, self.match.number):
            raise Refusal("late")
        return Finished(self.match, self.seats), seat

    def check_clock(self) -> None:
        """Pauses or resumes the game after a change in who is watching, and tells the clients."""
        if self.match is not None:
            was_paused = self.match.elapsed is None
            self._run_clock()
            if was_paused != (self.match.elapsed is None):
                for link in self._links():
                    link.show_clock()

    # The `RoomLike` protocol, which the match calls.

    def agent_at(self, seat: int) -> str | None:
        player = self.seats[seat]
        assert player is not None
        return STAND_IN if player.away else player.agent

    def stands_in_at(self, seat: int) -> bool:
        player = self.seats[seat]
        return player is not None and player.name is not None

    def on_step(self) -> None:
        assert self.match is not None
        self._run_clock()
        for link in self._links():
            link.show_table()
        if self.match.game.done:
            for seat, count in enumerate(self.match.bot_move_counts):
                if count and not self.stands_in_at(seat):
                    log.warning(
                        "room %s: %s made %d of the moves of %s",
                        *(self.code, STAND_IN, count, self.agent_at(seat)),
                    )

    def on_turn_timeout(self, seat: int) -> None:
        """A bot stands in only if another person is being kept waiting."""
        slow = self.seats[seat]
        if slow and any(p.link and not p.away for p in self.people if p is not slow):
            self._stand_in_for(slow)

    def on_agent_fault(self, seat: int, fault: Fault) -> None:
        player = self.seats[seat]
        assert player is not None
        if fault == "late":  # the other faults are logged where they are found
            real_time = self.setup.spec.simultaneous
            tick = step_seconds(self.settings, self.pace, True)
            limit = tick if real_time else self.settings.agent_limit
            log.warning(
                "room %s: %s took over %g s, so %s moves for it whenever it is late%s",
                *(self.code, self.agent_at(seat), limit, STAND_IN),
                ". A longer --tick gives it more time" if real_time else "",
            )
        self._notify(f"agent is {fault}", name=player)

    # Helpers.

    def _check_host(self, person: Player, in_lobby: bool) -> None:
        if person is not self.host:
            raise Refusal("not_host")
        if in_lobby and self.match is not None:
            raise Refusal("started")

    def _filled(self, seats: Seats, agent: str) -> Seats:
        agent, seats = self.roster.checked(agent, self.setup), seats.copy()
        while None in seats:
            seats[seats.index(None)] = new_player(seats, agent=agent)
        return seats

    def _reseat(self, seats: Seats, why: Refusal | None = None) -> None:
        if self.match is None and None not in seats:
            return self._deal(seats)
        self._save(seats, self.match, self.previous)
        for person in self.people:
            if person not in seats:
                _drop_link(person, why)
        self.seats = seats
        self._presence_changed()

    def _deal(self, seats: Seats) -> None:
        # With no seed given, the game draws 64 bits from the operating system.
        match = Match(self, self.match.number + 1 if self.match else 1, self.setup.new_game())
        previous = Finished(self.match, self.seats) if self.match else None
        self._save(seats, match, previous, new_game=True)
        self.seats, self.match, self.previous = seats, match, previous
        self._cancel_start_timer()
        loop = asyncio.get_running_loop()
        self._start_timer = loop.call_later(self.settings.away_after, self._start_without_waiting)
        self._presence_changed()
        self.on_step()

    def _save(
        self, seats: Seats, match: Match | None, previous: Finished | None, new_game: bool = False
    ) -> None:
        """The current game's steps are not in here: the match saves each as it is played."""
        saved = {
            "game": self.setup.spec.name,
            "rules": self.setup.spec.version,
            "options": self.setup.options.to_dict(),
            "pace": self.pace,
            "bots": self.bots,
            "match": match.number if match else 0,
            **_seats_and_seed(match, seats),
            "previous": previous and _seats_and_seed(*previous) | {"steps": previous.match.played},
        }
        self.store.save_room(self.code, saved, new_game)

    def _links(self) -> list[Link]:
        return [person.link for person in self.people if person.link]

    def _presence_changed(self) -> None:
        """Updates the timers and the clients after any change in who is here.

        Nobody is marked away while the room is empty, since the game is paused then.
        """
        links = self._links()
        for person in self.people:
            if person.link or person.away or not links:
                person.cancel_absence()
            elif person.absence is None:
                self._time_absence(person, self.settings.away_after)
        for link in links:
            link.show_room()
        self.check_clock()

    def _run_clock(self) -> None:
        """A game runs while anyone watches. A new one first waits up to `away_after` for all."""
        assert self.match is not None
        watching = [link.watching for link in self._links()]
        enough = all if self._start_timer and self.match.step == 0 else any
        self.match.run() if watching and enough(watching) else self.match.pause()

    def _start_without_waiting(self) -> None:
        self._cancel_start_timer()
        self.check_clock()

    def _cancel_start_timer(self) -> None:
        if self._start_timer is not None:
            self._start_timer.cancel()
            self._start_timer = None

    def _time_absence(self, person: Player, delay: float) -> None:
        person.absence = asyncio.get_running_loop().call_later(delay, self._stand_in_for, person)

    def _moves_missed(self, person: Player) -> int:
        """How many moves a bot has made for this person since their own last one."""
        if self.match is None:
            return 0
        seat = self.seats.index(person)
        missed = self.match.bot_streaks[seat]
        if person.away and self.previous and seat not in self.match.moved_themselves:
            missed += self.previous.match.bot_streaks[(seat + 1) % len(self.seats)]
        return missed

    def _welcome_back(self, person: Player, missed: int) -> None:
        was_away, person.away = person.away, False
        self._presence_changed()
        if person.link and (missed or (was_away and self.match and not self.match.game.done)):
            label = {0: "missed no move", 1: "missed a move"}.get(missed, "missed moves")
            person.link.notify(label, count=missed)

    def _stand_in_for(self, person: Player) -> None:
        host, person.away = self.host, True
        self._presence_changed()
        if self.host is not host:
            self._notify("host away", name=person, host=self.host)

    def _notify(self, label: str, **named: Player) -> None:
        for link in self._links():
            link.notify(label, **named)


def _drop_link(person: Player, why: Refusal | None) -> None:
    person.cancel_absence()
    link, person.link = person.link, None
    if link is not None and why is not None:
        link.dismiss(why)


def _seats_and_seed(match: Match | None, seats: Seats) -> dict[str, Any]:
    return {
        "seats": [player and player.saved() for player in seats],
        "seed": match and str(match.game.seed),  # as text: 64 bits overflow SQLite's JSON
    }
