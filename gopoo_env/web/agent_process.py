"""A named agent, in a process of its own, where it can stall or crash without harm.

The server pipes it pickled views, and it answers in lines of JSON. Run as a module, this file is
that process.
"""

import asyncio
import copy
import functools
import itertools
import json
import logging
import os
import pickle
import secrets
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from gopoo_env.agents import AgentError, agent_for, blamed_on, reads_views
from gopoo_env.games import GAMES, set_up
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View

THREADS = 64  # seats that may be thinking at once
REMEMBERED_SEATS = 2048  # copies of an agent that reads views; an evicted one is started again
RESTART_PAUSE = 5  # seconds

log = logging.getLogger(__name__)


class AgentProcess:
    """The server's end."""

    def __init__(self, name: str, source: str) -> None:
        self.name = name
        self.source = source
        self.games: list[str] = []  # those that it can play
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
        pipe = asyncio.subprocess.PIPE
        # It finds modules exactly where we do: our path, and with -P nothing before it.
        env = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        script = f"from {__name__} import think; think()"
        command = (sys.executable, "-P", "-c", script, self.source)
        process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, env=env)
        try:
            hello = await _read(process) or {"error": "its process ended while it was loading"}
            if "error" in hello:
                raise ValueError(f"--agent {self.name}: {hello['error']}")
        except BaseException:
            await _end(process)
            raise
        self.games, self._process = hello["games"], process
        return process

    async def _keep_alive(self, process: asyncio.subprocess.Process) -> None:
        while True:
            try:
                while reply := await _read(process):
                    if "error" in reply:
                        log.warning("%s; a bot makes this move for %s", reply["error"], self.name)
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
        process.kill()
        await process.wait()


class _Thinker:
    """The agent's end."""

    def __init__(self, source: str) -> None:
        self.agent_under = functools.cache(lambda setup: agent_for(source, setup))
        self.copy_for = functools.lru_cache(REMEMBERED_SEATS)(self._started_copy)
        # The pipes move aside, so that the agent's own print() and input() cannot disturb them.
        self.requests, self.replies = open(os.dup(0), "rb"), open(os.dup(1), "w")  # noqa: SIM115
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.replying = threading.Lock()

    def run(self) -> None:
        games, errors = [], []
        for game in GAMES:
            try:
                setup = set_up(game)
                self.agent_under(setup)
                setup.new_game().view(0)  # loads the compiled rules before a player is waiting
                games.append(game)
            except (ValueError, TypeError, OSError, ImportError) as error:
                errors.append(str(error))
        self.reply(games=games) if games else self.reply(error=errors[0])
        threads = ThreadPoolExecutor(THREADS)
        while self.requests.peek(1):
            threads.submit(self.answer, *pickle.load(self.requests))

    def answer(self, ticket: int, sitting: str, view: View) -> None:
        try:
            self.reply(ticket=ticket, action=self.choose(sitting, view))
        except BaseException as error:  # even sys.exit() must not leave a table waiting
            self.reply(ticket=ticket, error=(str(error) or repr(error))[:2000])

    def choose(self, sitting: str, view: View) -> int:
        agent, spec = self.agent_under(view.setup), view.setup.spec
        legal = view.legal_actions
        with blamed_on(agent):
            if reads_views(agent):
                chosen = self.copy_for(sitting, view.seat, view.setup).choose(view)
            else:
                chosen = agent.act(view.observation, view.action_mask)
            action = spec.checked_action(chosen)
        if action not in legal:
            raise AgentError(spec.illegal_message("it", action, sum(1 << a for a in legal)))
        return action

    def _started_copy(self, sitting: str, seat: int, setup: Setup) -> Any:
        own = copy.copy(self.agent_under(setup))
        own.start(seat, setup.options.to_dict(), secrets.randbits(32))
        return own

    def reply(self, **fields: Any) -> None:
        with self.replying:
            print(json.dumps(fields), file=self.replies, flush=True)


def think() -> None:
    """The whole life of an agent's process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to handle
    _Thinker(sys.argv[1]).run()
    sys.stdout.flush()
    os._exit(0)  # without waiting for threads that are still thinking
