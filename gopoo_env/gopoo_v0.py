"""Go Poo!, version 0. `docs/gopoo.md` has its rules, options, observation and actions.

>>> game = env(num_players=3)
>>> game.reset(seed=0)
>>> int(decode(game.observe("player_0")["observation"])["toilet"])
48
"""

from gopoo_env.envs.constructors import Constructors
from gopoo_env.games.gopoo import Game

__all__ = ["Game", "action_name", "batch_env", "decode", "env", "parse_action", "raw_env"]

_make = Constructors(Game)
env, raw_env, batch_env, decode = (
    _make.env,
    _make.raw_env,
    _make.batch_env,
    _make.decode,
)
action_name, parse_action = Game.spec.action_name, Game.spec.parse_action
