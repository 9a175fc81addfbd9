"""Reading within a size limit, and writing all or nothing."""

import hashlib
import io
import json
import os
import re
import secrets
import shutil
import signal
import tempfile
import threading
import tomllib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

PathLike = str | os.PathLike[str]

OPEN_ELSEWHERE = (5, 32)  # Windows' "access is denied" and "used by another process"
PATIENCE_SECONDS = 10.0

_scratch_paths: list[Path] = []  # those in use, for SIGTERM's handler
if hasattr(os, "register_at_fork"):  # a forked child must not remove its parent's
    os.register_at_fork(after_in_child=_scratch_paths.clear)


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
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeError:
        raise ValueError(f"the {what} {path} is not UTF-8 text; save it as UTF-8") from None


def parse_toml(text: str) -> dict[str, Any]:
    """Pasted text brings spaces that TOML does not know, such as U+00A0. Strings keep theirs."""
    quoted_or_space = r"""("[^"\n]*"|'[^'\n]*')|[^\S\n]"""
    return tomllib.loads(re.sub(quoted_or_space, lambda found: found[1] or " ", text))


def sha256_of(path: PathLike) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_writable(path: PathLike) -> None:
    """Raises if the file could not be written, so that long work fails early. It leaves no file."""
    if os.path.isdir(path):
        raise ValueError(f"cannot write the file {path}: that is a folder")
    if not is_stream(path):
        folder = next(filter(Path.exists, Path(os.path.realpath(path)).parents))
        try:  # not with `tempfile`, which on Windows keeps retrying in a read-only folder
            with temporary(_scratch_beside(folder / "probe")) as probe:
                probe.touch()
        except OSError as error:
            raise ValueError(f"cannot write the file {path}: {error.strerror}") from None


def write_atomically(path: PathLike, content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields a scratch path, whose content goes to `path` only if the block succeeds.

    A link stays a link, and the file behind it is replaced. A pipe or a device is written to.
    """
    if os.path.isdir(path):
        raise IsADirectoryError(f"cannot write the file {path}: that is a folder")
    if is_stream(path):
        with temporary_folder() as folder:
            scratch = folder / f"output{Path(path).suffix}"
            yield scratch
            with open(scratch, "rb") as source, open(path, "ab") as stream:
                shutil.copyfileobj(source, stream)
        return
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    # It keeps the given suffix, because some writers choose their format by the suffix.
    with temporary(_scratch_beside(target.with_name(Path(path).name))) as scratch:
        yield scratch
        with open(scratch, "rb+") as file:
            os.fsync(file.fileno())
        with suppress(OSError):  # there may be no file yet, or no modes on this file system
            shutil.copymode(target, scratch)
        move(scratch, target)


@contextmanager
def temporary(path: Path) -> Iterator[Path]:
    """Removes a file or a folder when the block ends, or when SIGTERM ends the process."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    handles = in_main_thread and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    _scratch_paths.append(path)
    if handles:
        signal.signal(signal.SIGTERM, _clean_up_and_terminate)
    try:
        yield path
    finally:
        _remove(path)
        _scratch_paths.remove(path)
        if handles:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def temporary_folder() -> AbstractContextManager[Path]:
    return temporary(Path(tempfile.mkdtemp()))


def _clean_up_and_terminate(number: int, frame: object) -> None:
    """It raises nothing, because an agent or a compiler's callback might swallow that."""
    for path in _scratch_paths[:]:
        _remove(path)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process survives the default action


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def _scratch_beside(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(4)}.{path.name[-60:]}")


def is_stream(path: PathLike) -> bool:
    """Whether it is a pipe, a device or an open descriptor, which cannot be replaced or reread."""
    is_descriptor = re.fullmatch(r"/dev/std\w+|/(dev|proc/\w+)/fd/\d+", os.path.abspath(path))
    is_special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    return bool(is_descriptor) or is_special


def is_scratch(path: PathLike) -> bool:
    """Whether the name is that of a scratch file, which `replacing` leaves if it is killed."""
    return bool(re.match(r"\.[0-9a-f]{8}\.", Path(path).name))


def move(source: PathLike, target: PathLike) -> None:
    """`os.replace`, which on Windows must wait while a reader or a virus scanner has the file."""
    import tenacity

    tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda e: getattr(e, "winerror", 0) in OPEN_ELSEWHERE),
        wait=tenacity.wait_exponential(0.01, max=0.5),
        stop=tenacity.stop_after_delay(PATIENCE_SECONDS),
        reraise=True,
    )(os.replace, source, target)
