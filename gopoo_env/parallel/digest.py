"""A hash of what decides a game's result, so that two machines or two runs can compare theirs."""

import functools
import hashlib
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
DECIDES_RESULTS = (
    "engine/**/*.py",
    "games/**/*.py",
    "agents/**/*.py",
    "agents/**/*.safetensors",
    "arena/matches.py",
)


def deciding_files() -> list[Path]:
    paths = (path for pattern in DECIDES_RESULTS for path in PACKAGE.glob(pattern))
    return sorted(paths, key=Path.as_posix)


@functools.cache
def code_digest() -> str:
    """Covers the rules, their text, the bots, the agents and the shipped weights."""
    digest = hashlib.sha256()
    for path in deciding_files():
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def require_same_code(expected: str) -> None:
    """On a worker, given the `code_digest()` of the machine that sent the work."""
    if code_digest() != expected:
        raise RuntimeError("a node has other rules or weights than this machine")
