"""The agents that a host may seat. A browser picks among these names, and can add none."""

import asyncio
import functools
import logging
import re
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager

from gopoo_env import migrations
from gopoo_env._checks import brief
from gopoo_env.agents.networks.expert import EXPERTS
from gopoo_env.agents.seated import SeatedAgent
from gopoo_env.agents.spec import built_in_name, load
from gopoo_env.games import GAMES, set_up
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View
from gopoo_env.web.agent_process import AgentProcess
from gopoo_env.web.protocol import NAME_LENGTH, PLAYER_COUNTS, Refusal

# Each answers within a millisecond or two, so they run on the server's own thread.
LEVELS = ("easy", "normal", "smart", "expert")
BUILT_IN = (*LEVELS, "perfect")
STAND_IN = "normal"

log = logging.getLogger(__name__)
_built_in = functools.cache(load)


class Roster:
    def __init__(self, sources: Mapping[str, str]) -> None:
        for name in sources:
            if not re.fullmatch(rf"\w[\w .+-]{{0,{NAME_LENGTH - 1}}}", name):
                raise ValueError(
                    f"an agent's name is 1 to {NAME_LENGTH} letters, digits, spaces or .+-_, "
                    f"not {brief(name)}"
                )
            if name.lower() in LEVELS:
                raise ValueError(f"the name {name!r} is taken by a built-in agent: choose another")
        self._named = {name: AgentProcess(name, str(source)) for name, source in sources.items()}
        self._loaded: dict[str, dict[str, list[int]]] = {}  # built-ins' player counts, by game

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Loads everything first, so that no table ever waits for it."""
        async with AsyncExitStack() as stack:
            for process in self._named.values():
                await process.start()
                stack.push_async_callback(process.stop)
            self._loaded = {game: dict(self._warmed_up(game)) for game in GAMES}
            yield

    def _warmed_up(self, game: str) -> Iterator[tuple[str, list[int]]]:
        for agent in BUILT_IN:
            sizes = []
            for size in PLAYER_COUNTS:
                try:
                    view = set_up(game, num_players=size).new_game().view(0)
                    self.move(_permanent(agent, game), view)
                    sizes.append(size)
                except ValueError as error:
                    if agent in LEVELS:
                        log.warning("%s is not offered in %s for %d: %s", agent, game, size, error)
            if sizes:
                yield agent, sizes

    def offered(self, game: str) -> dict[str, list[int]]:
        """The numbers of players at which each agent plays that game."""
        named = {name: p.sizes[game] for name, p in self._named.items() if game in p.sizes}
        return self._loaded[game] | named

    def checked(self, name: str, setup: Setup) -> str:
        """The name to seat it under, if it can play at this table."""
        game, listed = setup.spec.name, self.listed_as(name)
        offered = self.offered(game)
        # A stored room may name an earlier version.
        known = (listed, _permanent(listed, game), migrations.name_from_0_1(listed), *EXPERTS[game])
        if listed not in offered or name not in known:
            raise Refusal("unknown_agent", agents=", ".join(offered))
        if setup.num_players not in offered[listed]:
            raise Refusal("wrong_size", agent=name, sizes=", ".join(map(str, offered[listed])))
        return _permanent(name, game) if self.is_built_in(name) else name

    def listed_as(self, name: str) -> str:
        """A built-in agent's name without its version."""
        level = re.sub(r"-v\d+$", "", name)
        return level if level in BUILT_IN and name not in self._named else name

    def is_built_in(self, name: str) -> bool:
        return name not in self._named and self.listed_as(name) in BUILT_IN

    def plays(self, name: str, setup: Setup) -> bool:
        """False for an agent in a stored room that this server was not given."""
        return setup.num_players in self.offered(setup.spec.name).get(self.listed_as(name), ())

    def ask(self, named: str, game_id: str, view: View) -> asyncio.Future[int | None]:
        """A legal action, or None if the agent fails."""
        return self._named[named].ask(game_id, view)

    def move(self, built_in: str, view: View) -> int:
        """Built-in agents are stateless, so a new `SeatedAgent` for each move is enough."""
        return SeatedAgent(_built_in(built_in, view.setup), view.setup, view.seat).choose(view)


def _permanent(built_in: str, game: str) -> str:
    return built_in_name(built_in, game) or built_in
