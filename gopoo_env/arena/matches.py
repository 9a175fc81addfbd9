"""Plays one agent against a table, each deal from every seat."""

import math
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from gopoo_env.agents import ForeignAgent, Search, reads_views
from gopoo_env.agents.llm.agent import TextAgent
from gopoo_env.agents.llm.threads import overlapped
from gopoo_env.agents.policy import Sampler
from gopoo_env.agents.runner import SeatedTables
from gopoo_env.arena.moves import LoggedTables, Moves
from gopoo_env.arena.seeding import deal_tables, global_generators_seeded
from gopoo_env.engine.record import TRUNCATED
from gopoo_env.games.setup import Setup

# A block of deals is the unit of work. Agents that are asked one position at a time gain little
# from a large one, and may be slow, so theirs are small enough to share out and to show progress.
BATCHED_DEALS, FUNCTION_DEALS, VIEW_DEALS = 500, 50, 10
# A block ends with a wait for its slowest game. Several games for each prompt in flight make that
# wait a small part of it.
GAMES_PER_PROMPT = 4
NOT_COUNTED = np.zeros((0, 0, 2), np.int32)

Tables = TypeVar("Tables", bound=SeatedTables)


class Outcomes(NamedTuple):
    """The agent's results, each (deals, seats): by deal, and by the seat that it had."""

    won: np.ndarray  # a shared victory counts; a truncated game does not
    opponents_won: np.ndarray  # how many of the other seats did
    rewards: np.ndarray
    scores: np.ndarray
    truncated: np.ndarray
    illegal: np.ndarray  # the agent forfeited
    opponent_illegal: np.ndarray
    play_stats: np.ndarray  # (deals, seats, habits), named by the game's spec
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
    return _play(SeatedTables, setup, agents, seed, deals)[0]


def play_block_keeping_moves(
    setup: Setup, agents: Sequence[Any], seed: int, deals: range
) -> tuple[Outcomes, Moves]:
    """The same games as `play_block`."""
    outcomes, groups = _play(LoggedTables, setup, agents, seed, deals)
    return outcomes, Moves.joined(seated.moves() for seated in groups)


def _play(
    kind: type[Tables], setup: Setup, agents: Sequence[Any], seed: int, deals: range
) -> tuple[Outcomes, list[Tables]]:
    players, requests = setup.num_players, _requests_at_own_pace(agents)
    games = np.arange(deals.start * players, deals.stop * players)

    def play(group: np.ndarray) -> tuple[Outcomes, Tables]:
        seated = kind(setup, len(group), agents)
        return _play_in_step(seated, seed, group), seated

    all_ours = all(isinstance(agent, Sampler) for agent in agents)
    with nullcontext() if all_ours else global_generators_seeded(seed, deals.start):
        played = overlapped(play, np.split(games, len(games) if requests > 1 else 1), requests)
    by_game = Outcomes.joined(outcomes for outcomes, _ in played)
    by_deal = (column.reshape(len(deals), players, *column.shape[1:]) for column in by_game)
    return Outcomes(*by_deal), [seated for _, seated in played]


def _requests_at_own_pace(agents: Sequence[Any]) -> int:
    """A text agent's concurrency, if each game may go on as soon as it has its reply; else 1.

    Our own agents draw on their seats' streams alone. Any other might play differently when
    asked in another order, so its games move in step, and wait for each step's slowest reply.
    """
    first, *others = [a for a in agents if not isinstance(a, Sampler | Search)] or [None]
    alone = all(other is first for other in others)
    return first.concurrency if isinstance(first, TextAgent) and alone and not first.batched else 1


def _play_in_step(seated: SeatedTables, seed: int, games: np.ndarray) -> Outcomes:
    deals, seats = np.divmod(games, seated.setup.num_players)
    deal_tables(seated, seed, games)
    text_agents = {place: own for place, own in seated.copies.items() if isinstance(own, TextAgent)}
    for (row, _), own in text_agents.items():
        lineup = [seated.agents[number] for number in seated.lineup[row]]
        own.label_game(int(deals[row]), int(seats[row]), lineup)
    seated.run()

    prompts, unreadable = np.zeros((2, len(games), 2), np.int32)
    for (row, seat), own in text_agents.items():
        side = int(seat != seats[row])
        prompts[row, side] += own.prompts
        unreadable[row, side] += own.unreadable
    return outcomes_of(seated, seats)._replace(prompts=prompts, unreadable=unreadable)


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
        play_stats=seated.play_stats[rows, seats].astype(np.int32),
    )
