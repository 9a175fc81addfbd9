"""Agents as users write them. The samples name this module, so it keeps its name and contents."""

import re

import numpy as np

from gopoo_env.agents import Policy


def last_legal(observation, action_mask):
    return int(np.flatnonzero(action_mask)[-1])


def first_listed(prompt):
    return re.search(r"Legal moves.*\n- (.*?):", prompt)[1]


class Rising(Policy):
    """The higher an action's number, the likelier it is."""

    def chances(self, vectors, masks):
        odds = masks * np.arange(1, self.setup.num_actions + 1)
        return odds / odds.sum(axis=1, keepdims=True)


class Delegating:
    def __init__(self, inner):
        self.inner = inner

    def act(self, observations, action_masks):
        return self.inner.act(observations, action_masks)


class Remembering:
    def start(self, seat, options, seed):
        self.moves = seed % 7

    def choose(self, view):
        self.moves += 1
        return view.legal_actions[(self.moves + len(view.history)) % len(view.legal_actions)]
