"""Describes an error in the user's own code in one line, with its file and line number."""

import os
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

# Python's own modules, and ours, which an editable install leaves outside site-packages.
NOT_THE_USERS = (sysconfig.get_path("stdlib") + os.sep, os.path.dirname(__file__) + os.sep)
SENT_BY_VALUE = "<dynamic-code>"  # cloudpickle's file name for the code that it sends to a worker


def described(error: BaseException) -> str:
    """Such as "KeyError in mine.py, line 12: 'hand'". The place precedes text that may be cut."""
    text = error.msg if isinstance(error, SyntaxError) and _in_own_source(error) else str(error)
    return f"{type(error).__name__}{place_of(error)}{f': {text}' if text else ''}"


@contextmanager
def errors_after(start: str) -> Iterator[None]:
    """Turns whatever the block raises, even `SystemExit`, into a `ValueError` that describes it."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise ValueError(f"{start}: {described(error)}") from error


def place_of(error: BaseException) -> str:
    """The innermost line of the user's own code, as " in mine.py, line 12", or else nothing."""
    if isinstance(error, SyntaxError) and _in_own_source(error):  # that code never had a frame
        return _place(str(error.filename), error.lineno)
    frames = traceback.walk_tb(error.__traceback__)
    own = [(file, line) for frame, line in frames if (file := _own_file(frame))]
    return _place(*own[-1]) if own else ""


def is_installed_file(file: str) -> bool:
    """Whether it is Python's own, a library's or ours, not the user's."""
    return "site-packages" in file or "dist-packages" in file or file.startswith(NOT_THE_USERS)


def _own_file(frame: FrameType) -> str | None:
    """The file of a frame, if it is the user's own."""
    source, module_file = frame.f_code.co_filename, frame.f_globals.get("__file__")
    if source == SENT_BY_VALUE:
        source = module_file or source
    if source.startswith("<"):  # typed at a prompt, or generated, as a dataclass's methods are
        is_typed = frame.f_globals.get("__name__") == "__main__" and module_file is None
        return source if is_typed else None
    # The module decides, because a compiled library's frames name sources that are not here.
    return None if is_installed_file(module_file or source) else source


def _in_own_source(error: SyntaxError) -> bool:
    file = error.filename or ""
    return os.path.isfile(file) and not is_installed_file(file)


def _place(file: str, line: int | None) -> str:
    return f" in {file.removeprefix(os.getcwd() + os.sep)}, line {line}"
