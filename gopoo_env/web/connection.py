"""One client's WebSocket: it passes requests to the room, and sends its seat's messages."""

import asyncio
import time
from contextlib import suppress

from fastapi import WebSocket, WebSocketDisconnect
from pydantic_core import to_json

from gopoo_env.games.text.wording import LANGUAGES
from gopoo_env.web import messages
from gopoo_env.web.lobby import Lobby
from gopoo_env.web.player import Player
from gopoo_env.web.protocol import (
    Command,
    Create,
    Download,
    Fill,
    Hello,
    Join,
    Message,
    Move,
    Pause,
    Refusal,
    Request,
    Resume,
    SetLanguage,
    parse,
)
from gopoo_env.web.rate_limit import RateLimit
from gopoo_env.web.room import Room
from gopoo_env.web.store import Commit

BACKLOG = 256  # unsent messages, after which a browser must reconnect to catch up
WHOLE_GAME_COST = 5  # in the rate limit, for a request that is answered with a whole game


def _encode(message: Message) -> str:
    return to_json(message).decode()  # several times quicker than the json module


class Connection:
    """The first request fixes the seat, so a client can never move for another player."""

    room: Room
    person: Player

    def __init__(self, socket: WebSocket, lobby: Lobby) -> None:
        self._socket = socket
        self._lobby = lobby
        self._address = socket.client.host if socket.client else ""
        self._rate_limit = RateLimit(lobby.settings.messages_a_second, 1)
        # Each message, with the commit that it waits for. None closes the socket.
        self._outbox: asyncio.Queue[tuple[str, Commit | None] | None] = asyncio.Queue()
        self._seated = self._dismissed = False
        self._language = LANGUAGES[0]
        self._sent = (0, 0)  # a match's number, and the first step whose events are unsent
        self._version = 1
        self._opened_at = self._heard_at = time.monotonic()
        self._paused = self._silent = False
        self._silence_timer: asyncio.TimerHandle | None = None  # only after a heartbeat

    async def run(self) -> None:
        await self._socket.accept()
        writer = asyncio.create_task(self._write())
        try:
            await self._read()
        finally:
            if self._silence_timer is not None:
                self._silence_timer.cancel()
            if self._seated:
                # Only a client with a heartbeat shows when it was last there.
                silent_for = time.monotonic() - self._heard_at if self._silence_timer else 0
                self.room.disconnect(self.person, self, silent_for)
            self._outbox.put_nowait(None)
            with suppress(TimeoutError):
                await asyncio.wait_for(writer, self._lobby.settings.hello_limit)

    def is_newer_than(self, other: "Connection") -> bool:
        return self._opened_at > other._opened_at

    # The `Link` protocol, which the room calls.

    @property
    def watching(self) -> bool:
        return not (self._paused or self._silent)

    def show_room(self) -> None:
        self._send(messages.seating(self.room, self.person, self._language))

    def show_table(self) -> None:
        match = self.room.match
        if match is None:
            return
        seat = self.room.seats.index(self.person)
        since = self._sent[1] if self._sent[0] == match.number else 0
        self._sent = (match.number, match.step + 1)
        table = messages.table(self.room, match, seat, self._language, since)
        self._send(table | {"clock": messages.clock(match)} if self._version > 1 else table)

    def show_clock(self) -> None:
        match = self.room.match
        if self._version > 1 and match is not None and self._sent[0] == match.number:
            self._send({"type": "clock"} | messages.clock(match))

    def notify(self, label: str, **values: Player | int) -> None:
        self._send(messages.notice(self.room, label, values, self._language))

    def dismiss(self, refusal: Refusal) -> None:
        """Sends the reason, and closes the socket."""
        if not self._dismissed:
            self._dismissed = True
            self._queue(messages.refused(refusal, self._language, final=True))
            self._outbox.put_nowait(None)

    def _send(self, message: Message) -> None:
        if self._outbox.qsize() >= BACKLOG:
            self.dismiss(Refusal("fell_behind"))
        if not self._dismissed:
            self._queue(message)

    def _queue(self, message: Message) -> None:
        commit = None
        if self._seated:
            seat = self.room.seats.index(self.person) if self.person in self.room.seats else None
            commit = self._lobby.store.unsaved(self.room.code, seat)
        self._outbox.put_nowait((_encode(message), commit))

    async def _write(self) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):  # the other end has closed
            while (queued := await self._outbox.get()) is not None:
                text, commit = queued
                if commit is not None and not await commit.saved():
                    self._dismissed = True
                    refusal = messages.refused(Refusal("not_yet_saved"), self._language, final=True)
                    await self._socket.send_text(_encode(refusal))
                    break
                await self._socket.send_text(text)
            await self._socket.close()

    async def _read(self) -> None:
        settings = self._lobby.settings
        try:
            self._lobby.count_connection(self._address)
            async with asyncio.timeout(settings.hello_limit):
                first = await self._receive()
            if first is not None:
                self._take_seat(parse(first, settings.message_bytes))
        except TimeoutError:
            self.dismiss(Refusal("no_hello", seconds=settings.hello_limit))
        except Refusal as refusal:
            self.dismiss(refusal)
        while self._seated and (text := await self._receive()) is not None:
            if self._rate_limit.exhausted():
                self.dismiss(Refusal("too_fast", limit=settings.messages_a_second))
            if self._dismissed:
                return
            self._rate_limit.spend()
            try:
                self._handle(parse(text, settings.message_bytes))
            except Refusal as refusal:
                self._send(messages.refused(refusal, self._language, final=False))

    async def _receive(self) -> str | bytes | None:
        message = await self._socket.receive()
        if message["type"] != "websocket.receive":
            return None
        self._heard_at = time.monotonic()
        return message.get("text") or message.get("bytes") or ""

    def _take_seat(self, request: Request) -> None:
        if isinstance(request, Hello):
            self._language, self._version = request.language, request.version
        match request:
            case Create():
                self.room, self.person, token = self._lobby.create(request, self._address)
            case Join():
                self.room, self.person, token = self._lobby.join(request, self._address)
            case Resume():
                self.room, self.person, token = self._lobby.resume(request)
            case _:
                raise Refusal("not_seated")
        holder = self.person.link
        if self._version > 1 and isinstance(holder, Connection) and holder.is_newer_than(self):
            # The page gave up on this slow attempt and made another, which keeps the seat.
            raise Refusal("opened_elsewhere")
        self._seated = True
        self.room.last_request_at = time.monotonic()
        self._send({"type": "seated", "code": self.room.code, "token": token})
        self.room.connect(self.person, self)

    def _handle(self, request: Request) -> None:
        room, person = self.room, self.person
        if isinstance(request, Command) and request.type == "ping":
            return self._on_heartbeat()  # it must not keep an idle room open
        room.last_request_at = time.monotonic()
        match request:
            case Move():
                room.move(person, request)
                self._send(request.model_dump() | {"type": "accepted"})
            case Fill():
                room.fill(person, request.seat, request.agent)
            case SetLanguage():
                self._rate_limit.spend(amount=WHOLE_GAME_COST - 1)
                self._language, self._sent = request.language, (0, 0)
                self.show_room()
                self.show_table()
            case Pause():
                self._paused = request.paused
                room.check_clock()
            case Command(type="start"):
                room.start(person)
            case Command(type="rematch"):
                room.rematch(person)
            case Command(type="back"):
                room.mark_present(person)
            case Command(type="leave"):
                self._lobby.leave(room, person)
            case Download():
                self._rate_limit.spend(amount=WHOLE_GAME_COST - 1)
                self._send(messages.replay(room, person, request.match, self._language))
            case _:
                raise Refusal("already_seated")

    def _on_heartbeat(self) -> None:
        """A client whose heartbeats stop counts as paused, so a game does not run on unseen."""
        self._send({"type": "pong"})
        if self._silence_timer is not None:
            self._silence_timer.cancel()
        limit = self._lobby.settings.silence_limit
        self._silence_timer = asyncio.get_running_loop().call_later(limit, self._set_silent, True)
        self._set_silent(False)

    def _set_silent(self, silent: bool) -> None:
        if silent != self._silent:
            self._silent = silent
            self.room.check_clock()
