"""Turns anything that names an agent into one."""

import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gopoo_env._checks import brief
from gopoo_env._imports import imported, is_reference
from gopoo_env.agents.bots import Bot
from gopoo_env.agents.foreign import ForeignAgent, keeps_state, name_of, reads_views
from gopoo_env.agents.names import SEARCH
from gopoo_env.agents.networks.expert import EXPERTS, Expert
from gopoo_env.agents.networks.mlp import Network
from gopoo_env.agents.policy import Sampler
from gopoo_env.agents.search.perfect import Perfect
from gopoo_env.agents.search.planner import DEFAULT_BUDGET, Search
from gopoo_env.agents.trained import load_trained, split_class
from gopoo_env.engine.record import LEVELS
from gopoo_env.games import set_up
from gopoo_env.games.setup import Setup
from gopoo_env.sb3.archive import read_sb3_zip
from gopoo_env.sb3.model import is_sb3_model, live_agent

NAMES = (*LEVELS, "expert", "search", "perfect")
SUFFIXES = (".safetensors", ".zip")
ACCEPTED = (
    f"an agent is one of {', '.join(NAMES)}; the path of a .safetensors or an SB3 .zip; "
    "an SB3 model; module:attribute; "
    "an object with act, with start and choose, or with initial_state and step; "
    "or a function (observation, action_mask) -> action"
)


def load_agent(
    agent: Any, game: str = "gopoo", seed: int | None = None, options: Any = None
) -> Any:
    """The agent that `agent` names or is, for a game under these options.

    `seed` drives its `act`. Seated in an env or an evaluation, it uses its seat's stream instead.

    >>> from gopoo_env import gopoo_v0
    >>> game = gopoo_v0.Game(seed=0)
    >>> load_agent("smart", game="gopoo", seed=0).act(*game.observe(0)) in game.legal_actions(0)
    True
    """
    return agent_for(agent, set_up(game, **checked_options(options)), seed)


def checked_options(options: Any) -> dict[str, Any]:
    if options is not None and not isinstance(options, Mapping):
        raise TypeError(f"options must be a dict of the game's options, not {brief(options)}")
    return dict(options or {})


def load_opponents(opponents: Any, setup: Setup) -> list[Any]:
    """An agent for each other seat, clockwise, from one agent or a list of them."""
    wanted = setup.num_players - 1
    if not isinstance(opponents, list | tuple):
        return [agent_for(opponents, setup)] * wanted
    if len(opponents) != wanted:
        raise ValueError(
            f"with {setup.num_players} players give one opponent, or a list of {wanted}, "
            f"not {len(opponents)}"
        )
    return [agent_for(opponent, setup) for opponent in opponents]


def agent_for(agent: Any, setup: Setup, seed: int | None = None) -> Any:
    """A `Policy`, a `ForeignAgent`, or an agent that reads views or keeps a state."""
    if isinstance(agent, str | os.PathLike):
        return _from_text(os.fspath(agent), setup, seed)
    return _from_object(agent, setup, name_of(agent), seed)


def _from_text(text: str, setup: Setup, seed: int | None) -> Any:
    name = text.strip().lower()
    if name in setup.spec.bots:
        return Bot(name, setup, seed)
    if name in EXPERTS:
        return Expert(name, setup, seed)
    if name == "perfect":
        return Perfect(name, setup, seed)
    if search := SEARCH.fullmatch(name):
        version, budget = search.groups()
        planner = Search(int(budget or DEFAULT_BUDGET), int(version or 1))
        planner.prepare(setup.fully_observed())
        return planner
    if split_class(text)[0]:
        return load_trained(text, setup, seed)
    if path := agent_file(text):
        suffix = Path(path.strip()).suffix.lower()
        if suffix == ".zip" or (suffix != ".safetensors" and zipfile.is_zipfile(path)):
            return Network(path, read_sb3_zip(path, setup), setup, seed)
        return load_trained(path, setup, seed)
    if is_reference(text):
        return _from_object(_made(text.strip()), setup, text.strip(), seed)
    raise ValueError(f"unknown agent {brief(text)}: {ACCEPTED}")


def agent_file(text: str) -> str | None:
    """The file that `text` means, if any. As in SB3, the suffix may be left out."""
    if Path(text.strip()).suffix.lower() in SUFFIXES:
        return text
    found = [text + end for end in ("", *SUFFIXES) if os.path.isfile(text + end)]
    if len(found) > 1:
        raise ValueError(f"{text} could mean {' or '.join(found)}: give the whole name")
    return found[0] if found else None


def _made(reference: str) -> Any:
    found = imported(reference, "agent")
    try:
        return found() if isinstance(found, type) else found
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise ValueError(f"cannot load the agent {reference}: {cause}") from error


def _from_object(agent: Any, setup: Setup, name: str, seed: int | None) -> Any:
    if isinstance(agent, type):
        raise TypeError(f"{name} is a class: pass an instance, {name}()")
    if is_sb3_model(agent):
        return live_agent(agent, setup, name, seed)
    if isinstance(agent, Sampler | ForeignAgent) and agent.setup.spec is not setup.spec:
        raise ValueError(f"agent {name!r} plays {agent.setup.spec.title}, not {setup.spec.title}")
    if isinstance(agent, Sampler):
        return agent.under(setup)
    if isinstance(agent, ForeignAgent) or reads_views(agent) or keeps_state(agent):
        return agent
    from_openspiel = hasattr(agent, "action_probabilities") or hasattr(agent, "step_with_policy")
    if from_openspiel and not hasattr(agent, "act"):  # callable, but not as our functions are
        raise TypeError(
            f"{name} is an OpenSpiel policy or bot: pass gopoo_env.openspiel.as_agent({name})"
        )
    if callable(getattr(agent, "act", agent)):
        return ForeignAgent(agent, setup, name)
    raise TypeError(f"{brief(agent)} is no agent: {ACCEPTED}")
