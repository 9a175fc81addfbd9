"""A hash of what decides a game's result, so that two machines or two runs can compare theirs."""

import functools
import hashlib
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
DECIDES_RESULTS = (
    "engine/*.py",
    "games/**/*.py",
    "agents/**/*.py",
    "agents/**/*.safetensors",
    "envs/seated.py",
    "arena/matches.py",
    "arena/seeding.py",
    "arena/greedy.py",
)
# Naming what is left out means that a new file of rules cannot be forgotten.
ONLY_SHOWS_THEM = ("games/text/*.py", "games/**/words.py", "games/**/scene.py")


def deciding_files() -> list[Path]:
    left_out = wording_files()
    return [path for path in _matching(DECIDES_RESULTS) if path not in left_out]


def wording_files() -> list[Path]:
    return _matching(ONLY_SHOWS_THEM)


def _matching(patterns: tuple[str, ...]) -> list[Path]:
    paths = (path for pattern in patterns for path in PACKAGE.glob(pattern))
    return sorted(paths, key=Path.as_posix)


@functools.cache
def code_digest() -> str:
    """Covers the rules, the bots, the agents and the shipped weights, on any system alike."""
    digest = hashlib.sha256()
    for path in deciding_files():
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def require_same_code(expected: str) -> None:
    """On a worker, given the `code_digest()` of the machine that sent the work."""
    if code_digest() != expected:
        raise RuntimeError("a node has other rules or weights than this machine")
