"""The agents of a ladder: their names, and what tells one version of an agent from the next."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gopoo_env._checks import brief
from gopoo_env.agents import agent_for, name_of
from gopoo_env.agents.loading import agent_file
from gopoo_env.agents.names import built_in_name
from gopoo_env.agents.networks.custom import CustomNetwork
from gopoo_env.arena.fingerprint import Fingerprint, file_digest, fingerprint
from gopoo_env.arena.names import printable
from gopoo_env.games.setup import Setup

MAX_NAME = 200


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str
    source: Any  # whatever `load_agent` takes

    @property
    def built_in(self) -> str | None:
        """Its permanent name, if it is one of ours."""
        return built_in_name(self.source) if isinstance(self.source, str) else None

    @property
    def file(self) -> str | None:
        path = isinstance(self.source, str) and not self.built_in and agent_file(self.source)
        return path if path and os.path.isfile(path) else None

    @property
    def is_code(self) -> bool:
        """Neither ours nor a file of weights. It may depend on more than any digest covers."""
        return not (self.built_in or self.file)

    def load(self, setup: Setup) -> tuple[Any, Fingerprint]:
        """The agent, and a hash of the very weights, code and state that were loaded."""
        if self.is_code:
            agent = agent_for(self.source, setup, 0)
            return agent, fingerprint(agent)
        before = self._digest()
        agent = agent_for(self.source, setup, 0)
        if self._digest() != before:
            raise ValueError(f"{self.source} changed while it was read; enter a copy of it")
        is_half_code = isinstance(agent, CustomNetwork)  # its weights play in the user's class
        return agent, fingerprint(agent) if is_half_code else Fingerprint(before, None)

    def _digest(self) -> str:
        content = file_digest(self.file) if self.file else b""
        return hashlib.sha256(os.fsencode(self.built_in or self.source) + content).hexdigest()


def entrants_from(agents: Any) -> list[Entrant]:
    """From one agent, a mapping of names to agents, or a list, where text may be NAME=AGENT."""
    if isinstance(agents, Mapping):
        named = list(agents.items())
    else:
        is_list = isinstance(agents, Iterable) and not isinstance(agents, str)
        named = [_named(agent) for agent in (agents if is_list else [agents])]
    entrants: dict[str, Entrant] = {}
    for name, source in named:
        if not isinstance(name, str) or not 0 < len(name.strip()) <= MAX_NAME:
            raise ValueError(
                f"an agent's name is 1 to {MAX_NAME} characters, not {brief(name)}; "
                "give it one with NAME=AGENT"
            )
        name = printable(name.strip())
        if name in entrants:
            raise ValueError(f"two agents are named {name!r}; tell them apart with NAME=AGENT")
        source = os.fspath(source) if isinstance(source, os.PathLike) else source
        entrants[name] = Entrant(name, source)
    return list(entrants.values())


def _named(agent: Any) -> tuple[str, Any]:
    if isinstance(agent, os.PathLike):
        return os.fspath(agent), agent
    if not isinstance(agent, str):
        return name_of(agent), agent
    if "=" not in agent or os.path.exists(agent):  # a path may hold "=", as in runs/lr=0.1/
        return agent, agent
    name, _, source = agent.partition("=")
    return name, source.strip()
