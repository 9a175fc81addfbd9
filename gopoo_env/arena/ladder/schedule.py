"""Plays all the blocks of a ladder, saving each, and carries on without agents that break."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from gopoo_env.agents import AgentError
from gopoo_env.arena.ladder.saved import block_name, load_block, save_block
from gopoo_env.arena.ladder.tables import Block, Table
from gopoo_env.arena.workers.jobs import Failure, Job, Result
from gopoo_env.arena.workers.pools import Pool


class Schedule:
    def __init__(self, tables: list[Table], seed: int, folder: Path | None) -> None:
        self.tables = tables
        self.seed = seed
        self.folder = folder
        self.blocks = [block for table in tables for block in table.blocks()]
        self._results: dict[Block, Result] = {}
        self._settled = 0  # blocks, from the first
        self._games_settled = 0

    def play(
        self, pool: Pool, time_limit: int, progress: Callable[[int, int], None] | None
    ) -> None:
        total = sum(block.games for block in self.blocks)
        for block, result in pool.results(self._jobs(pool, time_limit)):
            self._results[block] = result
            if self._is_kept(block) and not isinstance(result, Failure):
                save_block(self._path(block), result)
            self._settle()
            if progress:
                progress(self._games_settled, total)
        self._settle()

    def forget(self, code_only: bool) -> None:
        """Deletes these blocks' files: all, or those that a user's Python code played in."""
        for block in self.blocks if self.folder else []:
            if not code_only or any(player.entrant.is_code for player in block.players):
                self._path(block).unlink(missing_ok=True)

    def _jobs(self, pool: Pool, time_limit: int) -> Iterator[tuple[Block, Job]]:
        packed = {table: _packed_for(pool, table) for table in self.tables}
        for block in self.blocks:
            if block.called_off:
                continue
            shape = len(block.deals), block.table.setup.num_players
            if self._is_kept(block) and (saved := load_block(self._path(block), shape)):
                self._results[block] = saved
                continue
            agents = tuple(packed[block.table][name] for name in block.lineup)
            yield block, Job(block.table.setup, agents, self.seed, block.deals, time_limit)

    def _settle(self) -> None:
        """Takes results in the blocks' order, so who is blamed never depends on who finished."""
        while self._settled < len(self.blocks):
            block = self.blocks[self._settled]
            if not block.called_off:
                if block not in self._results:
                    return
                result = self._results.pop(block)
                if isinstance(result, Failure):
                    _blame(block, result)
                else:
                    block.table.played[block] = result
            self._settled += 1
            self._games_settled += block.games

    def _is_kept(self, block: Block) -> bool:
        """Only if another run could tell whether it has the very same agents."""
        return self.folder is not None and not any(player.hidden for player in block.players)

    def _path(self, block: Block) -> Path:
        assert self.folder
        digests = [player.digest for player in block.players]
        return self.folder / block_name(block.table.setup, digests, self.seed, block.deals)


def _packed_for(pool: Pool, table: Table) -> dict[str, Any]:
    packed = {}
    for name, player in table.players.items():
        try:
            packed[name] = pool.packed(player.agent, player.entrant.source)
        except AgentError as error:
            if name in table.panel:
                raise
            table.mark_broken(name, "play", str(error))
    return packed


def _blame(block: Block, failure: Failure) -> None:
    named = {block.lineup[place] for place in failure.culprits}
    suspects = sorted((named or set(block.lineup)) - set(block.table.panel))
    message = f"{failure.message} (in {block.agent} against {block.against})"
    if not suspects:
        raise ChildProcessError(f"the panel could not play: {message}") from failure.error
    for name in suspects:
        block.table.mark_broken(name, "play", message)
