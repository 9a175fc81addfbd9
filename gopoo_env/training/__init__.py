"""The self-play trainer behind `gopoo train`.

Read `settings`, `model`, `league`, `envs`, `rollout`, `ppo` and `trainer`, in that order.
"""

from gopoo_env._extras import needs_extra

with needs_extra("train", "Training"):
    from gopoo_env.training.rewards import Transitions
    from gopoo_env.training.runs.best_response import exploit
    from gopoo_env.training.runs.metrics import read_metrics
    from gopoo_env.training.runs.plots import plot_runs
    from gopoo_env.training.runs.run import repeat, resume, train
    from gopoo_env.training.settings import Settings

__all__ = [
    "Settings",
    "Transitions",
    "exploit",
    "plot_runs",
    "read_metrics",
    "repeat",
    "resume",
    "train",
]
