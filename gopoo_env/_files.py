"""Reading within a size limit, and writing all or nothing."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]


def read_limited(path: PathLike, limit: int, what: str) -> bytes:
    """The bytes of a regular file, or a ValueError that says why not."""
    try:
        if not Path(path).is_file():
            raise ValueError(f"cannot read the {what} {path}: no such file")
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise ValueError(f"cannot read the {what} {path}: {error.strerror}") from None
    if len(data) > limit:
        raise ValueError(f"the {what} {path} is larger than the limit of {limit:,} bytes")
    return data


def read_text(path: PathLike, limit: int, what: str) -> str:
    """Text as editors save it: UTF-8 or UTF-16, any BOM, any line ending."""
    data = read_limited(path, limit, what)
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        raise ValueError(f"the {what} {path} is not UTF-8 text; save it as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields a scratch path, which becomes `path` only if the block succeeds."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{secrets.token_hex(4)}.{target.name}")
    try:
        yield scratch
        with open(scratch, "rb+") as file:
            os.fsync(file.fileno())
        os.replace(scratch, target)
    finally:
        scratch.unlink(missing_ok=True)


def write_atomically(path: PathLike, content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
