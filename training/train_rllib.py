"""Self-play with RLlib's PPO: one masked network plays every seat.

    pip install ".[rllib]"      # in an environment of its own, as RLlib pins an older gymnasium
    python training/train_rllib.py --game poopyhead

It saves an agent that `gopoo eval` takes, and reports how it does before and after training.
"""

import argparse
from pathlib import Path
from typing import Any

from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec

import gopoo_env
from gopoo_env.rllib import MaskedModule, MultiAgentTable, connected, save_agent

POLICY = "shared"
BATCH = 4_000
SEED_SPACING = 4096


def configure(env_config: dict[str, Any], runners: int, seed: int) -> PPOConfig:
    return (
        PPOConfig()
        # RLlib's check plays an action without the mask, which forfeits a game and warns.
        .environment(MultiAgentTable, env_config=env_config, disable_env_checking=True)
        .env_runners(num_env_runners=runners, num_envs_per_env_runner=16)
        .multi_agent(policies={POLICY}, policy_mapping_fn=lambda agent, episode, **_: POLICY)
        .rl_module(
            rl_module_spec=RLModuleSpec(MaskedModule, model_config={"hidden": (128, 128)}),
        )
        .training(
            train_batch_size_per_learner=BATCH,
            minibatch_size=500,
            num_epochs=4,
            lr=1e-3,
            gamma=0.98,
            lambda_=0.9,
            entropy_coeff=0.01,
            vf_loss_coeff=0.1,
            use_kl_loss=False,
            grad_clip=0.5,
        )
        # Env i plays seed + i, so neighbouring seeds would share most of their deals.
        .debugging(seed=seed * SEED_SPACING % (2**31 - 1), log_level="ERROR")
    )


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", choices=["gopoo", "poopyhead"], default="gopoo")
    parser.add_argument("--players", type=int, choices=[2, 3, 4], default=2)
    parser.add_argument("--steps", type=int, default=100_000, help="of the environment")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runners", type=int, default=0, help="Ray actors that play; 0: none")
    parser.add_argument("--ray", default="local", help="local, auto or HOST:PORT")
    parser.add_argument("--against", default="smart", help="the opponent in the evaluations")
    parser.add_argument("--games", type=int, default=4_000, help="in each evaluation")
    parser.add_argument("--out", type=Path, help="default: runs/rllib-GAME-PLAYERS.safetensors")
    given = parser.parse_args(arguments)
    if given.steps < 1 or given.runners < 0 or not 0 <= given.seed < 2**31:
        parser.error("--steps must be 1 or more, --runners 0 or more, and --seed from 0 to 2**31-1")
    given.out = given.out or Path(f"runs/rllib-{given.game}-{given.players}.safetensors")
    if given.out.suffix != ".safetensors" or given.out.exists():
        parser.error(f"--out must be a new .safetensors file, not {given.out}")
    return given


def main(arguments: list[str] | None = None) -> Any:
    given = parse(arguments)
    # RLlib plays too few games a minute to learn from wins alone, so it is paid the points.
    env_config = {"game": given.game, "num_players": given.players, "reward": "score"}
    env_config["observation"] = "features"

    def save_and_evaluate(algorithm: Any, when: str) -> Any:
        save_agent(algorithm.get_module(POLICY), given.out, env_config)
        report = gopoo_env.evaluate(
            given.out, given.against, game=given.game, num_players=given.players, games=given.games
        )
        low, high = report.win_rate_ci
        print(
            f"{when}: wins {report.win_rate:.1%} ({low:.1%} to {high:.1%}) of {report.games:,} "
            f"games against {given.against}; par is {report.par:.1%}"
        )
        return report

    with connected(given.ray):
        algorithm: Any = configure(env_config, given.runners, given.seed).build_algo()
        try:
            save_and_evaluate(algorithm, "before")
            steps = 0
            while steps < given.steps:
                played = algorithm.train()["env_runners"]
                steps = int(played["num_env_steps_sampled_lifetime"])
                save_agent(algorithm.get_module(POLICY), given.out, env_config)
                length = played.get("episode_len_mean", float("nan"))
                print(f"{steps:>9,} steps, {length:.0f} a game", flush=True)
            return save_and_evaluate(algorithm, "after")
        finally:
            algorithm.stop()


if __name__ == "__main__":
    print(f"saved {main().agent}")
