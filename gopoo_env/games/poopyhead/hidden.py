"""Determinization for Poopyhead: erasing the cards that a seat cannot see, and sampling them."""

from gopoo_env.engine.bits import widened
from gopoo_env.engine.jit.decorators import rule
from gopoo_env.engine.random_streams import Bits, bits_at, shuffle
from gopoo_env.engine.record import NOBODY
from gopoo_env.games.poopyhead.cards import KINDS
from gopoo_env.games.poopyhead.rules import followers
from gopoo_env.games.poopyhead.state import State

TAKEN = -1


@rule
def conceal(state: State, seat: int) -> None:
    for place in range(state["deck_size"]):
        state["deck"][place] = 0
    for other in range(state["num_players"]):
        for kind in range(KINDS):
            if other != seat:
                state["hand"][other, kind] = 0


@rule
def determinize(state: State, seat: int, stream: Bits) -> None:
    deck, unseen = state["deck"], 0
    for kind in range(KINDS):
        for _ in range(state["num_players"] - state["played"][kind] - state["hand"][seat, kind]):
            deck[unseen] = kind
            unseen += 1

    # A caller has shown that it holds nothing playable, so deal to it first, from the other cards.
    caller = int(state["caller"])
    if caller != NOBODY and caller != seat:
        shuffle(deck, 0, unseen, bits_at(stream, 0))
        one, two = followers(int(state["top"]))
        wanted = widened(state["hand_sizes"][caller])
        for place in range(unseen):
            if wanted > 0 and deck[place] != one and deck[place] != two:
                state["hand"][caller, deck[place]] += 1
                deck[place] = TAKEN
                wanted -= 1

    shuffle(deck, 0, unseen, bits_at(stream, 1))
    place = 0
    for other in range(state["num_players"]):
        if other != seat and other != caller:
            for _ in range(state["hand_sizes"][other]):
                while deck[place] == TAKEN:
                    place += 1
                state["hand"][other, deck[place]] += 1
                place += 1
