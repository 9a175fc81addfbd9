"""A server on the test's own event loop, and clients that talk to it over real sockets."""

import asyncio
import functools
import json
from contextlib import asynccontextmanager

from websockets.asyncio.client import connect

from gopoo_env.web import Settings, running

PATIENCE = 120  # seconds; only a failing test waits this long
NEVER = 3600.0
# No clock moves unless a test asks for it.
STILL = dict.fromkeys(("pace", "tick", "away_after", "turn_limit", "agent_limit"), NEVER) | {
    "silence_limit": NEVER,
    "hello_limit": PATIENCE,
    "messages_a_second": 100_000,
}


def synchronous(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(asyncio.wait_for(test(*arguments, **fixtures), 5 * PATIENCE))

    return run


async def eventually(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.005)


class Client:
    """Keeps every message in `heard`, and the latest of each type in `last`."""

    def __init__(self, socket):
        self.socket = socket
        self.heard = []
        self.last = {}
        self._unread = asyncio.Queue()
        self.listening = asyncio.create_task(self._listen())

    async def _listen(self):
        async for text in self.socket:
            message = json.loads(text)
            self.heard.append(message)
            self.last[message["type"]] = message
            self._unread.put_nowait(message)

    async def request(self, type, answers=("room",), **fields):
        """Sends a request, and gives its answer or its refusal."""
        return await self.say(json.dumps({"type": type, **fields}), answers)

    async def say(self, text, answers=()):
        while not self._unread.empty():
            self._unread.get_nowait()
        await self.socket.send(text)
        async with asyncio.timeout(PATIENCE):
            while (message := await self._unread.get())["type"] not in ("refused", *answers):
                pass
        return message

    async def refusal(self, type, **fields):
        return (await self.request(type, answers=(), **fields))["reason"]

    async def move(self, action, **position):
        """Gives "accepted", or the reason for the refusal."""
        position = {key: self.table[key] for key in ("match", "step")} | position
        answer = await self.request("move", ["accepted"], action=action, **position)
        return answer.get("reason", answer["type"])

    async def reach(self, step, match=1):
        wanted = (match, step)
        await eventually(lambda: self.table and (self.table["match"], self.table["step"]) >= wanted)

    async def play_out(self, choose=min):
        """Moves whenever it may, to the end of the game."""
        await self.reach(0)
        while not (table := self.table)["result"]:
            if self.legal:
                await self.move(choose(self.legal))
            await self.reach(table["step"] + 1, table["match"])

    async def farewell(self):
        """Why the server closed the socket."""
        await asyncio.wait_for(self.listening, PATIENCE)
        assert self.heard[-1]["final"]
        return self.heard[-1]["reason"]

    @property
    def table(self):
        return self.last.get("table")

    @property
    def legal(self):
        return [move["action"] for move in self.table["legal"]]

    @property
    def seats(self):
        return self.last["room"]["seats"]

    @property
    def notices(self):
        return [message["text"] for message in self.heard if message["type"] == "notice"]

    @property
    def code(self):
        return self.last["seated"]["code"]

    @property
    def token(self):
        return self.last["seated"]["token"]


class Server:
    def __init__(self, url, lobby=None):
        self.url = url
        self.lobby = lobby
        self.clients = []

    async def open(self, **options):
        address = self.url.replace("http", "ws") + "/socket"
        self.clients.append(Client(await connect(address, proxy=None, max_size=None, **options)))
        return self.clients[-1]

    async def hello(self, type, **fields):
        client = await self.open()
        if (await client.request(type, **fields)).get("match"):
            await client.reach(0)
        return client

    async def create(self, game="gopoo", players=2, name="Ann", **fields):
        return await self.hello("create", game=game, players=players, name=name, **fields)

    async def join(self, code, name="Bo", **fields):
        return await self.hello("join", code=code, name=name, **fields)

    async def resume(self, client):
        return await self.hello("resume", code=client.code, token=client.token)

    async def people(self, game="gopoo", players=2, **fields):
        """A client at every seat of a game that has begun."""
        host = await self.create(game, players, **fields)
        clients = [host, *[await self.join(host.code, f"Guest {n}") for n in range(1, players)]]
        await host.reach(0)
        return clients

    def room(self, client):
        return self.lobby.rooms[client.code]

    def match(self, client):
        return self.room(client).match

    async def stored_codes(self):
        """The rooms on the disk, once it has caught up."""
        await eventually(lambda: not self.lobby.store._commits)
        return self.lobby.store.database.codes()

    def retune(self, **settings):
        """Changes times on a running server, from each room's next step on."""
        vars(self.lobby.settings).update(settings)

    async def hang_up(self):
        for client in self.clients:
            await client.socket.close()
        await asyncio.gather(*(c.listening for c in self.clients), return_exceptions=True)


@asynccontextmanager
async def serving(folder, agents=None, allow_hosts=(), fsync=False, **settings):
    """Without `fsync`, a whole game is played in a fraction of the time."""
    settings = Settings(**STILL | settings)
    async with running(
        folder, agents=agents, allow_hosts=allow_hosts, settings=settings
    ) as started:
        server = Server(*started)
        if not fsync:
            server.lobby.store.database._db.execute("PRAGMA synchronous = OFF")
        try:
            yield server
        finally:
            await server.hang_up()
