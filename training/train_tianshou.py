"""Masked PPO with Tianshou, on the Gymnasium environment. Needs the [libraries] extra.

python training/train_tianshou.py --game gopoo --against smart
"""

import argparse
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.utils.net.common import MLP
from tianshou.utils.torch_utils import policy_within_training_step

import gopoo_env

ENV_IDS = {"gopoo": "GoPoo-v0", "poopyhead": "Poopyhead-v0"}
ENVS = 32


class WithMask(gymnasium.ObservationWrapper):
    """Tianshou stores each step with the *next* info, so the mask has to be in the observation."""

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        self.masks = env.get_wrapper_attr("action_masks")
        mask = spaces.Box(0, 1, (spaces.flatdim(env.action_space),), np.int8)
        self.observation_space = spaces.Dict(obs=env.observation_space, mask=mask)

    def observation(self, observation: np.ndarray) -> dict[str, np.ndarray]:
        return {"obs": observation, "mask": self.masks()}


class Actor(MLP):
    """Tianshou's on-policy algorithms know no masks, so the actor applies them to its logits."""

    observation = "features"  # what `evaluate` is to show it

    def forward(self, batch: Batch, state: Any = None, info: Any = None) -> Any:
        return super().forward(batch.obs).masked_fill(torch.tensor(batch.mask == 0), -1e9), state

    @torch.no_grad()
    def act(self, observation: np.ndarray, action_mask: np.ndarray) -> np.ndarray:
        logits, _ = self(Batch(obs=observation, mask=action_mask))
        return torch.distributions.Categorical(logits=logits).sample().numpy()


class Critic(MLP):
    def forward(self, batch: Batch) -> torch.Tensor:
        return super().forward(batch.obs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--game", choices=ENV_IDS, default="gopoo")
    add("--against", default="smart")
    add("--iterations", type=int, default=100)
    add("--steps", type=int, default=2048, help="in an iteration")
    add("--games", type=int, default=4000, help="for each evaluation")
    add("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    np.random.seed(args.seed)  # Tianshou shuffles with it
    torch.set_num_threads(1)

    def make_env() -> WithMask:
        options = {"opponents": args.against, "observation": "features", "illegal_action": "raise"}
        # It plays too few games a minute to learn from wins alone, so it is paid the points.
        return WithMask(gymnasium.make(ENV_IDS[args.game], reward="score", **options))

    env, envs = make_env(), DummyVectorEnv([make_env] * ENVS)
    envs.seed(args.seed + 2**32)  # apart from the evaluation's deals
    features, actions = map(spaces.flatdim, (env.env.observation_space, env.action_space))
    actor = Actor(input_dim=features, output_dim=actions, hidden_sizes=[64, 64])
    ppo = PPO(
        policy=DiscreteActorPolicy(actor=actor, action_space=env.action_space),
        critic=Critic(input_dim=features, output_dim=1, hidden_sizes=[64, 64]),
        optim=AdamOptimizerFactory(lr=2e-3),
        gamma=0.95,
        gae_lambda=0.9,
        return_scaling=True,
    )
    collector = Collector(ppo, envs, VectorReplayBuffer(args.steps, ENVS))
    collector.reset()

    match = args.against, args.game, 2, args.games, args.seed
    print("Untrained:", gopoo_env.evaluate(actor, *match))
    with policy_within_training_step(ppo.policy):
        for _ in range(args.iterations):
            collector.collect(n_step=args.steps)
            ppo.update(collector.buffer, batch_size=256, repeat=4)
            collector.reset_buffer(keep_statistics=True)
    print("Trained:", gopoo_env.evaluate(actor, *match))


if __name__ == "__main__":
    main()
