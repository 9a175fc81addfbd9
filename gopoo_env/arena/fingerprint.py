"""A hash of a Python agent: its code, its state, and the files that either of them names.

A pickle would not do: it leaves out the code of classes, and differs from one process to the next.
"""

import copyreg
import dis
import hashlib
import os
import sys
import types
from collections.abc import Iterator
from importlib.machinery import PathFinder
from typing import Any, NamedTuple

import numpy as np

from gopoo_env._files import PathLike
from gopoo_env.agents import ForeignAgent, Search, reads_views
from gopoo_env.agents.policy import Sampler
from gopoo_env.games.setup import Setup
from gopoo_env.parallel.digest import wording_files
from gopoo_env.parallel.packing import uninstalled_modules

LONGEST_PATH = 4096


class Fingerprint(NamedTuple):
    digest: str
    hidden: str | None  # what it holds that could not be looked into, if anything


def fingerprint(agent: Any) -> Fingerprint:
    inner = agent.inner if isinstance(agent, ForeignAgent) else agent
    reader = _Reader(getattr(inner, "__module__", None) or "")
    try:
        reader.read(agent, ours=True)
        if reads_views(agent):  # it may play by a view's words, which the rules' hash leaves out
            reader.read([file_digest(path) for path in wording_files()])
    except Exception as error:  # reading runs users' code, and their data may be nested too deeply
        reader.hidden = f"an object that raised {type(error).__name__}"
    return Fingerprint(reader.hash.hexdigest(), reader.hidden)


def file_digest(path: PathLike) -> bytes:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


class _Reader:
    """It follows the user's own code down to its globals, and takes libraries' by name and file."""

    def __init__(self, home: str) -> None:
        self.hash = hashlib.sha256()
        self.hidden: str | None = None
        self._own_modules = {module.__name__ for module in uninstalled_modules()} | {"__main__"}
        if home.partition(".")[0] not in ("gopoo_env", *sys.stdlib_module_names):
            self._own_modules.add(home)  # even if it is installed
        self._seen: dict[int, tuple[int, Any]] = {}  # kept alive, so that no id is used twice
        self._texts: set[str] = set()

    def read(self, part: Any, ours: bool = False) -> None:
        """`ours`: one of our objects holds it. The files that those name are not read again."""
        if part is None or type(part) in (bool, int, float, complex, str, bytes):
            self._write(part if isinstance(part, bytes) else ascii(part).encode())
            if isinstance(part, str) and not ours:
                self._read_file(part)
        elif type(part) is tuple:  # equal ones may be one object or two
            self._read_all(part, ours)
        elif id(part) in self._seen:
            self._write(b"again %d" % self._seen[id(part)][0])
        else:
            self._seen[id(part)] = len(self._seen), part
            self._write(type(part).__qualname__.encode())
            if ours and isinstance(part, Sampler | Search):  # its seat's stream is what it draws on
                state: Any = part.__getstate__()
                self.read((type(part), state | {"_generator": None}), ours)
            else:
                self._read_all(list(self._parts_of(part)), _holds_ours(part, ours))

    def _read_all(self, parts: Any, ours: bool) -> None:
        self._write(b"%d parts" % len(parts))
        for part in parts:
            self.read(part, ours)

    def _write(self, data: bytes) -> None:
        self.hash.update(b"%d:" % len(data))
        self.hash.update(data)

    def _read_file(self, text: str) -> None:
        if len(text) < LONGEST_PATH and text not in self._texts:
            self._texts.add(text)
            if os.path.isfile(text):
                self._write(file_digest(text))

    def _parts_of(self, part: Any) -> Iterator[Any]:
        torch = sys.modules.get("torch")
        if type(part) is list:
            yield from part
        elif type(part) in (dict, types.MappingProxyType):
            yield from part.items()
        elif isinstance(part, set | frozenset):
            yield from sorted(part, key=repr)
        elif isinstance(part, os.PathLike):
            yield os.fspath(part)
        elif isinstance(part, Setup):
            yield from (part.spec.name, part.options.to_dict())
        elif isinstance(part, np.ndarray):
            yield from (str(part.dtype), part.shape)
            yield part.tolist() if part.dtype.hasobject else part.tobytes()
        elif torch and isinstance(part, torch.Tensor):
            yield from (str(part.dtype), tuple(part.shape))
            yield part.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy()
        elif isinstance(part, types.CodeType):
            yield from (part.co_code, part.co_names, part.co_consts)
        elif isinstance(part, types.ModuleType):
            yield from (part.__name__, self._source_of(part.__name__))
            if part.__name__ in self._own_modules:
                yield _without_dunders(vars(part))
        elif isinstance(part, type | types.FunctionType):
            yield from self._parts_of_code(part)
        elif isinstance(part, staticmethod | classmethod):
            yield part.__func__
        elif isinstance(part, types.MethodType):
            yield from (part.__func__, part.__self__)
        elif isinstance(part, property):
            yield part.fget
        elif _package_of(part) in ("functools", "numba") and hasattr(part, "__wrapped__"):
            yield part.__wrapped__  # a cached or compiled function
        else:
            yield from self._parts_of_object(part)

    def _parts_of_code(self, code: Any) -> Iterator[Any]:
        yield from (code.__module__, code.__qualname__, self._source_of(code.__module__))
        if not isinstance(code, type):  # a library's decorator may hold a user's function
            yield [cell.cell_contents for cell in code.__closure__ or ()]
        if code.__module__ not in self._own_modules and code.__module__ in sys.modules:
            return
        if isinstance(code, type):
            yield code.__bases__
            yield {
                name: member
                for name, member in vars(code).items()
                if callable(member) or not name.startswith(("__", "_abc_"))
            }
            return
        yield from (code.__code__, code.__defaults__, code.__kwdefaults__)
        for step in _instructions(code.__code__):
            if step.opname == "LOAD_GLOBAL":
                yield code.__globals__.get(step.argval)
            elif step.opname == "IMPORT_NAME":  # it may not have been imported yet
                yield getattr(PathFinder.find_spec(step.argval.partition(".")[0]), "origin", None)

    def _parts_of_object(self, part: Any) -> Iterator[Any]:
        yield type(part)
        try:
            reduce = copyreg.dispatch_table.get(type(part))
            recipe = reduce(part) if reduce else part.__reduce_ex__(4)
        except Exception:
            # Python's own locks, files and sockets hold no weights. Another library's object may.
            is_pythons = _package_of(part) in sys.stdlib_module_names
            if not is_pythons or isinstance(part, types.GeneratorType | memoryview):
                self.hidden = f"a {type(part).__qualname__}"
            return
        for piece in [recipe] if isinstance(recipe, str) else recipe:
            yield list(piece) if isinstance(piece, Iterator) else piece

    @staticmethod
    def _source_of(module: str) -> str | None:
        """Its file, unless that is a script or a notebook, where much else may change."""
        file = getattr(sys.modules.get(module), "__file__", None)
        return file if module != "__main__" and str(file).endswith(".py") else None


def _holds_ours(part: Any, is_held_by_ours: bool) -> bool:
    if type(part) in (list, dict, set, frozenset) or isinstance(part, os.PathLike):
        return is_held_by_ours
    return _package_of(part) == "gopoo_env"


def _package_of(part: Any) -> str:
    return str(type(part).__module__).partition(".")[0]


def _without_dunders(members: dict[str, Any]) -> dict[str, Any]:
    return {name: member for name, member in members.items() if not name.startswith("__")}


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)
