"""Small notes on what this user has done, kept where a file from someone else cannot put them."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from gopoo_env._files import write_atomically


def settings_folder() -> Path:
    """This user's own folder for the package, such as ~/.config/gopoo-env."""
    import typer

    return Path(typer.get_app_dir("gopoo-env"))


class Receipt:
    """Some words, stored under a key that JSON can hold.

    A receipt only ever allows something, so one that cannot be read or written counts as missing.
    """

    def __init__(self, key: object, folder: Path | None = None) -> None:
        name = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:32]
        self._path = (folder or settings_folder() / "receipts") / f"v1-{name}"

    def read(self) -> list[str]:
        with suppress(OSError, UnicodeError):
            return self._path.read_text("ascii").split()
        return []

    def write(self, *words: str) -> None:
        with suppress(OSError):
            write_atomically(self._path, " ".join(words))
