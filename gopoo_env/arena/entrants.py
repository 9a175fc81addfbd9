"""The agents of a ladder: their names, and what tells one version of an agent from the next."""

import hashlib
import inspect
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from gopoo_env._checks import brief
from gopoo_env.agents import ForeignAgent, name_of
from gopoo_env.arena.names import printable

MAX_NAME = 200


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str
    source: Any  # whatever `load_agent` takes

    @property
    def is_file(self) -> bool:
        return isinstance(self.source, str) and os.path.isfile(self.source)

    @property
    def is_code(self) -> bool:
        """A user's Python may depend on anything, so no digest can vouch that it is unchanged."""
        return not self.is_file and (not isinstance(self.source, str) or ":" in self.source)

    def digest(self, agent: Any) -> str:
        """A hash of how it is named, and of its weights file or the files that define it."""
        text = self.source if isinstance(self.source, str) else self.name
        files = [text] if self.is_file else []
        if self.is_code:
            inner = agent.inner if isinstance(agent, ForeignAgent) else agent
            for holder in (inner, type(inner), sys.modules.get(text.partition(":")[0])):
                with suppress(TypeError, OSError):  # not everything has a file
                    files.append(inspect.getfile(holder))  # type: ignore[arg-type]
        digest = hashlib.sha256(os.fsencode(text))
        for path in filter(os.path.isfile, files):
            with open(path, "rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()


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
