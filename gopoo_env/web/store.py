"""Group commit: a thread writes the rooms' changes to disk, many to each fsync.

A room queues a change here and goes on at once. Its connections then hold their messages back until
that commit is on the disk, so nobody hears of anything that a power cut could undo.
"""

import asyncio
import json
import logging
import sqlite3
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from gopoo_env.web.database import Changes, Database, SavedStep
from gopoo_env.web.protocol import Refusal

RETRY_PAUSE = 1  # seconds, after something could not be saved

log = logging.getLogger(__name__)


class Commit:
    def __init__(self) -> None:
        self.changes = Changes()
        self.audience: set[tuple[str, int | None]] = set()  # a room, and one seat or else all
        self._tried = asyncio.Event()
        self._saved = False

    async def saved(self) -> bool:
        """Waits for the disk. False means that writing fails for now."""
        await self._tried.wait()
        return self._saved

    def settle(self, saved: bool) -> None:
        self._saved = saved
        self._tried.set()


class Store:
    """Callers queue a change first and make it after, so one that is refused changes nothing.

    A commit that fails is tried again until it succeeds. Meanwhile every new change is refused.
    """

    def __init__(self, database: Database) -> None:
        self.database = database
        self._commits: deque[Commit] = deque()  # unsaved, the oldest first
        self._open: Commit | None = None  # the newest, until the thread takes it
        self._failing = False
        self._thread = ThreadPoolExecutor(1, "rooms-store")
        self._writer: asyncio.Task[None] | None = None

    def save_room(self, code: str, room: dict[str, Any], new_game: bool = False) -> None:
        changes = self._changes_for(code)
        changes.rooms[code] = json.dumps(room)
        if new_game:
            changes.clear_moves(code)

    def save_step(self, code: str, number: int, step: SavedStep, seat: int | None = None) -> None:
        """A secret choice names its `seat`, so that no other learns of it from a delay."""
        self._changes_for(code, seat).steps[code, number] = step

    def delete(self, code: str) -> None:
        changes = self._changes_for(code)
        changes.rooms[code] = None
        changes.clear_moves(code)

    def unsaved(self, code: str, seat: int | None = None) -> Commit | None:
        """The commit that must reach the disk before that seat hears more of its room."""
        listeners = {(code, None), (code, seat)}
        return next((c for c in reversed(self._commits) if c.audience & listeners), None)

    def close(self) -> None:
        if self._writer is not None:
            self._writer.cancel()
        self._thread.shutdown()
        with suppress(sqlite3.Error):  # nobody has been told of these changes
            for commit in self._commits:  # writing the first one twice does no harm
                self.database.write(commit.changes)
        self.database.close()

    def _changes_for(self, code: str, seat: int | None = None) -> Changes:
        if self._failing:
            raise Refusal("not_saved")
        if self._open is None:
            self._open = Commit()
            self._commits.append(self._open)
        if self._writer is None:
            self._writer = asyncio.create_task(self._write_all())
        self._open.audience.add((code, seat))
        return self._open.changes

    async def _write_all(self) -> None:
        loop = asyncio.get_running_loop()
        while self._commits:
            commit = self._commits[0]
            if commit is self._open:
                self._open = None
            try:
                await loop.run_in_executor(self._thread, self.database.write, commit.changes)
            except sqlite3.Error as error:
                if not self._failing:
                    log.error("cannot write to %s: %s", self.database.path, error)
                self._failing = True
                for waiting in self._commits:
                    waiting.settle(False)
                await asyncio.sleep(RETRY_PAUSE)
            else:
                self._commits.popleft().settle(True)
        self._writer, self._failing = None, False
