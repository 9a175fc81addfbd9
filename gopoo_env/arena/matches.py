"""Plays one agent against a table, each deal from every seat."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from gopoo_env.envs.seated import SeatedTables
from gopoo_env.games.record import SEATS, TRUNCATED
from gopoo_env.games.setup import Setup

DEALS_PER_BLOCK = 500  # the unit of work, the same however a run is divided
EVALUATION = 0xE7A1  # keeps these deals apart from those of any env or training run


class Outcomes(NamedTuple):
    """The agent's results, each (deals, seats): by deal, and by the seat that it had."""

    won: np.ndarray  # a shared victory counts; a truncated game does not
    rewards: np.ndarray
    scores: np.ndarray
    truncated: np.ndarray
    illegal: np.ndarray  # the agent forfeited
    opponent_illegal: np.ndarray
    habits: np.ndarray  # (deals, seats, habits), named by the game's spec

    @classmethod
    def joined(cls, blocks: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*blocks, strict=True)))


def blocks_of(deals: int) -> list[range]:
    return [range(at, min(at + DEALS_PER_BLOCK, deals)) for at in range(0, deals, DEALS_PER_BLOCK)]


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
    seated.start(rows, deal_base + numbers.astype(np.uint64), seats, agent_seeds)
    seated.run()

    tables = seated.tables
    truncated = tables["status"] == TRUNCATED
    by_game = Outcomes(
        won=(tables["winners"] >> seats & 1 == 1) & ~truncated,
        rewards=seated.rewards[rows, seats],
        scores=tables["scores"][rows, seats].astype(np.int64),
        truncated=truncated,
        illegal=tables["offenders"] >> seats & 1 == 1,
        opponent_illegal=tables["offenders"] & ~(1 << seats) != 0,
        habits=seated.habits[rows, seats],
    )
    return Outcomes(*(column.reshape(len(deals), players, *column.shape[1:]) for column in by_game))
