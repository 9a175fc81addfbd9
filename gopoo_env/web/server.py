"""Starting and stopping a server."""

import asyncio
import gc
import os
import re
import socket
import sys
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import uvicorn

from gopoo_env._checks import brief, whole_number
from gopoo_env._files import PathLike
from gopoo_env.web.app import make_app
from gopoo_env.web.database import Database
from gopoo_env.web.lobby import Lobby
from gopoo_env.web.roster import Roster
from gopoo_env.web.settings import Settings
from gopoo_env.web.store import Store

DEFAULTS = Settings()
FRAME_FACTOR = 16  # a message this many times over the limit is not read: its socket is closed
PING_SECONDS = 10  # to answer a ping; a dead connection is noticed within 1.5 times this
# Whose X-Forwarded-For is believed. The last is how a socket on "::" sees the first.
LOCAL_PROXIES = "127.0.0.1,::1,::ffff:127.0.0.1"


class Running(NamedTuple):
    url: str
    lobby: Lobby


def serve(
    data: PathLike,
    host: str = "127.0.0.1",
    port: int = 8000,
    agents: Mapping[str, str] | None = None,
    allow_hosts: Sequence[str] = (),
    settings: Settings = DEFAULTS,
) -> None:
    """Prints the server's address, and serves the rooms until it is interrupted.

    Args:
        data: The folder in which the rooms are kept.
        host: The address to listen on. "0.0.0.0" lets other devices in.
        port: The port. With 0, it takes any free one.
        agents: A mapping from names to your own agents, which a room's host may seat. Each is a
            path or `module:attribute`.
        allow_hosts: The domain names by which the server may be reached, as behind a proxy.
        settings: The times and limits.

    Raises:
        ValueError: If it cannot listen there, an agent cannot be loaded or has a bot's name, or the
            rooms' file is in use, damaged or from a newer release.
    """

    async def main() -> None:
        async with running(data, host, port, agents, allow_hosts, settings) as (url, lobby):
            gc.freeze()  # or each full collection would walk Numba's objects, and stall every room
            print(f"Play at {url} (Ctrl-C stops the server)")
            if host in ("0.0.0.0", "::"):
                named = f"http://{socket.gethostname()}:{url.rpartition(':')[2]}"
                print(f"From other devices: {named}, or the same with this machine's IP address")
            path = lobby.store.database.path
            print(f"Rooms are kept in {path} ({len(lobby.rooms)} open)", flush=True)
            await asyncio.Future()

    allow_many_sockets()
    asyncio.run(main())


@asynccontextmanager
async def running(
    data: PathLike,
    host: str = "127.0.0.1",
    port: int = 0,
    agents: Mapping[str, str] | None = None,
    allow_hosts: Sequence[str] = (),
    settings: Settings = DEFAULTS,
) -> AsyncIterator[Running]:
    """Runs a server on the current event loop, for an `async with` block.

    Args:
        data: As in `serve`.
        host: As in `serve`.
        port: The port. With 0, it takes any free one.
        agents: As in `serve`.
        allow_hosts: As in `serve`.
        settings: As in `serve`.

    Yields:
        An object whose `url` is the server's address.

    Raises:
        ValueError: As in `serve`.
    """
    roster = Roster(agents or {})
    host_names = (host, *map(_host_name, allow_hosts))
    folder = Path(data).expanduser()
    with _listen(host, port) as listener, closing(Store(Database(folder))) as store:
        async with roster.running():
            lobby = Lobby(settings, store, roster)
            config = uvicorn.Config(
                make_app(lobby, host_names),
                lifespan="off",
                log_config=None,
                access_log=False,
                forwarded_allow_ips=os.environ.get("FORWARDED_ALLOW_IPS", LOCAL_PROXIES),
                ws_max_size=FRAME_FACTOR * settings.message_bytes,
                ws_ping_interval=PING_SECONDS / 2,
                ws_ping_timeout=PING_SECONDS,
                ws_per_message_deflate=False,
                timeout_graceful_shutdown=2,
            )
            server = _Server(config)
            serving = asyncio.create_task(server.serve([listener]))
            sweeping = asyncio.create_task(lobby.sweep_forever())
            try:
                yield Running(_url(host, listener.getsockname()[1]), lobby)
            finally:
                sweeping.cancel()
                server.should_exit = True
                await serving
                lobby.shut_down()


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leaves Ctrl-C to asyncio, so that agents and the store are closed too."""
        yield


def _listen(host: str, port: int) -> socket.socket:
    port = whole_number("the port", port, 0, 65535)
    if not host.strip():  # the socket module would take it for every address
        raise ValueError("the host is empty: give 127.0.0.1 for this machine, or 0.0.0.0 for all")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(
            (host, port), family=family, backlog=2048, dualstack_ipv6=host == "::"
        )
    except OSError as error:
        # Not `os.strerror`, which does not know the codes of Windows' sockets.
        cause = str(error.strerror).partition(" (while attempting")[0]
        raise ValueError(
            f"cannot listen on {host}, port {port}: {cause}. Choose another --host or --port"
        ) from None
    # Accepted sockets inherit this. Without it, the second of two messages waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _host_name(text: str) -> str:
    """The name as a browser's `Host` header spells it, without any scheme or port."""
    with suppress(ValueError):
        name = urlsplit(text.strip() if "//" in text else f"//{text.strip()}").hostname or ""
        name = name.encode("idna").decode()
        if re.fullmatch(r"[\w.:-]+", name):
            return name
    raise ValueError(f"--allow-host takes one name, such as cards.example.org, not {brief(text)}")


def _url(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def allow_many_sockets() -> None:
    """Raises the limit on open files. The usual 256 or 1,024 is too few for a socket a seat."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_000 if hard == resource.RLIM_INFINITY else min(10_000, hard)
        with suppress(ValueError, OSError):
            if 0 <= soft < wanted:
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
