"""Parses whatever a user hands in as an agent, and loads it.

A new built-in name is added here, a kind of file in `files`, and a form of object in `adapters`.
"""

import hashlib
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from gopoo_env._checks import brief, checked_options
from gopoo_env._imports import already_imported, imported, is_reference, name_of, reference_to
from gopoo_env._user_errors import errors_after
from gopoo_env.agents.adapters import FORMS, Adapter, Function, OnFeatures, adapt, form_of
from gopoo_env.agents.bots import Bot
from gopoo_env.agents.files import file_meant_by, weights_in
from gopoo_env.agents.interface import Agent
from gopoo_env.agents.networks.custom import CustomNetwork
from gopoo_env.agents.networks.expert import EVERY_EXPERT, EXPERTS, Expert
from gopoo_env.agents.networks.gru import Recurrent
from gopoo_env.agents.networks.mlp import Network
from gopoo_env.agents.networks.weights import GRU, MLP, Weights
from gopoo_env.agents.policy import BasePolicy
from gopoo_env.agents.search.perfect import Perfect
from gopoo_env.agents.search.planner import DEFAULT_BUDGET, SEARCHES, Search
from gopoo_env.engine.record import LEVELS
from gopoo_env.games import set_up
from gopoo_env.games.bot_names import permanent_name
from gopoo_env.games.setup import GAME_CLASSES, Setup

# An agent in any of the forms that `docs/agents.md` lists. Pass it to `AgentSpec.parse`.
AgentLike: TypeAlias = object

OUR_MODELS = (Bot, Expert, Network, Recurrent, Perfect, Search)  # and not their subclasses
ACCEPTED = (
    f"an agent is one of {', '.join(LEVELS)}, expert, search, perfect; "
    "the path of a run, a .safetensors or an SB3 .zip; an SB3 model or policy; module:attribute; "
    + "; or ".join(form.description for form in FORMS if form.description)
)


@dataclass(frozen=True, eq=False)
class AgentSpec:
    """Which agent the user means. Parsing reads no weights and imports no code: `load` does."""

    text: str | None = None  # as it was given, unless it is an object
    built_in: str | None = None  # the name of an agent that we ship, which may be an alias
    file: str | None = None
    reference: str | None = None  # module:attribute; with a file, the class of its network
    instance: object = None

    @classmethod
    def parse(cls, agent: AgentLike) -> "AgentSpec":
        if isinstance(agent, AgentSpec):
            return agent
        if not isinstance(agent, str | os.PathLike):
            return cls(instance=agent)
        text = os.fspath(agent)
        if is_built_in(text):  # it wins over a file that happens to have the name
            return cls(text, built_in=text.strip().lower())
        reference, at, path = text.partition("@")
        if at and is_reference(reference) and not os.path.exists(text):
            return cls(text, file=file_meant_by(path) or path, reference=reference)
        if file := file_meant_by(text):
            return cls(text, file=file)
        if is_reference(text):
            return cls(text, reference=text.strip())
        if text.strip().lower().startswith("search-v0"):
            raise ValueError("search-v0 has been removed: use search, which is stronger")
        raise ValueError(f"unknown agent {brief(text)}: {ACCEPTED}")

    def permanent(self, game: str) -> str | None:
        """Text that means this agent from any folder, and in later releases. An object has none."""
        if self.file is None:
            return built_in_name(self.built_in, game) if self.built_in else self.reference
        path = os.path.abspath(self.file)
        return f"{self.reference}@{path}" if self.reference else path

    def load(self, setup: Setup) -> Agent:
        """The agent, ready for the runner, or an error that says why it cannot play `setup`."""
        if isinstance(
            self.instance, Adapter | OnFeatures
        ):  # already loaded; assumed to be for `setup`
            return self.instance
        spec = self.imported()
        model = spec.model(setup)
        agent = adapt(model, setup, self.reference)
        agent.runs_user_code = type(model) not in OUR_MODELS
        if text := spec._identity_text(model, setup.spec.name):
            agent.identity = _hashed(text)
        # A bound method is a new object each time that it is named.
        owner = getattr(self.instance, "__self__", self.instance)
        agent.source = self.permanent(setup.spec.name) or id(owner)
        if not agent.runs_user_code and is_permanent_name(agent.name):
            agent.source = agent.name
        return agent

    def imported(self) -> "AgentSpec":
        """With what `reference` names as its `instance`: an agent, or a network's class."""
        if self.reference is None or self.instance is not None:
            return self
        found = imported(self.reference, "network" if self.file else "agent")
        is_agent_class = isinstance(found, type) and not self.file
        with errors_after(f"cannot load the agent {self.reference}"):
            return replace(self, instance=found() if is_agent_class else found)

    def model(self, setup: Setup, seed: int | None = None) -> object:
        """The agent in the form that users call, with `act`, `choose` or `step`."""
        if self.built_in:
            return _built_in(str(self.permanent(setup.spec.name)), setup, seed)
        instance = self.imported().instance
        if self.file:
            name, weights = str(self.text) if instance else self.file, weights_in(self.file, setup)
            return network_from(name, weights, setup, seed, instance)
        return _checked(instance, self.reference or name_of(instance), setup, seed)

    def _identity_text(self, model: object, game: str) -> str | None:
        """Text that changes whenever its play may. Python code must declare its own `identity`."""
        if self.built_in:
            return self.permanent(game)
        weights = ""
        if self.file and isinstance(model, Network | Recurrent):
            weights = model.weights.checksum()
            if type(model) in OUR_MODELS:
                return weights
        declared = getattr(self.instance, "identity", None)
        is_declared = isinstance(declared, str)
        return f"{reference_to(self.instance)} {declared} {weights}" if is_declared else None


def load_agent(
    agent: AgentLike, game: str = "gopoo", seed: int | None = None, options: object = None
) -> Any:
    """Loads an agent, so that you can call it yourself.

    Environments, evaluations and commands load their own agents, and do not need this.

    Args:
        agent: A name such as "smart", a path, `module:attribute`, or an object. `docs/agents.md`
            lists the forms.
        game: "gopoo" or "poopyhead".
        seed: The seed from which the agent samples when you call it. In an environment or an
            evaluation, it samples from its seat's random stream instead.
        options: A dict of the game's options. An observation does not show `rounds` or `deck`, so
            give them here if they are not the defaults.

    Returns:
        An object with the methods of its kind. A bot or a feed-forward network is a `Policy`, and a
        recurrent network is a `StatefulPolicy`. `search` has `start` and `choose`. A function
        becomes an object with `act`.

    Raises:
        ValueError: If the agent is unknown, its file or module cannot be loaded, or it cannot play
            this game under these options.
        TypeError: If the object is not an agent.

    Example:
        >>> from gopoo_env import gopoo_v0
        >>> game = gopoo_v0.Game(seed=0)
        >>> load_agent("smart", game="gopoo", seed=0).act(*game.observe(0)) in game.legal_actions(0)
        True
    """
    return AgentSpec.parse(agent).model(set_up(game, **checked_options(options)), seed)


def load(agent: AgentLike, setup: Setup) -> Agent:
    return AgentSpec.parse(agent).load(setup)


def parse_opponents(opponents: AgentLike, setup: Setup) -> list[AgentSpec]:
    """One for each other seat, clockwise, from one agent or a list of them."""
    wanted = setup.num_players - 1
    if not isinstance(opponents, list | tuple):
        return [AgentSpec.parse(opponents)] * wanted
    if len(opponents) != wanted:
        raise ValueError(
            f"with {setup.num_players} players give one opponent, or a list of {wanted}, "
            f"not {len(opponents)}"
        )
    return [AgentSpec.parse(opponent) for opponent in opponents]


def load_all(specs: Sequence[AgentSpec], setup: Setup) -> list[Agent]:
    """A spec or an object that comes twice is loaded once."""
    keys = [id(spec if spec.text else spec.instance) for spec in specs]
    loaded = {key: spec.load(setup) for key, spec in dict(zip(keys, specs, strict=True)).items()}
    return [loaded[key] for key in keys]


def built_in_name(text: str, game: str) -> str | None:
    """The permanent name of the shipped agent that `text` names in that game, if it names one."""
    name, at, budget = text.strip().lower().partition("@")
    if name in ("expert", "search"):
        name = EXPERTS[game][-1].replace("expert", name)
    name = permanent_name(name)
    if at:
        return (
            f"{name}@{budget}" if name in SEARCHES and re.fullmatch(r"\d{1,20}", budget) else None
        )
    bots = [bot for each in GAME_CLASSES.values() for bot in each.spec.bots]
    return name if name in (*bots, *EVERY_EXPERT, *SEARCHES, "perfect") else None


def is_built_in(text: str) -> bool:
    return any(built_in_name(text, game) for game in EXPERTS)


def is_permanent_name(text: str) -> bool:
    """Whether it is a shipped agent's name, and no alias."""
    return any(built_in_name(text, game) == text for game in EXPERTS)


def identity_of_built_in(name: str, game: str) -> str | None:
    permanent = built_in_name(name, game)
    return permanent and _hashed(permanent)


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def network_from(
    name: str, weights: Weights, setup: Setup, seed: int | None = None, network: object = None
) -> Network | Recurrent:
    """Runs these weights. `network` is the user's class, if they were trained in one."""
    if weights.network in (MLP, GRU):
        if network is not None:
            raise ValueError(f"{name} holds our {weights.network} network: give its path alone")
        return (Network if weights.network == MLP else Recurrent)(name, weights, setup, seed)
    network = network or already_imported(str(weights.network))
    if network is None:
        raise ValueError(
            f"{name} holds the weights of the network {brief(weights.network)}, and no file may "
            f"make us import code. If you trust that class, name it too: module:Class@{name}"
        )
    return CustomNetwork(name, weights, setup, seed, network=network)


def _built_in(name: str, setup: Setup, seed: int | None) -> object:
    if name in EVERY_EXPERT:
        return Expert(name, setup, seed)
    if name == "perfect":
        return Perfect(name, setup, seed)
    if name.startswith("search"):
        version, _, budget = name.partition("@")
        search = Search(version, int(budget or DEFAULT_BUDGET))
        search.expert_for(setup.fully_observed())  # it raises if the expert cannot play these
        return search
    if name not in setup.spec.bots:
        raise ValueError(f"{name} does not play {setup.spec.title}")
    return Bot(name, setup, seed)


def _checked(model: object, name: str, setup: Setup, seed: int | None) -> object:
    """A user's object, made ready for `setup`."""
    if isinstance(model, type):
        raise TypeError(f"{name} is a class: pass an instance, {name}()")
    sb3 = sys.modules.get("stable_baselines3.common.base_class")
    if sb3 and isinstance(model, sb3.BaseAlgorithm | sb3.BasePolicy):
        from gopoo_env.sb3.model import live_policy

        return live_policy(model, setup, name, seed)
    if isinstance(model, BasePolicy | Function) and model.setup.spec is not setup.spec:
        raise ValueError(f"agent {name!r} plays {model.setup.spec.title}, not {setup.spec.title}")
    if isinstance(model, BasePolicy):
        model = model.under(setup)
        if seed is not None:
            model.reseed(seed)
        return model
    if form_of(model):
        return model
    if hasattr(model, "action_probabilities") or hasattr(model, "step_with_policy"):
        raise TypeError(  # it may be callable, but not as our functions are
            f"{name} is an OpenSpiel policy or bot: pass gopoo_env.openspiel.as_agent({name})"
        )
    if callable(model):
        return Function(model, setup, name)
    raise TypeError(f"{brief(model)} is no agent: {ACCEPTED}")
