"""Pickles of running environments and agents, which open only in the version that made them."""

from pickle import UnpicklingError
from typing import Any

import numpy as np

from gopoo_env._version import __version__

UNVERSIONED = "0.2 or earlier"  # those releases put no version in their pickles
_CHECKED = "_version_checked"


def refusal(what: str, version: str) -> str:
    return (
        f"{what} is from version {version} of gopoo-env. A pickle of an environment or an agent "
        f"opens only in the version that made it, and this is {__version__}. Make it again from "
        "its options, or from its weights file"
    )


class VersionedPickle:
    """A base for objects whose attributes may mean something else in another version."""

    def __reduce__(self) -> tuple[Any, ...]:
        """The version comes first, so it is checked before any class that may have moved."""
        return _blank, (_Version(), type(self)), self.__getstate__()

    def __getstate__(self) -> Any:
        return super().__getstate__() or {}  # with None, `__setstate__` would not be called

    def __setstate__(self, state: Any) -> None:
        if not vars(self).pop(_CHECKED, False):
            raise UnpicklingError(refusal(f"this {type(self).__name__}", UNVERSIONED))
        attributes, slots = state if isinstance(state, tuple) else (state, {})
        vars(self).update({name: _writable(value) for name, value in (attributes or {}).items()})
        for name, value in slots.items():
            setattr(self, name, value)


class _Version:
    def __reduce__(self) -> tuple[Any, ...]:
        return check_version, (__version__,)


def check_version(version: str) -> None:
    """Pickles name this function, so every later release must keep it here."""
    if version != __version__:
        raise UnpicklingError(refusal("this pickle", version))


def _blank(_: object, kind: type[VersionedPickle]) -> VersionedPickle:
    """Pickles name this too, before `check_version`, so it must also stay."""
    blank = kind.__new__(kind)
    vars(blank)[_CHECKED] = True
    return blank


def _writable(value: object) -> object:
    """Arrays that come through Ray are read-only."""
    return value.copy() if isinstance(value, np.ndarray) and not value.flags.writeable else value
