"""Agents whose every move depends on all that they have been shown, so any mix-up shows."""

import numpy as np

from gopoo_env.agents import StatefulPolicy


def sums_by_row(events):
    rows, counts = events
    owners = np.repeat(np.arange(len(counts)), counts)
    return np.bincount(owners, rows @ np.arange(1, 1 + rows.shape[1]), len(counts)).astype(np.int64)


def nth_legal(masks, numbers):
    """In each row the legal action at that place, counting round."""
    return (masks.cumsum(axis=1) <= (numbers % masks.sum(axis=1))[:, None]).sum(axis=1)


class Checksum:
    def initial_state(self, count):
        return np.zeros(count, np.int64), {"moves": np.zeros((count, 1), np.int64), "none": None}

    def step(self, observations, action_masks, state, events=None):
        total, rest = state
        total = (31 * total + sums_by_row(events) + (observations > 0).sum(axis=1)) % 1009
        rest["moves"] += 1
        return nth_legal(action_masks, total + rest["moves"][:, 0]), (total, rest)


class SampledChecksum(StatefulPolicy):
    def initial_state(self, count):
        return np.zeros(count, np.int64)

    def advance(self, observations, masks, state, events):
        state = (31 * state + sums_by_row(events)) % 1009
        odds = masks * (1.0 + (state[:, None] + np.arange(masks.shape[1])) % 5)
        return odds / odds.sum(axis=1, keepdims=True), state
