"""Solves a two-player round by backward induction. A value is my probability of winning it.

Waiting and the cushion drop out of a position's value, as the rules force a move in the end:

- where one side can play, it lands its best card;
- where both can, a card that is good to land for one is good for the other to race, and a card
  that is bad to land is held until both must play: the value is the mean of their best cards;
- where neither can, the race for the cushion is a coin flip.

Symbols land in a fixed order, so the cards landed say how many of each symbol are gone. The
positions that many cards after a root form a layer: an array by the top card's colour and by
each symbol's holding, which is what both hands have left of it. A layer follows from the next
along one axis, in vector instructions. Values are multiples of 2^-23, so float32 is exact.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.kernels import Floats1, Floats3, Ints1
from gopoo_env.engine.record import NOBODY
from gopoo_env.games.poopyhead import Game
from gopoo_env.games.poopyhead.cards import COLOURS, SYMBOLS
from gopoo_env.games.poopyhead.rules import followers
from gopoo_env.games.poopyhead.solver.positions import (
    COPIES,
    HAND_BITS,
    ME,
    THEM,
    TOP_SHIFT,
    swapped,
)

SYMBOL_CARDS = COPIES * COLOURS
SYMBOL_BITS = 2 * COLOURS  # a holding has these bits of my hand, then of theirs
SYMBOL_MASK = (1 << SYMBOL_BITS) - 1

# The arrays are largest where each hand has one card of every kind. They then take 13 MB.
MOST_HOLDINGS = math.comb(SYMBOL_CARDS, SYMBOL_CARDS // 2)
LARGEST_LAYER = COLOURS * MOST_HOLDINGS**SYMBOLS
ALL_LAYERS = COLOURS * sum(
    math.prod(math.comb(SYMBOL_CARDS, (depth + axis) // SYMBOLS) for axis in range(SYMBOLS))
    for depth in range(SYMBOLS * SYMBOL_CARDS + 1)
)
HALF = np.float32(0.5)


def landing_values(positions: np.ndarray) -> np.ndarray:
    """(N, side, 2): my value once that side lands each of `next_kinds`; NaN if it holds none.

    A position that follows from the last one solved, as either seat sees it, is only looked up.
    So a round's positions cost little more than its first, if they come together and in order.
    """
    landings = np.full((len(positions), 2, 2), np.nan, np.float32)
    work = np.empty(ALL_LAYERS + LARGEST_LAYER, np.float32)
    _compiled()(np.ascontiguousarray(positions, np.int64), work, landings)
    return landings


def best_landings(landings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """My value after my best card, and after theirs; NaN for a side that cannot play."""
    return np.fmax(*landings[:, ME].T), np.fmin(*landings[:, THEM].T)


def round_values(landings: np.ndarray) -> np.ndarray:
    """The positions' own values, while no call is open."""
    mine, theirs = best_landings(landings)
    return np.nan_to_num((np.fmin(mine, theirs) + np.fmax(mine, theirs)) / 2, nan=0.5)


@functools.cache
def _compiled() -> Callable[..., Any]:
    return Game.spec.kernels.compile(solve_positions)


def solve_positions(positions: Ints1, work: Floats1, landings: Floats3) -> None:
    values, scratch = work[:ALL_LAYERS], work[ALL_LAYERS:]
    # By symbol, and by how many of its cards are gone since the root.
    holdings = np.zeros((SYMBOLS, SYMBOL_CARDS + 2, MOST_HOLDINGS), np.int64)
    counts = np.zeros((SYMBOLS, SYMBOL_CARDS + 2), np.int64)
    starts = np.zeros(SYMBOLS * SYMBOL_CARDS + 2, np.int64)  # of each layer in `values`
    root = 0
    for row in range(len(positions)):
        position, flip = positions[row], 0
        if not follows(position, root):
            if follows(swapped(position), root):
                position, flip = swapped(position), 1
            else:
                root = position
                solve(root, holdings, counts, starts, values, scratch)
        kinds = followers((position >> TOP_SHIFT) - 1)
        for side in range(2):
            for option in range(1 if kinds[0] == kinds[1] else 2):
                shift = HAND_BITS * side + 2 * kinds[option]
                if position >> shift & 3:
                    after = position - (1 << shift)
                    place = place_of(after, kinds[option], root, holdings, counts, starts)
                    value = values[place]
                    landings[row, side ^ flip, option] = 1 - value if flip else value


@rule
def holding_of(position: int, symbol: int) -> int:
    cards = position >> SYMBOL_BITS * symbol
    return cards & SYMBOL_MASK | (cards >> HAND_BITS & SYMBOL_MASK) << SYMBOL_BITS


@rule
def cards_in(holding: int) -> int:
    cards = 0
    for shift in range(0, 2 * SYMBOL_BITS, 2):
        cards += holding >> shift & 3
    return cards


@rule
def symbol_at(root: int, depth: int) -> int:
    """The symbol that is to land once `depth` cards have."""
    return (followers((root >> TOP_SHIFT) - 1)[0] // COLOURS + depth) % SYMBOLS


@rule
def axis_at(root: int, depth: int, axis: int) -> tuple[int, int]:
    """The symbol of a layer's axis, and how many of its cards are gone. Axis 0 lands next."""
    return symbol_at(root, depth + axis), (depth + axis) // SYMBOLS


@rule
def depth_of(position: int, root: int) -> int:
    depth = 0
    for symbol in range(SYMBOLS):
        depth += cards_in(holding_of(root, symbol)) - cards_in(holding_of(position, symbol))
    return depth


@rule
def follows(position: int, root: int) -> bool:
    """Whether this position and all that follow it are in the layers solved for `root`."""
    for shift in range(0, TOP_SHIFT, 2):
        if position >> shift & 3 > root >> shift & 3:
            return False
    depth = depth_of(position, root)
    for axis in range(SYMBOLS):
        symbol, gone = axis_at(root, depth, axis)
        if cards_in(holding_of(root, symbol)) - cards_in(holding_of(position, symbol)) != gone:
            return False
    return symbol_at(position, 0) == symbol_at(root, depth)


@rule
def find(holdings: Counts, count: int, holding: int) -> int:
    """Its index, or `count` if it is not listed."""
    index = 0
    while index < count and holdings[index] != holding:
        index += 1
    return index


@rule
def place_of(
    cards: int, top: int, root: int, holdings: Counts, counts: Counts, starts: Counts
) -> int:
    depth, place = depth_of(cards, root), top % COLOURS
    for axis in range(SYMBOLS):
        symbol, gone = axis_at(root, depth, axis)
        count = counts[symbol, gone]
        place = place * count + find(holdings[symbol, gone], count, holding_of(cards, symbol))
    return starts[depth] + place


@rule
def solve(
    root: int, holdings: Counts, counts: Counts, starts: Counts, values: Counts, scratch: Counts
) -> None:
    for symbol in range(SYMBOLS):
        list_holdings(holding_of(root, symbol), holdings[symbol], counts[symbol])
    last = 0
    while True:
        size = COLOURS
        for axis in range(SYMBOLS):
            size *= counts[axis_at(root, last, axis)]
        starts[last + 1] = starts[last] + size
        symbol, gone = axis_at(root, last, 0)
        if counts[symbol, gone + 1] == 0:
            break
        last += 1
    for depth in range(last, 0, -1):
        layer = values[starts[depth] : starts[depth + 1]]
        symbol, gone = axis_at(root, depth, 0)
        count, following = counts[symbol, gone], counts[symbol, gone + 1]
        rest = len(layer) // (COLOURS * count)
        bring_last_axis_forward(values[starts[depth + 1] :], scratch, rest, following)
        after = holdings[symbol, gone + 1, :following]
        for top in range(COLOURS):
            for index in range(count):
                row = layer[(top * count + index) * rest :][:rest]
                fill_row(row, top, holdings[symbol, gone, index], after, scratch)
        for side in range(2):
            mark_done(layer, side, root, depth, holdings, counts)


@rule
def list_holdings(whole: int, holdings: Counts, counts: Counts) -> None:
    """Every part of a holding, by how many of its cards are gone."""
    holdings[0, 0], counts[0] = whole, 1
    for gone in range(1, len(counts)):
        count = 0
        for holding in holdings[gone - 1, : counts[gone - 1]]:
            for shift in range(0, 2 * SYMBOL_BITS, 2):
                less = holding - (1 << shift)
                if holding >> shift & 3 and find(holdings[gone], count, less) == count:
                    holdings[gone, count] = less
                    count += 1
        counts[gone] = count


@rule
def bring_last_axis_forward(layer: Counts, scratch: Counts, rest: int, count: int) -> None:
    """From (colour, rest, holding) to (colour, holding, rest)."""
    for colour in range(COLOURS):
        for index in range(count):
            source = layer[colour * rest * count + index :: count]
            target = scratch[(colour * count + index) * rest :]
            for place in range(rest):
                target[place] = source[place]


@rule
def landing_rows(side: int, top: int, holding: int, after: Counts) -> tuple[int, int]:
    """The rows of the next layer that a side's cards lead to: two, one twice, or NOBODY twice."""
    one = two = NOBODY
    for step in range(1, COLOURS):
        colour = (top + step) % COLOURS
        shift = SYMBOL_BITS * side + 2 * colour
        if holding >> shift & 3:
            two = colour * len(after) + find(after, len(after), holding - (1 << shift))
            one = two if one == NOBODY else one
    return one, two


@rule
def fill_row(row: Counts, top: int, holding: int, after: Counts, scratch: Counts) -> None:
    """The positions that share a top colour and a holding of the symbol that is to land."""
    rest = len(row)
    mine, theirs = landing_rows(ME, top, holding, after), landing_rows(THEM, top, holding, after)
    my_one, my_two = scratch[mine[0] * rest :], scratch[mine[1] * rest :]
    their_one, their_two = scratch[theirs[0] * rest :], scratch[theirs[1] * rest :]
    if mine[0] != NOBODY and theirs[0] != NOBODY:
        for at in range(rest):
            row[at] = (max(my_one[at], my_two[at]) + min(their_one[at], their_two[at])) * HALF
    elif mine[0] != NOBODY:
        for at in range(rest):
            row[at] = max(my_one[at], my_two[at])
    elif theirs[0] != NOBODY:
        for at in range(rest):
            row[at] = min(their_one[at], their_two[at])
    else:
        for at in range(rest):
            row[at] = HALF


@rule
def mark_done(
    layer: Counts, side: int, root: int, depth: int, holdings: Counts, counts: Counts
) -> None:
    """Sets the terminal values: a side with no card left has won the round."""
    its_cards = SYMBOL_MASK << SYMBOL_BITS * side
    first, second = axis_at(root, depth, 0), axis_at(root, depth, 1)
    third, fourth = axis_at(root, depth, 2), axis_at(root, depth, 3)
    for a in range(counts[first]):
        for b in range(counts[second]):
            if (holdings[first][a] | holdings[second][b]) & its_cards:
                continue
            for c in range(counts[third]):
                for d in range(counts[fourth]):
                    if not (holdings[third][c] | holdings[fourth][d]) & its_cards:
                        place = ((a * counts[second] + b) * counts[third] + c) * counts[fourth] + d
                        for top in range(COLOURS):
                            layer[top * (len(layer) // COLOURS) + place] = side == ME
