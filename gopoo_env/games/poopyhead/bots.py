"""Poopyhead's bots. They read an observation and a mask; `baselines/poopyhead.py` explains them."""

from gopoo_env.engine.bits import share_evenly
from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.record import EASY, LEVELS
from gopoo_env.games.poopyhead.cards import KINDS, PLAY, PRESS, WAIT
from gopoo_env.games.poopyhead.observation import HAND

NAMES = LEVELS
REACTIONS = (0.0, 0.6, 0.8, 1.0)  # by level
PLAY_BITS = (1 << KINDS) - 1 << PLAY


@rule
def bot_policy(level: int, seen: Counts, legal: int, deck_counts: Counts, chances: Counts) -> None:
    moves = legal & PLAY_BITS
    if not moves:
        moves = legal & 1 << PRESS
    elif level != EASY:
        moves = most_held(seen, moves)
    reaction = REACTIONS[level] if legal >> WAIT & 1 else 1.0
    share_evenly(chances, moves, reaction)
    chances[WAIT] = 1.0 - reaction if moves else 1.0


@rule
def most_held(seen: Counts, plays: int) -> int:
    most, best = -1, 0
    for kind in range(KINDS):
        if plays >> PLAY + kind & 1:
            if seen[HAND + kind] > most:
                most, best = seen[HAND + kind], 0
            if seen[HAND + kind] == most:
                best |= 1 << PLAY + kind
    return best
