"""One agent's games in an evaluation: loaded, shared out in blocks, and gathered in order."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from gopoo_env._checks import brief
from gopoo_env._files import PathLike, check_writable
from gopoo_env.agents import AgentError, Bot, agent_for, load_opponents, name_of
from gopoo_env.agents.loading import agent_file
from gopoo_env.arena.greedy import greedy_version
from gopoo_env.arena.matches import Outcomes, blocks_of, play_block_keeping_moves
from gopoo_env.arena.moves import Moves
from gopoo_env.arena.playback import Playback
from gopoo_env.arena.workers import Pool
from gopoo_env.arena.workers.jobs import Failure, Job
from gopoo_env.games.setup import Setup
from gopoo_env.show.replays.replay import Replay

MAX_KEPT_MOVES = 10**8  # a byte each: about a million games of two networks


class Series:
    def __init__(
        self, agent: Any, against: Any, setup: Setup, seed: int, deals: int, greedy: bool
    ) -> None:
        loaded = [agent_for(agent, setup), *load_opponents(against, setup)]
        others = against if isinstance(against, list | tuple) else [against] * len(loaded[1:])
        self._sources = [agent, *others]
        self.names = tuple(map(_name_as_asked, loaded, self._sources))
        permanent_names = tuple(map(name_of, loaded))
        self._agents = loaded
        playing = [greedy_version(loaded[0], setup), *loaded[1:]] if greedy else loaded
        bots = tuple(each if type(each) is Bot else None for each in playing)
        self.playback = Playback(setup, seed, permanent_names, bots, greedy)
        self._blocks = blocks_of(deals, playing)
        self._outcomes: list[Outcomes] = []
        self._moves: list[Moves] = []

    def check_record_path(self, path: PathLike) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"record must be the path of a file, not {brief(path)}")
        check_writable(path)
        for source in self._sources:
            file = isinstance(source, str | os.PathLike) and agent_file(os.fspath(source))
            if file and os.path.exists(path) and os.path.samefile(file, path):
                raise ValueError(f"cannot record the games in {path}: that is an agent's file")

    def play(self, pool: Pool) -> Iterator[tuple[int, Iterator[Replay]]]:
        """Yields each block in order: its number of games, and their replays, made on demand."""
        setup, seed = self.playback.setup, self.playback.seed
        play = _play_greedily if self.playback.greedy else play_block_keeping_moves
        packed = tuple(map(pool.packed, self._agents, self._sources))
        jobs = (
            (number, Job(setup, packed, seed, block, play=play))
            for number, block in enumerate(self._blocks)
        )
        early: dict[int, Any] = {}
        moves_made = 0
        for number, result in pool.results(jobs):
            if isinstance(result, Failure):
                if isinstance(result.error, Exception):
                    raise result.error
                raise AgentError(result.message) from result.error  # sys.exit() is a failure too
            early[number] = result
            while (following := len(self._outcomes)) in early:
                outcomes, moves = early.pop(following)
                self._outcomes.append(outcomes)
                moves_made += len(moves.codes)
                if moves_made <= MAX_KEPT_MOVES or not self._moves:
                    self._moves.append(moves)
                games, first_deal = range(outcomes.won.size), self._blocks[following].start
                yield len(games), self.playback.replays(first_deal, moves, outcomes, games)

    def outcomes(self) -> Outcomes:
        return Outcomes.joined(self._outcomes)

    def moves(self) -> Moves:
        return Moves.joined(self._moves)


def _play_greedily(
    setup: Setup, agents: Sequence[Any], seed: int, deals: range
) -> tuple[Outcomes, Moves]:
    """Wraps the agent where it plays, as a worker may have loaded it afresh from its name."""
    playing = [greedy_version(agents[0], setup), *agents[1:]]
    return play_block_keeping_moves(setup, playing, seed, deals)


def _name_as_asked(agent: Any, source: Any) -> str:
    """An alias, such as `smart` for `smart-v1`, or else the agent's own name."""
    name = name_of(agent)
    asked = source.strip().lower() if isinstance(source, str) else name
    return asked if name.startswith(f"{asked}-v") else name
