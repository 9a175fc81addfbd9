"""Nobody hears of a change before it is on the disk, and no room waits for another's."""

import asyncio
import json
import threading

from gopoo_env.games.poopyhead.cards import WAIT
from gopoo_env.web import match as match_module
from gopoo_env.web import store
from tests.support.rooms import PATIENCE, eventually, serving, synchronous


class SlowDisk:
    """Holds each transaction until the test lets it through."""

    def __init__(self, server):
        self.begun = []
        self.let_through = threading.Semaphore(0)
        database = server.lobby.store.database
        self._write, database.write = database.write, self.write

    def write(self, changes):
        self.begun.append(changes)
        assert threading.current_thread() is not threading.main_thread()
        assert self.let_through.acquire(timeout=PATIENCE)
        self._write(changes)


async def send_move(client, action):
    position = {key: client.table[key] for key in ("match", "step")}
    await client.socket.send(json.dumps({"type": "move", "action": action, **position}))


@synchronous
async def test_moves_reach_the_disk_in_groups_before_anyone_hears_of_them(tmp_path):
    async with serving(tmp_path, fsync=True) as server:
        database = server.lobby.store.database
        assert database._db.execute("PRAGMA synchronous").fetchone() == (2,)  # FULL: with an fsync
        (ann, bo), (cy, di) = await server.people(), await server.people("poopyhead")
        ed = await server.create(agent="easy")
        disk = SlowDisk(server)

        async def news():
            """Di's answers show that the server runs, and give any early message time to come."""
            for _ in range(3):
                await di.request("language", ["table"], language="en")
            heard = [{message["type"] for message in client.heard} for client in (ann, bo, cy, ed)]
            for client in (ann, bo, cy, ed):
                client.heard.clear()
            return heard

        await news()
        await send_move(ann, 0)
        await eventually(lambda: disk.begun)
        await send_move(cy, WAIT)  # a secret choice, which must not even delay Di
        await send_move(ed, 0)
        await eventually(lambda: server.match(cy).choices and server.match(ed).step)
        assert await news() == [set()] * 4

        disk.let_through.release()
        await eventually(lambda: "accepted" in ann.last and bo.heard and len(disk.begun) == 2)
        assert await news() == [{"table", "accepted"}, {"table"}, set(), set()]

        disk.let_through.release()
        await eventually(lambda: "accepted" in cy.last and "accepted" in ed.last)
        assert [len(changes.steps) for changes in disk.begun] == [1, 2]
        stored = [database.load(client.code)[1][0].actions for client in (ann, cy, ed)]
        assert stored == [[0], [WAIT, None], [0]]


@synchronous
async def test_a_race_does_not_run_ahead_of_the_disk(tmp_path):
    async with serving(tmp_path) as server:
        ann = await server.create("poopyhead", agent="easy")
        disk, match = SlowDisk(server), server.match(ann)
        server.retune(tick=0.001)
        match.end_tick()
        await asyncio.sleep(0.05)
        steps = match.step, ann.table["step"]
        server.retune(tick=PATIENCE)
        del server.lobby.store.database.write
        disk.let_through.release()
        assert steps == (1, 0)
        await ann.reach(2)


@synchronous
async def test_a_full_disk_holds_one_room_and_refuses_changes_in_the_others(tmp_path, monkeypatch):
    for module in (store, match_module):
        monkeypatch.setattr(module, "RETRY_PAUSE", 0.01)
    async with serving(tmp_path) as server:
        first, ann = [await server.create(agent="easy") for _ in range(2)]
        lobby = await server.create()
        racer = await server.create("poopyhead", agent="easy")
        database = server.lobby.store.database._db
        database.execute("PRAGMA query_only = ON")
        assert await first.move(0) == "not_yet_saved"
        assert (await first.farewell(), first.table["step"]) == ("not_yet_saved", 0)
        assert await (await server.resume(first)).farewell() == "not_yet_saved"

        server.retune(tick=0.001)
        server.match(racer).pause()
        server.match(racer).run()
        assert await ann.move(0) == "not_saved"
        assert await lobby.refusal("start") == "not_saved"
        assert await (await server.join(lobby.code)).farewell() == "not_saved"
        assert await (await server.create()).farewell() == "not_saved"
        assert (server.match(ann).step, server.match(racer).step) == (0, 0)

        database.execute("PRAGMA query_only = OFF")
        await racer.reach(1)
        assert (await server.resume(first)).table["step"] == 1
        assert await ann.move(0) == "accepted"
        assert (await server.join(lobby.code)).table["seat"] == 1
