"""Compiled playouts, for agents that plan and trainers that look ahead."""

import numpy as np

from gopoo_env.games.setup import Setup


def play_on(setup: Setup, tables: np.ndarray, levels: np.ndarray, streams: np.ndarray) -> None:
    """Bots play each table until it ends, or an OUTSIDE seat has to choose.

    `levels` is (tables, players) int8, and `streams` is (tables, 4) uint64: each seat's luck.
    """
    play_stats = np.zeros((*levels.shape, len(setup.spec.play_stats)), np.int64)
    no_log = np.zeros((len(tables), 0), np.int64), np.zeros(len(tables), np.int64)
    unread = np.zeros(levels.shape, bool), np.zeros(levels.shape), play_stats, *no_log
    setup.run_bots(tables, levels, streams, *unread)
