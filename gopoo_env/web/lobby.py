"""All of a server's rooms, and the limits on opening and entering them."""

import asyncio
import logging
import secrets
import sqlite3
import time
from collections.abc import Iterable
from contextlib import suppress

from gopoo_env.games import set_up
from gopoo_env.web.player import Player, hashed
from gopoo_env.web.protocol import Create, Join, Refusal, Resume
from gopoo_env.web.rate_limit import RateLimit
from gopoo_env.web.room import Room
from gopoo_env.web.roster import Roster
from gopoo_env.web.settings import Settings
from gopoo_env.web.store import Store

# No vowels, so that a code spells nothing, and no two characters that look alike.
CODE_CHARACTERS = "CDFGHJKMNPQRTVWX34679"
CODE_LENGTH = 6

Seated = tuple[Room, Player, str]  # with the seat's token

log = logging.getLogger(__name__)


class Lobby:
    def __init__(self, settings: Settings, store: Store, roster: Roster) -> None:
        self.settings = settings
        self.store = store
        self.roster = roster
        self.rooms: dict[str, Room] = {}
        self._failed_joins = RateLimit(settings.failed_joins_a_minute, 60)
        self._connections = RateLimit(settings.connections_a_minute, 60)
        self._unreadable: set[str] = set()
        for code in store.database.codes():
            try:
                self.rooms[code] = Room.restored(code, settings, store, roster)
            except (ValueError, TypeError, LookupError, RuntimeError, sqlite3.Error) as error:
                path = store.database.path
                log.warning("room %s stays in %s, but cannot be opened: %s", code, path, error)
                self._unreadable.add(code)

    def count_connection(self, address: str) -> None:
        if self._connections.exhausted(address):
            raise Refusal("too_many_connections", limit=self.settings.connections_a_minute)
        self._connections.spend(address)

    def create(self, request: Create, address: str) -> Seated:
        if request.token:  # a repeated request gets the room that the first one made
            for room, person in self.seats_held([request.token]):
                return room, person, request.token
        settings = self.settings
        if len(self.rooms) >= settings.rooms:
            raise Refusal("server_full", limit=settings.rooms)
        opened = sum(room.opened_from == address for room in self.rooms.values())
        if opened >= settings.rooms_an_address:
            raise Refusal("too_many_rooms", limit=settings.rooms_an_address)
        setup = set_up(request.game, num_players=request.players)
        room = Room(self._new_code(), setup, request.pace, settings, self.store, self.roster)
        if request.bots is not None:
            room.bots = self.roster.checked(request.bots, setup)
        person, token = room.admit(request.name, request.token, request.agent)
        room.opened_from = address
        self.rooms[room.code] = room
        return room, person, token

    def join(self, request: Join, address: str) -> Seated:
        if request.token and (seated := self._seat_of(request.code, request.token)):
            return seated
        room = self.joinable_room(request.code, address)
        return room, *room.admit(request.name, request.token)

    def resume(self, request: Resume) -> Seated:
        """A wrong code and a wrong token get the same refusal, so it reveals no room's code."""
        if seated := self._seat_of(request.code, request.token):
            return seated
        raise Refusal("no_seat")

    def joinable_room(self, code: str, address: str) -> Room:
        """Failures are rate-limited, so that codes cannot be found by guessing."""
        if self._failed_joins.exhausted(address):
            raise Refusal("too_many_joins", limit=self.settings.failed_joins_a_minute)
        room = self.rooms.get(code)
        if room is not None and None in room.seats:
            return room
        self._failed_joins.spend(address)
        raise Refusal("no_room") if room is None else Refusal("room_full")

    def seats_held(self, tokens: Iterable[str]) -> list[tuple[Room, Player]]:
        hashes = set(map(hashed, tokens))
        everyone = ((room, person) for room in self.rooms.values() for person in room.people)
        return [(room, person) for room, person in everyone if person.token_hash in hashes]

    def leave(self, room: Room, person: Player) -> None:
        if room.people == [person]:
            self._close(room, Refusal("left"))
        else:
            room.leave(person)

    async def sweep_forever(self) -> None:
        while True:
            await asyncio.sleep(min(60, self.settings.idle_limit / 4))
            self.sweep()

    def sweep(self) -> None:
        """Closes idle rooms, and frees the rate limits' unused entries."""
        self._failed_joins.prune()
        self._connections.prune()
        limit = self.settings.idle_limit
        for room in [*self.rooms.values()]:
            if time.monotonic() - room.last_request_at > limit:
                with suppress(Refusal):  # it could not be deleted: the next sweep tries again
                    self._close(room, Refusal("idle", minutes=round(limit / 60)))

    def shut_down(self) -> None:
        """Stops every clock. The rooms stay in the store."""
        for room in self.rooms.values():
            room.close(None)

    def _seat_of(self, code: str, token: str) -> Seated | None:
        room = self.rooms.get(code)
        for person in room.people if room else ():
            if room and person.holds(token):
                return room, person, token
        return None

    def _close(self, room: Room, why: Refusal) -> None:
        self.store.delete(room.code)
        del self.rooms[room.code]
        room.close(why)

    def _new_code(self) -> str:
        while True:
            code = "".join(secrets.choice(CODE_CHARACTERS) for _ in range(CODE_LENGTH))
            if code not in self.rooms and code not in self._unreadable:
                return code
