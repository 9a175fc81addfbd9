"""Masked PPO in one file, to copy and change. It plays a bot on the batch environment.

    python training/train_ppo.py --game gopoo --players 2 --against smart

It needs PyTorch and nothing else.
"""

import argparse
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

import gopoo_env
from gopoo_env import gopoo_v0, poopyhead_v0

GAMES = {"gopoo": gopoo_v0, "poopyhead": poopyhead_v0}


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--game", choices=GAMES, default="gopoo")
    add("--players", type=int, choices=(2, 3, 4), default=2)
    add("--against", choices=("random", "easy", "normal", "smart"), default="smart")
    add("--iterations", type=int, default=100)
    add("--envs", type=int, default=512)
    add("--rollout-steps", type=int, default=64, help="of each table, the bots' moves included")
    add("--epochs", type=int, default=2)
    add("--minibatches", type=int, default=16)
    add("--learning-rate", type=float, default=2e-3)
    add("--reward-scale", type=float, default=0.2)
    add("--gamma", type=float, default=0.99)
    add("--gae-lambda", type=float, default=0.9)
    add("--clip", type=float, default=0.2)
    add("--entropy", type=float, default=0.01)
    add("--games", type=int, default=4000, help="for each evaluation")
    add("--seed", type=int, default=0)
    return parser.parse_args()


def mlp(inputs: int, outputs: int, last_gain: float) -> nn.Sequential:
    layers = nn.Linear(inputs, 128), nn.Linear(128, 128), nn.Linear(128, outputs)
    for layer, gain in zip(layers, (2**0.5, 2**0.5, last_gain), strict=True):
        nn.init.orthogonal_(layer.weight, gain)
        nn.init.zeros_(layer.bias)
    return nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])


class Agent(nn.Module):
    observation = "features"  # what `evaluate` is to show it

    def __init__(self, features: int, actions: int) -> None:
        super().__init__()
        self.actor = mlp(features, actions, last_gain=0.01)
        self.critic = mlp(features, 1, last_gain=1.0)

    def policy(self, observations: Tensor, masks: Tensor) -> Categorical:
        """The mask applies in the update too, or the ratio of probabilities would be wrong."""
        logits = self.actor(observations).masked_fill(masks == 0, -1e9)
        return Categorical(logits=logits, validate_args=False)

    def value(self, observations: Tensor) -> Tensor:
        return self.critic(observations).squeeze(-1)

    @torch.no_grad()
    def act(self, observation: Any, action_mask: Any) -> np.ndarray:
        """With this it is an agent for `evaluate`, and an opponent in any environment."""
        return self.policy(torch.tensor(observation), torch.tensor(action_mask)).sample().numpy()


def main() -> None:
    args = parse_args()
    torch.manual_seed(args.seed)
    torch.set_num_threads(1)  # the network is too small to gain from more

    # Table i plays seed + i, so this keeps training's deals apart from the evaluation's.
    options = {"num_players": args.players, "observation": "features", "reward": "score"}
    envs = GAMES[args.game].batch_env(args.envs, seed=args.seed + 2**32, **options)
    step = envs.reset()
    tables = np.arange(args.envs)
    seats = tables % args.players  # the learner's, at each table
    agent = Agent(step.observation.shape[-1], step.action_mask.shape[-1])
    optimizer = torch.optim.Adam(agent.parameters(), args.learning_rate, eps=1e-5)
    match = args.against, args.game, args.players, args.games, args.seed
    print("Untrained:", gopoo_env.evaluate(agent, *match))

    shape = args.rollout_steps, args.envs
    observations = torch.zeros(*shape, step.observation.shape[-1])
    masks = torch.zeros(*shape, step.action_mask.shape[-1], dtype=torch.int8)
    actions = torch.zeros(shape, dtype=torch.int64)
    log_probs, values, rewards, advantages = (torch.zeros(shape) for _ in range(4))
    acted, ended = (torch.zeros(shape, dtype=torch.bool) for _ in range(2))

    for iteration in range(args.iterations):
        optimizer.param_groups[0]["lr"] = args.learning_rate * (1 - iteration / args.iterations)

        # Play. In Go Poo! a step is one seat's move, so the learner acts at some tables only.
        wins = 0
        for t in range(args.rollout_steps):
            mine = step.seat == seats[:, None]
            acted[t] = acting = torch.from_numpy(mine.any(axis=1))
            observations[t, acting] = seen = torch.from_numpy(step.observation[mine])
            masks[t, acting] = legal = torch.from_numpy(step.action_mask[mine])
            with torch.no_grad():
                policy = agent.policy(seen, legal)
                actions[t, acting] = chosen = policy.sample()
                log_probs[t, acting] = policy.log_prob(chosen)
                values[t, acting] = agent.value(seen)
            moves = envs.bot_actions(args.against, where=~mine)
            moves[mine] = chosen.numpy()
            step = envs.step(moves)
            # Points above the table's mean: a beginner wins too seldom to learn from wins alone.
            lead = step.reward[tables, seats] - step.reward.mean(axis=1)
            rewards[t] = torch.from_numpy(lead * args.reward_scale)
            # A truncated game counts as over, which is rare: it takes 1,000 turns. With a lower
            # `max_cycles`, bootstrap such games from `step.final_observation`.
            ended[t] = torch.from_numpy(step.terminated | step.truncated)
            wins += step.winners[tables, seats].sum()

        # Advantages, from each decision of the learner to its next. What it is paid on the
        # others' moves, as when one of them ends the game, goes to its latest decision.
        with torch.no_grad():
            target = args.gamma * agent.value(torch.from_numpy(envs.observe(seats)))
        for t in reversed(range(args.rollout_steps)):
            target = rewards[t] + target * ~ended[t]
            advantages[t] = target - values[t]
            earlier = args.gamma * (values[t] + args.gae_lambda * advantages[t])
            target = torch.where(acted[t], earlier, target)

        # Learn, from the steps at which it acted.
        samples = [x[acted] for x in (observations, masks, actions, log_probs, values, advantages)]
        for _ in range(args.epochs):
            for rows in torch.randperm(len(samples[0])).chunk(args.minibatches):
                seen, legal, chosen, old_log_prob, old_value, advantage = (x[rows] for x in samples)
                value_loss = (agent.value(seen) - (old_value + advantage)).square().mean()
                advantage = (advantage - advantage.mean()) / (advantage.std(correction=0) + 1e-8)
                policy = agent.policy(seen, legal)
                ratio = (policy.log_prob(chosen) - old_log_prob).exp()
                clipped = ratio.clamp(1 - args.clip, 1 + args.clip)
                policy_loss = -torch.min(ratio * advantage, clipped * advantage).mean()
                loss = policy_loss + 0.5 * value_loss - args.entropy * policy.entropy().mean()
                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
                optimizer.step()

        if iteration % 10 == 9:
            print(f"iteration {iteration + 1}: won {wins} of {int(ended.sum())} games", flush=True)

    print("Trained:", gopoo_env.evaluate(agent, *match))


if __name__ == "__main__":
    main()
