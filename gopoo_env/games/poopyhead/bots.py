"""Poopyhead's bots. They read an observation and a mask; `baselines/poopyhead.py` explains them."""

from gopoo_env.engine.bits import share_evenly
from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.record import EASY
from gopoo_env.games.bot_names import BotNames
from gopoo_env.games.poopyhead.cards import KINDS, PLAY, PRESS, WAIT
from gopoo_env.games.poopyhead.observation import HAND

# Pickles hold these numbers, so a bot is only ever added at the end. Both smart bots play alike.
NAMES = BotNames(("random", "easy", "normal", "smart-v0", "smart-v1"))
REACTIONS = (0.0, 0.6, 0.8, 1.0, 1.0)  # by level: the probability of acting, if it may wait
PLAY_BITS = (1 << KINDS) - 1 << PLAY


@rule
def bot_policy(
    level: int, obs: Counts, legal: int, deck_counts: Counts, probabilities: Counts
) -> None:
    moves = legal & PLAY_BITS
    if not moves:
        moves = legal & 1 << PRESS
    elif level != EASY:
        moves = most_held(obs, moves)
    reaction = REACTIONS[level] if legal >> WAIT & 1 else 1.0
    share_evenly(probabilities, moves, reaction)
    probabilities[WAIT] = 1.0 - reaction if moves else 1.0


@rule
def most_held(obs: Counts, plays: int) -> int:
    most, best = -1, 0
    for kind in range(KINDS):
        if plays >> PLAY + kind & 1:
            if obs[HAND + kind] > most:
                most, best = obs[HAND + kind], 0
            if obs[HAND + kind] == most:
                best |= 1 << PLAY + kind
    return best
