"""A room: its seats, its host, who is present, and the game being played."""

import asyncio
import time
from typing import Self

from gopoo_env.engine.record import SEATS
from gopoo_env.games.setup import Setup
from gopoo_env.web import lapses
from gopoo_env.web.match import Lapse, Match
from gopoo_env.web.player import Link, Player, Seats
from gopoo_env.web.protocol import Move, Refusal
from gopoo_env.web.roster import STAND_IN, Roster
from gopoo_env.web.saved_room import Finished, SavedRoom, setup_and_pace
from gopoo_env.web.settings import Settings
from gopoo_env.web.store import Store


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
        self.match: Match | None = None  # None in the lobby
        self.previous: Finished | None = None  # kept through a rematch
        self.opened_from: str | None = None  # an address, for the limit on rooms
        self.heard_at = time.monotonic()
        self._gathering: asyncio.TimerHandle | None = None  # while a new game waits for everyone

    @classmethod
    def restored(cls, code: str, settings: Settings, store: Store, roster: Roster) -> Self:
        saved, steps = store.load(code)
        room = cls(code, *setup_and_pace(saved), settings, store, roster)
        room.seats, room.match, room.previous = SavedRoom.from_json(saved, steps, room.setup, room)
        for agent in {player.agent for player in room.seats if player and player.agent}:
            lapses.warn_if_missing(room, agent, room.setup)
        return room

    @property
    def people(self) -> list[Player]:
        return [player for player in self.seats if player and player.agent is None]

    @property
    def host(self) -> Player:
        """The first to arrive. The next one takes over while that person is away."""
        return min(self.people, key=lambda person: (person.away, person.rank))

    # Coming and going.

    def admit(self, name: str, token: str | None, others: str | None = None) -> tuple[Player, str]:
        """Seats a person, and the agent `others` at every other seat. Gives the secret token."""
        seats = self.seats.copy()
        seats[seats.index(None)] = person = _newcomer(seats, name=name)
        token = person.issue_token(token)
        self._reseat(seats if others is None else self._filled(seats, others))
        return person, token

    def connect(self, person: Player, link: Link) -> None:
        if person.link is not None:
            person.link.dismiss(Refusal("opened_elsewhere"))
        person.link = link
        self.welcome_back(person)
        link.show_table()

    def disconnect(self, person: Player, link: Link) -> None:
        if person.link is link:
            person.link = None
            self._settle()

    def welcome_back(self, person: Player) -> None:
        person.away = False
        self._settle()

    def leave(self, person: Player) -> None:
        """Frees a seat in the lobby. In a game, a bot keeps it."""
        seats, host = self.seats.copy(), self.host
        heir = Player(person.face, person.rank, person.name, STAND_IN)
        seats[seats.index(person)] = heir if self.match else None
        self._reseat(seats, Refusal("left"))
        self._notify("left" if self.host is host else "host left", name=person, host=self.host)

    def close(self, why: Refusal | None) -> None:
        self._stop_gathering()
        if self.match is not None:
            self.match.pause()
        for person in self.people:
            _show_out(person, why)

    # Requests.

    def fill(self, person: Player, seat: int, agent: str | None) -> None:
        self._check_host(person, in_lobby=True)
        if seat >= len(self.seats) or self.seats[seat] is person:
            raise Refusal("bad_seat")
        sitting = self.seats[seat]
        if agent is not None:
            agent = self.roster.checked(agent, self.setup)
            if sitting in self.people:  # they arrived as the host was choosing
                raise Refusal("seat_taken")
        if sitting and sitting in self.people and sitting.rank < person.rank:
            raise Refusal("only_standing_in")
        seats = self.seats.copy()
        seats[seat] = None
        seats[seat] = None if agent is None else _newcomer(seats, agent=agent)
        self._reseat(seats, Refusal("removed"))

    def start(self, person: Player) -> None:
        self._check_host(person, in_lobby=True)
        self._reseat(self._filled(self.seats, STAND_IN))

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
        self.match.choose(self.seats.index(person), move)
        if person.away:
            self.welcome_back(person)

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
        """After someone has looked away from the table, or back at it."""
        if self.match is not None:
            was_paused = self.match.elapsed is None
            self._run_clock()
            if was_paused != (self.match.elapsed is None):
                for link in self._links():
                    link.show_clock()

    # What the match asks of its venue.

    def agent_at(self, seat: int) -> str | None:
        player = self.seats[seat]
        assert player is not None
        return STAND_IN if player.away else player.agent

    def stands_in_at(self, seat: int) -> bool:
        player = self.seats[seat]
        return player is not None and player.name is not None

    def stepped(self) -> None:
        assert self.match is not None
        self._run_clock()
        for link in self._links():
            link.show_table()
        if self.match.game.done:
            lapses.sum_up(self, self.match)

    def dawdled(self, seat: int) -> None:
        """Someone who keeps nobody else waiting may think for as long as they like."""
        slow = self.seats[seat]
        if slow and any(p.link and not p.away for p in self.people if p is not slow):
            self._stand_in_for(slow)

    def lapsed(self, seat: int, lapse: Lapse) -> None:
        player = self.seats[seat]
        assert player is not None and self.match is not None
        lapses.warn_if_late(self, self.match, seat, lapse)
        self._notify(f"agent is {lapse}", name=player)

    # The inside.

    def _check_host(self, person: Player, in_lobby: bool) -> None:
        if person is not self.host:
            raise Refusal("not_host")
        if in_lobby and self.match is not None:
            raise Refusal("started")

    def _filled(self, seats: Seats, agent: str) -> Seats:
        agent, seats = self.roster.checked(agent, self.setup), seats.copy()
        while None in seats:
            seats[seats.index(None)] = _newcomer(seats, agent=agent)
        return seats

    def _reseat(self, seats: Seats, farewell: Refusal | None = None) -> None:
        if self.match is None and None not in seats:
            return self._deal(seats)
        self._save(SavedRoom(seats, self.match, self.previous))
        for person in self.people:
            if person not in seats:
                _show_out(person, farewell)
        self.seats = seats
        self._settle()

    def _deal(self, seats: Seats) -> None:
        # With no seed given, the game draws 64 bits from the operating system.
        match = Match(self, self.match.number + 1 if self.match else 1, self.setup.new_game())
        previous = Finished(self.match, self.seats) if self.match else None
        self._save(SavedRoom(seats, match, previous), new_game=True)
        self.seats, self.match, self.previous = seats, match, previous
        self._stop_gathering()
        loop = asyncio.get_running_loop()
        self._gathering = loop.call_later(self.settings.away_after, self._start_regardless)
        self._settle()
        self.stepped()

    def _save(self, saved: SavedRoom, new_game: bool = False) -> None:
        self.store.save_room(self.code, saved.to_json(self.setup, self.pace), new_game)

    def _links(self) -> list[Link]:
        return [person.link for person in self.people if person.link]

    def _settle(self) -> None:
        """After any change of who is here. In an empty room, time stands still."""
        links, loop = self._links(), asyncio.get_running_loop()
        for person in self.people:
            if person.link or person.away or not links:
                person.cancel_absence()
            elif person.absence is None:
                delay = self.settings.away_after
                person.absence = loop.call_later(delay, self._stand_in_for, person)
        for link in links:
            link.show_room()
        self.check_clock()

    def _run_clock(self) -> None:
        """A game goes on while anyone watches it. To begin, it waits a while for everyone."""
        assert self.match is not None
        watching = [link.watching for link in self._links()]
        enough = all if self._gathering and self.match.step == 0 else any
        self.match.run() if watching and enough(watching) else self.match.pause()

    def _start_regardless(self) -> None:
        self._stop_gathering()
        self.check_clock()

    def _stop_gathering(self) -> None:
        if self._gathering is not None:
            self._gathering.cancel()
            self._gathering = None

    def _stand_in_for(self, person: Player) -> None:
        host, person.away = self.host, True
        self._settle()
        if self.host is not host:
            self._notify("host away", name=person, host=self.host)

    def _notify(self, label: str, **named: Player) -> None:
        for link in self._links():
            link.notify(label, **named)


def _newcomer(seats: Seats, name: str | None = None, agent: str | None = None) -> Player:
    others = [player for player in seats if player]
    face = min(set(range(SEATS)) - {player.face for player in others})
    return Player(face, 1 + max((player.rank for player in others), default=0), name, agent)


def _show_out(person: Player, why: Refusal | None) -> None:
    person.cancel_absence()
    link, person.link = person.link, None
    if link is not None and why is not None:
        link.dismiss(why)
