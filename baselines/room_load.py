"""Puts a room server under load, and checks that it is quick and loses no move.

    python -m baselines.room_load --rooms 200 --seconds 30

It starts a server of its own on loopback. Half of the rooms play each game, with a socket at all
four seats; every Poopyhead seat sends a move in every tick. In one more room, an agent keeps a
core busy for two seconds a move. At the end the server is killed, and each move that it accepted
is looked up in its database. That lies in the temporary folder: if this is kept in memory, set
TMPDIR to one on a disk, or no answer would wait for an fsync.
"""

import argparse
import asyncio
import gc
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from websockets.asyncio.client import ClientConnection, connect

from gopoo_env.games import GAMES
from gopoo_env.web import Settings, serve
from gopoo_env.web.database import Database
from gopoo_env.web.server import allow_many_sockets

SEATS = 4
TARGET_MS = 50  # for 95% of moves
TURN_PAUSE = (0.3, 1.2)  # seconds that a player takes over a turn,
TICK_PAUSE = (0.0, 0.6)  # and to react in a tick
GRACE = 3  # seconds for the last answers


def slow_agent(observation: np.ndarray, action_mask: np.ndarray) -> int:
    done = time.monotonic() + 2
    while time.monotonic() < done:
        pass
    return int(action_mask.argmax())


@dataclass
class Sent:
    code: str
    step: int
    mover: int  # its place among the seats that move in that step
    action: int
    at: float
    delay: float | None = None  # until it was accepted


class Crowd:
    def __init__(self, url: str) -> None:
        self.url = url
        self.moves: list[Sent] = []
        self.refusals: list[str] = []
        self.sockets: list[ClientConnection] = []
        self.tasks: set[asyncio.Task[None]] = set()
        self.playing = True

    async def sit(self, **hello: Any) -> str:
        socket = await connect(self.url, proxy=None)
        await socket.send(json.dumps(hello | {"name": "Player"}))
        seated = json.loads(await socket.recv())
        if seated["type"] != "seated":
            raise SystemExit(f"the server refused a seat: {seated['text']}")
        self.sockets.append(socket)
        self.tasks.add(asyncio.create_task(self.listen(socket, seated["code"])))
        return seated["code"]

    async def listen(self, socket: ClientConnection, code: str) -> None:
        sent: dict[int, Sent] = {}
        async for text in socket:
            message = json.loads(text)
            if message["type"] == "table" and message["legal"]:
                task = asyncio.create_task(self.move(socket, code, message, sent))
                self.tasks.add(task)
                task.add_done_callback(self.tasks.discard)
            elif message["type"] == "accepted":
                move = sent.pop(message["step"])
                move.delay = time.perf_counter() - move.at
            elif message["type"] == "refused":
                self.refusals.append(message["reason"])

    async def move(
        self, socket: ClientConnection, code: str, table: dict[str, Any], sent: dict[int, Sent]
    ) -> None:
        await asyncio.sleep(random.uniform(*TICK_PAUSE if table["real_time"] else TURN_PAUSE))
        if self.playing:
            step, action = table["step"], random.choice(table["legal"])["action"]
            mover = table["seat"] if table["real_time"] else 0
            sent[step] = Sent(code, step, mover, action, time.perf_counter())
            self.moves.append(sent[step])
            request = {"type": "move", "match": table["match"], "step": step, "action": action}
            await socket.send(json.dumps(request))


async def press(server: subprocess.Popen[str], url: str, rooms: int, seconds: float) -> Crowd:
    crowd = Crowd(url)
    await crowd.sit(type="create", game="gopoo", players=2, agent="slow")
    for number in range(rooms):
        game = [*GAMES][number % len(GAMES)]
        code = await crowd.sit(type="create", game=game, players=SEATS)
        for _ in range(SEATS - 1):
            await crowd.sit(type="join", code=code)
    await asyncio.sleep(seconds)
    crowd.playing = False
    await asyncio.sleep(GRACE)
    dropped = sum(socket.close_code is not None for socket in crowd.sockets)
    crowd.refusals += ["dropped connection"] * dropped
    server.kill()
    await asyncio.gather(*crowd.tasks, return_exceptions=True)
    return crowd


def is_stored(move: Sent, steps: list[Any]) -> bool:
    return move.step < len(steps) and steps[move.step].actions[move.mover] == move.action


def measure(rooms: int, seconds: float) -> dict[str, Any]:
    script = Path(__file__).resolve()
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, str(script), "--serve", folder]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdout=pipe, text=True) as server:
            try:
                found = server.stdout and re.search(r"127\.0\.0\.1:\d+", server.stdout.readline())
                if not found:
                    raise SystemExit("the server did not start")
                work = press(server, f"ws://{found[0]}/socket", rooms, seconds)
                crowd = asyncio.run(asyncio.wait_for(work, seconds + 120))
            finally:
                server.kill()
        with closing(Database(Path(folder))) as database:
            steps = {code: database.load(code)[1] for code in database.codes()}
    answered = [move for move in crowd.moves if move.delay is not None]
    delays = 1000 * np.array([move.delay for move in answered])
    shares = {"median": 50, "p95": 95, "p99": 99, "slowest": 100}
    return {
        "rooms": rooms,
        "seconds": seconds,
        "moves": len(crowd.moves),
        "lost": len(crowd.moves) - sum(is_stored(move, steps[move.code]) for move in answered),
        "refusals": {reason: crowd.refusals.count(reason) for reason in set(crowd.refusals)},
    } | {f"{name}_ms": round(float(np.percentile(delays, q)), 1) for name, q in shares.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rooms", type=int, default=200, help="1 to 499")
    parser.add_argument("--seconds", type=float, default=30, help="1 to 60, so that no game ends")
    parser.add_argument("--serve", metavar="FOLDER", help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if flags.serve:
        # Everyone comes from one address here, so those two limits are lifted.
        settings = Settings(rooms_an_address=500, connections_a_minute=10_000)
        serve(flags.serve, port=0, agents={"slow": "room_load:slow_agent"}, settings=settings)
        return
    if not (1 <= flags.rooms < Settings.rooms and 1 <= flags.seconds <= 60):
        parser.error("--rooms is from 1 to 499, and --seconds from 1 to 60")
    allow_many_sockets()
    gc.disable()  # the crowd's own pauses would count against the server
    report = measure(flags.rooms, flags.seconds)
    print(json.dumps(report, indent=2))
    if report["lost"] or report["refusals"] or report["p95_ms"] > TARGET_MS:
        sys.exit(f"missed: no lost move, and 95% of moves answered within {TARGET_MS} ms")


if __name__ == "__main__":
    main()
