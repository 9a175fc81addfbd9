"""A room: its seats, its host, who is present, and the game being played."""

import asyncio
import time
from typing import Any, Self

from gopoo_env.engine.record import SEATS
from gopoo_env.games import set_up
from gopoo_env.games.setup import Setup
from gopoo_env.web.match import Match
from gopoo_env.web.player import Link, Player
from gopoo_env.web.protocol import Move, Refusal
from gopoo_env.web.roster import STAND_IN, Roster
from gopoo_env.web.settings import Settings
from gopoo_env.web.store import Store

Seats = list[Player | None]


class Room:
    """Every method runs to its end on the server's one thread, so no two requests interleave."""

    def __init__(self, code: str, setup: Setup, settings: Settings, store: Store, roster: Roster):
        self.code = code
        self.setup = setup
        self.settings = settings
        self.store = store
        self.roster = roster
        self.seats: Seats = [None] * setup.num_players
        self.match: Match | None = None  # None in the lobby
        self.opened_from: str | None = None  # an address, for the limit on rooms
        self.heard_at = time.monotonic()

    @classmethod
    def restored(cls, code: str, settings: Settings, store: Store, roster: Roster) -> Self:
        saved, steps = store.load(code)
        setup = set_up(saved["game"], **saved["options"])
        if saved["rules"] != setup.spec.version:
            raise ValueError(f"it follows version {saved['rules']} of the rules")
        room = cls(code, setup, settings, store, roster)
        seats = zip(room.seats, saved["seats"], strict=True)
        room.seats = [player and Player(**player) for _, player in seats]
        if saved["match"]:
            room.match = Match(room, saved["match"], setup.new_game(int(saved["seed"])), steps)
        return room

    @property
    def people(self) -> list[Player]:
        return [player for player in self.seats if player and player.agent is None]

    @property
    def host(self) -> Player:
        """The first to arrive. The next one takes over while that person is away."""
        return min(self.people, key=lambda person: (person.away, person.rank))

    # Coming and going.

    def admit(self, name: str, others: str | None = None) -> tuple[Player, str]:
        """Seats a person, and the agent `others` at every other seat. Gives the secret token."""
        if None not in self.seats:
            raise Refusal("room_full")
        seats = self.seats.copy()
        seats[seats.index(None)] = person = _newcomer(seats, name=name)
        token = person.issue_token()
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
        seats = self.seats.copy()
        heir = Player(person.face, person.rank, person.name, STAND_IN)
        seats[seats.index(person)] = heir if self.match else None
        self._reseat(seats, Refusal("left"))

    def close(self, why: Refusal | None) -> None:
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
            self.roster.check(agent, self.setup.spec.name)
            if sitting in self.people:  # they arrived as the host was choosing
                raise Refusal("seat_taken")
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
        self.finished_match()
        seats = [*self.seats[1:], self.seats[0]]
        # A bot that finished the game of someone who left now takes a name of its own.
        self._deal([Player(p.face, p.rank, None, p.agent) if p and p.agent else p for p in seats])

    def move(self, person: Player, move: Move) -> None:
        if self.match is None:
            raise Refusal("not_started")
        self.match.choose(self.seats.index(person), move)
        if person.away:
            self.welcome_back(person)

    def finished_match(self) -> Match:
        if self.match is None or not self.match.game.done:
            raise Refusal("not_over")
        return self.match

    # What the match asks of its venue.

    def agent_at(self, seat: int) -> str | None:
        player = self.seats[seat]
        assert player is not None
        return STAND_IN if player.away else player.agent

    def stepped(self) -> None:
        for link in self._links():
            link.show_table()
        self._run_clock()

    def dawdled(self, seat: int) -> None:
        """Someone who keeps nobody else waiting may think for as long as they like."""
        slow = self.seats[seat]
        if slow and any(p.link and not p.away for p in self.people if p is not slow):
            self._stand_in_for(slow)

    def covered(self, seat: int) -> None:
        for link in self._links():
            link.notify("covered", seat)

    # The inside.

    def _check_host(self, person: Player, in_lobby: bool) -> None:
        if person is not self.host:
            raise Refusal("not_host")
        if in_lobby and self.match is not None:
            raise Refusal("started")

    def _filled(self, seats: Seats, agent: str) -> Seats:
        self.roster.check(agent, self.setup.spec.name)
        seats = seats.copy()
        while None in seats:
            seats[seats.index(None)] = _newcomer(seats, agent=agent)
        return seats

    def _reseat(self, seats: Seats, farewell: Refusal | None = None) -> None:
        if self.match is None and None not in seats:
            return self._deal(seats)
        self.store.save_room(self.code, self._saved(seats, self.match))
        for person in self.people:
            if person not in seats:
                _show_out(person, farewell)
        self.seats = seats
        self._settle()

    def _deal(self, seats: Seats) -> None:
        # With no seed given, the game draws 64 bits from the operating system.
        match = Match(self, self.match.number + 1 if self.match else 1, self.setup.new_game())
        self.store.save_room(self.code, self._saved(seats, match), new_game=True)
        self.seats, self.match = seats, match
        self._settle()
        self.stepped()

    def _saved(self, seats: Seats, match: Match | None) -> dict[str, Any]:
        return {
            "game": self.setup.spec.name,
            "rules": self.setup.spec.version,
            "options": self.setup.options.to_dict(),
            "seats": [player and player.saved() for player in seats],
            "match": match.number if match else 0,
            "seed": match and str(match.game.seed),  # as text: 64 bits overflow SQLite's JSON
        }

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
        self._run_clock()

    def _run_clock(self) -> None:
        if self.match is not None:
            self.match.run() if self._links() else self.match.pause()

    def _stand_in_for(self, person: Player) -> None:
        person.away = True
        self._settle()


def _newcomer(seats: Seats, name: str | None = None, agent: str | None = None) -> Player:
    others = [player for player in seats if player]
    face = min(set(range(SEATS)) - {player.face for player in others})
    return Player(face, 1 + max((player.rank for player in others), default=0), name, agent)


def _show_out(person: Player, why: Refusal | None) -> None:
    person.cancel_absence()
    link, person.link = person.link, None
    if link is not None and why is not None:
        link.dismiss(why)
