"""Pins `_v0`: a seed gives the same game in every API, process and thread count, compiled or not.

If a golden file differs, behaviour has changed, and that needs a new version of the game.
"""

import json
import pickle
import random

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from tests.support.apis import IDS, MODULES, SHORT, GameApi, brisk, every_api, every_game
from tests.support.playthrough import GOLDEN, OPTIONS, SEED, checksum, digest, golden_game
from tests.support.processes import python


class Scripted:
    """Plays its script, and then anything legal, since some APIs go straight on to a new game."""

    def __init__(self, actions):
        self.actions = list(actions)

    def __call__(self, observation, action_mask):
        return self.actions.pop(0) if self.actions else int(action_mask.argmax())


@every_game
def test_the_golden_playthrough_is_unchanged(game):
    assert golden_game(game)[0] == (GOLDEN / f"{game}_v0.txt").read_text()


@every_api
def test_every_api_plays_the_golden_game(game, api):
    scripts = golden_game(game)[1]

    def turns_of(api, seat):
        opponents = [Scripted(script) for script in scripts[seat + 1 :] + scripts[:seat]]
        table = api(game, seat, opponents, **OPTIONS)
        return [table.reset(SEED), *map(table.step, scripts[seat])]

    for seat in range(len(scripts)):
        turns = turns_of(api, seat)
        assert turns == turns_of(GameApi, seat)
        assert turns[-1].terminated


def test_the_games_are_the_same_with_the_jit_off():
    output, errors = python("-m", "tests.support.playthrough", "digest", NUMBA_DISABLE_JIT="1")
    assert json.loads(output) == digest()
    assert "overflow" not in errors


@every_game
def test_threads_change_no_result(game):
    def checksums(threads):
        batch = MODULES[game].batch_env(1031, seed=5, threads=threads, num_players=3, **SHORT[game])
        batch.reset()
        steps = (batch.step(batch.bot_actions("easy")) for _ in range(120))
        sums, finished = zip(*((checksum(*s), s.terminated.sum()) for s in steps), strict=True)
        assert sum(finished) > 100
        return sums

    assert checksums(1) == checksums(2) == checksums(7)


@every_game
def test_table_i_of_a_batch_plays_the_games_of_an_env_seeded_with_seed_plus_i(game):
    batch, env = (
        MODULES[game].batch_env(3, seed=40, **SHORT[game]),
        MODULES[game].env(**SHORT[game]),
    )
    step, games = batch.reset(), 0
    env.reset(seed=42)
    while games < 3:
        assert np.array_equal(batch.state()[2, 0], env.game.state(env.game.to_move[0]))
        actions = batch.bot_actions("easy")
        step = batch.step(actions)
        for action in actions[2]:
            env.step(action)
        if step.terminated[2]:
            result = env.game.result()
            assert tuple(step.scores[2]) == result.scores
            assert tuple(np.flatnonzero(step.winners[2])) == result.winners
            games += 1
            env.reset()


@every_game
@pytest.mark.parametrize("autoreset_mode", ["NextStep", "SameStep"])
def test_the_native_vector_env_plays_the_games_of_the_sync_one(game, autoreset_mode):
    options = SHORT[game] | {"num_players": 3, "opponents": ["easy", "smart"], "reward": "score"}
    native = gymnasium.make_vec(IDS[game], 3, autoreset_mode=autoreset_mode, **options)
    sync = gymnasium.make_vec(IDS[game], 3, "sync", {"autoreset_mode": autoreset_mode}, **options)
    ours, theirs, rng, ends = native.reset(seed=9), sync.reset(seed=9), random.Random(0), 0
    while ends < 6:
        if "final_info" in theirs[-1]:  # for tables still playing, it means nothing
            ended = theirs[-1]["_final_info"]
            for info in (ours[-1], theirs[-1]):
                info["final_info"] = {key: each[ended] for key, each in info["final_info"].items()}
        assert data_equivalence(ours, theirs, exact=True)
        masks = ours[-1]["action_mask"]
        actions = [brisk(np.flatnonzero(mask), rng) if mask.any() else 0 for mask in masks]
        ours, theirs = native.step(actions), sync.step(actions)
        ends += ours[2].sum()


def test_a_pickle_of_a_later_format_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr("gopoo_env.games.setup.PICKLE_FORMAT", 99)
        data = pickle.dumps(MODULES["gopoo"].Game(seed=0))
    with pytest.raises(ValueError, match="format 99, by a newer gopoo-env"):
        pickle.loads(data)
