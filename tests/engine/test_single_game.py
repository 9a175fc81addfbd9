"""A `Game`'s kernels make Python's objects themselves, and its copies share their history."""

import gc
import pickle
import random
import sys

import numpy as np
import pytest

from gopoo_env import gopoo_v0, poopyhead_v0
from gopoo_env.games.history import Origin, advance

pytestmark = pytest.mark.parametrize("module", [gopoo_v0, poopyhead_v0])


def played(game, steps, seed):
    chance = random.Random(seed)
    for _ in range(steps):
        game.step(*[chance.choice(game.legal_actions(seat)) for seat in game.to_move])
    return game


def test_calls_leak_no_object_and_no_reference(module):
    game = module.Game(3, seed=0)
    actions = [game.legal_actions(seat)[0] for seat in game.to_move]

    def counts_after(calls):
        for _ in range(calls):
            game.observe(1), game.legal_actions(0), game.observe(np.int64(1))
            game.copy().step(*actions)
        gc.collect()
        return np.array([sys.getallocatedblocks(), sys.getrefcount(None), sys.getrefcount(0)])

    before = counts_after(10)
    assert np.abs(counts_after(500) - before).max() < 100


def test_what_it_returns_is_the_callers(module):
    game = module.Game(seed=0)
    observation, mask = game.observe(0)
    assert (observation.dtype, mask.dtype) == (np.float32, np.int8)
    assert all(
        a.flags.owndata and a.flags.c_contiguous and a.flags.writeable for a in (observation, mask)
    )
    game.legal_actions(0).clear()
    assert game.legal_actions(0) == mask.nonzero()[0].tolist() != []


@pytest.mark.parametrize("wrong", [True, 0.0, "0", None, -1, 256, 2**64, -(2**64), [0]])
def test_a_wrong_seat_or_action_changes_nothing(module, wrong):
    game = module.Game(seed=0)
    before = game.record().tobytes()
    for call in (game.observe, game.legal_actions, lambda a: game.step(*[a] * len(game.to_move))):
        with pytest.raises((TypeError, ValueError), match="must be a whole number"):
            call(wrong)
    assert game.record().tobytes() == before


def test_numpy_integers_play_as_plain_ones(module):
    plain, other = played(module.Game(seed=1), 10, 0), module.Game(seed=1)
    for step in plain.transcript().steps:
        other.step(*np.array(step.actions, np.int8))
    assert other.spectator_history() == plain.spectator_history()
    assert other.legal_actions(np.uint8(1)) == plain.legal_actions(1)


def test_copies_go_their_own_ways_from_a_shared_history(module):
    game = played(module.Game(3, seed=2), 8, 0)
    game.history(0), game.transcript()
    copy = game.copy()
    for each, seed in ((game, 1), (copy, 2)):
        alone = played(played(module.Game(3, seed=2), 8, 0), 8, seed)
        assert played(each, 8, seed).history(0) == alone.history(0)
        assert each.transcript() == alone.transcript()
        assert pickle.loads(pickle.dumps(each)).transcript() == alone.transcript()
    assert game.transcript() != copy.transcript()


@pytest.mark.parametrize("read", ["spectator_history", "transcript"])
def test_an_interrupted_reading_of_the_past_spoils_no_later_one(module, read, monkeypatch):
    game = played(module.Game(seed=3), 6, 0)
    expected, calls = getattr(game.copy(), read)(), iter(range(3))

    def interrupted(*arguments):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return advance(*arguments)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr("gopoo_env.games.history.advance", interrupted)
        getattr(game, read)()
    assert getattr(game, read)() == expected


def test_a_damaged_record_is_refused(module):
    game = module.Game(seed=0)
    damaged = module.Game.from_origin(game.setup, Origin(game.record().tobytes()[:-8]))
    with pytest.raises(ValueError, match=r"damaged|multiple of element size"):
        damaged.observe(0)
