"""Replay files: one game a line."""

import io
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

import filelock

from gopoo_env._files import PathLike, is_stream
from gopoo_env._outputs import Output
from gopoo_env.show.replays.replay import FORMAT, Record, Replay, parse_line

MAX_LINE = 2**22  # This many characters hold over half a million steps.
MAX_CAUSE = 600  # An error's cause may quote the file, so it is cut to this length.
APPENDS_ARE_ATOMIC = os.name != "nt"  # Windows seeks to the end and then writes.
# `write_replays` ends each line with "part": [game, of games], which shows if a file was cut off.
LAST_PART = re.compile(rb'"part": ?\[(\d+), ?(\d+)\]\}\s*\Z')
TAIL = 256  # LAST_PART is sought in this many bytes at the end of a file.


class ReplayError(ValueError):
    """A line of a replay file cannot be used. It is a `ValueError`.

    Attributes:
        path: The file.
        line: The line's number, from 1. The games before it were good.
        cause: What is wrong with it.
    """

    def __init__(self, path: PathLike, line: int, cause: str) -> None:
        super().__init__(path, line, cause)
        self.path, self.line, self.cause = path, line, cause

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}: {self.cause[:MAX_CAUSE]}"


def read_replays(path: PathLike) -> Iterator[Replay]:
    """Reads a replay file, and checks each game against the rules.

    Args:
        path: The file.

    Yields:
        Each game in turn.

    Raises:
        ReplayError: On reaching a damaged line, or the end of a file that is empty or cut off.
        ValueError: If there is no such file.
    """
    number, part = 0, None
    for number, record in _records(path):
        try:
            replay = Replay.from_record(record)
        except (TypeError, ValueError) as error:
            raise ReplayError(path, number, str(error)) from None
        yield replay
        part = record.get("part")
    if not number:
        raise ReplayError(path, 1, "the file is empty")
    match part:
        case [int(game), int(games)] if game < games:
            raise ReplayError(path, number + 1, f"the file is cut off after game {game} of {games}")


def count_lines(path: PathLike) -> int | None:
    """About how many games a file holds, for a progress bar. A pipe cannot be counted."""
    if is_stream(path) or not Path(path).is_file():
        return None
    with open(path, "rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(2**20), b""))


def write_replays(
    path: PathLike, replays: Iterable[Replay], count: int | None = None, *, force: bool = False
) -> None:
    """Writes a replay file. If it fails, it leaves no partial file.

    Args:
        path: The file.
        replays: The games.
        count: The number of games. If you give it, they need not all fit in memory.
        force: If true, it may replace any file. Otherwise it replaces only a file that this
            function wrote, and that has not changed since.

    Raises:
        ValueError: If the file cannot be written or may not be replaced, or `count` is wrong.
    """
    refuse_folder(path)
    with replay_output(path, force).check().writing() as scratch, open(scratch, "wb") as file:
        if count is None:
            replays = list(replays)
            count = len(replays)
        number = 0
        for number, replay in enumerate(replays, 1):
            file.write(_encoded(replay.to_line((number, count))))
        if number != count:
            raise ValueError(f"count is {count:,}, but there were {number:,} games to write")


def replay_output(path: PathLike, force: bool) -> Output:
    return Output(path, "replay file", force)


def append_replay(path: PathLike, replay: Replay) -> None:
    """Adds a game to a replay file. Several processes may share one file.

    Args:
        path: The file. It is created if it does not exist, but its folder is not.
        replay: The game.

    Raises:
        ValueError: If the file is not a replay file in UTF-8, or is cut off.
        OSError: If it cannot be written.
    """
    line = _encoded(replay.to_line())
    if is_stream(path):
        with open(path, "ab") as stream:
            stream.write(line)
        return
    lock = nullcontext() if APPENDS_ARE_ATOMIC else filelock.FileLock(f"{path}.lock")
    with lock, open(path, "ab+", buffering=0) as file:
        if not _checked_tail(path, file).endswith(b"\n"):
            line = b"\n" + line  # A half-written last line must not spoil this game too.
        written = file.write(line)
        if written != len(line):
            file.truncate(file.tell() - written)
            raise OSError(f"cannot add a game to {path}: the disk is full")


def prepare_to_append(path: PathLike) -> None:
    """Raises now, before any game is played, if games added to this file could not be read."""
    refuse_folder(path)
    target = Path(path if is_stream(path) else os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists() and not is_stream(path):
        with open(path, "rb") as file:
            _checked_tail(path, file)
        try:
            for _ in _records(path):
                pass
        except ReplayError as error:
            raise ValueError(f"cannot add games to {error}") from None
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise ValueError(f"cannot add games to {path}: permission denied")


def refuse_folder(path: PathLike) -> None:
    if Path(path).is_dir():
        raise ValueError(f"{path} is a folder; name a file in it")


def _encoded(line: str) -> bytes:
    if len(line) > MAX_LINE:
        raise ValueError(f"the game is too long for a replay, whose limit is {MAX_LINE:,} bytes")
    return line.encode()


def _checked_tail(path: PathLike, file: BinaryIO) -> bytes:
    """The file's last bytes, or a newline if it is empty. Raises if no game may be appended."""
    file.seek(0)
    head = file.read(TAIL)
    if not json.detect_encoding(head).startswith("utf-8"):
        raise ValueError(f"cannot add games to {path}: save it as UTF-8 first")
    if not _starts_like_a_replay(head + file.readline(MAX_LINE)):
        raise ValueError(f"cannot add games to {path}: it is no replay file")
    file.seek(max(file.seek(0, os.SEEK_END) - TAIL, 0))
    tail = file.read(TAIL)
    if (part := LAST_PART.search(tail)) and int(part[1]) < int(part[2]):
        raise ValueError(
            f"cannot add games to {path}: it is cut off after game {int(part[1])} of "
            f"{int(part[2])}, and another game would hide that"
        )
    return tail or b"\n"


def _starts_like_a_replay(head: bytes) -> bool:
    """A kill may have cut its first line short anywhere."""
    start = head.decode("utf-8-sig", "replace").strip().partition("\n")[0].strip()
    return f'"{FORMAT}"' in start or f'{{"format":"{FORMAT}"'.startswith(start)


def _records(path: PathLike) -> Iterator[tuple[int, Record]]:
    refuse_folder(path)
    if not Path(path).exists():
        raise ValueError(f"cannot read the replay {path}: no such file")
    with open(path, "rb") as raw:
        # Bad bytes are replaced, so that they spoil their own line and none before it.
        file = io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)[:4]), errors="replace")
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise ReplayError(path, number, f"the line is over {MAX_LINE:,} characters long")
            if line.strip():
                try:
                    record = parse_line(line.lstrip("\ufeff"))  # Joined files repeat the BOM.
                except (TypeError, ValueError) as error:
                    raise ReplayError(path, number, str(error)) from None
                yield number, record
