"""Updates the observation's memory fields: what public events imply about each hand.

The rules call these after each event. They never affect play.
"""

from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.games.gopoo.cards import CATEGORIES, HAND_SIZE
from gopoo_env.games.gopoo.state import State

TALLY_LIMIT = 15


@rule
def tally(counts: Counts, seat: int) -> None:
    counts[seat] = min(counts[seat] + 1, TALLY_LIMIT)


@rule
def raise_upper_bound(state: State, seat: int, category: int) -> None:
    bound = state["at_most"][seat, category] + 1
    state["at_most"][seat, category] = min(bound, state["largest_category"])


@rule
def lower_bounds(state: State, seat: int, category: int) -> None:
    state["at_least"][seat, category] = max(state["at_least"][seat, category] - 1, 0)
    state["at_most"][seat, category] -= 1


@rule
def remember_deal(state: State, seat: int) -> None:
    for category in range(CATEGORIES):
        state["at_least"][seat, category] = 0
        state["at_most"][seat, category] = min(HAND_SIZE, state["largest_category"])
    state["recent_asks"][seat] = 0
    state["asks"][seat] = state["gifts"][seat] = state["attacks"][seat] = 0
    state["fresh_cards"][seat] = HAND_SIZE


@rule
def remember_draw(state: State, seat: int) -> None:
    for category in range(CATEGORIES):
        raise_upper_bound(state, seat, category)
    tally(state["fresh_cards"], seat)


@rule
def remember_ask(state: State, asker: int, asked: int, category: int, holds: bool) -> None:
    state["recent_asks"][asker] |= 1 << category
    tally(state["asks"], asker)
    if holds:
        state["at_least"][asked, category] = max(state["at_least"][asked, category], 1)
    else:
        state["at_most"][asked, category] = 0


@rule
def remember_gift(state: State, giver: int, asker: int, category: int) -> None:
    lower_bounds(state, giver, category)
    state["at_least"][asker, category] += 1
    raise_upper_bound(state, asker, category)
    tally(state["gifts"], giver)
    state["fresh_cards"][giver] = 0


@rule
def remember_attack(state: State, attacker: int) -> None:
    tally(state["attacks"], attacker)


@rule
def remember_story(state: State, seat: int) -> None:
    for category in range(CATEGORIES):
        lower_bounds(state, seat, category)


@rule
def remember_gift_finished_story(state: State, asker: int, category: int) -> None:
    """The gift was the one card missing, and now it lies in the story."""
    state["at_most"][asker, category] = 0
