"""Trains a best response to a frozen agent."""

from typing import Any

from gopoo_env._files import PathLike
from gopoo_env.agents.expert import shipped_weights
from gopoo_env.agents.network import Network
from gopoo_env.arena.evaluation import Report, evaluate
from gopoo_env.training.league import PAST, SELF
from gopoo_env.training.run import OnProgress, train
from gopoo_env.training.settings import Settings

# The response starts out strong, so it needs gentler steps than a blank network.
FINE_TUNING = {"learning_rate": 1e-3, "entropy": 0.02}


def exploit(
    agent: str,
    out: PathLike,
    games: int = 20_000,
    on_progress: OnProgress | None = None,
    **settings: Any,
) -> Report:
    """What a network trained against `agent` alone wins from a table of it, in fresh games.

    A longer search could find a better response, so this is a lower bound on exploitability.
    """
    if agent in (SELF, PAST):
        raise ValueError(f"{agent!r} is no frozen agent; name a bot or a file")
    chosen = Settings(**settings, league={agent: 1.0}, against=agent)
    chosen = Settings(**chosen.to_dict() | _head_start(chosen) | settings)
    response = train(chosen, out, on_progress)
    return final_report(response, chosen, games)


def final_report(agent: PathLike, settings: Settings, games: int) -> Report:
    """On deals that training never saw."""
    game, players, seed = settings.game, settings.players, settings.seed
    return evaluate(agent, settings.against, game, players, games, seed, settings.options)


def _head_start(settings: Settings) -> dict[str, Any]:
    """Starting from the expert gives a tighter bound, where it can play under the options."""
    weights = shipped_weights("expert", settings.game, settings.players)
    try:
        Network("expert", weights, settings.setup())
    except ValueError:
        return {}
    layers = sorted(name for name in weights.tensors if name.startswith("trunk") and "bias" in name)
    hidden = tuple(len(weights.tensors[name]) for name in layers)
    return {"start_from": "expert", "hidden": hidden} | FINE_TUNING
