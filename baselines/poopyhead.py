"""Poopyhead's bots in plain Python: their specification, and a start for your own agent.

A test holds the compiled bots to these action probabilities. From the repository's root:

    gopoo eval baselines.poopyhead:smart --game poopyhead --against normal --games 200
"""

import numpy as np

from baselines.plain import Fields, PlainBot, evenly, legal_actions
from gopoo_env import poopyhead_v0

WAIT = poopyhead_v0.parse_action("wait")
PRESS = poopyhead_v0.parse_action("press")
PLAYS = {
    poopyhead_v0.parse_action(f"play {symbol_name}-{colour_name}"): (symbol, colour)
    for symbol, symbol_name in enumerate(["toilet", "poop", "paper", "wash"])
    for colour, colour_name in enumerate(["orange", "green", "blue"])
}


class PoopyheadBot(PlainBot):
    """When it reacts, it plays if it can, else presses if it may. Otherwise it waits."""

    game = poopyhead_v0
    reaction: float  # its chance in each tick

    def policy(self, seen: Fields, mask: np.ndarray) -> dict[int, float]:
        plays = legal_actions(mask, PLAYS)
        moves = self.cards(seen, plays) if plays else legal_actions(mask, [PRESS])
        if not moves:
            return {WAIT: 1.0}
        reaction = self.reaction if mask[WAIT] else 1.0
        return evenly(moves, reaction) | {WAIT: 1 - reaction}

    def cards(self, seen: Fields, plays: list[int]) -> list[int]:
        """The kind that it holds most of, which keeps its hand varied."""
        most = max(seen["hand"][PLAYS[play]] for play in plays)
        return [play for play in plays if seen["hand"][PLAYS[play]] == most]


class Easy(PoopyheadBot):
    reaction = 0.6

    def cards(self, seen: Fields, plays: list[int]) -> list[int]:
        return plays


class Normal(PoopyheadBot):
    reaction = 0.8


class Smart(PoopyheadBot):
    reaction = 1.0


easy, normal = Easy(0), Normal(0)
smart = smart_v1 = smart_v0 = Smart(0)
