"""Random sequences of legal moves, illegal moves, resets, copies and pickles, under any options."""

import copy
import pickle
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.apis import GameApi, brisk, deck_of, every_api
from tests.support.invariants import check_position


@st.composite
def decks(draw):
    rows = [draw(st.lists(st.integers(0, 3), min_size=5, max_size=5)) for _ in range(6)]
    rows[5][0] = 0
    # Enough cards that every seat gets to move, heaped on one kind.
    rows[draw(st.integers(0, 5))][4] += 30
    return deck_of(*rows)


COMMON = {
    "num_players": st.integers(2, 4),
    "reward": st.sampled_from(["win", "score"]),
    "illegal_action": st.sampled_from(["raise", "forfeit"]),
}
OPTIONS = {
    "gopoo": {
        "max_cycles": st.integers(10, 80),
        "deck": decks(),
        "repeat_asks": st.booleans(),
        "ending": st.sampled_from(["last_draw", "play_on"]),
    },
    "poopyhead": {"max_cycles": st.integers(1, 80), "rounds": st.integers(1, 3)},
}
DEEDS = ["play"] * 5 + ["illegal", "outside", "reset", "copy", "pickle"]


@every_api
@settings(max_examples=12)
@given(data=st.data(), seed=st.integers(0, 2**64 - 1))
def test_whatever_is_done_an_api_follows_the_game_and_the_invariants_hold(game, api, data, seed):
    options = data.draw(st.fixed_dictionaries(COMMON, optional=OPTIONS[game]))
    rng = random.Random(seed)
    seat = rng.randrange(options["num_players"])
    table, referee = api(game, seat, **options), GameApi(game, seat, **options)

    def both(method, argument):
        turn = getattr(table, method)(argument)
        assert turn == getattr(referee, method)(argument)
        assert bool(turn.legal) != turn.over
        check_position(referee.env)
        return turn

    turn = both("reset", seed)
    for deed in data.draw(st.lists(st.sampled_from(DEEDS), min_size=10, max_size=20)):
        if deed == "copy":
            table, referee = copy.deepcopy((table, referee))
        elif deed == "pickle":
            table, referee = pickle.loads(pickle.dumps((table, referee)))
        elif deed == "reset" or turn.over:
            turn = both("reset", rng.getrandbits(64))
        elif deed == "play":
            for _ in range(rng.randrange(1, 12)):
                turn = turn if turn.over else both("step", brisk(turn.legal, rng))
        elif deed == "illegal" and options["illegal_action"] == "forfeit":
            turn = both("step", rng.choice(turn.illegal))
            assert turn.forfeited
        else:
            with pytest.raises(ValueError, match="action"):
                table.step(rng.choice(turn.illegal if deed == "illegal" else [-1, len(turn.mask)]))
