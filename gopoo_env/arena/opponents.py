"""Tells whether two evaluations met the same opponent."""

import hashlib
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Any

import cloudpickle

from gopoo_env.agents.interface import Agent
from gopoo_env.agents.seeding import is_generator
from gopoo_env.agents.spec import is_built_in, load
from gopoo_env.games.setup import Setup
from gopoo_env.parallel.packing import own_modules_by_value

# The key of each Python opponent that this process has met, by its source and its state.
_keys: dict[tuple[object, bytes], str] = {}


@contextmanager
def opponent_keys(opponents: Sequence[Agent], setup: Setup) -> Iterator[tuple[str, ...]]:
    """A key for each opponent of the games played in the block. Equal keys mean the same agent.

    Python code with no `identity` keeps its key only in this process, and only while nothing but
    its own play changes it. So a model that was trained in between gets a new one.
    """
    keys = {agent: agent.identity or _identity_if_unchanged(agent, setup) for agent in opponents}
    unknown = {agent: secrets.token_hex(16) for agent, key in keys.items() if key is None}
    for agent, fresh in unknown.items():
        if state := _state_hash(agent):
            unknown[agent] = _keys.setdefault((agent.source, state), fresh)
    yield tuple(keys[agent] or unknown[agent] for agent in opponents)
    for agent, key in unknown.items():  # it may have filled a cache, or counted its calls
        if state := _state_hash(agent):
            _keys.setdefault((agent.source, state), key)


def _identity_if_unchanged(agent: Agent, setup: Setup) -> str | None:
    """That of a built-in agent's name, if this is one as `load_agent` gave it."""
    if agent.source != agent.name or not is_built_in(agent.name):
        return None
    fresh, state = load(agent.name, setup), _state_hash(agent)
    return fresh.identity if state and state == _state_hash(fresh) else None


def _state_hash(agent: Agent) -> bytes | None:
    """A hash of its code and data, or None if it cannot be pickled."""
    digest = hashlib.sha256()
    with suppress(Exception), own_modules_by_value():
        _StatePickler(SimpleNamespace(write=digest.update)).dump(agent.model)
        return digest.digest()
    return None


class _StatePickler(cloudpickle.Pickler):
    def persistent_id(self, part: Any) -> Any:
        if is_generator(part):
            return "generator"  # evaluations seed it, so its state does not matter
        if type(part).__module__.startswith("torch") and hasattr(part, "numpy"):
            return (part.numpy(force=True),)  # a tensor's own pickle holds its address
        return None
