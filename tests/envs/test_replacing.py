"""`illegal_action="replace"`."""

import gymnasium
import numpy as np
import pytest

from gopoo_env import gopoo_v0
from tests.support.apis import IDS, LEARNER_APIS, SHORT, every_game, through

PENALTY = 0.02


@through(*LEARNER_APIS)
@pytest.mark.parametrize("observation", ["plain", "features"])
def test_a_replaced_action_is_a_legal_one_less_the_penalty(game, api, observation):
    options = {"observation": observation, "reward": "score", **SHORT[game]}
    replacing = api(game, illegal_action="replace", **options)
    strict = api(game, illegal_action="raise", **options)

    def after(actions):
        return [strict.reset(0), *map(strict.step, actions)][-1]

    turn, played = replacing.reset(0), []
    for number in range(8):
        before, wrong = turn, number % 3 > 0
        turn = replacing.step(before.illegal[-1] if wrong else before.legal[0])
        assert turn.forfeited == wrong  # the info's `illegal_action`
        expected = turn._replace(reward=round(turn.reward + PENALTY * wrong, 6), forfeited=False)
        matching = [action for action in before.legal if after([*played, action]) == expected]
        assert matching
        if len(matching) > 1 or turn.over:  # as when its card lost the race
            break
        played += matching


def test_every_legal_action_is_as_likely():
    envs = gymnasium.make_vec("GoPoo-v0", 3000, illegal_action="replace", seat=0, events=True)
    masks = envs.reset(seed=0)[1]["action_mask"]
    assert (masks == masks[0]).all() and masks[0].sum() == 6 and not masks[0, 24]
    topics = envs.step(np.full(3000, 24))[0]["events"][:, 0, 3]  # 0 for a draw
    assert np.bincount(topics) / 3000 == pytest.approx([1 / 6] * 6, abs=0.025)


@every_game
def test_it_never_pays_better_than_playing_at_random(game):
    def mean_return(choose):
        envs = gymnasium.make_vec(
            IDS[game], 1000, illegal_action="replace", opponents="easy", **SHORT[game]
        )
        masks, total = envs.reset(seed=0)[1]["action_mask"], np.zeros(1000)
        playing, steps = np.ones(1000, bool), 0
        while playing.any():
            _, rewards, terminated, truncated, info = envs.step(choose(masks))
            total, steps = total + playing * rewards, steps + playing.sum()
            playing, masks = playing & ~(terminated | truncated), info["action_mask"]
        return total.mean(), steps / 1000

    rng = np.random.default_rng(0)
    legal, _ = mean_return(lambda masks: (masks * rng.random(masks.shape)).argmax(axis=1))
    illegal, steps = mean_return(lambda masks: masks.argmin(axis=1))
    assert illegal < legal and illegal == pytest.approx(legal - PENALTY * steps, abs=0.12)


@pytest.mark.parametrize(
    "make", [gopoo_v0.env, gopoo_v0.Game, lambda **o: gopoo_v0.batch_env(1, **o)]
)
def test_the_environments_for_all_seats_refuse_it(make):
    with pytest.raises(ValueError, match="illegal_action"):
        make(illegal_action="replace")
