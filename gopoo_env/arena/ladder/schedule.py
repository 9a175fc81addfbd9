"""Plays all the blocks of a ladder, saving each, and carries on without agents that break."""

import hashlib
import io
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gopoo_env._files import write_atomically
from gopoo_env.agents.interface import Agent, AgentError
from gopoo_env.arena.ladder.tables import Block, Table
from gopoo_env.arena.matches import Outcomes
from gopoo_env.arena.workers.jobs import Failure, Job
from gopoo_env.arena.workers.pools import Pool
from gopoo_env.parallel.digest import code_digest
from gopoo_env.parallel.packing import Packed

BLOCK_FORMAT = 1
KEYS = [name.replace("play_stats", "habits") for name in Outcomes._fields]  # as they are stored


class Schedule:
    def __init__(self, tables: list[Table], seed: int, folder: Path | None) -> None:
        self.tables = tables
        self.seed = seed
        self.folder = folder
        self.blocks = [block for table in tables for block in table.blocks()]
        self._results: dict[Block, Outcomes | Failure] = {}
        self._blocks_done = 0  # blocks, from the first
        self._games_done = 0

    def play(
        self, pool: Pool, time_limit: int, progress: Callable[[int, int], None] | None
    ) -> None:
        total = sum(block.games for block in self.blocks)
        for block, result in pool.results(self._jobs(pool, time_limit)):
            self._results[block] = outcomes = result if isinstance(result, Failure) else result[0]
            if (path := self._path(block)) and isinstance(outcomes, Outcomes):
                save_block(path, outcomes)
            self._apply_results()
            if progress:
                progress(self._games_done, total)
        self._apply_results()

    def delete_saved_blocks(self) -> None:
        for path in filter(None, map(self._path, self.blocks)):
            path.unlink(missing_ok=True)

    def _jobs(self, pool: Pool, time_limit: int) -> Iterator[tuple[Block, Job]]:
        packed = {table: _packed_for(pool, table, time_limit) for table in self.tables}
        for block in self.blocks:
            if block.cancelled:
                continue
            shape = len(block.deals), block.table.setup.num_players
            if (path := self._path(block)) and (saved := load_block(path, shape)):
                self._results[block] = saved
                continue
            agents = tuple(packed[block.table][name] for name in block.lineup)
            setup, full = block.table.setup, tuple(player.full for player in block.players)
            yield block, Job(setup, agents, self.seed, block.deals, time_limit, full=full)

    def _apply_results(self) -> None:
        """Takes results in the blocks' order, so who is blamed never depends on who finished."""
        while self._blocks_done < len(self.blocks):
            block = self.blocks[self._blocks_done]
            if not block.cancelled:
                if block not in self._results:
                    return
                result = self._results.pop(block)
                if isinstance(result, Failure):
                    _blame(block, result)
                else:
                    block.table.played[block] = result
            self._blocks_done += 1
            self._games_done += block.games

    def _path(self, block: Block) -> Path | None:
        """Named by a hash of all that decides its games; None if an agent has no `identity`."""
        setup, identities = block.table.setup, [p.agent.identity for p in block.players]
        if self.folder is None or None in identities:
            return None
        # Two objects of one class may inherit one identity, so their names count too.
        identities += [n for n in block.lineup if block.table.players[n].agent.runs_user_code]
        conditions = [BLOCK_FORMAT, code_digest(), setup.spec.name, setup.options.to_dict()]
        conditions += [player.full or setup.is_full for player in block.players]
        text = json.dumps(
            [*conditions, *identities, self.seed, block.deals.start, block.deals.stop]
        )
        return self.folder / f"{hashlib.sha256(text.encode()).hexdigest()[:32]}.npz"


def save_block(path: Path, outcomes: Outcomes) -> None:
    packed = io.BytesIO()
    arrays: dict[str, Any] = dict(zip(KEYS, outcomes, strict=True))
    np.savez_compressed(packed, **arrays)
    write_atomically(path, packed.getvalue())


def load_block(path: Path, shape: tuple[int, int]) -> Outcomes | None:
    """`shape` is (deals, seats). None if it is missing or damaged: it is then played again."""
    try:
        with open(path, "rb") as file, np.load(file, allow_pickle=False) as arrays:
            is_whole = arrays.zip.testzip() is None
            if is_whole and all(array.shape[:2] == shape for array in arrays.values()):
                return Outcomes(*(arrays[key] for key in KEYS if key in arrays))
    except Exception:  # a damaged file can raise anything
        pass
    return None


def _packed_for(pool: Pool, table: Table, time_limit: int) -> dict[str, Agent | Packed]:
    packed = {}
    for name, player in table.players.items():
        try:
            packed[name] = pool.packed(
                player.agent, player.spec, table.setup, player.full, time_limit
            )
        except AgentError as error:
            if name in table.panel:
                raise
            table.mark_broken(name, "play", str(error))
    return packed


def _blame(block: Block, failure: Failure) -> None:
    named = {block.lineup[index] for index in failure.culprits}
    suspects = sorted((named or set(block.lineup)) - set(block.table.panel))
    message = f"{failure.message} (in {block.agent} against {block.against})"
    if not suspects:
        raise ChildProcessError(f"the panel could not play: {message}") from failure.error
    for name in suspects:
        block.table.mark_broken(name, "play", message)
