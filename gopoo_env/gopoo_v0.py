"""Go Poo!, version 0. `docs/gopoo.md` has its rules, options, observation and actions.

>>> table = env(num_players=3)
>>> table.reset(seed=0)
>>> int(decode(table.observe("player_0")["observation"])["toilet"])
48
"""

from gopoo_env.envs.doors import Doors
from gopoo_env.games.gopoo import Game

__all__ = ["Game", "action_name", "batch_env", "decode", "env", "parse_action", "raw_env"]

_doors = Doors(Game)
env, raw_env, batch_env, decode = _doors.env, _doors.raw_env, _doors.batch_env, _doors.decode
action_name, parse_action = Game.spec.action_name, Game.spec.parse_action
