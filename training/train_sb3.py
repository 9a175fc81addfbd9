"""Trains MaskablePPO against chosen opponents, or against its own snapshots.

    python training/train_sb3.py --against easy --out runs/sb3
    gopoo eval runs/sb3/model.zip --against easy
    tensorboard --logdir runs/sb3

It saves SB3's `model.zip`, and the same network as `agent.safetensors`, which runs without PyTorch.
"""

import argparse
import json
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.callbacks import BaseCallback

import gopoo_env
from gopoo_env.sb3 import make_vec_env, save_agent, save_model

ENV_IDS = {"gopoo": "GoPoo-v0", "poopyhead": "Poopyhead-v0"}
EVALUATIONS = 6
TUNED: dict[str, Any] = {
    "n_steps": 64,
    "batch_size": 2048,
    "n_epochs": 4,
    "learning_rate": 1e-3,
    "gamma": 0.999,
    "ent_coef": 0.01,
}


class SelfPlay(BaseCallback):
    """Every so often saves a snapshot, and seats one of them, or the first opponents again."""

    def __init__(self, first: Any, folder: Path, every: int, seed: int) -> None:
        super().__init__()
        self.folder, self.every = folder, every
        self.pool = [first]
        self.chance = random.Random(seed)

    def _on_rollout_start(self) -> None:
        if self.num_timesteps >= self.every * len(self.pool):
            snapshot = self.folder / f"{self.num_timesteps}.safetensors"
            save_agent(self.model, snapshot)
            self.pool.append(snapshot)
            self.training_env.env_method("swap_opponents", self.chance.choice(self.pool))

    def _on_step(self) -> bool:
        return True


def train(args: argparse.Namespace) -> None:
    opponents = args.against if len(args.against) > 1 else args.against[0]
    table = {"num_players": args.players, "opponents": opponents, **args.options}
    # Table i plays seed + i, so neighbouring seeds would share most of their deals.
    first_seed = args.seed << 33
    env = make_vec_env(ENV_IDS[args.game], n_envs=args.envs, **table)
    eval_env = make_vec_env(ENV_IDS[args.game], n_envs=100, seed=first_seed + 2**32, **table)

    torch.set_num_threads(1)  # the network is too small to gain from more
    model = MaskablePPO(
        "MlpPolicy",
        env,
        **TUNED | {"batch_size": min(TUNED["batch_size"], TUNED["n_steps"] * args.envs)},
        seed=args.seed,
        device="cpu",
        tensorboard_log=str(args.out / "tensorboard"),
    )
    env.seed(first_seed)  # after the model, which gives the env its own seed
    every = max(1, args.steps // args.envs // EVALUATIONS)
    callbacks: list[BaseCallback] = [
        MaskableEvalCallback(eval_env, n_eval_episodes=200, eval_freq=every, deterministic=False)
    ]
    if args.self_play:
        snapshots = args.out / "snapshots"
        callbacks.append(SelfPlay(opponents, snapshots, args.self_play, args.seed))
    try:
        model.learn(args.steps, callback=callbacks, progress_bar=True)
    except KeyboardInterrupt:
        print("Stopped early; saving what it has learned.")
    save_model(model, args.out / "model.zip")
    save_agent(model, args.out / "agent.safetensors")
    game = args.game, args.players, args.games, args.seed, args.options
    print(gopoo_env.evaluate(args.out / "model.zip", opponents, *game))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--game", choices=ENV_IDS, default="gopoo")
    add("--players", type=int, default=2)
    add("--against", nargs="+", default=["easy"], help="one agent, or one for each other seat")
    add("--options", type=json.loads, default={}, help="""game options: '{"reward": "score"}'""")
    add(
        "--self-play", type=int, nargs="?", const=500_000, metavar="STEPS", help="between snapshots"
    )
    add("--steps", type=int, default=1_500_000)
    add("--envs", type=int, default=256)
    add("--games", type=int, default=10_000, help="for the final evaluation")
    add("--seed", type=int, default=0)
    add("--out", type=Path, default=Path("runs/sb3"), help="a new folder")
    args = parser.parse_args(arguments)
    try:
        if args.out.exists() and any(args.out.iterdir()):
            raise ValueError(f"{args.out} is in use: choose a new folder with --out")
        if min(args.steps, args.games, args.self_play or 1) < 1:
            raise ValueError("--steps, --games and --self-play must be at least 1")
        if not 0 <= args.seed < 2**31:
            raise ValueError("--seed must be from 0 to 2**31-1")
        train(args)
    except (ValueError, TypeError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
