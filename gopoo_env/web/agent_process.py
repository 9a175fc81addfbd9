"""A named agent, in a process of its own, where it can stall or crash without harm.

The server pipes it pickled views, and it answers in lines of JSON.
"""

import asyncio
import functools
import itertools
import json
import logging
import pickle
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO

from gopoo_env.agents import SeatedAgent, agent_for
from gopoo_env.games import GAMES, set_up
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View
from gopoo_env.parallel import children
from gopoo_env.web.protocol import TABLE_SIZES

THREADS = 64  # seats that may be thinking at once
REMEMBERED_SEATS = 2048  # each with the agent's memory of its game; an evicted one starts again
RESTART_PAUSE = 5  # seconds
LONGEST_REPORT = 2500  # characters of an error, and of its traceback: a reply fits in 64 KiB

log = logging.getLogger(__name__)


class AgentProcess:
    """The server's end."""

    def __init__(self, name: str, source: str) -> None:
        self.name = name
        self.source = source
        self.sizes: dict[str, list[int]] = {}  # the tables at which it can play, by game
        self._reported: set[str] = set()
        self._tickets = itertools.count()
        self._answers: dict[int, asyncio.Future[int | None]] = {}
        self._process: asyncio.subprocess.Process | None = None  # while it is ready

    async def start(self) -> None:
        self._listener = asyncio.create_task(self._keep_alive(await self._launch()))

    async def stop(self) -> None:
        self._listener.cancel()
        await asyncio.wait([self._listener])

    def ask(self, sitting: str, view: View) -> asyncio.Future[int | None]:
        """Its legal action, or None if it fails. `sitting` names one seat in one game."""
        answer: asyncio.Future[int | None] = asyncio.get_running_loop().create_future()
        if self._process is None or self._process.stdin is None:
            answer.set_result(None)
        else:
            ticket = next(self._tickets)
            self._answers[ticket] = answer
            self._process.stdin.write(pickle.dumps((ticket, sitting, view)))
        return answer

    async def _launch(self) -> asyncio.subprocess.Process:
        command = children.command(think, self.source)
        process = await asyncio.create_subprocess_exec(*command, **children.popen_options())
        try:
            hello = await _read(process) or {"error": "its process ended while it was loading"}
            if "error" in hello:
                raise ValueError(f"--agent {self.name}: {hello['error']}")
        except BaseException:
            await _end(process)
            raise
        self.sizes, self._process = hello["sizes"], process
        return process

    async def _keep_alive(self, process: asyncio.subprocess.Process) -> None:
        while True:
            try:
                while reply := await _read(process):
                    if "error" in reply:
                        self._report(reply)
                    self._answers.pop(reply["ticket"]).set_result(reply.get("action"))
            finally:
                self._process = None
                while self._answers:
                    self._answers.popitem()[1].set_result(None)
                await _end(process)
            log.warning("the agent %s has stopped; a bot plays until it restarts", self.name)
            while self._process is None:
                await asyncio.sleep(RESTART_PAUSE)
                try:
                    process = await self._launch()
                except (ValueError, OSError) as error:
                    log.warning("%s", error)

    def _report(self, reply: dict[str, Any]) -> None:
        """A line for each error, and the traceback the first time that it comes from a place."""
        new = reply["frames"] not in self._reported
        self._reported.add(reply["frames"])
        details = f"\nTraceback:\n{reply['frames'].rstrip()}" if new and reply["frames"] else ""
        log.warning("%s; a bot makes this move for %s%s", reply["error"], self.name, details)


async def _read(process: asyncio.subprocess.Process) -> dict[str, Any] | None:
    assert process.stdout is not None
    line = await process.stdout.readline()
    return json.loads(line) if line.endswith(b"\n") else None


async def _end(process: asyncio.subprocess.Process) -> None:
    """It exits when its input closes, unless the agent has the interpreter stuck."""
    assert process.stdin is not None
    process.stdin.close()
    try:
        await asyncio.wait_for(process.wait(), 2)
    except TimeoutError:
        children.kill(process)
        await process.wait()


class _Thinker:
    """The agent's end."""

    def __init__(self, source: str, replies: BinaryIO) -> None:
        self.source = source
        self.replies = replies
        self.replying = threading.Lock()
        self.loaded: dict[str, Any] = {}  # by game
        self.seated = functools.lru_cache(REMEMBERED_SEATS)(self._seat)

    def introduce(self) -> None:
        """Tries every table, so that one which the agent cannot play is never offered."""
        sizes: dict[str, list[int]] = {}
        errors = []
        for game, size in itertools.product(GAMES, TABLE_SIZES):
            try:
                setup = set_up(game, num_players=size)
                self._seat("", 0, setup)
                setup.new_game().view(0)  # loads the compiled rules before a player is waiting
                sizes.setdefault(game, []).append(size)
            except (ValueError, TypeError, OSError, ImportError) as error:
                errors.append(str(error))
        self.reply(sizes=sizes) if sizes else self.reply(error=errors[0][:LONGEST_REPORT])

    def answer(self, ticket: int, sitting: str, view: View) -> None:
        try:
            action = self.seated(sitting, view.seat, view.setup).choose(view)
            self.reply(ticket=ticket, action=action)
        except BaseException as error:  # whatever it is, it must not leave a table waiting
            raised = error.__cause__.__traceback__ if error.__cause__ else None  # in its own code
            frames = "".join(traceback.format_tb(raised))[-LONGEST_REPORT:]
            cause = (str(error) or repr(error))[:LONGEST_REPORT]
            self.reply(ticket=ticket, error=cause, frames=frames)

    def reply(self, **fields: Any) -> None:
        with self.replying:
            self.replies.write(json.dumps(fields).encode() + b"\n")
            self.replies.flush()

    def _seat(self, sitting: str, seat: int, setup: Setup) -> SeatedAgent:
        game = setup.spec.name
        if game not in self.loaded:
            self.loaded[game] = agent_for(self.source, setup)
        return SeatedAgent(self.loaded[game], setup, seat)


def think() -> None:
    """The whole life of an agent's process."""
    requests, replies = children.connect_to_parent()
    thinker, threads = _Thinker(sys.argv[1], replies), ThreadPoolExecutor(THREADS)
    thinker.introduce()
    for request in requests:
        threads.submit(thinker.answer, *request)
