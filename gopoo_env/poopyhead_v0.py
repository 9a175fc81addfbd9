"""Poopyhead, version 0. `docs/poopyhead.md` has its rules, options, observation and actions.

>>> game = parallel_env(num_players=3)
>>> observations, infos = game.reset(seed=0)
>>> int(decode(observations["player_0"]["observation"])["hand"].sum())
12
"""

from gopoo_env.envs.constructors import Constructors
from gopoo_env.games.poopyhead import Game

__all__ = [
    "Game",
    "action_name",
    "batch_env",
    "decode",
    "env",
    "parallel_env",
    "parse_action",
    "raw_env",
]

_make = Constructors(Game)
env, raw_env, batch_env, decode = (
    _make.env,
    _make.raw_env,
    _make.batch_env,
    _make.decode,
)
parallel_env = _make.parallel_env
action_name, parse_action = Game.spec.action_name, Game.spec.parse_action
