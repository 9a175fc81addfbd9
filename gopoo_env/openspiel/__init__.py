"""Both games in OpenSpiel. Importing this registers `python_gopoo` and `python_poopyhead`.

`docs/openspiel.md` shows how to use them, and how agents pass between the two libraries.
"""

from gopoo_env._extras import needs_extra

with needs_extra("openspiel", "gopoo_env.openspiel"):
    from gopoo_env.openspiel.agents import as_agent, as_bot, as_policy
    from gopoo_env.openspiel.game import register_games
    from gopoo_env.openspiel.turn_based import resample_from_infostate

__all__ = ["as_agent", "as_bot", "as_policy", "resample_from_infostate"]

register_games()
