"""Spaces, seeds and errors that the environments have in common."""

import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from gopoo_env._checks import brief, seed_or_entropy, whole_number
from gopoo_env._pickling import VersionedPickle
from gopoo_env.games import GAMES, set_up
from gopoo_env.games.layout import Encoding
from gopoo_env.games.setup import Setup

MAX_ENVS = 2**20
FIXED_WHEN_MADE = {"opponents", "seat", "events", "observation"}.union(
    *(set_up(game).options.to_dict() for game in GAMES)
)


class DealsFromNpRandom(VersionedPickle):
    """For a Gymnasium env. A generator assigned to `np_random` decides the next reset's deals.

    Later games follow from those, as from a seed, so a wrapper's draws never shift them.
    """

    _generator_assigned = False

    @property
    def np_random(self) -> np.random.Generator:
        return super().np_random  # type: ignore[misc, no-any-return]

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random: np.random.Generator | None = generator
        self._np_random_seed: int | None = -1  # Gymnasium's "unknown"
        self._generator_assigned = True

    def _generator_to_deal_from(self) -> np.random.Generator | None:
        assigned, self._generator_assigned = self._generator_assigned, False
        return self.np_random if assigned else None


class Seeding:
    """Knows which envs were ever given a seed.

    The others draw a new one for each deal. Libraries make their vector envs by copying or forking
    one env, and the copies would otherwise all play the same games.
    """

    def __init__(self, count: int) -> None:
        self.seeded = np.zeros(count, bool)

    def for_reset(
        self, seed: Any, following: np.ndarray, chosen: np.ndarray | bool = True
    ) -> np.ndarray:
        """Every env's seed, given those of their next games. Only the `chosen` envs are reset."""
        seeds, given = env_seeds(seed, len(following)), given_seeds(seed)
        self.seeded = self.seeded | (given & chosen)
        return np.where(given, seeds, self.or_random(following))

    def or_random(self, following: np.ndarray, envs: Any = slice(None)) -> np.ndarray:
        seeded = self.seeded[envs]
        if seeded.all():
            return following
        return np.where(seeded, following, np.frombuffer(os.urandom(8 * len(seeded)), np.uint64))


def given_seeds(seed: Any) -> np.ndarray:
    """Which envs a `seed` argument gives a seed: one bool for all, or one for each."""
    return np.array([each is not None for each in seed] if np.ndim(seed) else seed is not None)


def seed_after(setup: Setup, seed: int | None) -> int | None:
    """For an env of one game. As in `Seeding`, a game without a seed is followed by another."""
    return None if seed is None else int(setup.next_seeds([seed])[0])


def checked_num_envs(num_envs: Any, name: str = "num_envs") -> int:
    return whole_number(name, num_envs, 1, MAX_ENVS)


def checked_device(device: Any) -> str:
    """A device's name, from the name or from a `torch.device`."""
    name = str(device)
    if not re.fullmatch(r"cpu|cuda(:[0-9]{1,3})?", name):
        raise ValueError(f"device must be 'cpu', 'cuda' or 'cuda:N', not {brief(device)}")
    return name


def vector_space(encoding: Encoding) -> spaces.Box:
    return spaces.Box(0.0, 1.0, (encoding.size,), np.float32)


def env_seeds(seed: Any, count: int) -> np.ndarray:
    """Env i gets seed + i, as in Gymnasium. A list gives each env its own."""
    if isinstance(seed, list | tuple) or np.ndim(seed):
        if len(seed) != count:
            raise ValueError(f"give one seed, or one for each of {count} envs, not {len(seed)}")
        return np.array([seed_or_entropy(each) for each in seed], np.uint64)
    return np.arange(count, dtype=np.uint64) + np.uint64(seed_or_entropy(seed))


def chosen_deal(options: Any) -> Any:
    """The deal in `reset(options=...)`. A game's option is refused, as it cannot change here.

    Other keys are left to wrappers, and PettingZoo's own test sends one.
    """
    if options is not None and not isinstance(options, Mapping):
        raise TypeError(f"reset options are a dict such as {{'deal': [...]}}, not {brief(options)}")
    for key in options or ():
        name = str(key).strip().lower()
        if name in FIXED_WHEN_MADE or (name == "deal" and key != name):
            hint = "spell it 'deal'" if name == "deal" else "give it when the env is made"
            raise ValueError(f"reset() cannot take the option {brief(key)}: {hint}")
    return options.get("deal") if options else None


def not_reset() -> RuntimeError:
    return RuntimeError("no game has been dealt yet: call reset() first")


def game_over() -> RuntimeError:
    return RuntimeError("the game is over: call reset() to deal another")
