"""Trains a best response to a frozen agent, and measures a run's agent."""

import dataclasses
import warnings
from typing import Any

from gopoo_env._files import PathLike
from gopoo_env.agents.files import file_meant_by, weights_in
from gopoo_env.agents.networks.weights import GRU, MLP
from gopoo_env.agents.spec import AgentLike, load, network_from
from gopoo_env.arena.evaluation import evaluate
from gopoo_env.arena.results import Report
from gopoo_env.training.runs.loop import OnProgress
from gopoo_env.training.runs.run import train
from gopoo_env.training.settings import PAST, SELF, Settings

# The response starts out strong, so it needs gentler steps than a blank network.
FINE_TUNING: dict[str, Any] = {"learning_rate": 1e-3, "entropy": 0.01, "weight_decay": 0.02}
NETWORK_SETTINGS = ("start_from", "hidden", "network", "features", "frame")


def exploit(
    agent: AgentLike,
    out: PathLike,
    games: int = 20_000,
    on_progress: OnProgress | None = None,
    **settings: Any,
) -> Report:
    """Trains a best response to a frozen agent, and measures it against that agent.

    Its lead over par is a lower bound on the agent's exploitability. Training starts from the
    expert, where the options allow it and you set nothing about the network.

    Args:
        agent: The agent to exploit.
        out: A new or empty folder for the run.
        games: The number of fresh games on which the response is measured.
        on_progress: As in `train`.
        **settings: Training settings, such as `game` and `minutes`.

    Returns:
        The response's report. If training made the starting network worse, it is that network's
        report.

    Raises:
        ValueError: If `settings` has `league`, `against` or several numbers of players, or the
            agent is "self" or "past", and as in `train`.
    """
    if isinstance(agent, str) and agent.strip().lower() in (SELF, PAST):
        raise ValueError(f"{agent!r} is no frozen agent; name a bot or a file")
    if fixed := settings.keys() & {"league", "against"}:
        raise ValueError(f"exploit sets {', '.join(sorted(fixed))} itself")
    settings |= {"league": {agent: 1.0}, "against": agent}
    chosen = Settings(**settings)
    if len(chosen.player_counts) > 1:
        raise ValueError("a best response is for one number of players")
    is_free = not settings.keys() & {*NETWORK_SETTINGS}
    if is_free and _expert_can_play(chosen):
        settings["start_from"] = "expert"
    elif is_free:
        message = "the expert cannot play under these options, so the response starts from nothing"
        warnings.warn(message, stacklevel=2)
    chosen = Settings(**(FINE_TUNING if settings.get("start_from") else {}) | settings)
    response = run_agent(train(chosen, out, on_progress), chosen)
    if chosen.start_from:
        # The choice is made on other deals than the report's, to avoid selection bias.
        trial = dataclasses.replace(chosen, seed=chosen.seed ^ 1)
        candidates = response, run_agent(chosen.start_from, chosen)
        response = max(candidates, key=lambda c: final_report(c, trial, games // 4 + 1).win_rate)
    return final_report(response, chosen, games)


def run_agent(path: PathLike, settings: Settings) -> AgentLike:
    """What to give `evaluate` for an agent of this run. A user's network needs its class."""
    if settings.network in (MLP, GRU):
        return path
    if isinstance(settings.network, str):
        return f"{settings.network}@{path}"
    file = file_meant_by(str(path)) or str(path)
    return network_from(
        str(path), weights_in(file, settings.setup()), settings.setup(), None, settings.network
    )


def final_report(
    agent: AgentLike, settings: Settings, games: int, players: int | None = None
) -> Report:
    """Evaluates the agent on deals that training never saw."""
    players = players or settings.player_counts[0]
    return evaluate(
        agent, settings.against, settings.game, players, games, settings.seed, settings.options
    )


def _expert_can_play(settings: Settings) -> bool:
    """Starting from the expert gives a tighter bound, where it can play under the options."""
    setup = settings.setup()
    try:
        load("expert", setup)
    except ValueError:
        return False
    return setup.is_full
