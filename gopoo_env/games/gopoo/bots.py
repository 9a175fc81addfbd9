"""Go Poo!'s bots. They read an observation and a mask; `baselines/gopoo.py` explains them."""

from gopoo_env.engine.bits import count_bits, nth_bit, share_evenly
from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.record import EASY, NORMAL, SEATS
from gopoo_env.games.bot_names import BotNames
from gopoo_env.games.gopoo.cards import ASK, ATTACK, CATEGORIES, DRAW, GIVE
from gopoo_env.games.gopoo.observation import ASKED, AT_LEAST, AT_MOST, HELD
from gopoo_env.games.gopoo.smart import smart_turn, weights_for

# Pickles hold these numbers, so a bot is only ever added at the end.
NAMES = BotNames(("random", "easy", "normal", "smart-v0", "never-asks", "smart-v1", "always-asks"))
NEVER_ASKS, SMART_V1, ALWAYS_ASKS = map(NAMES.index, ("never-asks", "smart-v1", "always-asks"))
ATTACK_RATES = (0.0, 0.1, 0.3, 0.5, 1.0, 0.5, 0.3)  # by level
ASK_BITS = (1 << CATEGORIES * (SEATS - 1)) - 1 << ASK
GIVE_BITS = 0b11111 << GIVE + 1
ATTACK_BITS = 0b1111 << ATTACK + 2


@rule
def bot_policy(
    level: int, obs: Counts, legal: int, deck_counts: Counts, probabilities: Counts
) -> None:
    if not legal >> DRAW & 1:
        answer(level, legal, probabilities)
    elif level == EASY:
        share_evenly(probabilities, 1 << DRAW, 0.5 if legal & ASK_BITS else 1.0)
        share_evenly(probabilities, legal & ASK_BITS, 0.5)
    elif level == NORMAL:
        share_evenly(probabilities, normal_turn(obs, legal), 1.0)
    elif level == NEVER_ASKS:
        probabilities[DRAW] = 1.0
    elif level == ALWAYS_ASKS:
        share_evenly(probabilities, legal & ASK_BITS if legal & ASK_BITS else 1 << DRAW, 1.0)
    else:
        weights = weights_for(obs, level != SMART_V1)
        share_evenly(probabilities, smart_turn(obs, legal, deck_counts, weights), 1.0)


@rule
def answer(level: int, legal: int, probabilities: Counts) -> None:
    gifts, attacks = legal & GIVE_BITS, legal & ATTACK_BITS
    rate = ATTACK_RATES[level] if attacks else 0.0
    if level != EASY:
        gifts &= -gifts  # the lowest
    if level != EASY and attacks:
        attacks = 1 << nth_bit(attacks, count_bits(attacks) - 1)  # the costliest
    share_evenly(probabilities, gifts, 1.0 - rate)
    share_evenly(probabilities, attacks, rate)


@rule
def normal_turn(obs: Counts, legal: int) -> int:
    """The bitmask of actions among which the `normal` bot chooses uniformly."""
    sure, guesses, has_asked = 0, 0, False
    for pair in range(CATEGORIES, CATEGORIES * SEATS):
        action = ASK + pair - CATEGORIES
        has_asked |= obs[ASKED + pair] > 0
        if legal >> action & 1 and obs[HELD + pair % CATEGORIES] == 0:
            sure |= int(obs[AT_LEAST + pair] > 0) << action
            guesses |= int(obs[AT_MOST + pair] > 0) << action
    if sure:
        return sure
    return guesses if guesses and not has_asked else 1 << DRAW
