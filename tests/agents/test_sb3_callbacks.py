"""Self-play and win rates in SB3's `learn`."""

import csv

import gymnasium
import pytest
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import ConvertCallback, EvalCallback
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

from gopoo_env import evaluate
from gopoo_env.sb3 import SelfPlayCallback, WinRateCallback, make_vec_env

POOL = {"easy": 3, "normal": 1}
ONE = {"rounds": 1}
OPTIONS = {"observation": "features", "illegal_action": "replace", "opponents": POOL, **ONE}
SMALL = {"n_steps": 32, "batch_size": 64, "n_epochs": 1, "seed": 0}


def native():
    return make_vec_env("Poopyhead-v0", 2, **OPTIONS)


def single():
    return gymnasium.make("gopoo_env:Poopyhead-v0", **OPTIONS)


@pytest.mark.parametrize(
    ("algorithm", "make"),
    [
        (MaskablePPO, native),
        (RecurrentPPO, native),
        (PPO, lambda: VecNormalize(DummyVecEnv([single] * 2))),
        (PPO, lambda: SubprocVecEnv([single] * 2, "fork")),
    ],
)
def test_snapshots_join_the_pool_stay_frozen_and_leave_at_the_end(algorithm, make):
    model = algorithm(
        "MlpLstmPolicy" if algorithm is RecurrentPPO else "MlpPolicy", make(), **SMALL
    )
    self_play, met, shares = SelfPlayCallback(share=0.6, every=64, keep=2), set(), set()

    def watch(variables, _):
        met.update(info.get("opponent") for info in variables["infos"])
        shares.add(tuple(round(s, 6) for s in model.env.get_attr("opponent_pool")[0].values()))
        return True

    def scores():
        return evaluate(self_play.snapshots[-1], "easy", "poopyhead", games=6, options=ONE).scores

    model.learn(320, [self_play, ConvertCallback(watch)])
    assert shares == {(0.75, 0.25), (0.3, 0.1, 0.6)} and {0, 2} <= met
    assert len(self_play.snapshots) == 2
    assert list(model.env.get_attr("opponent_pool")[0].values()) == [0.75, 0.25]
    before = scores()
    model.policy.action_net.bias.data[0] += 100
    assert (scores() == before).all()
    model.env.close()


def test_a_snapshot_that_an_interruption_left_seated_leaves_at_the_next_end():
    def interrupt(variables, _):
        if model.num_timesteps > 70:
            raise KeyboardInterrupt
        return True

    model = MaskablePPO("MlpPolicy", native(), **SMALL)
    with pytest.raises(KeyboardInterrupt):
        model.learn(320, [SelfPlayCallback(every=64), ConvertCallback(interrupt)])
    model.learn(64, SelfPlayCallback(every=32))
    assert [*model.env.get_attr("opponent_pool")[0].values()] == pytest.approx([0.75, 0.25])


def test_win_rates_are_logged_with_their_intervals_and_do_not_change_the_training(tmp_path):
    def trained(callback):
        model = MaskablePPO("MlpPolicy", native(), **SMALL)
        model.set_logger(configure(str(tmp_path / str(bool(callback))), ["csv"]))
        return model.learn(192, callback)

    rates = WinRateCallback(["easy", "smart"], every=100, games=40)
    model = trained(rates)
    assert [steps for steps, _ in rates.reports["smart"]] == [100, 192]
    report = evaluate(model, "smart", "poopyhead", games=40, options=ONE)
    with open(tmp_path / "True/progress.csv") as file:
        last = list(csv.DictReader(file))[-1]
    logged = [float(last[f"win_rate{end}/smart"]) for end in ("", "_low", "_high")]
    assert logged == [report.win_rate, *report.win_rate_ci]
    assert model.policy.action_net.weight.equal(trained(None).policy.action_net.weight)


def test_the_stock_eval_callback_measures_whole_games_under_replace():
    callback = EvalCallback(native(), n_eval_episodes=6, eval_freq=32, verbose=0)
    PPO("MlpPolicy", native(), **SMALL).learn(64, callback)
    assert len(callback._is_success_buffer) == 6 and callback.last_mean_reward != -1


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: SelfPlayCallback(share=0), "share"),
        (lambda: SelfPlayCallback(every=0), "every"),
        (lambda: WinRateCallback(["easy", "easy"]), "names differ"),
        (lambda: WinRateCallback("nobody"), "unknown agent"),
    ],
)
def test_a_mistake_shows_before_any_training(make, reason):
    model = MaskablePPO("MlpPolicy", native(), **SMALL)
    with pytest.raises(ValueError, match=reason):
        model.learn(64, make())
    assert model.num_timesteps == 0
