"""Compiles a game's common kernels, so that test processes do not each do so at the same time.

python -m tests.support.warm_up GAME
"""

import sys

import gopoo_env
from tests.support.stateful_agents import Checksum

if __name__ == "__main__":
    game = sys.argv[1]
    module = getattr(gopoo_env, f"{game}_v0")
    gopoo_env.evaluate("search@4", "smart", game, games=2, options={"max_cycles": 4})
    gopoo_env.evaluate(Checksum(), "smart", game, games=2)
    for events in (False, True):
        batch = module.batch_env(8, events=events)
        batch.reset()
        for level in ("random", "smart"):
            batch.step(batch.bot_actions(level))
