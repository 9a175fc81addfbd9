"""Trains a best response to a frozen agent."""

import dataclasses
from typing import Any

from gopoo_env._files import PathLike
from gopoo_env.agents.expert import shipped_weights
from gopoo_env.agents.network import Network
from gopoo_env.arena.evaluation import Report, evaluate
from gopoo_env.training.league import PAST, SELF
from gopoo_env.training.run import OnProgress, train
from gopoo_env.training.settings import Settings

# The response starts out strong, so it needs gentler steps than a blank network.
FINE_TUNING = {"learning_rate": 5e-4, "entropy": 0.01}


def exploit(
    agent: str,
    out: PathLike,
    games: int = 20_000,
    on_progress: OnProgress | None = None,
    **settings: Any,
) -> Report:
    """What a network trained against `agent` alone wins from a table of it, in fresh games.

    A longer search could find a better response, so this is a lower bound on exploitability.
    If training only made the starting network worse, the report is of that one instead.
    """
    if agent in (SELF, PAST):
        raise ValueError(f"{agent!r} is no frozen agent; name a bot or a file")
    chosen = Settings(**settings, league={agent: 1.0}, against=agent)
    chosen = Settings(**chosen.to_dict() | _head_start(chosen) | settings)
    response: PathLike = train(chosen, out, on_progress)
    if chosen.start_from:
        # The choice is made on other deals than the report's, or it would flatter the winner.
        trial = dataclasses.replace(chosen, seed=chosen.seed ^ 1)
        candidates = response, chosen.start_from
        response = max(candidates, key=lambda c: final_report(c, trial, games // 4 + 1).win_rate)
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
