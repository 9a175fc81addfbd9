"""What `training/train_sb3.py` learns in its five minutes, for baselines/README.md.

python -m baselines.sb3 "" --seed 0                  one row: about 6 minutes of one core
python -m baselines.sb3 -- "--algorithm PPO"         with the script's flags
"""

import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

import typer

from baselines.pages import RESULTS_PAGE, rewrite_row, win_rate
from gopoo_env import evaluate
from gopoo_env.sb3 import NativeVecEnv
from training import train_sb3

GAMES = 10_000
HEADINGS = ["Flags", "Seed", "Steps", "In the env", "`smart`", "`normal`", "Finished, itself"]


class ClockedEnv(NativeVecEnv):
    """Counts the time that SB3 spends in it: the rules, the opponents, the features and masks."""

    seconds = 0.0

    def step(self, actions: Any) -> Any:
        return self._clocked(super().step, actions)

    def env_method(self, *arguments: Any, **keywords: Any) -> Any:
        return self._clocked(super().env_method, *arguments, **keywords)

    def has_attr(self, attr_name: str) -> Any:
        return self._clocked(super().has_attr, attr_name)

    def _clocked(self, method: Any, *arguments: Any, **keywords: Any) -> Any:
        started = time.perf_counter()
        result = method(*arguments, **keywords)
        self.seconds += time.perf_counter() - started
        return result


def trained(flags: list[str], out: Path) -> Any:
    with mock.patch("gopoo_env.sb3.vec_env.NativeVecEnv", ClockedEnv):
        return train_sb3.main([*flags, "--games=2", f"--out={out}"])


def main(flags: str, seed: int = 0, out: Path | None = None) -> None:
    """With `out`, the run is kept there."""
    with tempfile.TemporaryDirectory() as scratch:
        trained([*flags.split(), "--steps=40000", "--self-play=10000"], Path(scratch, "compiles"))
        out = out or Path(scratch, "run")
        model = trained([*flags.split(), f"--seed={seed}"], out)
        agent = next(out.glob("*.safetensors"), model)  # a recurrent model has no such file
        setup = model.env.setup
        smart, normal, itself = (
            evaluate(agent, against, setup.spec.name, setup.num_players, GAMES, seed=1)
            for against in ("smart", "normal", agent)
        )
    row = [f"`{flags}`" if flags else "none", str(seed), f"{model.num_timesteps / 1e6:.1f} M"]
    row += [
        f"{model.env.seconds / (60 * train_sb3.MINUTES):.0%}",
        win_rate(smart),
        win_rate(normal),
    ]
    rewrite_row(RESULTS_PAGE, "sb3", HEADINGS, [*row, f"{1 - itself.truncated / GAMES:.2%}"], key=2)


if __name__ == "__main__":
    typer.run(main)
