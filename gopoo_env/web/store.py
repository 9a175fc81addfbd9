"""Rooms in SQLite: who sits where, and each game as its options, seed and moves."""

import json
import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from gopoo_env.web.protocol import Refusal

FORMAT = 1
FILE_NAME = "rooms.sqlite3"
SCHEMA = f"""
BEGIN;
CREATE TABLE rooms (code TEXT PRIMARY KEY, room TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE moves (
    code TEXT NOT NULL,
    step INTEGER NOT NULL,
    actions TEXT NOT NULL,
    played INTEGER NOT NULL,
    PRIMARY KEY (code, step)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# Files from version 0.1 lack this table. That version ignores it, so the format is the same.
BOT_MOVES = """
CREATE TABLE IF NOT EXISTS bot_moves (
    code TEXT NOT NULL,
    step INTEGER NOT NULL,
    seats TEXT NOT NULL,
    PRIMARY KEY (code, step)
) WITHOUT ROWID
"""

log = logging.getLogger(__name__)


class SavedStep(NamedTuple):
    actions: list[Any]  # one for each seat to move; None where a seat has yet to choose
    played: bool  # False for the choices made so far in a tick that is still running
    bot_seats: Sequence[int] = ()  # where a bot moved under another player's name


class Store:
    """Callers write here first and change their own state after, so a failure changes nothing."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        # Only the owner may read it, as the seeds give away every card.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.path.exists():
            self.path.touch(mode=0o600)
        try:
            self._db = sqlite3.connect(self.path, timeout=0)
            try:
                self._prepare()
            except BaseException:
                self._db.close()
                raise
        except sqlite3.Error as error:
            busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            cause = "another server is using it" if busy else error
            raise ValueError(
                f"cannot keep rooms in {self.path}: {cause}. Choose another folder with --data"
            ) from None

    def _prepare(self) -> None:
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT:
            raise ValueError(
                f"{self.path} is in format {version}, from a newer gopoo-env; this one reads "
                f"format {FORMAT}. Upgrade, or choose another folder with --data"
            )
        # A commit then survives a killed process, without waiting for the disk.
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.executescript(SCHEMA if version == 0 else "BEGIN EXCLUSIVE; COMMIT")
        self._db.execute(BOT_MOVES)
        self.codes()  # a file too damaged to list its rooms is refused here

    def codes(self) -> list[str]:
        return [code for (code,) in self._db.execute("SELECT code FROM rooms")]

    def load(self, code: str) -> tuple[dict[str, Any], list[SavedStep]]:
        (room,) = self._db.execute("SELECT room FROM rooms WHERE code = ?", (code,)).fetchone()
        query = """
            SELECT step, actions, played, coalesce(seats, '[]')
            FROM moves LEFT JOIN bot_moves USING (code, step) WHERE code = ? ORDER BY step
        """
        steps: list[SavedStep] = []
        for step, actions, played, seats in self._db.execute(query, (code,)):
            if step != len(steps):
                raise ValueError(f"step {len(steps)} is missing")
            steps.append(SavedStep(json.loads(actions), bool(played), json.loads(seats)))
        return json.loads(room), steps

    def save_room(self, code: str, room: dict[str, Any], new_game: bool = False) -> None:
        with self._writing():
            self._db.execute("REPLACE INTO rooms VALUES (?, ?)", (code, json.dumps(room)))
            if new_game:
                self._delete_moves(code)

    def save_step(self, code: str, step: int, saved: SavedStep) -> None:
        with self._writing():
            row = (code, step, json.dumps(saved.actions), saved.played)
            self._db.execute("REPLACE INTO moves VALUES (?, ?, ?, ?)", row)
            if saved.bot_seats:
                seats = json.dumps(saved.bot_seats)
                self._db.execute("REPLACE INTO bot_moves VALUES (?, ?, ?)", (code, step, seats))

    def delete(self, code: str) -> None:
        with self._writing():
            self._db.execute("DELETE FROM rooms WHERE code = ?", (code,))
            self._delete_moves(code)

    def close(self) -> None:
        self._db.close()

    def _delete_moves(self, code: str) -> None:
        self._db.execute("DELETE FROM moves WHERE code = ?", (code,))
        self._db.execute("DELETE FROM bot_moves WHERE code = ?", (code,))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._db:
                yield
        except sqlite3.Error as error:
            log.error("cannot write to %s: %s", self.path, error)
            raise Refusal("not_saved") from error
