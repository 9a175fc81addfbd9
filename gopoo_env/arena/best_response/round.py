"""The best response to one agent in one round of two-seat Poopyhead, by backward induction.

The agent is asked for its probabilities in every tick that it could face and in which its choice
matters. `quiet` counts ticks without a move, and `window` the ticks left to answer a call of "No
more possible!". Nothing is assumed of its play. "I" am the responder, and "they" are the agent.
"""

from typing import NamedTuple, Self

import numpy as np

from gopoo_env.agents.interface import AgentError, StochasticAgent, Turns, blamed_on
from gopoo_env.games.poopyhead.cards import PATIENCE, PLAY, PRESS, WAIT, WINDOW
from gopoo_env.games.poopyhead.solver.observations import Score, their_observations
from gopoo_env.games.poopyhead.solver.positions import (
    ME,
    THEM,
    hands,
    is_out,
    next_kinds,
    successors,
)
from gopoo_env.games.poopyhead.solver.solve import landing_values, round_values
from gopoo_env.games.setup import Setup

ROWS_AT_ONCE = 2048  # in one call to the agent
TOLERANCE = 1e-3  # for probabilities that were rounded
IMPOSSIBLE = -1.0  # the value of what cannot happen


class Choices(NamedTuple):
    """The agent's probabilities in N ticks."""

    wait: np.ndarray
    press: np.ndarray
    plays: np.ndarray  # (N, 2), by `next_kinds`


class SuccessorValues(NamedTuple):
    """N positions, and what each is worth to me once a card has been played."""

    positions: np.ndarray
    mine: np.ndarray  # (N, 2), by `next_kinds`
    theirs: np.ndarray

    def rows(self, indices: np.ndarray) -> Self:
        return type(self)(*(column[indices] for column in self))


class Layer(NamedTuple):
    """The positions that can come up with one number of cards left, in order."""

    positions: np.ndarray
    values: np.ndarray  # NaN until known
    asked: np.ndarray  # the indices of those where the agent's choice matters
    choices: Choices  # in their first tick


class RoundResponse:
    """`value` is my best probability, from `root`, of winning the round if `escape`, else losing.

    Losing it can be best in a match, against an agent that plays worse when it is ahead.
    """

    def __init__(
        self, agent: StochasticAgent, setup: Setup, score: Score, root: int, escape: bool = True
    ) -> None:
        self._agent, self._setup, self._score, self._escape = agent, setup, score, escape
        self._if_i_end, self._if_they_end = float(escape), float(not escape)
        self._root = root
        self._layers: dict[int, Layer] = {}  # by the cards left
        positions = np.array([root])
        while len(positions):
            positions = self._explore(positions)
        for cards_left in sorted(self._layers):
            self._evaluate(self._layers[cards_left])
        self.value = float(self._layers[max(self._layers)].values[0])

    def action(self, position: int, quiet: int, window: int) -> int | None:
        """My best action. None where perfect play is sure to win: those are not solved."""
        positions = np.array([position])
        if self._is_sure(positions)[0]:
            return None
        at = self._successor_values(positions)
        card = PLAY + int(next_kinds(positions)[0, at.mine.argmax()])
        if window:
            return card if at.mine.max() > IMPOSSIBLE else WAIT
        choices = self._ask(positions, quiet)
        play, press, wait = self._options(at, quiet, choices, self._my_call(at, choices))[:, 0]
        return WAIT if wait > max(play, press) else card if play > press else PRESS

    def _explore(self, positions: np.ndarray) -> np.ndarray:
        """Stores a layer, and returns the positions of the next."""
        values = np.full(len(positions), np.nan)
        values[self._is_sure(positions)] = 1.0
        values[is_out(positions, ME)] = self._if_i_end
        values[is_out(positions, THEM)] = self._if_they_end
        live = np.flatnonzero(np.isnan(values))
        (mine, after_mine), (theirs, after_theirs) = (
            successors(positions[live], side) for side in (ME, THEM)
        )
        # Their choice changes nothing if only I can play, or if only they can, with one kind.
        my_kinds, their_kinds = mine.sum(axis=1), theirs.sum(axis=1)
        matters = np.where(my_kinds > 0, their_kinds > 0, their_kinds != 1)
        choices = self._ask(positions[live[matters]])
        theirs[matters] &= (choices.plays > 0) | (choices.wait > 0)[:, None]
        self._layers[_cards_left(positions)] = Layer(positions, values, live[matters], choices)
        return np.unique(np.concatenate([after_mine[mine], after_theirs[theirs]]))

    def _is_sure(self, positions: np.ndarray) -> np.ndarray:
        if not self._escape:
            return np.zeros(len(positions), bool)
        # With the root first, the rest are only looked up.
        return round_values(landing_values(np.append(self._root, positions)))[1:] == 1

    def _evaluate(self, layer: Layer) -> None:
        live = np.flatnonzero(np.isnan(layer.values))
        if len(live):
            at = self._successor_values(layer.positions[live])
            layer.values[live] = _highest(np.maximum(at.mine, at.theirs))
            at = at.rows(np.searchsorted(live, layer.asked))
            my_call = self._my_call(at, layer.choices)
            layer.values[layer.asked] = self._options(at, 0, layer.choices, my_call).max(axis=0)

    def _successor_values(self, positions: np.ndarray) -> SuccessorValues:
        values = np.full((2, len(positions), 2), IMPOSSIBLE)
        if following := self._layers.get(_cards_left(positions) - 1):
            for side in (ME, THEM):
                held, after = successors(positions, side)
                at = np.searchsorted(following.positions[:-1], after[held])
                found = following.positions[at] == after[held]  # not if they never play that card
                values[side][held] = np.where(found, following.values[at], IMPOSSIBLE)
        return SuccessorValues(positions, *values)

    def _options(
        self, at: SuccessorValues, quiet: int, choices: Choices, my_call: np.ndarray
    ) -> np.ndarray:
        """(3, N): the values of my best card, of pressing and of waiting, with no call open."""
        mine, landed = _highest(at.mine), _expected(choices.plays, at.theirs)
        i_can, they_hold_back = mine > IMPOSSIBLE, choices.wait + choices.press
        their_call = np.where(i_can, mine, self._if_they_end)
        play = they_hold_back * mine + ((1 - they_hold_back) * mine + landed) / 2
        press = landed + choices.wait * my_call + choices.press * (my_call + their_call) / 2
        wait = np.full(len(mine), IMPOSSIBLE)
        if quiet < PATIENCE:
            # If moving is as good as anything that can happen, later ticks need no asking.
            move = np.where(i_can, mine, my_call)
            upper_bound = np.maximum(_highest(at.theirs), their_call)
            later = np.flatnonzero((choices.wait > 0) & (move < upper_bound))
            afterwards = move - 1  # so that waiting never looks best there
            if len(later):
                next_choices = self._ask(at.positions[later], quiet + 1)
                options = self._options(at.rows(later), quiet + 1, next_choices, my_call[later])
                afterwards[later] = options.max(axis=0)
            wait = landed + choices.press * their_call + choices.wait * afterwards
        return np.stack(
            [np.where(i_can, play, IMPOSSIBLE), np.where(i_can, IMPOSSIBLE, press), wait]
        )

    def _my_call(self, at: SuccessorValues, choices: Choices) -> np.ndarray:
        """The value of being the caller, where I could become it."""
        values = np.full(len(at.positions), self._if_i_end)
        answered = (_highest(at.mine) == IMPOSSIBLE) & (_highest(at.theirs) > IMPOSSIBLE)
        rows = np.flatnonzero(answered & (choices.wait > 0))
        for window in range(1, WINDOW + 1):
            answers = self._ask(at.positions[rows], window=window)
            values[rows] = _expected(answers.plays, at.theirs[rows]) + answers.wait * values[rows]
        return values

    def _ask(self, positions: np.ndarray, quiet: int = 0, window: int = 0) -> Choices:
        asked = np.empty((len(positions), 4))
        for first in range(0, len(positions), ROWS_AT_ONCE):
            some = positions[first : first + ROWS_AT_ONCE]
            shown = their_observations(self._setup, self._score, some, quiet, window)
            probabilities, kinds = _checked_probabilities(self._agent, *shown), next_kinds(some)
            plays = np.take_along_axis(probabilities, PLAY + kinds, axis=1)
            plays[:, 1] *= kinds[:, 0] != kinds[:, 1]
            asked[first : first + len(some)] = np.c_[probabilities[:, [WAIT, PRESS]], plays]
        return Choices(asked[:, 0], asked[:, 1], asked[:, 2:])


def _cards_left(positions: np.ndarray) -> int:
    return int(hands(positions[:1], ME).sum() + hands(positions[:1], THEM).sum())


def _highest(pairs: np.ndarray) -> np.ndarray:
    return np.maximum(pairs[:, 0], pairs[:, 1])


def _expected(probabilities: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", probabilities, pairs)


def _checked_probabilities(
    agent: StochasticAgent, observations: np.ndarray, masks: np.ndarray
) -> np.ndarray:
    legal = masks.astype(np.float64)  # a copy: the agent may write on its input
    with blamed_on(agent.name, agent):
        given = agent.probabilities(Turns(observations=observations, masks=masks))
    who = f"agent {agent.name!r}"
    if given.shape != legal.shape:
        raise AgentError(f"{who} gave probabilities of shape {given.shape}, not {legal.shape}")
    legal *= given
    ones = np.ones(legal.shape[1])
    totals = legal @ ones
    if not (given.min() >= 0 and abs(given @ ones - 1).max() < TOLERANCE):
        raise AgentError(f"{who} gave probabilities that are negative, or do not add up to 1")
    if totals.min() < 1 - 2 * TOLERANCE:
        raise AgentError(f"{who} gave a probability to an action that is masked out")
    return legal / totals[:, None]
