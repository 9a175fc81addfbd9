"""A user's agent, in a process of its own, where it can stall or crash without harm.

The replies hold only plain numbers and text, so unpickling them runs none of the agent's code in
the server.
"""

import asyncio
import itertools
import logging
import os
import traceback
from concurrent.futures import Future
from contextlib import suppress
from functools import cache, lru_cache, partial

from gopoo_env._user_errors import described, place_of
from gopoo_env.agents.interface import Agent
from gopoo_env.agents.seated import SeatedAgent
from gopoo_env.agents.spec import AgentSpec
from gopoo_env.games import GAMES, set_up
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View
from gopoo_env.parallel.children import CallError, Child, ChildDied
from gopoo_env.web.protocol import PLAYER_COUNTS

REMEMBERED_SEATS = 2048  # each with the agent's memory of its game; an evicted one starts again
RESTART_PAUSE = 5  # seconds
NICENESS = 10
LONGEST_REPORT = 2500  # characters of an error, and of its traceback

log = logging.getLogger(__name__)


class AgentProcess:
    """Asks the agent for moves without blocking the event loop, and restarts it if it dies."""

    def __init__(self, name: str, source: str) -> None:
        self.name = name
        self.source = source
        self.sizes: dict[str, list[int]] = {}  # the numbers of players that it supports, by game
        self._logged_tracebacks: set[str] = set()

    async def start(self) -> None:
        self._child = await self._launch()  # once it is dead, calls fail at once until a restart
        self._supervisor = asyncio.create_task(self._keep_alive())

    async def stop(self) -> None:
        self._supervisor.cancel()
        await asyncio.wait([self._supervisor])
        await asyncio.to_thread(self._child.close)

    def ask(self, game_id: str, view: View) -> asyncio.Future[int | None]:
        """Its legal action, or None if it fails. `game_id` tells one game from another."""
        call = self._child.submit(partial(_choose, self.source, game_id, view), in_thread=True)
        return asyncio.create_task(self._action_of(call))

    async def _action_of(self, call: Future[int]) -> int | None:
        try:
            return await asyncio.wrap_future(call)
        except CallError as error:
            self._log_error(*error.args)
        except ChildDied:
            pass  # `_keep_alive` logs it
        return None

    async def _launch(self) -> Child:
        child = Child()
        try:
            self.sizes = await asyncio.wrap_future(child.submit(partial(_load, self.source)))
            return child
        except CallError as error:
            cause = str(error)
        except ChildDied:
            cause = "its process ended while it was loading"
        except asyncio.CancelledError:
            child.close()
            raise
        await asyncio.to_thread(child.close)
        raise ValueError(f"--agent {self.name}: {cause}")

    async def _keep_alive(self) -> None:
        while True:
            with suppress(ChildDied):  # nothing calls back, so this waits for the child's death
                await asyncio.wrap_future(self._child.callback()[0])
            log.warning("the agent %s has stopped; a bot plays until it restarts", self.name)
            while not self._child.is_alive:
                await asyncio.sleep(RESTART_PAUSE)
                try:
                    self._child = await self._launch()
                except (ValueError, OSError) as error:
                    log.warning("%s", error)

    def _log_error(self, message: str, frames: str) -> None:
        """A line for each error, and the traceback the first time that it comes from a place."""
        is_new = frames and frames not in self._logged_tracebacks
        self._logged_tracebacks.add(frames)
        details = f"\nTraceback:\n{frames.rstrip()}" if is_new else ""
        log.warning("%s; a bot makes this move for %s%s", message, self.name, details)


# The rest runs in the agent's process.


def _load(source: str) -> dict[str, list[int]]:
    """Tries each game and number of players, so that none is offered which it cannot play."""
    sizes: dict[str, list[int]] = {}
    errors = []
    for game, size in itertools.product(GAMES, PLAYER_COUNTS):
        try:
            setup = set_up(game, num_players=size)
            _seated(source, "", 0, setup)
            setup.new_game().view(0)  # loads the compiled rules before a player is waiting
            sizes.setdefault(game, []).append(size)
        except (ValueError, TypeError, OSError, ImportError) as error:
            errors.append(described(error) if place_of(error) else str(error))
    if not sizes:
        raise CallError(errors[0][:LONGEST_REPORT])
    if hasattr(os, "nice"):  # on a busy machine, the players' moves come before its thinking
        os.nice(NICENESS)
    return sizes


def _choose(source: str, game_id: str, view: View) -> int:
    try:
        return int(_seated(source, game_id, view.seat, view.setup).choose(view))
    except BaseException as error:  # whatever it is, the agent's other games go on
        raised = error.__cause__.__traceback__ if error.__cause__ else None  # in its own code
        frames = "".join(traceback.format_tb(raised))[-LONGEST_REPORT:]
        raise CallError((str(error) or repr(error))[:LONGEST_REPORT], frames) from None


@lru_cache(REMEMBERED_SEATS)
def _seated(source: str, game_id: str, seat: int, setup: Setup) -> SeatedAgent:
    return SeatedAgent(_agent(source, setup), setup, seat)


@cache
def _agent(source: str, setup: Setup) -> Agent:
    return _spec(source, setup.spec.name).load(setup)


@cache
def _spec(source: str, game: str) -> AgentSpec:
    """A user's class is instantiated once for each game, whatever the number of players."""
    return AgentSpec.parse(source).imported()
