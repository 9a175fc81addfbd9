"""Random numbers as pure functions of a seed (SplitMix64), the same on every machine.

Each purpose has its own stream, so the players' actions never change a deal.
"""

from typing import Any

import numpy as np

from gopoo_env.engine.jit.decorators import Counts, rule

Bits = Any  # np.uint64; mixing it with a signed integer would give a float

DEAL, RACE, NEXT_GAME, LEARNER_SEAT, SAMPLE, BOT, OPPONENT = range(7)

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)


@rule
def bits_at(stream: Bits, index: int) -> Bits:
    """The 64 random bits at this index of a stream."""
    bits = stream + np.uint64(index + 1) * GOLDEN
    bits = (bits ^ bits >> np.uint64(30)) * FIRST_MULTIPLIER
    bits = (bits ^ bits >> np.uint64(27)) * SECOND_MULTIPLIER
    return bits ^ bits >> np.uint64(31)


@rule
def open_stream(seed: Bits, purpose: int, index: int) -> Bits:
    return bits_at(bits_at(seed, purpose), index)


@rule
def below(bits: Bits, bound: int) -> Any:
    """A number in range(bound). For a bound up to 120 the bias is under one in 10**14."""
    return np.int64((bits >> np.uint64(8)) * np.uint64(bound) >> np.uint64(56))


@rule
def fraction(bits: Bits) -> Any:
    """A uniform random number in [0, 1)."""
    return np.int64(bits >> np.uint64(11)) / 2.0**53


@rule
def shuffle(cards: Counts, first: int, end: int, stream: Bits) -> None:
    """Fisher-Yates on cards[first:end]."""
    for place in range(end - 1, first, -1):
        other = first + below(bits_at(stream, place), place - first + 1)
        card = cards[place]
        cards[place] = cards[other]
        cards[other] = card
