"""`features.canonical_form`, compiled and reading state records directly.

A test compares it with `canonical_form`, where each input is easier to read.
"""

from collections.abc import Callable

import numpy as np

from gopoo_env.engine.jit import local
from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.kernels import Bools2, Bytes2, Floats2, Int, Ints1, Shorts1, States
from gopoo_env.engine.record import SEATS, seat_after
from gopoo_env.engine.referee import legal_for
from gopoo_env.games.poopyhead import observation as at
from gopoo_env.games.poopyhead.cards import ACTION_NAMES, COLOURS, KINDS, PLAY, SYMBOLS
from gopoo_env.games.poopyhead.features.layout import LAYOUT
from gopoo_env.games.poopyhead.observation import observe
from gopoo_env.games.poopyhead.state import State

ACTIONS, OBSERVED, OTHERS = len(ACTION_NAMES), at.FULL.size, SEATS - 1
BY_KIND, OVERALL = LAYOUT.group.size, LAYOUT.groups_size
LOOK_AHEAD = OVERALL + LAYOUT.overall.start("look_ahead")
BY_SYMBOL = OVERALL + LAYOUT.overall.start("symbols_held")
WASH_BLUE = KINDS - 1  # stands in for the empty pile, which puts the orange toilet first
NOT_HELD_PENALTY = 8  # larger than any value, so that a card that I lack is never the best


def kept_inputs(seats: int, version: int = 1) -> np.ndarray:
    """All of them, as few are about one seat."""
    return np.arange(LAYOUT.size)


def kernel_for(seats: int, version: int = 1) -> Callable[..., None]:
    return write_features


def write_features(
    states: States,
    envs: Ints1,
    viewers: Ints1,
    deck_counts: Shorts1,
    remembers: Int,
    inputs: Floats2,
    actions: Bytes2,
    masks: Bools2,
    privileged: Floats2,
) -> None:
    """`masks` are in the network's output order. `privileged` must be zeros, or have no columns."""
    obs, order = local.array(OBSERVED, np.int16), local.array(KINDS, np.int64)
    hand, unseen = local.array(KINDS, np.float64), local.array(KINDS, np.float64)  # in that order
    values = local.array((2, 3, COLOURS), np.float64)
    for row in range(len(envs)):
        state, out = states[envs[row]], inputs[row]
        players = int(state["num_players"])
        observe(state, viewers[row], obs)
        empty = order_kinds(obs, order)
        for rank in range(KINDS):
            hand[rank] = obs[at.HAND + order[rank]]
            unseen[rank] = players - hand[rank] - obs[at.PLAYED + order[rank]]
        write_kinds(hand, unseen, out)
        write_overall(obs, empty, out[OVERALL:])
        write_look_ahead(hand, unseen, players - 1, values, out[LOOK_AHEAD:])
        write_symbols(hand, unseen, players - 1, out[BY_SYMBOL:])
        legal = int(legal_for(state, viewers[row]))
        for output in range(ACTIONS):
            action = PLAY + order[output - PLAY] if PLAY <= output < PLAY + KINDS else output
            actions[row, output], masks[row, output] = action, legal >> action & 1
        if privileged.shape[1] > 0:  # the GPU's compiler takes an even length for false
            write_privileged(state, viewers[row], order, privileged[row])


@rule
def write_privileged(state: State, viewer: int, order: Counts, out: Counts) -> None:
    for other in range(state["num_players"] - 1):
        seat = seat_after(state, viewer, other + 1)
        for rank in range(KINDS):
            out[OTHERS * rank + other] = min(state["hand"][seat, order[rank]], 2)


@rule
def order_kinds(obs: Counts, order: Counts) -> bool:
    """Writes the kinds from the next symbol on. Returns whether the pile is empty."""
    top, empty = WASH_BLUE, True
    for kind in range(KINDS):
        if obs[at.TOP + kind]:
            top, empty = kind, False
    following = at.HAND + COLOURS * ((top // COLOURS + 1) % SYMBOLS)
    first, second = obs[following + (top + 1) % COLOURS], obs[following + (top + 2) % COLOURS]
    step = 2 if second > first and not empty else 1
    for rank in range(KINDS):
        symbol = (top // COLOURS + 1 + rank // COLOURS) % SYMBOLS
        order[rank] = COLOURS * symbol + (top + step * (rank + 1)) % COLOURS
    return empty


@rule
def write_kinds(hand: Counts, unseen: Counts, out: Counts) -> None:
    for rank in range(KINDS):
        following, place = COLOURS * ((rank // COLOURS + 1) % SYMBOLS), BY_KIND * rank
        one, other = following + (rank + 1) % COLOURS, following + (rank + 2) % COLOURS
        they_follow = unseen[one] + unseen[other] > 0
        out[place], out[place + 1] = hand[rank] > 0, hand[rank] / 2
        out[place + 2], out[place + 3] = unseen[rank] > 0, unseen[rank] / 2
        out[place + 4], out[place + 5] = hand[one] + hand[other] > 0, they_follow
        out[place + 6] = hand[rank] > 0 and not they_follow


@rule
def write_overall(obs: Counts, empty: bool, out: Counts) -> None:
    cards, piles, rounds_left = int(obs[at.HAND_SIZES]), int(obs[at.PILES]), obs[at.ROUNDS_LEFT]
    fullest = most_piles = 0
    for seat in range(1, SEATS):
        fullest = max(fullest, obs[at.HAND_SIZES + seat])
        most_piles = max(most_piles, obs[at.PILES + seat])
    out[0], out[1], out[2] = empty, obs[at.SEATED + 2], obs[at.SEATED + 3]
    out[10], out[29] = obs[at.QUIET] / 3, clipped((cards - fullest) / 2, 2)
    for seat in range(SEATS):
        size, seated = obs[at.HAND_SIZES + seat], obs[at.SEATED + seat]
        out[3 + seat] = obs[at.CALLER + seat]
        out[11 + seat], out[15 + seat], out[19 + seat] = size / 6, size == 1, size == 2
        if seat:
            behind, theirs = (cards - size) * seated, obs[at.PILES + seat]
            out[6 + seat] = obs[at.WINDOW] == seat
            out[22 + seat], out[25 + seat] = behind / 4, clipped(behind, 1)
            out[29 + seat] = size == fullest
            out[32 + seat] = clipped((theirs - piles) * seated / 2, 2)
            out[35 + seat] = (theirs == most_piles) * seated
    safety = most_piles - piles
    out[39], out[40], out[41] = clipped(safety / max(rounds_left, 1), 2), safety > 0, safety < 0
    out[42], out[43] = safety > rounds_left, -safety >= rounds_left
    out[44], out[45] = min(rounds_left, 5) / 3, rounds_left == 1


@rule
def write_look_ahead(
    hand: Counts, unseen: Counts, opponents: int, values: Counts, out: Counts
) -> None:
    """As `features.look_ahead`. `values` is (before and after a card, estimate, top colour)."""
    for lap in range(2):
        for estimate in range(3):
            for colour in range(COLOURS):
                values[0, estimate, colour] = values[1, estimate, colour] = 0.0
        for card in range(SYMBOLS * (lap + 1) - 1, 0, -1):
            first, kept = COLOURS * (card % SYMBOLS), 1.0
            if card >= SYMBOLS:  # after a full cycle, one card of each symbol will be gone
                kept -= 1 / max(of_symbol(hand, first) + of_symbol(unseen, first), 1)
            after, before = values[card % 2], values[1 - card % 2]
            step_back(hand[first:], unseen[first:], kept, opponents, after, before)
        for estimate in range(3):
            place, scale = 9 * lap + 3 * estimate, 2 if estimate else 1
            one, other = scale * values[0, estimate, 0], scale * values[0, estimate, 1]
            out[place], out[place + 1], out[place + 2] = one, other, 2 * (one - other)


@rule
def step_back(
    hand: Counts, unseen: Counts, kept: float, opponents: int, after: Counts, before: Counts
) -> None:
    """From the estimates after a card of this symbol lands, to those before. See `NextCard`."""
    for top in range(COLOURS):
        one, other = (top + 1) % COLOURS, (top + 2) % COLOURS
        my_one, my_other = min(hand[one] * kept, 1.0), min(hand[other] * kept, 1.0)
        their_cards = (unseen[one] + unseen[other]) * kept
        rivals, able = min(their_cards, opponents), 1 - (1 - my_one) * (1 - my_other)
        nothing, mine = (1 - able) * (1 - min(rivals, 1.0)), able / (1 + rivals)
        each = kept * (1 - nothing - mine) / (their_cards + 1e-6)
        their_one, their_other = each * unseen[one], each * unseen[other]
        for estimate in range(3):  # my lead; a dead end avoided; a dead end sought
            sign, first, second = (
                1 - 2 * (estimate % 2),
                after[estimate, one],
                after[estimate, other],
            )
            best = sign * max(
                sign * first - NOT_HELD_PENALTY * (my_one == 0),
                sign * second - NOT_HELD_PENALTY * (my_other == 0),
            )
            gain = nothing if estimate else mine - (their_one + their_other) / opponents
            before[estimate, top] = mine * best + their_one * first + their_other * second + gain


@rule
def write_symbols(hand: Counts, unseen: Counts, opponents: int, out: Counts) -> None:
    soonest = theirs = 0.0
    for ahead in range(SYMBOLS):
        held, elsewhere = of_symbol(hand, COLOURS * ahead), of_symbol(unseen, COLOURS * ahead)
        out[ahead], out[SYMBOLS + ahead] = held / 3, elsewhere / 3
        soonest = max(soonest, SYMBOLS * held + ahead)
        theirs = max(theirs, SYMBOLS * elsewhere + ahead)
    out[2 * SYMBOLS] = soonest / 12
    out[2 * SYMBOLS + 1] = clipped((soonest - theirs / opponents) / 4, 2)


@rule
def of_symbol(cards: Counts, first: int) -> float:
    return cards[first] + cards[first + 1] + cards[first + 2]


@rule
def clipped(value: float, limit: int) -> float:
    return min(max(value, -limit), limit)
