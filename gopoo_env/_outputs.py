"""Decides whether an output may replace the file at its path.

It may if the file is one that we wrote there, as the same kind of output, and is unchanged since.
A receipt with the file's hash shows that.
"""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from gopoo_env._checks import brief, flag
from gopoo_env._files import PathLike, check_writable, is_stream, move, replacing, sha256_of
from gopoo_env._receipts import Receipt


class PathTaken(ValueError):
    """An output's path holds something that it may not replace."""


class Output:
    """A file that the user asked for. `kind` says what it is, such as "replay file".

    With `receipts`, a folder beside the file, the receipt travels with the file.
    """

    def __init__(
        self, path: PathLike, kind: str, force: bool = False, receipts: Path | None = None
    ) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"the {kind} needs the path of a file, not {brief(path)}")
        self.path, self._kind, self._force = path, kind, flag("force", force)
        place = Path(path).name if receipts else os.path.realpath(path)
        self._receipt = Receipt([kind, place], receipts)

    def check(self, inputs: Iterable[PathLike | None] = ()) -> Self:
        """Raises now if it could not be written later. Not even `force` replaces an input."""
        check_writable(self.path)
        for source in filter(None, inputs):
            if (
                self._has_content()
                and os.path.isfile(source)
                and os.path.samefile(source, self.path)
            ):
                raise PathTaken(f"{self.path} is an input: name another path for the {self._kind}")
        self.check_ours()
        return self

    def check_ours(self) -> None:
        if self._force or not self._has_content():
            return
        written = self._receipt.read()
        if not written or sha256_of(self.path) not in written:
            why = "has changed since it was written" if written else "already exists"
            raise PathTaken(
                f"{self.path} {why}, and would be lost: name another path for the {self._kind}, "
                "or replace it with --force (in Python, force=True)"
            )

    def write(self, content: str | bytes) -> None:
        with self.writing() as scratch:
            scratch.write_bytes(content.encode() if isinstance(content, str) else content)

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Like `replacing`. If the path turns out to be taken, the work is kept beside it."""
        with replacing(self.path) as scratch:
            try:
                yield scratch
                self.check_ours()
            except PathTaken as error:
                path = Path(self.path)
                kept = path.with_stem(f"{path.stem[:100]}-new-{secrets.token_hex(2)}")
                move(scratch, kept)
                raise PathTaken(f"{error}. The new {path.name} is kept as {kept}") from None
            self.claim(scratch)

    def claim(self, file: PathLike) -> None:
        """Notes this file's content as ours. So is the last one's, in case the move fails."""
        if not is_stream(self.path):
            self._receipt.write(sha256_of(file), *self._receipt.read()[:1])

    def _has_content(self) -> bool:
        is_file = os.path.isfile(self.path) and not is_stream(self.path)
        return is_file and os.path.getsize(self.path) > 0
