"""Plays one agent against a table, each deal from every seat."""

import random
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple, Self

import numpy as np

from gopoo_env.agents import ForeignAgent, Policy, reads_views
from gopoo_env.engine.record import SEATS, TRUNCATED
from gopoo_env.envs.seated import SeatedTables
from gopoo_env.games.setup import Setup

# A block of deals is the unit of work. Agents that are asked one position at a time gain little
# from a large one, and may be slow, so theirs are small enough to share out and to show progress.
BATCHED_DEALS, FUNCTION_DEALS, VIEW_DEALS = 500, 50, 10
EVALUATION = 0xE7A1  # keeps these deals apart from those of any env or training run


class Outcomes(NamedTuple):
    """The agent's results, each (deals, seats): by deal, and by the seat that it had."""

    won: np.ndarray  # a shared victory counts; a truncated game does not
    opponents_won: np.ndarray  # how many of the other seats did
    rewards: np.ndarray
    scores: np.ndarray
    truncated: np.ndarray
    illegal: np.ndarray  # the agent forfeited
    opponent_illegal: np.ndarray
    habits: np.ndarray  # (deals, seats, habits), named by the game's spec

    @classmethod
    def joined(cls, blocks: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*blocks, strict=True)))


def blocks_of(deals: int, agents: Sequence[Any]) -> list[range]:
    """They depend on the agents alone, so a result is the same however the run is shared out."""
    size = min(map(_deals_per_block, agents))
    return [range(at, min(at + size, deals)) for at in range(0, deals, size)]


def _deals_per_block(agent: Any) -> int:
    if reads_views(agent):
        return VIEW_DEALS
    is_function = isinstance(agent, ForeignAgent) and not hasattr(agent.inner, "act")
    return FUNCTION_DEALS if is_function else BATCHED_DEALS


def play_block(setup: Setup, agents: Sequence[Any], seed: int, deals: range) -> Outcomes:
    """`agents` are loaded: the one under test, then its opponents clockwise.

    A deal depends on the seed and its number alone, so two agents' results can be paired.
    """
    players = setup.num_players
    deal_base, agent_base = np.random.SeedSequence([EVALUATION, seed]).generate_state(2, np.uint64)
    numbers = np.repeat(np.arange(deals.start, deals.stop), players)
    seats = np.tile(np.arange(players), len(deals))
    rows = np.arange(len(seats))
    seated = SeatedTables(setup, len(rows), agents)
    agent_seeds = agent_base + (numbers * SEATS + seats).astype(np.uint64)
    with ExitStack() as stack:
        if not all(isinstance(agent, Policy) for agent in agents):
            stack.enter_context(_global_generators_seeded(seed, deals.start))
        seated.start(rows, deal_base + numbers.astype(np.uint64), seats, agent_seeds)
        seated.run()

    tables = seated.tables
    truncated = tables["status"] == TRUNCATED
    winners = setup.seat_flags(tables["winners"]) & ~truncated[:, None]
    by_game = Outcomes(
        won=winners[rows, seats],
        opponents_won=winners.sum(axis=1, dtype=np.int8) - winners[rows, seats],
        rewards=seated.rewards[rows, seats],
        scores=tables["scores"][rows, seats].astype(np.int64),
        truncated=truncated,
        illegal=tables["offenders"] >> seats & 1 == 1,
        opponent_illegal=tables["offenders"] & ~(1 << seats) != 0,
        habits=seated.habits[rows, seats].astype(np.int32),
    )
    return Outcomes(*(column.reshape(len(deals), players, *column.shape[1:]) for column in by_game))


@contextmanager
def _global_generators_seeded(seed: int, first_deal: int) -> Iterator[None]:
    """Makes agents repeatable that draw on `random`, `np.random` or torch. The caller's states
    are put back afterwards."""
    seeds = np.random.SeedSequence([EVALUATION, seed], spawn_key=[first_deal]).generate_state(3)
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        random.seed(int(seeds[0]))
        stack.callback(np.random.set_state, np.random.get_state())
        np.random.seed(seeds[1])
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(int(seeds[2]))
        yield
