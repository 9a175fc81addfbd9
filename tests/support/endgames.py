"""Late positions of two-seat Poopyhead on the naive model, small enough for the slow solver."""

import copy
import random

import numpy as np

from gopoo_env import poopyhead_v0
from tests.naive.poopyhead import KINDS, Poopyhead

SETUP = poopyhead_v0.Game.set_up()


def endgames(count, cards, seed):
    """Rounds of the last deal, played at random until `cards` are left in both hands."""
    rng, found = random.Random(seed), []
    while len(found) < count:
        deck = rng.sample(KINDS * 2, 24)
        game = Poopyhead([[deck[:12], deck[12:]]])
        game.piles, game.rounds_left = [2, 2], 1
        while len(game.played) < 24 - cards and all(game.hands):
            playable = game.playable_kinds()
            moves = [(hand, card) for hand in game.hands for card in hand if card in playable]
            if not moves:
                break
            hand, card = rng.choice(moves)
            hand.remove(card)
            game.played.append(card)
        if len(game.played) == 24 - cards and all(game.hands):
            found.append(game)
    return found


def every_tick(game):
    """The position at each `quiet`, and in each tick of each call that could be made."""
    callers = [seat for seat in game.seats if 13 in game.legal_actions(seat)]
    ticks = [(quiet, 0, None) for quiet in range(4)]
    for tick in ticks + [(0, window, seat) for seat in callers for window in (1, 2, 3)]:
        twin = copy.copy(game)
        twin.quiet, twin.window, twin.caller = tick
        yield twin


def observe(game, seat):
    """What the package would show that seat."""
    fields = game.observations()[seat]
    counts = np.concatenate([np.ravel(fields[field.name]) for field in SETUP.full.layout.fields])
    mask = np.isin(np.arange(14), game.legal_actions(seat)).astype(np.int8)
    return counts.astype(np.float32) * SETUP.full.scale, mask
