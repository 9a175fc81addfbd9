"""Finished blocks of games on disk, from which an interrupted ladder goes on."""

import hashlib
import io
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gopoo_env._files import write_atomically
from gopoo_env.arena.matches import Outcomes
from gopoo_env.games.setup import Setup
from gopoo_env.parallel.digest import code_digest

BLOCK_FORMAT = 1
KEYS = [name.replace("play_stats", "habits") for name in Outcomes._fields]


def block_name(setup: Setup, digests: Sequence[str], seed: int, deals: range) -> str:
    """Named by all that decides its games, so a block is never taken for another's."""
    conditions = [BLOCK_FORMAT, code_digest(), setup.spec.name, setup.options.to_dict()]
    text = json.dumps([*conditions, *digests, seed, deals.start, deals.stop])
    return hashlib.sha256(text.encode()).hexdigest()[:32] + ".npz"


def save_block(path: Path, outcomes: Outcomes) -> None:
    packed = io.BytesIO()
    np.savez_compressed(packed, **dict(zip(KEYS, outcomes, strict=True)))
    write_atomically(path, packed.getvalue())


def load_block(path: Path, shape: tuple[int, int]) -> Outcomes | None:
    """`shape` is (deals, seats). None if it is missing or damaged, which costs only a replay."""
    try:
        with open(path, "rb") as file, np.load(file, allow_pickle=False) as arrays:
            is_whole = arrays.zip.testzip() is None
            if is_whole and all(array.shape[:2] == shape for array in arrays.values()):
                return Outcomes(*(arrays[key] for key in KEYS if key in arrays))
    except Exception:  # a damaged file can raise anything
        pass
    return None
