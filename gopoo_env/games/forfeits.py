"""What a caller is told of an illegal action: an error, or else one warning a process."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from gopoo_env.games.setup import Setup

_first: str | None = None
_is_worker = False


def reject_illegal(
    setup: Setup, who: str, action: int, legal_bits: int, order: np.ndarray | None = None
) -> None:
    """Raises, unless illegal actions forfeit. The arguments are those of `illegal_message`."""
    describe = partial(setup.spec.illegal_message, who, action, legal_bits, order)
    if not setup.forfeits:
        raise ValueError(describe())
    warn_of_forfeit(describe)


def warn_of_forfeit(describe: Callable[[], str]) -> None:
    """`describe` names the move and the legal ones. It is called only for the first forfeit."""
    global _first
    if _first is not None:
        return
    move = describe()
    if not _is_worker:
        warnings.warn(
            f"An illegal action forfeited a game: {move}. Choose only where the action mask is 1 "
            "(observation['action_mask'], info['action_mask'] or env.action_masks()), "
            "or pass illegal_action='raise' to get an error instead. For a learner that takes no "
            "masks, such as SB3's PPO, pass illegal_action='replace'.",
            stacklevel=5,
        )
    _first = move


def leave_warning_to_parent() -> None:
    """For a worker, which sends `first_forfeit` back, so that many workers give one warning."""
    global _is_worker
    _is_worker = True


def first_forfeit() -> str | None:
    return _first
