"""Trains a Stable-Baselines3 agent that beats `smart`, in five minutes on one core.

    python training/train_sb3.py --out runs/sb3
    gopoo eval runs/sb3/model.zip --against smart
    tensorboard --logdir runs/sb3

It learns from the features, against a pool of the bots and its own snapshots. It saves SB3's
`model.zip`, and the same network as `agent.safetensors`, which runs without PyTorch.
"""

import argparse
import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import ConstantSchedule

import gopoo_env
from gopoo_env.sb3 import SelfPlayCallback, WinRateCallback, make_vec_env, save_agent, save_model

MINUTES = 5
POOL = {"smart": 0.8, "normal": 0.15, "easy": 0.05}
# Poopyhead pays for each round: a match of five is mostly luck, and would hide what a move did.
GAMES = {"gopoo": ("GoPoo-v0", "win"), "poopyhead": ("Poopyhead-v0", "score")}
NETWORK = {"activation_fn": torch.nn.ReLU, "optimizer_kwargs": {"fused": True, "eps": 1e-5}}
FOR_PPO = {
    "n_steps": 32,
    "batch_size": 1024,
    "n_epochs": 3,
    "learning_rate": 3e-3,
    "gae_lambda": 0.9,
    "ent_coef": 0.02,
}
# In Poopyhead a move changes the odds so little that fresh games are worth more than reuse.
FOR_POOPYHEAD = {"n_epochs": 1, "learning_rate": 4e-3, "gae_lambda": 0.8, "ent_coef": 0.008}
FOR_DQN = {"batch_size": 512, "train_freq": 1, "gradient_steps": 2, "learning_rate": 1e-3}
ALGORITHMS: dict[str, tuple[Any, str, dict[str, Any]]] = {
    "MaskablePPO": (MaskablePPO, "MlpPolicy", FOR_PPO),
    "PPO": (PPO, "MlpPolicy", FOR_PPO),
    "RecurrentPPO": (RecurrentPPO, "MlpLstmPolicy", FOR_PPO),
    "DQN": (DQN, "MlpPolicy", FOR_DQN),
}


class Anneal(BaseCallback):
    """Lowers the step size and the exploration as the time or the steps run out, and then stops."""

    def __init__(self, minutes: float, steps: int | None) -> None:
        super().__init__()
        self.seconds, self.steps = 60 * minutes, steps

    def _on_training_start(self) -> None:
        self.started, self.entropy = time.monotonic(), getattr(self.model, "ent_coef", 0)

    def _on_step(self) -> bool:
        model: Any = self.model
        elapsed = time.monotonic() - self.started
        left = 1 - (self.num_timesteps / self.steps if self.steps else elapsed / self.seconds)
        model.lr_schedule = ConstantSchedule(model.learning_rate * max(left, 0.03))
        if isinstance(model, DQN):
            model.exploration_schedule = ConstantSchedule(max(0.02, 1 - 10 * (1 - left)))
        else:
            model.ent_coef = self.entropy * left
        return left > 0


def train(args: argparse.Namespace) -> Any:
    env_id, reward = GAMES[args.game]
    against = args.against[0] if len(args.against or ()) == 1 else args.against
    env = make_vec_env(
        env_id,
        n_envs=args.envs,
        num_players=args.players,
        observation="features",
        opponents=against or POOL,
        illegal_action="replace",  # for the algorithms that know no masks
        **{"reward": reward} | args.options,
    )
    torch.set_num_threads(1)  # the network is too small to gain from more
    torch.distributions.Distribution.set_default_validate_args(False)  # the checks are slow
    algorithm, policy, settings = ALGORITHMS[args.algorithm]
    if args.game == "poopyhead" and algorithm is not DQN:
        settings = settings | FOR_POOPYHEAD
    model = algorithm(
        policy,
        env,
        **settings,
        gamma=0.999,
        policy_kwargs=NETWORK | ({"lstm_hidden_size": 64} if "Lstm" in policy else {}),
        seed=args.seed,
        device="cpu",
        tensorboard_log=str(args.out / "tensorboard"),
    )
    # Env i plays seed + i, so neighbouring seeds would share most of their deals.
    env.seed(args.seed << 32)  # after the model, which gives the env its own seed

    measured = {" ".join(args.against or ["smart"]): against or "smart"}
    callbacks = [Anneal(args.minutes, args.steps), WinRateCallback(measured, every=1_000_000)]
    if args.self_play:
        callbacks.append(SelfPlayCallback(share=0.1, every=args.self_play))
    try:
        model.learn(10**12, callback=callbacks, log_interval=None)
    except KeyboardInterrupt:
        print("Stopped early; saving what it has learned.")
    agent = model  # only SB3 can run a recurrent model
    if policy == "MlpPolicy":
        save_model(model, args.out / "model.zip")
        save_agent(model, agent := args.out / "agent.safetensors")
    else:
        model.save(args.out / "model.zip")
    match = args.game, args.players, args.games, args.seed, args.options
    print(gopoo_env.evaluate(agent, against or "smart", *match))
    return model


def main(arguments: Sequence[str] | None = None) -> Any:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--game", choices=GAMES, default="gopoo")
    add("--players", type=int, default=2)
    add("--algorithm", choices=ALGORITHMS, default="MaskablePPO")
    add("--against", nargs="+", help="in place of the pool: one agent, or one for each other seat")
    add("--options", type=json.loads, default={}, help="""game options: '{"reward": "score"}'""")
    add("--self-play", type=int, nargs="?", const=100_000, default=100_000, metavar="STEPS",
        help="between snapshots; 0 for no self-play")  # fmt: skip
    length = parser.add_mutually_exclusive_group().add_argument
    length("--minutes", type=float, default=MINUTES)
    length("--steps", type=int, help="unlike a time, this gives the same model again")
    add("--envs", type=int, default=512)
    add("--games", type=int, default=10_000, help="for the final evaluation")
    add("--seed", type=int, default=0)
    add("--out", type=Path, default=Path("runs/sb3"), help="a new folder")
    args = parser.parse_args(arguments)
    try:
        if args.out.exists() and any(args.out.iterdir()):
            raise ValueError(f"{args.out} is in use: choose a new folder with --out")
        if not all(n is None or n > 0 for n in (args.minutes, args.steps, args.games)):
            raise ValueError("--minutes, --steps and --games must be above 0")
        if not 0 <= args.seed < 2**31:
            raise ValueError("--seed must be from 0 to 2**31-1")
        return train(args)
    except (ValueError, TypeError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
