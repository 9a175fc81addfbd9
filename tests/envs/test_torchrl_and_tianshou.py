"""Masked learning with TorchRL and Tianshou, short enough to copy. See .ci/steps/libraries."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from gopoo_env import gopoo_v0, poopyhead_v0


class WithMask(gymnasium.ObservationWrapper):
    def __init__(self, env_id):
        super().__init__(gymnasium.make(env_id, opponents="easy", illegal_action="raise"))
        mask = spaces.Box(0, 1, (self.action_space.n,), bool)
        self.observation_space = spaces.Dict(obs=self.env.observation_space, mask=mask)

    def observation(self, observation):
        return {"obs": observation, "mask": self.unwrapped.action_masks().astype(bool)}


@pytest.mark.needs("torchrl")
def test_torchrls_ppo():
    import torch
    from tensordict.nn import TensorDictModule
    from torchrl.envs import GymWrapper
    from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
    from torchrl.objectives import ClipPPOLoss

    for env_id in ("GoPoo-v0", "Poopyhead-v0"):
        env = GymWrapper(WithMask(env_id), categorical_action_encoding=True)
        features, actions = env.observation_spec["obs"].shape[-1], env.action_spec.n
        actor = ProbabilisticActor(
            TensorDictModule(MLP(features, actions, num_cells=[64]), ["obs"], ["logits"]),
            in_keys=["logits", "mask"],
            distribution_class=MaskedCategorical,
            default_interaction_type="random",
            return_log_prob=True,
        )
        ppo = ClipPPOLoss(actor, ValueOperator(MLP(features, 1, num_cells=[64]), ["obs"]))
        ppo.make_value_estimator(gamma=1.0, lmbda=0.9)
        optimizer = torch.optim.Adam(ppo.parameters(), lr=1e-3)
        for _ in range(3):
            with torch.no_grad():
                rollout = env.rollout(200, actor, break_when_any_done=False)
            losses = ppo(rollout)
            loss = losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]
            assert loss.isfinite()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()


@pytest.mark.needs("torchrl")
def test_torchrl_plays_every_seat():
    from torchrl.envs import PettingZooWrapper

    for table in (gopoo_v0.raw_env(), poopyhead_v0.parallel_env(illegal_action="raise")):
        rollout = PettingZooWrapper(table, use_mask=True, seed=0).rollout(2000)
        assert rollout["next", "done"][-1]


@pytest.mark.needs("torchrl")
def test_torchrl_builds_envs_from_their_ids():
    from torchrl.envs import GymEnv

    for env_id in ("GoPoo-v0", "Poopyhead-v0"):
        env = GymEnv(f"gopoo_env:{env_id}", num_players=3, categorical_action_encoding=True)
        twin = gymnasium.make(env_id, num_players=3)
        twin.reset(seed=4)
        env.set_seed(4)  # which resets
        assert np.array_equal(env.reset()["observation"], twin.reset()[0])
    with pytest.raises(ValueError, match="frameskip must be 1"):
        GymEnv("gopoo_env:GoPoo-v0", frame_skip=2)


@pytest.mark.needs("tianshou")
def test_tianshous_dqn():
    from tianshou.algorithm import DQN
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv
    from tianshou.utils.net.common import Net
    from tianshou.utils.torch_utils import policy_within_training_step

    for env_id in ("GoPoo-v0", "Poopyhead-v0"):
        env = WithMask(env_id)
        shapes = {
            "state_shape": env.observation_space["obs"].shape,
            "action_shape": env.action_space.n,
        }
        network = Net(**shapes, hidden_sizes=[64])
        policy = DiscreteQLearningPolicy(
            model=network, action_space=env.action_space, eps_training=0.5
        )
        dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3), gamma=1.0)
        buffer = VectorReplayBuffer(10_000, buffer_num=1)
        collector = Collector(
            dqn, DummyVectorEnv([lambda env=env: env]), buffer, exploration_noise=True
        )
        collector.reset()
        with policy_within_training_step(policy):
            for _ in range(3):
                collector.collect(n_step=200)
                assert np.isfinite(dqn.update(buffer, sample_size=64).loss)


@pytest.mark.needs("tianshou")
def test_tianshou_plays_every_seat():
    from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
    from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as RandomPlayer
    from tianshou.data import Collector
    from tianshou.env import DummyVectorEnv, PettingZooEnv

    for game in (gopoo_v0, poopyhead_v0):
        env = PettingZooEnv(game.raw_env())
        players = [RandomPlayer(env.action_space) for _ in env.agents]
        table = MultiAgentOffPolicyAlgorithm(algorithms=players, env=env)
        collector = Collector(table, DummyVectorEnv([lambda env=env: env]))
        assert collector.collect(n_episode=1, reset_before_collect=True).returns.sum() == 0
