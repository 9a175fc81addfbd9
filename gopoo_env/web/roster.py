"""The agents that a host may seat. A browser picks among these names, and can add none."""

import asyncio
import functools
import logging
import re
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager

from gopoo_env._checks import brief
from gopoo_env.agents import agent_for
from gopoo_env.games import GAMES, set_up
from gopoo_env.games.view import View
from gopoo_env.web.agent_process import AgentProcess
from gopoo_env.web.protocol import NAME_LENGTH, Refusal

# Each answers in well under a millisecond, so they run on the server's own thread.
BUILT_IN = ("easy", "normal", "smart", "expert")
STAND_IN = "normal"

log = logging.getLogger(__name__)
_built_in = functools.cache(agent_for)


class Roster:
    def __init__(self, sources: Mapping[str, str]) -> None:
        for name in sources:
            if not re.fullmatch(rf"\w[\w .+-]{{0,{NAME_LENGTH - 1}}}", name):
                raise ValueError(
                    f"an agent's name is 1 to {NAME_LENGTH} letters, digits, spaces or .+-_, "
                    f"not {brief(name)}"
                )
            if name.lower() in BUILT_IN:
                raise ValueError(f"the name {name!r} is taken by a built-in agent: choose another")
        self._named = {name: AgentProcess(name, str(source)) for name, source in sources.items()}
        self._loaded: dict[str, list[str]] = {}  # the built-in agents, by game

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Loads everything first, so that no table ever waits for it."""
        async with AsyncExitStack() as stack:
            for process in self._named.values():
                await process.start()
                stack.push_async_callback(process.stop)
            self._loaded = {game: [*self._warmed_up(game)] for game in GAMES}
            yield

    def _warmed_up(self, game: str) -> Iterator[str]:
        table = set_up(game).new_game()
        for agent in BUILT_IN:
            try:
                table.step(*[self.move(agent, table.view(seat)) for seat in table.to_move])
                yield agent
            except ValueError as error:
                log.warning("%s is not offered in %s: %s", agent, table.spec.title, error)

    def names(self, game: str) -> list[str]:
        named = [name for name, agent in self._named.items() if game in agent.games]
        return self._loaded[game] + named

    def check(self, name: str, game: str) -> None:
        if name not in self.names(game):
            raise Refusal("unknown_agent", agents=", ".join(self.names(game)))

    def ask(self, name: str, sitting: str, view: View) -> asyncio.Future[int | None]:
        """A legal action, or None from an agent that failed or that this server no longer has."""
        if name in self._named:
            return self._named[name].ask(sitting, view)
        answer: asyncio.Future[int | None] = asyncio.get_running_loop().create_future()
        loaded = name in self._loaded[view.setup.spec.name]
        answer.set_result(self.move(name, view) if loaded else None)
        return answer

    def move(self, built_in: str, view: View) -> int:
        return _built_in(built_in, view.setup).act(view.observation, view.action_mask)
