"""Determinization for Go Poo!: erasing the cards that a seat cannot see, and sampling them."""

from gopoo_env.engine.bits import widened
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.random_streams import Bits, below, bits_at, shuffle
from gopoo_env.engine.record import NOBODY
from gopoo_env.games.gopoo.cards import CATEGORIES, KINDS, category_of
from gopoo_env.games.gopoo.state import State, add_card, empty_hand, fewest_held, remove_card

MIXING_SWAPS = 200  # proposals after the first consistent deal, so that the chain mixes
ESCAPE_ODDS = 120  # until then, one in this many worsening swaps is kept, to leave local minima


@rule
def conceal(state: State, seat: int) -> None:
    """Moves the unseen cards, sorted, to the end of the deck, which hides who holds which."""
    deck, size = state["deck"], int(state["deck_size"])
    # The hidden hands are about to be wiped, so one of them can collect the unseen cards.
    pool = state["hand"][1 if seat == 0 else 0]
    for card in range(KINDS):
        pool[card] = -state["face_up"][card] - state["hand"][seat, card]
    for place in range(size):
        pool[deck[place]] += 1
    place = 0
    for card in range(KINDS):
        for _ in range(state["face_up"][card] + state["hand"][seat, card]):
            deck[place] = card
            place += 1
    for card in range(KINDS):
        for _ in range(pool[card]):
            deck[place] = card
            place += 1
    for other in range(state["num_players"]):
        if other != seat:
            empty_hand(state, other)


@rule
def determinize(state: State, seat: int, stream: Bits) -> None:
    """Deals at random, then swaps cards until every hand fits what is known of it."""
    size = int(state["deck_size"])
    first, in_hands = unseen_places(state, seat)
    shuffle(state["deck"], first, size, bits_at(stream, 0))
    for offset in range(in_hands):
        owner = holder(state, seat, offset)
        add_card(state, owner, int(state["deck"][first + offset]))
        state["hand_sizes"][owner] -= 1  # it counted this card already

    violations = 0
    for other in range(state["num_players"]):
        violations += count_violations(state, other)
    tries, mixed = 0, 0
    while in_hands > 0 and mixed < MIXING_SWAPS:
        tries += 3
        one = below(bits_at(stream, tries), in_hands)
        two = below(bits_at(stream, tries + 1), size - first)
        change = swap(state, seat, first, one, two)
        if change > 0 and (violations == 0 or below(bits_at(stream, tries + 2), ESCAPE_ODDS) > 0):
            change += swap(state, seat, first, one, two)
        violations += change
        mixed += violations == 0
    shuffle(state["deck"], first + in_hands, size, bits_at(stream, 1))


@rule
def unseen_places(state: State, seat: int) -> tuple[int, int]:
    """Where in the deck the unseen cards start, and how many of them are in hands."""
    in_hands = 0
    for other in range(state["num_players"]):
        if other != seat:
            in_hands += int(state["hand_sizes"][other])
    return int(state["deck_size"]) - int(state["toilet"]) - in_hands, in_hands


@rule
def holder(state: State, seat: int, offset: int) -> int:
    """Who holds the unseen card at `offset`: the other hands in order, then NOBODY (the Toilet)."""
    for other in range(state["num_players"]):
        if other != seat:
            offset -= int(state["hand_sizes"][other])
            if offset < 0:
                return other
    return NOBODY


@rule
def swap(state: State, seat: int, first: int, one: int, two: int) -> int:
    """Exchanges two unseen cards, and returns the change in `count_violations`."""
    card, other_card = int(state["deck"][first + one]), int(state["deck"][first + two])
    state["deck"][first + one], state["deck"][first + two] = other_card, card
    change = exchange(state, holder(state, seat, one), card, other_card)
    return change + exchange(state, holder(state, seat, two), other_card, card)


@rule
def exchange(state: State, seat: int, lost: int, gained: int) -> int:
    if seat == NOBODY:
        return 0
    before = count_violations(state, seat) if category_of(lost) != category_of(gained) else NOBODY
    remove_card(state, seat, lost)
    add_card(state, seat, gained)
    return 0 if before == NOBODY else count_violations(state, seat) - before


@rule
def count_violations(state: State, seat: int) -> int:
    """By how many cards a hand breaks its public bounds, or holds a story that it must lay."""
    violations = widened(fewest_held(state, seat))
    for category in range(CATEGORIES):
        held = int(state["held"][seat, category])
        violations += max(int(state["at_least"][seat, category]) - held, 0)
        violations += max(held - int(state["at_most"][seat, category]), 0)
    return violations
