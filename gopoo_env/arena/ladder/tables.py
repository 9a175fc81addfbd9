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
    groups: dict[str, dict[int, str]] = field(default_factory=dict)  # folders' players, by seed

    @property
    def survivors(self) -> dict[str, list[str]]:
        """The players behind each name in the results. If one seed breaks, its group is out."""
        rows = {self.group_of(name): [name] for name in self.players}
        rows |= {name: [*players.values()] for name, players in self.groups.items()}
        return {name: own for name, own in rows.items() if self.broken.keys().isdisjoint(own)}

    def group_of(self, player: str) -> str:
        """The name of its group, or its own if it has none."""
        return next((name for name, own in self.groups.items() if player in own.values()), player)

    def seat(self, entrant: Entrant, in_panel: bool = False) -> None:
        if entrant.group:
            group, seed = entrant.group
            self.groups.setdefault(group, {})[seed] = entrant.name
        spec = AgentSpec.parse(entrant.source)
        agent = spec.load(self.setup)
        if in_panel:
            self.panel.append(entrant.name)
        else:
            check_measurable(agent, self.setup)
        self.players[entrant.name] = Player(spec, agent, full=in_panel)

    def mark_broken(self, name: str, stage: str, message: str) -> None:
        error = printable(" ".join(message.split())[:MAX_MESSAGE])
        self.broken[name] = {"agent": self.group_of(name), "stage": stage, "error": error}

    def blocks(self) -> Iterator[Block]:
        """Everyone against everyone, itself included.

        Matches with the panel come first: there a crash has only one suspect.
        """
        pairs = [pair for own in self._pairs().values() for pair in own]
        for agent, against in sorted(pairs, key=lambda pair: len(set(pair) - set(self.panel))):
            agents = self.players[agent].agent, self.players[against].agent
            for deals in blocks_of(self.deals, agents):
                yield Block(self, agent, against, deals)

    def matches(self) -> dict[tuple[str, str], list[Outcomes]]:
        """The whole matches between survivors, by (agent, against): one for each seed."""
        pairs = self._pairs()
        parts = {pair: list[Outcomes]() for own in pairs.values() for pair in own}
        for block in self.blocks():
            parts[block.agent, block.against].append(self.played[block])
        return {key: [Outcomes.joined(parts[pair]) for pair in own] for key, own in pairs.items()}

    def _pairs(self) -> dict[tuple[str, str], list[tuple[str, str]]]:
        """Two groups meet seed by seed, so that their matches are independent of each other."""
        rows, pairs = self.survivors, {}
        for (agent, ours), (against, theirs) in product(rows.items(), repeat=2):
            are_groups = min(len(ours), len(theirs)) > 1
            pairs[agent, against] = list((zip if are_groups else product)(ours, theirs))
        return pairs
