"""Converts the solver's packed positions to the opponent's observations and action masks."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gopoo_env.engine.bits import scale_run, spread_bits
from gopoo_env.engine.kernels import Bytes2, Floats1, Floats2, Ints1, States
from gopoo_env.engine.record import NOBODY
from gopoo_env.games.poopyhead import Game
from gopoo_env.games.poopyhead.cards import ACTION_NAMES, KINDS
from gopoo_env.games.poopyhead.observation import FULL, observe
from gopoo_env.games.poopyhead.rules import legal_bits
from gopoo_env.games.poopyhead.solver.positions import COPIES, HAND_BITS, ME, THEM, TOP_SHIFT
from gopoo_env.games.setup import Setup

NUM_ACTIONS, NUM_ENTRIES = len(ACTION_NAMES), FULL.size


class Score(NamedTuple):
    """How many piles (lost rounds) each side has."""

    mine: int
    theirs: int


def their_observations(
    setup: Setup, score: Score, positions: np.ndarray, quiet: int = 0, window: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """The opponent's observations and masks. `window` is the ticks left to answer my call."""
    states = setup.new_states(1)
    states["piles"][0, :2], states["rounds_left"] = score, states["rounds"] - sum(score)
    states["quiet"], states["window"], states["caller"] = quiet, window, ME if window else NOBODY
    observations = np.empty((len(positions), NUM_ENTRIES), np.float32)
    masks = np.empty((len(positions), NUM_ACTIONS), np.int8)
    _compiled()(states, np.ascontiguousarray(positions), setup.full.scale, observations, masks)
    return observations, masks


@functools.cache
def _compiled() -> Callable[..., Any]:
    return Game.spec.kernels.compile(observe_positions)


def observe_positions(
    states: States, positions: Ints1, scale: Floats1, observations: Floats2, masks: Bytes2
) -> None:
    state, seen = states[0], np.empty(NUM_ENTRIES, np.int16)
    for row, position in enumerate(positions):
        state["top"] = (position >> TOP_SHIFT) - 1
        state["hand_sizes"][ME] = state["hand_sizes"][THEM] = 0
        for kind in range(KINDS):
            state["played"][kind] = COPIES
            for seat in range(2):
                copies = position >> HAND_BITS * seat + 2 * kind & 3
                state["hand"][seat, kind] = copies
                state["hand_sizes"][seat] += copies
                state["played"][kind] -= copies
        observe(state, THEM, seen)
        scale_run(observations[row], seen, scale, NUM_ENTRIES)
        spread_bits(masks[row], 0, legal_bits(state, THEM), NUM_ACTIONS)
