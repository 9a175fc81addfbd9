"""The FastAPI app: static files, JSON routes and the WebSocket, behind a same-origin check."""

import ipaddress
import json
import mimetypes
import socket
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from fastapi import FastAPI, Header, Request, Response, WebSocket
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gopoo_env.web import messages
from gopoo_env.web.connection import Connection
from gopoo_env.web.lobby import Lobby
from gopoo_env.web.protocol import Code, Language, Refusal

MAX_TOKENS = 50  # in one request; the page keeps no more
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",  # so that browsers run no stale script after an upgrade
}


def make_app(lobby: Lobby, host_names: Iterable[str]) -> ASGIApp:
    # Some Windows registries call scripts text/plain, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    app = FastAPI(openapi_url=None)
    catalogue = json.dumps(messages.catalogue(lobby.roster, lobby.settings), ensure_ascii=False)

    @app.get("/catalogue.json")
    async def get_catalogue() -> Response:
        return Response(catalogue, media_type="application/json")

    @app.get("/invitation.json")
    async def get_invitation(request: Request, code: Code, language: Language) -> dict[str, Any]:
        try:
            room = lobby.joinable_room(code, _address(request))
        except Refusal as refusal:
            return messages.refused(refusal, language, final=True)
        return messages.summary(room, language)

    @app.get("/seats.json")
    async def get_seats(
        request: Request, language: Language, seat_tokens: Annotated[str, Header()] = ""
    ) -> list[dict[str, Any]]:
        """The rooms where these tokens hold a seat. They come in a header, as proxies log URLs."""
        with suppress(Refusal):
            lobby.count_connection(_address(request))
            held = lobby.seats_held(seat_tokens.split()[:MAX_TOKENS])
            return [messages.summary(room, language) for room, _ in held]
        return []

    @app.websocket("/socket")
    async def open_socket(socket: WebSocket) -> None:
        await Connection(socket, lobby).run()

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    machine = socket.gethostname()
    names = ("localhost", machine, f"{machine}.local", *host_names)
    return OwnOriginOnly(app, {name.lower() for name in names})


class OwnOriginOnly:
    """Refuses sockets opened by other sites' pages, and unknown `Host` headers.

    The second check stops a site that points its own name at this machine (DNS rebinding).
    """

    def __init__(self, app: ASGIApp, host_names: Collection[str]) -> None:
        self._app = app
        self._host_names = host_names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        if problem := self._problem(scope):
            await PlainTextResponse(problem, 403)(scope, receive, send_with_headers)
        else:
            await self._app(scope, receive, send if _is_socket(scope) else send_with_headers)

    def _problem(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self._is_ours(host):
            return "This server does not answer to that name. Add it with --allow-host."
        if _is_socket(scope):
            # Browsers always send an origin, so a client without one is not another site's page.
            if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
                return "Sockets are accepted only from this server's own page."
            if scope["path"] != "/socket":
                return "The socket is at /socket."
        return None

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._host_names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False


def _address(request: Request) -> str:
    return request.client.host if request.client else ""


def _is_socket(scope: Scope) -> bool:
    return scope["type"] == "websocket"
