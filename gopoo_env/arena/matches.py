"""Plays a block of deals between one agent and its opponents, each deal from every seat."""

import math
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import NamedTuple, Self

import numpy as np

from gopoo_env.agents.adapters import TextAdapter
from gopoo_env.agents.interface import Agent, Turns
from gopoo_env.agents.llm.threads import overlapped
from gopoo_env.agents.runner import Player, Runner
from gopoo_env.agents.seeding import OwnGenerators, seeded
from gopoo_env.engine.record import SEATS, TRUNCATED
from gopoo_env.games.setup import Setup

EVALUATION = 0xE7A1  # keeps these deals apart from those of any env or training run
# A block ends with a wait for its slowest game. Several games for each prompt in flight make that
# wait a small part of it.
GAMES_PER_PROMPT = 4
NOT_COUNTED = np.zeros((0, 0, 2), np.int32)
SEAT_SHIFT = 5


class Outcomes(NamedTuple):
    """The agent's results, each (deals, seats): by deal, and by the seat that it had."""

    won: np.ndarray  # a shared victory counts; a truncated game does not
    opponents_won: np.ndarray  # how many of the other seats did
    rewards: np.ndarray
    scores: np.ndarray
    truncated: np.ndarray
    illegal: np.ndarray  # the agent forfeited
    opponent_illegal: np.ndarray
    play_stats: np.ndarray  # (deals, seats, statistics), named by the game's spec
    # For text agents, (deals, seats, 2): the agent's count, then its opponents'. 0.1 had none.
    prompts: np.ndarray = NOT_COUNTED
    unreadable: np.ndarray = NOT_COUNTED
    incomplete: np.ndarray = NOT_COUNTED  # nor had 0.2 this one

    @classmethod
    def joined(cls, blocks: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*blocks, strict=True)))

    @classmethod
    def side_by_side(cls, matches: Iterable[Self]) -> Self:
        """Merges matches on the same deals into one, with more games for each deal."""
        return cls(*(np.concatenate(columns, axis=1) for columns in zip(*matches, strict=True)))


class Moves(NamedTuple):
    """The moves of consecutive games, a byte each. With the seed, they replay those games.

    The compiled bots' moves are left out, as the seed fixes them.
    """

    codes: np.ndarray  # seat << SEAT_SHIFT | action, game after game
    counts: np.ndarray  # by game

    @classmethod
    def joined(cls, blocks: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*blocks, strict=True)))

    def between(self, first: int, end: int) -> "Moves":
        counts, start = self.counts[first:end], self.counts[:first].sum()
        return Moves(self.codes[start : start + counts.sum()], counts)


def blocks_of(deals: int, agents: Sequence[Agent]) -> list[range]:
    """The units of work. They depend on the agents alone, so workers change no result."""
    size = min(agent.block_size for agent in agents)
    for agent in agents:
        if isinstance(agent, TextAdapter):  # a deal is at least two games
            size = max(size, math.ceil(GAMES_PER_PROMPT * agent.model.concurrency / 2))
    return [range(at, min(at + size, deals)) for at in range(0, deals, size)]


def play_block(
    setup: Setup, agents: Sequence[Agent], seed: int, deals: range, full: Sequence[bool] = ()
) -> tuple[Outcomes, Moves]:
    """`agents` and `full` are as in `Runner.assign`: the one under test, then its opponents.

    A deal depends on the seed and its number alone, so two agents' results can be paired.
    """
    players, threads = setup.num_players, _concurrent_games(agents)
    games = np.arange(deals.start * players, deals.stop * players)
    users = [agent for agent in agents if agent.runs_user_code]
    seeds = np.random.SeedSequence([EVALUATION, seed], spawn_key=[deals.start])

    def play(group: np.ndarray) -> tuple[Outcomes, Moves]:
        runner = _MatchRunner(setup, len(group), dict(zip(users, generators, strict=True)))
        runner.assign(runner.everyone, agents, full)
        return _play_together(runner, seed, group)

    with ExitStack() as stack:
        generators = stack.enter_context(seeded([u.model for u in users], seeds)) if users else []
        played = overlapped(play, np.split(games, len(games) if threads > 1 else 1), threads)
    by_game = Outcomes.joined(outcomes for outcomes, _ in played)
    by_deal = (column.reshape(len(deals), players, *column.shape[1:]) for column in by_game)
    return Outcomes(*by_deal), Moves.joined(moves for _, moves in played)


def start_games(runner: Runner, seed: int, games: np.ndarray) -> None:
    """`games` are numbered deal * players + the agent's seat.

    The seed is hashed first, so that seeds 0 and 1 share no deal.
    """
    deal_base, agent_base = np.random.SeedSequence([EVALUATION, seed]).generate_state(2, np.uint64)
    deals, seats = np.divmod(games, runner.setup.num_players)
    agent_seeds = agent_base + (deals * SEATS + seats).astype(np.uint64)
    runner.start(runner.everyone, deal_base + deals.astype(np.uint64), seats, agent_seeds)


def outcomes_of(runner: Runner, seats: np.ndarray) -> Outcomes:
    """A row for each finished game, in which the agent had these seats."""
    states, envs = runner.states, runner.everyone
    truncated = states["status"] == TRUNCATED
    winners = runner.setup.seat_flags(states["winners"]) & ~truncated[:, None]
    return Outcomes(
        won=winners[envs, seats],
        opponents_won=winners.sum(axis=1, dtype=np.int8) - winners[envs, seats],
        rewards=runner.rewards[envs, seats],
        scores=states["scores"][envs, seats].astype(np.int64),
        truncated=truncated,
        illegal=states["offenders"] >> seats & 1 == 1,
        opponent_illegal=states["offenders"] & ~(1 << seats) != 0,
        play_stats=runner.play_stats[envs, seats].astype(np.int32),
    )


class _MatchRunner(Runner):
    """Seeds agents' own generators, and records every move that is made outside compiled code."""

    def __init__(self, setup: Setup, count: int, generators: dict[Agent, OwnGenerators]) -> None:
        super().__init__(setup, count)
        self._generators = generators
        self._chosen: list[tuple[np.ndarray, ...]] = [(np.zeros(0, np.int64),) * 3]

    def turns(self, player: Player, rows: np.ndarray, envs: np.ndarray, seats: np.ndarray) -> Turns:
        # For each call, since a generator that two agents share here is two copies in a worker.
        turns = super().turns(player, rows, envs, seats)
        if player.agent in self._generators:
            self._generators[player.agent].seed(float(turns.random[0]))
        return turns

    def choose(self, envs: np.ndarray, seats: np.ndarray, actions: np.ndarray) -> None:
        self._chosen.append((envs, seats, actions))
        super().choose(envs, seats, actions)

    def moves(self) -> Moves:
        envs, seats, actions = map(np.concatenate, zip(*self._chosen, strict=True))
        by_game = np.argsort(envs.astype(np.uint16), kind="stable")  # 16 bits get a radix sort
        codes = (seats << SEAT_SHIFT | actions).astype(np.uint8)
        return Moves(codes[by_game], np.bincount(envs, minlength=len(self.states)).astype(np.int32))


def _concurrent_games(agents: Sequence[Agent]) -> int:
    """A text agent's concurrency, if each game may go on as soon as it has its reply; else 1.

    Our own agents draw on their seats' streams alone. Any other might play differently when
    asked in another order, so its games run in lockstep, and wait for each step's slowest reply.
    """
    users = [agent for agent in agents if agent.runs_user_code]
    if len(set(users)) == 1 and isinstance(text := users[0], TextAdapter):
        return 1 if text.model.batched else text.model.concurrency
    return 1


def _play_together(runner: _MatchRunner, seed: int, games: np.ndarray) -> tuple[Outcomes, Moves]:
    players = runner.setup.num_players
    deals, seats = np.divmod(games, players)
    start_games(runner, seed, games)
    text_agents = [
        (*divmod(row, players), own)
        for player in runner.players.values()
        if isinstance(player.spawned, TextAdapter)
        for row, own in player.spawned.copies.items()
    ]
    for env, _, own in text_agents:
        own.label_game(int(deals[env]), int(seats[env]), runner.names_in(env))
    runner.run()

    prompts, unreadable, incomplete = np.zeros((3, len(games), 2), np.int32)
    for env, seat, own in text_agents:
        side = int(seat != seats[env])
        prompts[env, side] += own.prompts
        unreadable[env, side] += own.unreadable
        incomplete[env, side] += own.incomplete
    outcomes = outcomes_of(runner, seats)._replace(
        prompts=prompts, unreadable=unreadable, incomplete=incomplete
    )
    return outcomes, runner.moves()
