"""Optional dependencies: a missing one is reported with the command that installs it."""

from collections.abc import Iterator
from contextlib import contextmanager


class MissingExtraError(ImportError):
    """A feature needs an extra that is not installed."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wraps the imports of an extra's packages."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs {error.name}, from the [{extra}] extra. "
            f'Install it from your gopoo-env checkout: pip install ".[{extra}]"'
        ) from error
