"""A command's output streams: results go to stdout, and everything else to stderr."""

import io
import json
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO

from gopoo_env._console import Unbreakable

_reserved: list[TextIO] = []  # the true stdout, while only `print_json` may write to it
_undo = ExitStack()


@contextmanager
def command_streams(restore: bool) -> Iterator[None]:
    """Wraps a whole command, so that neither an unencodable character nor a closed stderr stops it.

    With `restore`, `reserve_stdout` is undone at the end. Without, it lasts until the process
    exits, as an agent may still print then.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with redirect_stderr(Unbreakable(sys.stderr)), _undo if restore else ExitStack():  # type: ignore[type-var]
        yield


def reserve_stdout() -> None:
    """Sends to stderr whatever Python code, C code or a child process prints from here on."""
    stdout = sys.stdout
    stdout.flush()
    with suppress(OSError):  # a replacement such as StringIO has no file descriptor
        if stdout.fileno() == 1:
            stdout = _undo.enter_context(os.fdopen(os.dup(1), "w"))
            os.dup2(2, 1)
            _undo.callback(os.dup2, stdout.fileno(), 1)
    _undo.enter_context(redirect_stdout(sys.stderr))
    _reserved.append(stdout)
    _undo.callback(_reserved.pop)


def print_json(result: Any, indent: int | None = 2) -> None:
    """The only way to stdout for a command that was given `--json`."""
    print(json.dumps(result, indent=indent), file=(_reserved or [sys.stdout])[-1], flush=True)


@contextmanager
def long_work() -> Iterator[None]:
    """For work that is saved to disk: it survives a closed terminal, and prints go to stderr."""
    with ExitStack() as stack:
        if hasattr(signal, "SIGHUP") and threading.current_thread() is threading.main_thread():
            previous = signal.signal(signal.SIGHUP, signal.SIG_IGN)
            stack.callback(signal.signal, signal.SIGHUP, previous)
        stack.enter_context(redirect_stdout(sys.stderr))
        yield


def replace_unencodable() -> None:
    """A character that the terminal cannot encode becomes a question mark, instead of an error."""
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
