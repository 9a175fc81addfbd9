"""Poopyhead, version 0. `docs/poopyhead.md` has its rules, options, observation and actions.

>>> table = parallel_env(num_players=3)
>>> observations, infos = table.reset(seed=0)
>>> int(decode(observations["player_0"]["observation"])["hand"].sum())
12
"""

from gopoo_env.envs.doors import Doors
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

_doors = Doors(Game)
env, raw_env, batch_env, decode = _doors.env, _doors.raw_env, _doors.batch_env, _doors.decode
parallel_env = _doors.parallel_env
action_name, parse_action = Game.spec.action_name, Game.spec.parse_action
