"""A text agent's transcript: a line of JSON for each request, and a cache of the replies.

`docs/reference/formats.md` describes the format.
"""

import functools
import hashlib
import json
import logging
import os
import threading
from pathlib import Path
from typing import Any

from filelock import FileLock

from gopoo_env import migrations
from gopoo_env._checks import brief
from gopoo_env._files import PathLike, check_writable, is_stream
from gopoo_env.agents.llm.completion import Completion

FORMAT = "gopoo-transcript"
VERSION = 2
# A saved reply is used only for a request that is the same in all of these.
IDENTITY = ("agent", "match", "seat", "seed", "events", "try", "prompt")
LINE_START = f'{{"format": "{FORMAT}"'.encode()
MAX_LINE = 2**26

Record = dict[str, Any]


class TextTranscript:
    """Threads and processes may share a file. Only each reply's offset is kept in memory."""

    _last_line: bytes

    def __init__(self, path: Path) -> None:
        self.path = path
        self._thread_lock = threading.Lock()
        self._file_lock = FileLock(path.with_name(f".{path.name}.lock"))
        self._announced: set[str] = set()
        self._forget()

    def append(self, entry: Record) -> None:
        text = json.dumps({"format": FORMAT, "version": VERSION} | entry, ensure_ascii=False)
        line = text.encode(errors="backslashreplace") + b"\n"  # which is JSON's own escape
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._thread_lock, self._file_lock, open(self.path, "ab+") as file:
            if file.seek(0, os.SEEK_END):
                file.seek(-1, os.SEEK_END)
                line = line if file.read(1) == b"\n" else b"\n" + line
            file.write(line)

    def saved_reply(self, request: Record) -> Completion | None:
        """The cached reply to this request, as of the last `catch_up`."""
        with self._thread_lock:
            offset = self._offsets.get(_digest(request))
            if offset is None:
                return None
            if (name := request["agent"]) not in self._announced:
                self._announced.add(name)
                logging.getLogger(__name__).warning(
                    "Using the replies of %r that %s holds. If the model or its settings have "
                    "changed, give the agent another name.",
                    *(name, self.path),
                )
        with open(self.path, "rb") as file:
            file.seek(offset)
            record = json.loads(file.readline())
        record = migrations.transcript_reply(record) if record["version"] == 1 else record
        return Completion(str(record["reply"]), record["finish_reason"])

    def catch_up(self) -> None:
        with self._thread_lock:
            if not self.path.exists():
                return self._forget()
            with open(self.path, "rb") as file:
                file.seek(self._read - len(self._last_line))
                if file.read(len(self._last_line)) != self._last_line:  # the file was replaced
                    self._forget()
                    file.seek(0)
                while line := file.readline(MAX_LINE):
                    record = self._parsed(line)
                    if record is None and not line.endswith(b"\n"):
                        break  # it may still be being written
                    if record and "reply" in record:
                        self._offsets.setdefault(_digest(record), self._read)
                    self._read += len(line)
                    self._last_line = line

    def _forget(self) -> None:
        self._offsets: dict[bytes, int] = {}
        self._read, self._last_line = 0, b""

    def _parsed(self, line: bytes) -> Record | None:
        """None for a blank line or one cut off by a kill, which costs only that reply."""
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            if LINE_START.startswith(line.strip()[: len(LINE_START)]):
                return None
            record = None
        if not isinstance(record, dict) or record.get("format") != FORMAT:
            raise ValueError(f"{self.path} is no transcript: it has the line {brief(line)}")
        if record.get("version") not in (1, VERSION):
            raise ValueError(
                f"the transcript {self.path} has version {brief(record.get('version'))}; "
                f"this gopoo-env reads up to version {VERSION}: upgrade it"
            )
        return record


@functools.lru_cache(maxsize=64)
def transcript_at(path: Path) -> TextTranscript:
    """One for each file, so that a worker does not read it all again for every block of games."""
    return TextTranscript(path)


def checked_transcript_path(path: PathLike) -> Path:
    """Raises now, before a reply is paid for, if it could not be kept there."""
    if is_stream(path):
        raise ValueError(f"the transcript {path} must be a file, as it is read again")
    check_writable(path)
    resolved = Path(path).resolve()
    transcript_at(resolved).catch_up()
    return resolved


def _digest(record: Record) -> bytes:
    identity = json.dumps([record.get(key) for key in IDENTITY], sort_keys=True)
    return hashlib.sha256(identity.encode()).digest()[:16]
