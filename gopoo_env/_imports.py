"""Finds the user's own code by a name such as `my_module:MyClass`."""

import importlib
import os
import sys
from typing import Any


def is_reference(text: str) -> bool:
    module, _, attribute = text.strip().rpartition(":")
    return all(part.isidentifier() for part in (*module.split("."), *attribute.split(".")))


def search_in(folder: str) -> None:
    if folder not in sys.path:
        sys.path.append(folder)


def imported(reference: str, what: str) -> Any:
    """Only for a name that the user gave: importing runs code."""
    module, _, attribute = reference.strip().rpartition(":")
    if "" not in sys.path:  # the `gopoo` command, unlike `python -m`, does not look here by itself
        search_in(os.getcwd())
    try:
        found = importlib.import_module(module)
        for part in attribute.split("."):
            found = getattr(found, part)
        return found
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise ValueError(f"cannot load the {what} {module}:{attribute}: {cause}") from error


def already_imported(reference: str) -> Any:
    """What a name means among the modules that the program has imported, or None. Runs no code."""
    module, _, attribute = reference.rpartition(":")
    found = sys.modules.get(module)
    for part in attribute.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    return found


def reference_to(code: Any) -> str:
    """The `module:name` of a class or a function, or of an object's class."""
    named = code if hasattr(code, "__qualname__") else type(code)
    return f"{named.__module__}:{named.__qualname__}"


def name_of(thing: object) -> str:
    """What to call a user's object: its `name`, or that of its function or class."""
    name = getattr(thing, "name", None)
    return name if isinstance(name, str) else getattr(thing, "__name__", type(thing).__name__)


def is_installed(module: str) -> bool:
    """Whether an imported module is Python's own or a library's, not the user's."""
    file = str(getattr(sys.modules.get(module), "__dict__", {}).get("__file__"))
    in_library = "site-packages" in file or "dist-packages" in file
    return in_library or module.partition(".")[0] in sys.stdlib_module_names
