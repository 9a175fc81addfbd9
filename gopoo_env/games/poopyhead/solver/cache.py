"""A transposition table for the solver, so that an agent need not solve again at every step."""

import threading

import numpy as np

from gopoo_env.games.poopyhead.solver.positions import ME, THEM, successors
from gopoo_env.games.poopyhead.solver.solve import landing_values

SLOT_BITS = 18  # 6 MB
CARDS_AHEAD = 4  # some 30 positions; with that many cards gone, a solve costs a tenth or so
GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)

_positions = np.zeros(1 << SLOT_BITS, np.int64)
_landings = np.zeros((1 << SLOT_BITS, 2, 2), np.float32)
_lock = threading.Lock()


def cached_landing_values(positions: np.ndarray) -> np.ndarray:
    """`landing_values`, cached. A miss also stores the positions of the next few cards."""
    slots = _slots(positions)
    with _lock:
        landings, missing = _landings[slots], _positions[slots] != positions
    if missing.any():
        family, roots = _with_descendants(positions[missing])
        solved = landing_values(family)
        landings[missing] = solved[roots]
        slots, kept = np.unique(_slots(family), return_index=True)
        with _lock:
            _positions[slots], _landings[slots] = family[kept], solved[kept]
    return landings


def _slots(positions: np.ndarray) -> np.ndarray:
    return positions.astype(np.uint64) * GOLDEN_RATIO >> np.uint64(64 - SLOT_BITS)


def _with_descendants(roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each root followed by its descendants, and where the roots are."""
    generations, owners = [roots], [np.arange(len(roots))]
    for _ in range(CARDS_AHEAD):
        moves = (successors(generations[-1], side) for side in (ME, THEM))
        held, after = map(np.hstack, zip(*moves, strict=True))
        generations.append(after[held])
        owners.append(owners[-1][held.nonzero()[0]])
    order = np.argsort(np.concatenate(owners), kind="stable")
    return np.concatenate(generations)[order], np.flatnonzero(order < len(roots))
