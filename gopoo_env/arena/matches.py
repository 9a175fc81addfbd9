"""Plays one agent against a table, each deal from every seat."""

import math
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple, Self

import numpy as np

from gopoo_env.agents import ForeignAgent, reads_views
from gopoo_env.agents.policy import Sampler
from gopoo_env.arena.moves import LoggedTables, Moves
from gopoo_env.arena.seeding import deal_tables, global_generators_seeded
from gopoo_env.engine.record import TRUNCATED
from gopoo_env.envs.seated import SeatedTables
from gopoo_env.games.setup import Setup
from gopoo_env.show.text_agent import TextAgent

# A block of deals is the unit of work. Agents that are asked one position at a time gain little
# from a large one, and may be slow, so theirs are small enough to share out and to show progress.
BATCHED_DEALS, FUNCTION_DEALS, VIEW_DEALS = 500, 50, 10
# A block's games move in step, so each step ends with a wait for its slowest reply. Several games
# for each prompt in flight make that wait a small part of the step.
GAMES_PER_PROMPT = 4
NOT_COUNTED = np.zeros((0, 0, 2), np.int32)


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
    # Of text agents, (deals, seats, 2): the agent's, and its opponents'. Older pickles have none.
    prompts: np.ndarray = NOT_COUNTED
    unreadable: np.ndarray = NOT_COUNTED

    @classmethod
    def joined(cls, blocks: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*blocks, strict=True)))


def blocks_of(deals: int, agents: Sequence[Any]) -> list[range]:
    """They depend on the agents alone, so a result is the same however the run is shared out."""
    size = min(map(_deals_per_block, agents))
    for agent in agents:
        if isinstance(agent, TextAgent):  # a deal is at least two games
            size = max(size, math.ceil(GAMES_PER_PROMPT * agent.concurrency / 2))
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
    return _play(SeatedTables(setup, len(deals) * setup.num_players, agents), seed, deals)


def play_block_keeping_moves(
    setup: Setup, agents: Sequence[Any], seed: int, deals: range
) -> tuple[Outcomes, Moves]:
    """The same games as `play_block`."""
    seated = LoggedTables(setup, len(deals) * setup.num_players, agents)
    return _play(seated, seed, deals), seated.moves()


def _play(seated: SeatedTables, seed: int, deals: range) -> Outcomes:
    players = seated.setup.num_players
    games = np.arange(deals.start * players, deals.stop * players)
    seats = games % players
    all_ours = all(isinstance(agent, Sampler) for agent in seated.agents)
    with nullcontext() if all_ours else global_generators_seeded(seed, deals.start):
        deal_tables(seated, seed, games)
        text_agents = {
            place: own for place, own in seated.copies.items() if isinstance(own, TextAgent)
        }
        for (row, _), own in text_agents.items():
            lineup = [seated.agents[number] for number in seated.lineup[row]]
            own.label_game(int(games[row]) // players, int(seats[row]), lineup)
        seated.run()

    prompts, unreadable = np.zeros((2, len(games), 2), np.int32)
    for (row, seat), own in text_agents.items():
        side = int(seat != seats[row])
        prompts[row, side] += own.prompts
        unreadable[row, side] += own.unreadable
    by_game = outcomes_of(seated, seats)._replace(prompts=prompts, unreadable=unreadable)
    return Outcomes(*(column.reshape(len(deals), players, *column.shape[1:]) for column in by_game))


def outcomes_of(seated: SeatedTables, seats: np.ndarray) -> Outcomes:
    """A row for each finished table, where the agent had these seats."""
    tables, rows = seated.tables, np.arange(len(seats))
    truncated = tables["status"] == TRUNCATED
    winners = seated.setup.seat_flags(tables["winners"]) & ~truncated[:, None]
    return Outcomes(
        won=winners[rows, seats],
        opponents_won=winners.sum(axis=1, dtype=np.int8) - winners[rows, seats],
        rewards=seated.rewards[rows, seats],
        scores=tables["scores"][rows, seats].astype(np.int64),
        truncated=truncated,
        illegal=tables["offenders"] >> seats & 1 == 1,
        opponent_illegal=tables["offenders"] & ~(1 << seats) != 0,
        habits=seated.habits[rows, seats].astype(np.int32),
    )
