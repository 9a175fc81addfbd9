"""What each single setting may be."""

import math
import os
from collections.abc import Mapping
from typing import Any

from gopoo_env._checks import MAX_SEED, brief, whole_number
from gopoo_env._imports import already_imported, is_reference, reference_to
from gopoo_env.agents import name_of

DEFAULT_HIDDEN = (96, 64)
SELF, PAST = "self", "past"


def label(value: Any) -> str:
    """How an agent, a network or a reward is named in files and reports."""
    return value if isinstance(value, str) else f"<{name_of(value)}>"


def is_object_label(text: str) -> bool:
    return text.startswith("<") and text.endswith(">")


CHOICES = {
    "device": ("auto", "cpu", "cuda"),
    "method": ("ppo", "playouts", "odds", "solver", "heads"),
    "precision": ("auto", "float32", "bfloat16"),
}
# A setting whose upper limit is a float need not be a whole number.
LIMITS: dict[str, tuple[float, float]] = {
    "seed": (0, MAX_SEED),
    "steps": (1, 10**13),
    "tables": (8, 2**20),
    "rollout_steps": (16, 4096),
    "minibatch": (16, 2**20),
    "epochs": (1, 100),
    "playouts": (1, 256),
    "threads": (1, 256),
    "memory_width": (1, 256),
    "minutes": (1e-3, 1e6),
    "temperature": (1e-3, 10.0),
    "learning_rate": (0, 1.0),
    "entropy": (0, 10.0),
    "gae_lambda": (0, 1.0),
    "discount": (0, 1.0),
    "haste": (0, 1.0),
    "impatience": (0, 1.0),
    "clip": (1e-3, 10.0),
    "value_weight": (0, 100.0),
    "anchor": (0, 100.0),
    "anchor_rate": (0, 1.0),
}


def real_number(name: str, value: Any, least: float, most: float) -> float:
    numeric = isinstance(value, int | float) and not isinstance(value, bool)
    if not numeric or math.isnan(value) or not least <= value <= most:
        raise ValueError(f"{name} must be a number from {least:g} to {most:g}, not {brief(value)}")
    return float(value)


def as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def checked_sizes(players: Any) -> int | tuple[int, ...]:
    given = players if isinstance(players, list | tuple) and players else [players]
    sizes = tuple(sorted({whole_number("players", size, 2, 4) for size in given}))
    return sizes if len(sizes) > 1 else sizes[0]


def checked_widths(hidden: Any, start_from: Any) -> tuple[int, ...] | None:
    if hidden is None:
        return None if start_from else DEFAULT_HIDDEN
    hidden = [hidden] if type(hidden) is int else hidden
    if not isinstance(hidden, list | tuple) or not 1 <= len(hidden) <= 8:
        raise ValueError(f"hidden must list 1 to 8 widths, not {brief(hidden)}")
    return tuple(whole_number("each width", width, 1, 2048) for width in hidden)


def checked_code(name: str, value: Any, built_in: tuple[str, ...], form: str) -> Any:
    """A class or function that can be found again by its name is kept as that name."""
    if callable(value):
        reference = reference_to(value)
        findable = already_imported(reference) is value and not reference.startswith("__main__")
        return reference if findable else value
    if isinstance(value, str) and value.strip().lower() in built_in:
        return value.strip().lower()
    if isinstance(value, str) and (is_reference(value) or is_object_label(value)):
        return value.strip()
    raise ValueError(f"{name} must be {', '.join(built_in)} or {form}, not {brief(value)}")


def checked_league(league: Any) -> dict[Any, float]:
    if not isinstance(league, Mapping):
        raise TypeError(f"league must map opponents to shares, not {brief(league)}")
    checked: dict[Any, float] = {}
    for agent, share in league.items():
        agent = as_text(agent)
        if isinstance(agent, str) and agent.strip().lower() in (SELF, PAST):
            agent = agent.strip().lower()
        if label(agent) in map(label, checked):
            raise ValueError(
                f"two opponents are called {label(agent)}: give each a name of its own"
            )
        checked[agent] = real_number(f"the share of {label(agent)}", share, 1e-4, 1e6)
    return checked
