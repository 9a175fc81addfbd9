"""The agents of a ladder: those that the user names, and the standard panels."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gopoo_env._checks import brief
from gopoo_env._console import printable
from gopoo_env._imports import name_of
from gopoo_env.agents.spec import AgentLike, built_in_name
from gopoo_env.arena.seeds import agents_by_seed
from gopoo_env.games.setup import Setup

MAX_NAME = 200

# A version of the standard ladder never changes: another panel, seed or match size is a new one.
STANDARD_GAMES = 2400  # of each match
STANDARD_SEED = 0
PLAYER_COUNTS = (2, 3, 4)
PANELS = {
    "gopoo": ("random", "easy", "normal", "smart", "never-asks", "expert"),
    "poopyhead": ("random", "easy", "normal", "smart", "expert"),
}
# What the panels' aliases mean in each version.
PERMANENT_NAMES = {
    1: {"smart": "smart-v0", "expert": "expert-v0"},
    2: {"smart": "smart-v1", "expert": "expert-v1"},
}
BENCHMARK_VERSION = max(PERMANENT_NAMES)


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str
    source: AgentLike  # not parsed yet: a mistake in one entrant must not stop the ladder
    group: tuple[str, int] | None = None  # for one of a folder of seeds: its name, and the seed

    def built_in(self, game: str) -> str | None:
        """Its permanent name, if it is one of ours."""
        return built_in_name(self.source, game) if isinstance(self.source, str) else None


def standard_panel(setup: Setup, version: int = BENCHMARK_VERSION) -> list[Entrant]:
    permanent = PERMANENT_NAMES[version]
    return [Entrant(name, permanent.get(name, name)) for name in PANELS[setup.spec.name]]


def entrants_from(agents: object) -> list[Entrant]:
    """From one agent, a mapping of names to agents, or a list, where text may be NAME=AGENT."""
    if isinstance(agents, Mapping):
        named = list(agents.items())
    else:
        several = (
            agents if isinstance(agents, Iterable) and not isinstance(agents, str) else [agents]
        )
        named = list(map(_named, several))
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


def by_seed(entrant: Entrant) -> list[Entrant]:
    """A folder of seeds plays as an entrant for each, and is reported as one.

    Unlike another mistake, a folder that is unfinished or mixed stops the ladder before it begins.
    """
    agents = agents_by_seed(entrant.source) or {}
    members = [
        Entrant(f"{entrant.name} (seed {n})", a, (entrant.name, n)) for n, a in agents.items()
    ]
    return members or [entrant]


def _named(agent: AgentLike) -> tuple[str, AgentLike]:
    if isinstance(agent, os.PathLike):
        return os.fspath(agent), agent
    if not isinstance(agent, str):
        return name_of(agent), agent
    if "=" not in agent or os.path.exists(agent):  # a path may hold "=", as in runs/lr=0.1/
        return agent, agent
    name, _, source = agent.partition("=")
    return name, source.strip()
