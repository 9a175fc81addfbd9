"""Wiping the cards that a Go Poo! seat cannot see, and dealing them anew."""

from gopoo_env.engine.bits import widened
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.random_streams import Bits, below, bits_at, shuffle
from gopoo_env.engine.record import NOBODY
from gopoo_env.games.gopoo.cards import CATEGORIES, KINDS
from gopoo_env.games.gopoo.hands import add_card, empty_hand, fewest_held, remove_card
from gopoo_env.games.gopoo.numbering import category_of
from gopoo_env.games.gopoo.state import State

MIXING_SWAPS = 200  # tried after the first deal that fits, to forget how it was reached
ESCAPE_ODDS = 120  # until one fits, one swap in this many is kept although it makes things worse


@rule
def conceal(table: State, seat: int) -> None:
    """Leaves the unseen cards as the sorted tail of the deck, which reveals only their sum."""
    deck, size = table["deck"], int(table["deck_size"])
    # The hidden hands are about to be wiped, so one of them can collect the unseen cards.
    pool = table["hand"][1 if seat == 0 else 0]
    for card in range(KINDS):
        pool[card] = -table["face_up"][card] - table["hand"][seat, card]
    for place in range(size):
        pool[deck[place]] += 1
    place = 0
    for card in range(KINDS):
        for _ in range(table["face_up"][card] + table["hand"][seat, card]):
            deck[place] = card
            place += 1
    for card in range(KINDS):
        for _ in range(pool[card]):
            deck[place] = card
            place += 1
    for other in range(table["num_players"]):
        if other != seat:
            empty_hand(table, other)


@rule
def determinize(table: State, seat: int, stream: Bits) -> None:
    """Deals at random, then swaps cards until every hand fits what is known of it."""
    size = int(table["deck_size"])
    first, in_hands = unseen_places(table, seat)
    shuffle(table["deck"], first, size, bits_at(stream, 0))
    for offset in range(in_hands):
        owner = holder(table, seat, offset)
        add_card(table, owner, int(table["deck"][first + offset]))
        table["hand_sizes"][owner] -= 1  # it counted this card already

    faults = 0
    for other in range(table["num_players"]):
        faults += misfit(table, other)
    tries, mixed = 0, 0
    while in_hands > 0 and mixed < MIXING_SWAPS:
        tries += 3
        one = below(bits_at(stream, tries), in_hands)
        two = below(bits_at(stream, tries + 1), size - first)
        change = swap(table, seat, first, one, two)
        if change > 0 and (faults == 0 or below(bits_at(stream, tries + 2), ESCAPE_ODDS) > 0):
            change += swap(table, seat, first, one, two)
        faults += change
        mixed += faults == 0
    shuffle(table["deck"], first + in_hands, size, bits_at(stream, 1))


@rule
def unseen_places(table: State, seat: int) -> tuple[int, int]:
    """Where in the deck the unseen cards start, and how many of them are in hands."""
    in_hands = 0
    for other in range(table["num_players"]):
        if other != seat:
            in_hands += int(table["hand_sizes"][other])
    return int(table["deck_size"]) - int(table["toilet"]) - in_hands, in_hands


@rule
def holder(table: State, seat: int, offset: int) -> int:
    """Whose is this place among the unseen cards: the other hands in order, then the Toilet."""
    for other in range(table["num_players"]):
        if other != seat:
            offset -= int(table["hand_sizes"][other])
            if offset < 0:
                return other
    return NOBODY


@rule
def swap(table: State, seat: int, first: int, one: int, two: int) -> int:
    """Exchanges two unseen cards, and gives the change in misfit."""
    card, other_card = int(table["deck"][first + one]), int(table["deck"][first + two])
    table["deck"][first + one], table["deck"][first + two] = other_card, card
    change = exchange(table, holder(table, seat, one), card, other_card)
    return change + exchange(table, holder(table, seat, two), other_card, card)


@rule
def exchange(table: State, seat: int, lost: int, gained: int) -> int:
    if seat == NOBODY:
        return 0
    before = misfit(table, seat) if category_of(lost) != category_of(gained) else NOBODY
    remove_card(table, seat, lost)
    add_card(table, seat, gained)
    return 0 if before == NOBODY else misfit(table, seat) - before


@rule
def misfit(table: State, seat: int) -> int:
    """How many cards a hand is from keeping its public bounds and holding no story."""
    faults = widened(fewest_held(table, seat))
    for category in range(CATEGORIES):
        held = int(table["held"][seat, category])
        faults += max(int(table["at_least"][seat, category]) - held, 0)
        faults += max(held - int(table["at_most"][seat, category]), 0)
    return faults
