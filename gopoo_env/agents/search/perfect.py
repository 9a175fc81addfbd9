"""Perfect play in two-seat Poopyhead, from the observation alone."""

import functools
import math
from typing import Any, Self

import numpy as np

from gopoo_env.agents.policy import Policy, checked_masks
from gopoo_env.games import poopyhead
from gopoo_env.games.poopyhead.cards import ACTION_NAMES, PATIENCE, PLAY, PRESS, WAIT
from gopoo_env.games.poopyhead.solver.cache import cached_landing_values
from gopoo_env.games.poopyhead.solver.positions import (
    ME,
    THEM,
    next_kinds,
    positions_of,
    successors,
)
from gopoo_env.games.poopyhead.solver.solve import best_landings, landing_values, round_values
from gopoo_env.games.setup import Setup

Fields = dict[str, np.ndarray]


class Perfect(Policy):
    """An equilibrium strategy: no opponent wins more than the game's value against it.

    It does not seek out an opponent's weaknesses, as a best response does. Of equally good
    actions it plays or presses before it waits. It takes no account of `max_cycles`.
    """

    def __init__(self, name: str, setup: Setup, seed: int | None = None) -> None:
        check_solved(setup, name)
        super().__init__(name, setup, seed)

    def under(self, setup: Setup) -> Self:
        check_solved(setup, self.name)
        return super().under(setup)

    def value(self, observation: Any) -> Any:
        """The probability of winning the match, if both seats play perfectly from here."""
        observations = self.checked(observation)
        seen = self._decoded(observations)
        landings = landing_values(positions_of(seen))
        values = round_values(landings)
        unanswered = np.isnan(landings).all(axis=(1, 2)) & (seen["window"] > 0)
        values[unanswered] = seen["caller"][unanswered, ME]
        values = _match_values(seen, values[:, None]).reshape(observations.shape[:-1])
        return float(values) if observations.ndim == 1 else values

    def action_values(self, observation: Any, action_mask: Any) -> np.ndarray:
        """Each action's probability of winning the match; NaN for those that are masked out.

        The other seat plays perfectly, in this tick too, and so does this one from the next.
        A batch is far quicker if each round's positions come together and in order.
        """
        observations = self.checked(observation)
        masks = checked_masks(action_mask, (*observations.shape[:-1], self.setup.num_actions))
        seen = self._decoded(observations)
        positions = positions_of(seen)
        values = _round_action_values(seen, positions, landing_values(positions))
        values = _masked(values, masks.reshape(values.shape))
        return _match_values(seen, values).reshape(masks.shape)

    def compute_probabilities(self, vectors: np.ndarray, masks: np.ndarray) -> np.ndarray:
        seen = self._decoded(vectors)
        positions = positions_of(seen)
        held = np.stack([successors(positions, side)[0] for side in (ME, THEM)], axis=1)
        # Solving is slow, and is needless unless two cards compete, one of them mine.
        landings = np.where(held, np.float32(0.5), np.float32("nan"))
        contested = held[:, ME].any(axis=1) & (held.sum(axis=(1, 2)) > 1)
        landings[contested] = cached_landing_values(positions[contested])
        # A match that is already decided is still played well: by the round's values.
        values = _masked(_round_action_values(seen, positions, landings), masks)
        best = values == np.nanmax(values, axis=1, keepdims=True)
        best[:, WAIT] &= best.sum(axis=1) == 1
        return best / best.sum(axis=1, keepdims=True)

    def _decoded(self, observations: np.ndarray) -> Fields:
        seen = self.setup.full.decode(observations.reshape(-1, observations.shape[-1]))
        if len(sizes := np.setdiff1d(seen["seated"].sum(axis=1), [2])):
            raise ValueError(f"{self.name} plays only at two seats, but this game has {sizes[0]}")
        return seen


def check_solved(setup: Setup, what: str) -> None:
    if setup.spec is not poopyhead.Game.spec or setup.num_players != 2:
        raise ValueError(
            f"{what} is only for Poopyhead at two seats, where both hands can be deduced, "
            f"not for {setup.spec.title} with {setup.num_players} players"
        )


def _round_action_values(seen: Fields, positions: np.ndarray, landings: np.ndarray) -> np.ndarray:
    """(N, actions): the probability of winning this round; NaN for illegal actions."""
    mine, theirs = best_landings(landings)
    i_can, they_can = ~np.isnan(mine), ~np.isnan(theirs)
    window, must_move = seen["window"], seen["quiet"] == PATIENCE
    # The other seat holds its card back only if I would do worse by playing mine first.
    they_play = they_can & (must_move | ~(mine < theirs))

    values = np.full((len(positions), len(ACTION_NAMES)), np.nan)
    plays = np.where(they_play[:, None], (landings[:, ME] + theirs[:, None]) / 2, landings[:, ME])
    rows, kinds = np.arange(len(positions)), next_kinds(positions)
    for option in (1, 0):  # on an empty pile the two are one kind, and only the first counts
        values[rows, PLAY + kinds[:, option]] = plays[:, option]
    values[:, PRESS] = np.where(i_can | (window > 0), np.nan, np.where(they_can, theirs, 0.5))
    values[:, WAIT] = np.select(
        [np.where(window > 0, i_can & (window == 1), must_move), they_play, i_can],
        [np.nan, theirs, round_values(landings)],
        default=seen["caller"][:, ME],  # nobody can play, and the other seat presses if it may
    )
    return values


def _masked(values: np.ndarray, masks: np.ndarray) -> np.ndarray:
    if (np.isnan(values) & (masks != 0)).any():
        raise ValueError("this action mask allows what the observation rules out")
    return np.where(masks, values, np.nan)


def _match_values(seen: Fields, safe: np.ndarray) -> np.ndarray:
    """From (N, K) probabilities of winning this round. Later rounds are even, by symmetry."""
    leads = seen["piles"][:, THEM] - seen["piles"][:, ME]
    scores = zip(leads.tolist(), seen["rounds_left"].tolist(), strict=True)
    stakes = np.array([_match_values_after_round(*score) for score in scores]).reshape(-1, 2)
    if_not, if_safe = stakes[:, :1], stakes[:, 1:]
    return if_not + safe * (if_safe - if_not)


@functools.cache
def _match_values_after_round(lead: int, rounds_left: int) -> tuple[float, float]:
    """The probability of winning the match after losing this round, and after winning it."""
    if rounds_left == 0:
        return float(lead > 0), float(lead > 0)
    later = rounds_left - 1

    def win_probability(ahead: int) -> float:
        enough = (safe for safe in range(later + 1) if ahead + 2 * safe - later > 0)
        return sum(math.comb(later, safe) for safe in enough) / 2**later

    return win_probability(lead - 1), win_probability(lead + 1)
