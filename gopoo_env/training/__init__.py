"""The self-play trainer behind `gopoo train`.

Read `settings`, `model`, `league`, `rollout`, `ppo` and `run`, in that order.
"""

from gopoo_env._extras import needs_extra

with needs_extra("train", "Training"):
    from gopoo_env.training.best_response import exploit
    from gopoo_env.training.run import resume, train
    from gopoo_env.training.settings import Settings

__all__ = ["Settings", "exploit", "resume", "train"]
