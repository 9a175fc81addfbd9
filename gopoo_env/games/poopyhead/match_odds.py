"""Win probabilities in Poopyhead, from rollouts of the current round only.

Rolling out later rounds would add only variance, so they are computed exactly for equally strong
players. The loser of a round takes a pile, and those with the most piles lose the match.
"""

import functools
import itertools
from collections.abc import Callable

import numpy as np

from gopoo_env.games.poopyhead.cards import PRESS

MOST_ROUNDS = 12  # the lookup of probabilities grows with its fourth power


def sampling_rates(masks: np.ndarray) -> np.ndarray:
    """The probability of labelling each position. Whether to press is usually an easy choice."""
    return np.where(masks[:, PRESS], 0.2, 1.0)


def win_probabilities(
    states: np.ndarray, seats: np.ndarray, play_on: Callable[[], None]
) -> np.ndarray:
    """Each seat's probability of winning the match, once `play_on` has finished this round."""
    probabilities = _lookup_among_equals(int(states["num_players"][0]), int(states["rounds"][0]))
    states["rounds_left"] = 1
    play_on()
    return probabilities[*_piles_from(states, seats).T]


def win_probabilities_by_taker(states: np.ndarray, seats: np.ndarray) -> np.ndarray:
    """(N, players): the probability of winning if each seat, clockwise, takes this round's pile."""
    players = int(states["num_players"][0])
    piles = _piles_from(states, seats)[:, None] + np.eye(players, dtype=np.int8)
    return _lookup_among_equals(players, int(states["rounds"][0]))[*piles.transpose(2, 0, 1)]


def two_seat_win_probabilities(
    states: np.ndarray, seats: np.ndarray, safe: np.ndarray
) -> np.ndarray:
    """Converts (N, K) probabilities of not taking this round's pile to those of winning."""
    probabilities = win_probabilities_by_taker(states, seats)
    return safe * probabilities[:, 1:] + (1 - safe) * probabilities[:, :1]


def _piles_from(states: np.ndarray, seats: np.ndarray) -> np.ndarray:
    players = int(states["num_players"][0])
    clockwise = (seats[:, None] + np.arange(players)) % players
    return np.take_along_axis(states["piles"], clockwise, axis=1)


@functools.cache
def _lookup_among_equals(players: int, rounds: int) -> np.ndarray:
    """The first seat's probability of winning among equal players, indexed by everyone's piles."""
    if (rounds + 1) ** players > (MOST_ROUNDS + 1) ** 4:
        raise ValueError(f"playouts can judge matches of up to {MOST_ROUNDS} rounds, not {rounds}")
    probabilities = np.zeros((rounds + 1,) * players, np.float32)
    one_more = np.eye(players, dtype=int)
    for piles in sorted(itertools.product(range(rounds + 1), repeat=players), reverse=True):
        if sum(piles) == rounds:
            probabilities[piles] = piles[0] < max(piles)
        elif sum(piles) < rounds:
            probabilities[piles] = probabilities[*(piles + one_more).T].mean()
    return probabilities
