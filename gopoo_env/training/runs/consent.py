"""Which code a resumed run may import. People send each other runs, so its files cannot decide."""

import os
import sys
from collections.abc import Collection
from importlib.machinery import PathFinder

from gopoo_env._imports import search_in
from gopoo_env._receipts import Receipt
from gopoo_env.training.runs.references import References
from gopoo_env.training.settings import MAY_CHANGE, Settings


def note_consent(settings: Settings, references: References) -> None:
    """Remembers that this user has named this run's code."""
    for code in references.code(settings):
        _receipt(settings, code, _place_of(code, references.folder)).write("named")


def require_consent(settings: Settings, references: References, named: Collection[str]) -> None:
    """Raises unless this user has named all the run's code, in `named` or earlier.

    Only then is the folder in which the run began searched for modules, and only if it must be.
    """
    places = {code: _place_of(code, references.folder) for code in references.code(settings)}
    unasked = [
        code
        for code, place in places.items()
        if code not in named and not _receipt(settings, code, place).read()
    ]
    if unasked:
        listed = ", ".join(f"{code} (from {places[code] or 'no file here'})" for code in unasked)
        raise ValueError(
            f"this run would import {listed}, and no file may make us run code. If you trust it, "
            f"add {' '.join(f'--trust {code}' for code in unasked)} (in Python, trust={unasked})"
        )
    if any(place != _place_of(code) for code, place in places.items()):
        search_in(references.folder)


def _receipt(settings: Settings, code: str, place: str | None) -> Receipt:
    """It holds for one run, wherever that is moved, and for the code in one place."""
    fixed = {name: value for name, value in settings.to_json().items() if name not in MAY_CHANGE}
    return Receipt(["code of a run", fixed, code, place])


def _place_of(code: str, last_folder: str = "") -> str | None:
    """The file or folder of its top-level module, found without running anything."""
    top, *inner = code.rpartition(":")[0].split(".")
    spec = PathFinder.find_spec(top, [*sys.path, os.getcwd(), last_folder])
    for name in inner:  # a package without __init__.py may lie in several folders
        if spec and not spec.origin:
            spec = PathFinder.find_spec(name, list(spec.submodule_search_locations or ()))
    return os.path.realpath(spec.origin) if spec and spec.origin else None
