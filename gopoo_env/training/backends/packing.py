"""A run's settings, and all that they name which another machine may not have."""

import dataclasses
import pickle
from collections.abc import Mapping
from typing import Any

from gopoo_env._imports import imported, is_reference
from gopoo_env.agents.spec import AgentLike, AgentSpec
from gopoo_env.parallel.digest import code_digest, require_same_code
from gopoo_env.parallel.packing import pack, pickled_with_code, unpack
from gopoo_env.training.runs.references import START
from gopoo_env.training.runs.warm_start import starting_weights
from gopoo_env.training.settings import PAST, SELF, Settings, label


def pack_run(settings: Settings, sources: Mapping[str, AgentLike], with_start: bool) -> bytes:
    agents = {label(agent): agent for agent in settings.league} | settings.evaluated
    specs = {
        name: AgentSpec.parse(sources.get(name, agent))
        for name, agent in agents.items()
        if name not in (SELF, PAST)
    }
    packed = {name: pack(spec.load(settings.setup()), spec) for name, spec in specs.items()}
    code = {name: getattr(settings, name) for name in ("network", "reward")}
    for name, value in code.items():
        is_named = isinstance(value, str) and is_reference(value)
        code[name] = pickled_with_code(imported(value, name) if is_named else value)
    start = {}
    if with_start and settings.start_from:
        start[START] = starting_weights(str(sources.get(START, settings.start_from)), settings)
    plain = settings.to_json() | {"eval_against": list(settings.evaluated)}
    return pickle.dumps((code_digest(), pickle.dumps((plain, packed, code, start))))


def unpack_run(job: bytes) -> tuple[Settings, dict[str, Any]]:
    """The settings, and what to load in place of each name in them."""
    expected_code, content = pickle.loads(job)
    require_same_code(expected_code)
    plain, packed, code, start = pickle.loads(content)
    code = {name: pickle.loads(pickled) for name, pickled in code.items()}
    settings = dataclasses.replace(Settings(**plain), **code)
    return settings, start | {name: unpack(a, settings.setup()).model for name, a in packed.items()}
