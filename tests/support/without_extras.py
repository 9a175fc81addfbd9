"""Run by CI in a bare install, outside the checkout: the main job works, and extras say so."""

import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import gopoo_env


def main():
    package = Path(gopoo_env.__file__).parent
    assert package.is_relative_to(sys.prefix), package
    assert (package / "py.typed").exists()
    for unwanted in ("torch", "PIL", "fastapi", "baselines", "training", "tests"):
        assert importlib.util.find_spec(unwanted) is None, unwanted

    assert "eval" in subprocess.check_output(["gopoo", "--help"], text=True)
    for game in ("gopoo", "poopyhead"):
        command = f"gopoo eval expert --against easy --game {game} --games 200 --json"
        report = json.loads(subprocess.check_output(command.split()))
        assert report["games"] == 200 and report["win_rate"] > 0.6, report

    env = gopoo_env.gopoo_v0.env(render_mode="ansi")
    env.reset(seed=0)
    assert "draw" in env.render()
    for extra, feature in {
        "train": lambda: gopoo_env.sb3.make_vec_env,
        "render": lambda: gopoo_env.gopoo_v0.env(render_mode="rgb_array"),
    }.items():
        try:
            feature()
        except ImportError as error:
            assert f'pip install ".[{extra}]"' in str(error), error
        else:
            sys.exit(f"a feature of [{extra}] ran without it")


if __name__ == "__main__":
    main()
