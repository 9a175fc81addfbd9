"""The rest of a two-seat round, solved by brute force on the naive model.

Every tick is a matrix game over all legal actions. Nothing is assumed about waiting, the cushion
or its window, nor that a pure strategy will do. Values are seat 0's chance of escaping the pile.
"""

import copy
import itertools

import numpy as np

from tests.naive.poopyhead import PRESS, WAIT


def matrix_value(payoffs):
    """The most that the row player can guarantee. Some best mix evens out as many columns as it
    has rows, so trying every such pair of subsets finds it."""
    best = payoffs.min(axis=1).max()
    if best == payoffs.max(axis=0).min():
        return best
    for size in range(2, min(payoffs.shape) + 1):
        subsets = (itertools.combinations(range(length), size) for length in payoffs.shape)
        for rows, columns in itertools.product(*subsets):
            square = payoffs[np.ix_(rows, columns)].T
            equations = np.vstack([square[1:] - square[0], np.ones(size)])
            if abs(np.linalg.det(equations)) > 1e-12:
                mix = np.linalg.solve(equations, np.eye(size)[-1])
                if mix.min() >= 0:
                    best = max(best, (mix @ payoffs[list(rows)]).min())
    return best


class Solver:
    """Without a `policy` both seats play their best. With one, it gives seat 1's probabilities,
    and seat 0 seeks to escape the pile, or with `aim=min` to take it."""

    def __init__(self, policy=None, aim=max):
        self.policy, self.aim, self.known = policy, aim, {}

    def value(self, game):
        hands = tuple(tuple(sorted(hand)) for hand in game.hands)
        key = hands, tuple(game.played[-1:]), game.quiet, game.window, game.caller
        if key not in self.known:
            payoffs = self.payoffs(game)
            if self.policy is None:
                self.known[key] = matrix_value(payoffs)
            else:
                self.known[key] = self.aim(payoffs @ self.policy(game)[game.legal_actions(1)])
        return self.known[key]

    def payoffs(self, game):
        """By seat 0's legal action, and seat 1's."""
        mine, theirs = game.legal_actions(0), game.legal_actions(1)
        return np.array([[self.tick(game, (one, two)) for two in theirs] for one in mine], float)

    def tick(self, game, actions):
        playing = [seat for seat in (0, 1) if actions[seat] not in (WAIT, PRESS)]
        pressing = [seat for seat in (0, 1) if actions[seat] == PRESS]
        values = []
        for quickest in playing or pressing or [None]:
            after = copy.copy(game)
            after.hands, after.played = [list(hand) for hand in game.hands], list(game.played)
            after.piles, after.rounds_left = list(game.piles), game.rounds_left
            after.start_round = lambda: None  # only this round is solved
            after.step(*actions, quickest=quickest)
            over = after.rounds_left < game.rounds_left
            values.append(after.piles[1] - game.piles[1] if over else self.value(after))
        return sum(values) / len(values)
