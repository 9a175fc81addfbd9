"""Two-seat positions, each packed into one integer: my hand, their hand and the top card.

Their hand is the deck less mine and the pile, so a seat's observation gives the whole position.
"""

from collections.abc import Mapping

import numpy as np

from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.record import NOBODY
from gopoo_env.games.poopyhead.cards import KINDS
from gopoo_env.games.poopyhead.rules import followers

COPIES = 2  # of each kind
ME, THEM = range(2)

# Two bits count each kind in my hand, then in theirs. Above them is 1 + the top card.
HAND_BITS = 2 * KINDS
HAND_MASK = (1 << HAND_BITS) - 1
TOP_SHIFT = 2 * HAND_BITS
KIND_SHIFTS = 2 * np.arange(KINDS)
FOLLOWERS = np.array([followers(top) for top in range(NOBODY, KINDS)])  # by 1 + the top card


def pack(mine: np.ndarray, theirs: np.ndarray, top: np.ndarray | int) -> np.ndarray:
    """(N,) positions from (N, KINDS) hands, and the top card or NOBODY."""
    places = 1 << KIND_SHIFTS
    return mine @ places | theirs @ places << HAND_BITS | np.int64(1) + top << TOP_SHIFT


def hands(positions: np.ndarray, side: int) -> np.ndarray:
    """(N, KINDS): the copies that one side holds."""
    return positions[:, None] >> HAND_BITS * side + KIND_SHIFTS & 3


def is_out(positions: np.ndarray, side: int) -> np.ndarray:
    """Whether that side has played its last card."""
    return positions >> HAND_BITS * side & HAND_MASK == 0


def next_kinds(positions: np.ndarray) -> np.ndarray:
    """(N, 2): the kinds that may land. On an empty pile both are the orange toilet."""
    return FOLLOWERS[positions >> TOP_SHIFT]


def successors(positions: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """(N, 2) each: whether that side holds each of `next_kinds`, and the position if it lands."""
    kinds = next_kinds(positions)
    shifts = HAND_BITS * side + 2 * kinds
    held = positions[:, None] >> shifts & 3 > 0
    held[:, 1] &= kinds[:, 1] != kinds[:, 0]
    cards = positions[:, None] & (1 << TOP_SHIFT) - 1
    return held, cards - (1 << shifts) | kinds + 1 << TOP_SHIFT


@rule
def swapped(position: int) -> int:
    """The same position, as the other seat sees it."""
    mine, theirs = position & HAND_MASK, position >> HAND_BITS & HAND_MASK
    return position >> TOP_SHIFT << TOP_SHIFT | mine << HAND_BITS | theirs


def positions_of(seen: Mapping[str, np.ndarray]) -> np.ndarray:
    """Packs N decoded observations of two-player games."""
    mine, played, top = (seen[name].reshape(-1, KINDS) for name in ("hand", "played", "top"))
    theirs = COPIES - mine - played
    sizes = np.stack([mine.sum(axis=1), theirs.sum(axis=1)], axis=1)
    if (theirs < 0).any() or (sizes != seen["hand_sizes"][:, :2]).any() or (top.sum(1) > 1).any():
        raise ValueError("this is no observation of a two-seat game: its cards do not add up")
    return pack(mine, theirs, top @ np.arange(1, KINDS + 1) - 1)
