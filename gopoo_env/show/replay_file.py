"""Replay files: one game a line."""

import codecs
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from gopoo_env._files import PathLike, replacing
from gopoo_env.show.replay import Record, Replay, parse_line

MAX_LINE = 2**22  # characters: over half a million steps
MAX_CAUSE = 600  # a cause may quote the file


class ReplayError(ValueError):
    """A line of a replay file cannot be used. The games before it were good."""

    def __init__(self, path: PathLike, line: int, cause: str) -> None:
        super().__init__(path, line, cause)
        self.path, self.line, self.cause = path, line, cause

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}: {self.cause[:MAX_CAUSE]}"


def read_replays(path: PathLike) -> Iterator[Replay]:
    """Yields each game once it has been played by the rules; raises ReplayError at damage."""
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


def write_replays(path: PathLike, replays: Iterable[Replay], count: int | None = None) -> None:
    """Replaces the file, all or nothing. Given their `count`, the games need not fit in memory."""
    if count is None:
        replays = list(replays)
        count = len(replays)
    refuse_folder(path)
    with replacing(path) as scratch, open(scratch, "wb") as file:
        for number, replay in enumerate(replays, 1):
            file.write(_encoded(replay.to_line((number, count))))


def append_replay(path: PathLike, replay: Replay) -> None:
    """Adds a game in a single write, so that several processes may share a file."""
    line = _encoded(replay.to_line())
    with open(path, "ab+", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        if size:
            file.seek(-1, os.SEEK_END)
            line = line if file.read(1) == b"\n" else b"\n" + line
        if file.write(line) != len(line):
            file.truncate(size)
            raise OSError(f"cannot add a game to {path}: the disk is full")


def prepare_to_append(path: PathLike) -> None:
    """Raises now, before any game is played, if games added to this file could not be read."""
    refuse_folder(path)
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists():
        if _encoding_of(path) == "utf-16":
            raise ValueError(f"cannot add games to {path}: save it as UTF-8 first")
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


def _encoding_of(path: PathLike) -> str:
    if not Path(path).is_file():
        raise ValueError(f"cannot read the replay {path}: no such file")
    with open(path, "rb") as file:
        marked = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return "utf-16" if marked else "utf-8-sig"


def _records(path: PathLike) -> Iterator[tuple[int, Record]]:
    # Bad bytes are replaced, so that they spoil their own line and none before it.
    with open(path, encoding=_encoding_of(path), errors="replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise ReplayError(path, number, f"the line is over {MAX_LINE:,} characters long")
            if line.strip():
                try:
                    record = parse_line(line.lstrip("\ufeff"))  # joined files repeat the mark
                except (TypeError, ValueError) as error:
                    raise ReplayError(path, number, str(error)) from None
                yield number, record
