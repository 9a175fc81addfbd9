"""Rate limits."""

import time
from collections.abc import Hashable


class RateLimit:
    """A token bucket for each key: `amount` at once, refilled evenly over `seconds`."""

    def __init__(self, amount: int, seconds: float) -> None:
        self._seconds = seconds
        self._cost = seconds / amount
        self._full_at: dict[Hashable, float] = {}

    def exhausted(self, key: Hashable = None) -> bool:
        owed = self._full_at.get(key, 0) - time.monotonic()
        return owed > self._seconds - self._cost

    def spend(self, key: Hashable = None, amount: int = 1) -> None:
        self._full_at[key] = max(self._full_at.get(key, 0), time.monotonic()) + amount * self._cost

    def prune(self) -> None:
        """Drops the buckets that are full again."""
        now = time.monotonic()
        self._full_at = {key: at for key, at in self._full_at.items() if at > now}
