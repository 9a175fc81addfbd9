"""One table of a ladder's results: a game at one number of players, its agents and its matches."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from gopoo_env._console import printable
from gopoo_env.agents.interface import Agent, check_measurable
from gopoo_env.agents.spec import AgentSpec
from gopoo_env.arena.ladder.entrants import Entrant
from gopoo_env.arena.matches import Outcomes, blocks_of
from gopoo_env.games.setup import Setup

MAX_MESSAGE = 1000


class Player(NamedTuple):
    """An entrant, loaded for one table."""

    spec: AgentSpec
    agent: Agent
    # Under `memory=False` the panel keeps its memory and nobody else does, on either side of a
    # match, so that a name stands for one player.
    full: bool


class Block(NamedTuple):
    """Some deals of one match: `agent` against copies of `against`."""

    table: "Table"
    agent: str
    against: str
    deals: range

    @property
    def games(self) -> int:
        return len(self.deals) * self.table.setup.num_players

    @property
    def lineup(self) -> list[str]:
        return [self.agent] + [self.against] * (self.table.setup.num_players - 1)

    @property
    def players(self) -> list[Player]:
        return [self.table.players[name] for name in self.lineup]

    @property
    def cancelled(self) -> bool:
        return self.agent in self.table.broken or self.against in self.table.broken


@dataclass(eq=False)
class Table:
    setup: Setup
    deals: int
    panel: list[str] = field(default_factory=list)
    players: dict[str, Player] = field(default_factory=dict)
    broken: dict[str, dict[str, str]] = field(default_factory=dict)
    played: dict[Block, Outcomes] = field(default_factory=dict)

    @property
    def survivors(self) -> list[str]:
        return [name for name in self.players if name not in self.broken]

    def seat(self, entrant: Entrant, in_panel: bool = False) -> None:
        spec = AgentSpec.parse(entrant.source)
        agent = spec.load(self.setup)
        if in_panel:
            self.panel.append(entrant.name)
        else:
            check_measurable(agent, self.setup)
        self.players[entrant.name] = Player(spec, agent, full=in_panel)

    def mark_broken(self, name: str, stage: str, message: str) -> None:
        error = printable(" ".join(message.split())[:MAX_MESSAGE])
        self.broken[name] = {"agent": name, "stage": stage, "error": error}

    def blocks(self) -> Iterator[Block]:
        """Everyone against everyone, itself included.

        Matches with the panel come first: there a crash has only one suspect.
        """
        pairs = product(self.players, repeat=2)
        for agent, against in sorted(pairs, key=lambda pair: len(set(pair) - set(self.panel))):
            agents = self.players[agent].agent, self.players[against].agent
            for deals in blocks_of(self.deals, agents):
                yield Block(self, agent, against, deals)

    def matches(self) -> dict[tuple[str, str], Outcomes]:
        """The whole matches between agents that did not break, by (agent, against)."""
        parts = {pair: list[Outcomes]() for pair in product(self.survivors, self.survivors)}
        for block in self.blocks():
            if not block.cancelled:
                parts[block.agent, block.against].append(self.played[block])
        return {pair: Outcomes.joined(blocks) for pair, blocks in parts.items()}
