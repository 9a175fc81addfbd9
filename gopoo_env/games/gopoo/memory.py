"""What anyone who watches the asks can work out. The rules call these; none affects play."""

from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.games.gopoo.cards import CATEGORIES, HAND_SIZE
from gopoo_env.games.gopoo.state import State

TALLY_LIMIT = 15


@rule
def tally(counts: Counts, seat: int) -> None:
    counts[seat] = min(counts[seat] + 1, TALLY_LIMIT)


@rule
def raise_upper_bound(table: State, seat: int, category: int) -> None:
    bound = table["at_most"][seat, category] + 1
    table["at_most"][seat, category] = min(bound, table["largest_category"])


@rule
def lower_bounds(table: State, seat: int, category: int) -> None:
    table["at_least"][seat, category] = max(table["at_least"][seat, category] - 1, 0)
    table["at_most"][seat, category] -= 1


@rule
def remember_deal(table: State, seat: int) -> None:
    for category in range(CATEGORIES):
        table["at_least"][seat, category] = 0
        table["at_most"][seat, category] = min(HAND_SIZE, table["largest_category"])
    table["recent_asks"][seat] = 0
    table["asks"][seat] = table["gifts"][seat] = table["attacks"][seat] = 0
    table["fresh_cards"][seat] = HAND_SIZE


@rule
def remember_draw(table: State, seat: int) -> None:
    for category in range(CATEGORIES):
        raise_upper_bound(table, seat, category)
    tally(table["fresh_cards"], seat)


@rule
def remember_ask(table: State, asker: int, asked: int, category: int, holds: bool) -> None:
    table["recent_asks"][asker] |= 1 << category
    tally(table["asks"], asker)
    if holds:
        table["at_least"][asked, category] = max(table["at_least"][asked, category], 1)
    else:
        table["at_most"][asked, category] = 0


@rule
def remember_gift(table: State, giver: int, asker: int, category: int) -> None:
    lower_bounds(table, giver, category)
    table["at_least"][asker, category] += 1
    raise_upper_bound(table, asker, category)
    tally(table["gifts"], giver)
    table["fresh_cards"][giver] = 0


@rule
def remember_attack(table: State, attacker: int) -> None:
    tally(table["attacks"], attacker)


@rule
def remember_story(table: State, seat: int) -> None:
    for category in range(CATEGORIES):
        lower_bounds(table, seat, category)


@rule
def remember_gift_finished_story(table: State, asker: int, category: int) -> None:
    """The gift was the one card missing, and now it lies in the story."""
    table["at_most"][asker, category] = 0
