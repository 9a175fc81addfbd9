"""Finds the user's own code by a name such as `my_module:MyClass`."""

import ast
import importlib
import os
import sys
from contextlib import suppress
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from gopoo_env._user_errors import errors_after, is_installed_file


def is_reference(text: str) -> bool:
    module, _, attribute = text.strip().rpartition(":")
    return all(part.isidentifier() for part in (*module.split("."), *attribute.split(".")))


def search_in(folder: str) -> None:
    if folder not in sys.path:
        sys.path.append(folder)


def imported(reference: str, what: str) -> Any:
    """Only for a name that the user gave: importing runs code."""
    module, _, attribute = reference.strip().rpartition(":")
    if os.path.isfile(module) and module.endswith(".py"):  # as in "mine.py:agent"
        module = module.removesuffix(".py")
    if "" not in sys.path:  # the `gopoo` command, unlike `python -m`, does not look here by itself
        search_in(os.getcwd())
    with errors_after(f"cannot load the {what} {module}:{attribute}"):
        found = importlib.import_module(module)
        for part in attribute.split("."):
            found = getattr(found, part)
        return found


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
    """Whether an imported module is Python's own, a library's or ours, not the user's."""
    file = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
    if not isinstance(file, str):
        return module.partition(".")[0] in sys.stdlib_module_names
    return is_installed_file(file)


def source_files(module: str) -> list[str]:
    """The file of an imported module, and those of the user's own modules that it imports."""
    files, waiting = dict[str, None](), [module]
    while waiting:
        name = waiting.pop()
        namespace = getattr(sys.modules.get(name), "__dict__", {})
        file = namespace.get("__file__")
        if file and file not in files and (name == module or not is_installed(name)):
            files[file] = None
            with suppress(OSError, SyntaxError, ValueError, ImportError):  # it may be compiled
                waiting += _imports_in(file, namespace.get("__package__"))
    return list(files)


def _imports_in(file: str, package: str | None) -> list[str]:
    """The names that its import statements hold. Some may not be modules."""
    names = []
    for node in ast.walk(ast.parse(Path(file).read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return names
