"""AgileRL's PPO in self-play, on Poopyhead's flat Parallel environment. Needs the [agilerl] extra.

    python training/train_agilerl.py --against smart

AgileRL 2.58's IPPO will not do: it fails on masks that are arrays, and its update drops them.
"""

import argparse
from typing import Any

import numpy as np
import torch
from agilerl.algorithms import PPO
from agilerl.rollouts import collect_rollouts

import gopoo_env
from gopoo_env import poopyhead_v0

TABLES, PLAYERS = 32, 2


class Seats:
    """The seats of many tables as one vector environment, so that they share a network."""

    def __init__(self, seed: int) -> None:
        options: dict[str, Any] = {"observation": "features", "flat": True, "reward": "score"}
        self.envs = [
            poopyhead_v0.parallel_env(num_players=PLAYERS, illegal_action="raise", **options)
            for _ in range(TABLES)
        ]
        self.shown = [env.reset(seed=seed + table) for table, env in enumerate(self.envs)]

    def reset(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """AgileRL calls it before each rollout. The games go on."""
        observations = [each for by_agent, _ in self.shown for each in by_agent.values()]
        masks = [info["action_mask"] for _, infos in self.shown for info in infos.values()]
        return np.array(observations), {"action_mask": np.array(masks)}

    def step(self, actions: np.ndarray) -> tuple[Any, ...]:
        rewards: list[float] = []
        ended: list[bool] = []
        for table, (env, row) in enumerate(
            zip(self.envs, actions.reshape(TABLES, -1), strict=True)
        ):
            observations, paid, _, _, infos = env.step(dict(zip(env.agents, row, strict=True)))
            rewards += paid.values()
            ended += [not env.agents] * PLAYERS
            self.shown[table] = (observations, infos) if env.agents else env.reset()
        stacked, info = self.reset()
        return stacked, np.array(rewards), np.array(ended), np.zeros(len(ended), bool), info


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--against", default="smart", help="in the evaluations")
    add("--iterations", type=int, default=100)
    add("--games", type=int, default=4000, help="for each evaluation")
    add("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    np.random.seed(args.seed)  # AgileRL shuffles with it
    torch.set_num_threads(1)

    seats = Seats(args.seed + 2**32)  # apart from the evaluation's deals
    spaces = seats.envs[0].observation_space("player_0"), seats.envs[0].action_space("player_0")
    ppo = PPO(*spaces, num_envs=TABLES * PLAYERS, learn_step=4096, batch_size=512, lr=1e-3)

    class Player:
        observation = "features"  # what `evaluate` is to show it

        def act(self, observation: np.ndarray, action_mask: np.ndarray) -> np.ndarray:
            return ppo.get_action(observation, action_mask=action_mask)[0]

    match = args.against, "poopyhead", PLAYERS, args.games, args.seed
    print("Untrained:", gopoo_env.evaluate(Player(), *match))
    for _ in range(args.iterations):
        collect_rollouts(ppo, seats)
        ppo.learn()
    print("Trained:", gopoo_env.evaluate(Player(), *match))


if __name__ == "__main__":
    main()
