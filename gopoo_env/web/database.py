"""Rooms in SQLite: who sits where, and each game as its options, seed and moves."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gopoo_env import migrations

FORMAT = 2
FILE_NAME = "rooms.sqlite3"
SCHEMA = """
CREATE TABLE rooms (code TEXT PRIMARY KEY, room TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE moves (
    code TEXT NOT NULL,
    step INTEGER NOT NULL,
    actions TEXT NOT NULL,
    played INTEGER NOT NULL,
    bot_seats TEXT NOT NULL,
    forced_seats TEXT NOT NULL,
    PRIMARY KEY (code, step)
) WITHOUT ROWID;
"""
ROWS_A_STATEMENT = 100  # older versions of SQLite take at most 999 values in one


class SavedStep(NamedTuple):
    actions: list[Any]  # one for each seat to move; None where a seat has yet to choose
    played: bool  # False for the choices made so far in a tick that is still running
    bot_seats: Sequence[int] = ()  # where a bot moved under another player's name
    forced_seats: Sequence[int] = ()  # where a person chose nothing, and could not wait


@dataclass
class Changes:
    """What one transaction writes, in this order."""

    cleared: set[str] = field(default_factory=set)  # the rooms whose moves are deleted
    rooms: dict[str, str | None] = field(default_factory=dict)  # as JSON; None deletes the room
    steps: dict[tuple[str, int], SavedStep] = field(default_factory=dict)  # by room and number

    def clear_moves(self, code: str) -> None:
        self.cleared.add(code)
        self.steps = {key: step for key, step in self.steps.items() if key[0] != code}


class Database:
    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        # Only the owner may read it, as the seeds give away every card.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.path.exists():
            self.path.touch(mode=0o600)
        try:
            self._db = sqlite3.connect(self.path, timeout=0, check_same_thread=False)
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
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = FULL")  # each commit ends with an fsync
        self._db.execute("PRAGMA fullfsync = ON")  # macOS's plain fsync stops at the disk's cache
        upgrade = {0: SCHEMA, 1: migrations.ROOMS_FROM_FORMAT_1}.get(version)
        script = f"{upgrade} PRAGMA user_version = {FORMAT};" if upgrade else ""
        self._db.executescript(f"BEGIN EXCLUSIVE; {script} COMMIT")
        self.codes()  # a file too damaged to list its rooms is refused here

    def codes(self) -> list[str]:
        return [code for (code,) in self._db.execute("SELECT code FROM rooms")]

    def load(self, code: str) -> tuple[dict[str, Any], list[SavedStep]]:
        (room,) = self._db.execute("SELECT room FROM rooms WHERE code = ?", (code,)).fetchone()
        query = """
            SELECT step, actions, played, bot_seats, forced_seats
            FROM moves WHERE code = ? ORDER BY step
        """
        steps: list[SavedStep] = []
        for step, actions, played, *seats in self._db.execute(query, (code,)):
            if step != len(steps):
                raise ValueError(f"step {len(steps)} is missing")
            steps.append(SavedStep(json.loads(actions), bool(played), *map(json.loads, seats)))
        return json.loads(room), steps

    def write(self, changes: Changes) -> None:
        """All or nothing. It returns once the changes are on the disk."""
        rows = [
            (*key, json.dumps(actions), played, *map(json.dumps, seats))
            for key, (actions, played, *seats) in changes.steps.items()
        ]
        with self._db:
            for code in changes.cleared:
                self._db.execute("DELETE FROM moves WHERE code = ?", (code,))
            for code, room in changes.rooms.items():
                if room is None:
                    self._db.execute("DELETE FROM rooms WHERE code = ?", (code,))
                else:
                    self._db.execute("REPLACE INTO rooms VALUES (?, ?)", (code, room))
            # Not `executemany`, which would wait for the GIL after every row.
            for start in range(0, len(rows), ROWS_A_STATEMENT):
                some = rows[start : start + ROWS_A_STATEMENT]
                blanks = ", ".join(["(?, ?, ?, ?, ?, ?)"] * len(some))
                values = [value for row in some for value in row]
                self._db.execute(f"REPLACE INTO moves VALUES {blanks}", values)

    def close(self) -> None:
        self._db.close()
