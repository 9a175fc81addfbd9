"""A bad network: a TCP relay on loopback, in front of a server that the test started."""

import asyncio
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit


class Relay:
    def __init__(self, server_url):
        self.lag = 0  # seconds, each way
        self.swallow = None  # bytes: the first connection to send them back dies instead
        self.opened = 0
        self._port = urlsplit(server_url).port
        self._flowing = asyncio.Event()
        self._flowing.set()
        self._down = False
        self._live, self._tasks = set(), set()

    def cut(self):
        """Every connection dies without a word to either end, and so does each new one."""
        self._down = True
        self._live.clear()

    def stall(self):
        """Everything is held back, and arrives after `mend`."""
        self._flowing.clear()

    def mend(self):
        self._down = False
        self._flowing.set()

    async def _connect(self, from_page, to_page):
        self.opened += 1
        self._tasks.add(connection := asyncio.current_task())
        if not self._down:
            self._live.add(connection)
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._port)
        try:
            with suppress(asyncio.CancelledError):
                async with asyncio.TaskGroup() as both_ways:
                    both_ways.create_task(self._carry(connection, from_page, to_server))
                    both_ways.create_task(self._carry(connection, from_server, to_page))
                await asyncio.Future()  # a dead connection is never closed
        finally:
            to_page.close()
            to_server.close()

    async def _carry(self, connection, source, destination):
        data = True
        while data:
            try:
                data = await source.read(2**16)
            except ConnectionError:
                data = b""
            await asyncio.sleep(self.lag)
            await self._flowing.wait()
            if self.swallow and self.swallow in data:
                self.swallow = None
                self._live.discard(connection)
            if connection in self._live and not destination.is_closing():
                destination.write(data) if data else destination.close()
            elif data.startswith(b"GET") and not self._down:
                connection.cancel()  # a browser has reused a connection that died: it is reset


@asynccontextmanager
async def relaying(server):
    relay = Relay(server.url)
    async with await asyncio.start_server(relay._connect, "127.0.0.1", 0) as listener:
        relay.url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        try:
            yield relay
        finally:
            for task in relay._tasks:
                task.cancel()
            await asyncio.gather(*relay._tasks, return_exceptions=True)
