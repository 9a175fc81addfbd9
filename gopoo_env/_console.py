"""The standard streams and the shell, on any system."""

import os
import re
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TextIO


class Unbreakable:
    """A stream for messages. Once its terminal or pipe has gone, they are dropped."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._try(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._try(self._stream.flush)

    def _try(self, action: Callable[..., Any], *arguments: str) -> None:
        try:
            action(*arguments)
        except OSError:
            # What is still in its buffer would fail again at exit, and change the exit code.
            with suppress(OSError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def command_line(*words: object) -> str:
    """A command to print, quoted so that it can be pasted into this system's shell."""
    if sys.platform != "win32":
        return shlex.join(map(str, words))
    # Double quotes suit both cmd and PowerShell, and no Windows path holds one.
    return " ".join(w if re.fullmatch(r"[\w./\\:=-]+", w) else f'"{w}"' for w in map(str, words))


def printable(text: str) -> str:
    """Spells out control characters, so that a user's text cannot send escape sequences."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
