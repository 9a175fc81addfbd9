"""Finds which game a Stable-Baselines3 model observes, and how wrappers change what it sees."""

import copy
import gc
import warnings
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium import ActionWrapper, ObservationWrapper, Wrapper, spaces

from gopoo_env.agents.copies import copy_for_seat
from gopoo_env.agents.networks.exporting import POSITIONS, real_positions
from gopoo_env.envs.features import BOUND, BOUND_WITHOUT_MEMORY, observation_space
from gopoo_env.games import set_up
from gopoo_env.games.features import in_features
from gopoo_env.games.setup import Setup

KEYS = ("observation", "action_mask", "events")  # of our dict observations
LIBRARIES = (
    "stable_baselines3",
    "sb3_contrib",
    "gymnasium",
    "pettingzoo",
    "supersuit",
    "gopoo_env",
)
# Where SB3's, Gymnasium's, PettingZoo's and SuperSuit's wrappers keep what they wrap.
INNER = ("venv", "envs", "vec_envs", "env", "par_env", "aec_env")


@dataclass
class Normalizer:
    """What `VecNormalize` does to one array. `statistics` go on changing while it trains."""

    statistics: Any
    epsilon: float
    clip: float

    @property
    def std(self) -> np.ndarray:
        return np.asarray(np.sqrt(self.statistics.var + self.epsilon))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        scaled = (values - self.statistics.mean) / self.std
        return np.asarray(scaled.clip(-self.clip, self.clip), np.float32)


def model_of(given: Any) -> Any:
    """A bare policy's model, since only that knows the game and the wrappers that it learned in.

    If the model is gone, or the policy came from a file, a stand-in says that there is no env.
    """
    from stable_baselines3.common.base_class import BaseAlgorithm

    if isinstance(given, BaseAlgorithm):
        return given
    for each in gc.get_objects():
        if BaseAlgorithm in type(each).__mro__ and vars(each).get("policy") is given:
            return each
    warnings.warn(
        "this policy's model is gone, so it gets the observations unchanged. If it was trained in "
        "a VecNormalize or another wrapper that changes them, pass the model instead",
        stacklevel=2,
    )
    return SimpleNamespace(
        policy=given,
        observation_space=given.observation_space,
        action_space=given.action_space,
        _last_obs=None,
        _last_original_obs=None,
        get_env=lambda: None,
        get_vec_normalize_env=lambda: None,
    )


def trained_setup(model: Any) -> Setup | None:
    """The game of the model's env, or else the one that `save_model` noted."""
    for layer in reversed(_layers(model.get_env())):
        if "remotes" in vars(layer) and layer.has_attr("setup"):  # a SubprocVecEnv
            setup = layer.get_attr("setup", 0)[0]
        else:
            setup = getattr(layer, "setup", None)
        if isinstance(setup, Setup):
            return setup
    noted = getattr(model, "gopoo_env", None)
    return noted and set_up(noted["game"], **noted["options"])


def require_setup(model: Any) -> Setup:
    if (setup := trained_setup(model)) is None:
        raise ValueError("the model's env must be one of gopoo_env's: call model.set_env(env)")
    return setup


def observes_features(model: Any, setup: Setup) -> bool:
    """Raises unless its spaces are those of one of our environments."""
    space = model.observation_space
    parts = space.spaces if isinstance(space, spaces.Dict) else {"observation": space}
    if unknown := sorted(set(parts) - set(KEYS)):
        raise ValueError(f"its observation has {unknown}, and the game's has {', '.join(KEYS)}")
    if model.action_space != spaces.Discrete(setup.num_actions):
        raise ValueError(
            f"its actions are {model.action_space}, and {setup.spec.title} has {setup.num_actions}"
        )
    vector, ours = parts.get("observation"), [observation_space(setup, f) for f in (False, True)]
    if vector not in ours:
        raise ValueError(
            f"it observes {vector}, and the game gives {ours[0]} or, as features, {ours[1]}: it "
            "has other options, or a wrapper such as frame stacking. Only VecNormalize can be kept"
        )
    return bool(vector == ours[1])


def assumed_setup(setup: Setup, bound: object) -> Setup:
    """For a model that does not say what it was trained on. `bound` is its space's `high`."""
    if bound == BOUND_WITHOUT_MEMORY and "memory" in setup.options.to_dict():
        return setup.changed(memory=False)
    return setup.fully_observed() if bound == BOUND else setup


def positions_for(model: Any, setup: Setup) -> tuple[np.ndarray, np.ndarray]:
    """`real_positions`, as the model's env would give them."""
    positions = real_positions(setup)
    return in_features(setup, *positions)[:2] if observes_features(model, setup) else positions


def normalizers_of(model: Any, setup: Setup) -> dict[str, Normalizer]:
    """By key of the observation. Raises if anything else changes observations or actions."""
    layers = _layers(model.get_env())
    for layer in layers:
        _check_harmless(layer, model, setup)
    active = [layer for layer in layers if vars(layer).get("norm_obs")]
    if len(active) > 1:
        raise ValueError("its observations are normalised twice")
    if not active:
        check_unchanged(model._last_obs, setup)
        had_one, has_one = model._last_original_obs is not None, model.get_vec_normalize_env()
        if had_one and not has_one and model._last_obs is None:  # it was given another env
            raise ValueError(
                "it was trained in a VecNormalize, which may have changed its observations, and "
                "its env has none: give it that env again, as from VecNormalize.load(...)"
            )
        return {}
    (normalize,) = active
    check_unchanged(vars(normalize).get("old_obs"), setup)
    kept = normalize.obs_rms
    by_key = kept if isinstance(kept, dict) else {"observation": kept}
    return {key: Normalizer(by_key[key], normalize.epsilon, normalize.clip_obs) for key in by_key}


def check_unchanged(seen: Any, setup: Setup) -> None:
    """Raises unless the last observations of a training, if any, are as the game gives them."""
    seen = seen.get("observation") if isinstance(seen, dict) else seen
    features = setup.spec.features.LAYOUT
    is_changed = np.shape(seen)[1:] == (features.size,) and not features.could_be(seen)
    if np.shape(seen)[1:] == (setup.observed.size,):
        try:
            setup.observed.counts(seen)
        except ValueError:
            is_changed = True
    if is_changed:
        raise ValueError(
            "it was trained on observations that VecNormalize or another wrapper had changed, or "
            "under other options. Save it with gopoo_env.sb3.save_agent or save_model while it "
            "has its env"
        )


def in_space(space: Any, observations: np.ndarray, masks: np.ndarray) -> Any:
    """Positions as an env with this space gives them, with no events."""
    if not isinstance(space, spaces.Dict):
        return observations
    given = {"observation": observations, "action_mask": masks}
    return {
        key: given.get(key, np.zeros((len(masks), *part.shape))).astype(part.dtype)  # type: ignore[misc]
        for key, part in space.items()
    }


def _layers(env: Any) -> list[Any]:
    """An env and all that it wraps, outermost first. Of several envs, the first stands for all."""
    if env is None:
        return []
    inner = next((vars(env)[name] for name in INNER if name in vars(env)), None)
    return [env, *_layers(inner[0] if isinstance(inner, list) else inner)]


def _check_harmless(layer: Any, model: Any, setup: Setup) -> None:
    """Raises if the wrapper changes observations or actions, tested on real positions."""
    positions = in_space(model.observation_space, *positions_for(model, setup))
    some = [_rows(positions, row) for row in range(0, POSITIONS, 32)]
    actions = list(range(setup.num_actions))
    foreign = type(layer).__module__.partition(".")[0] not in LIBRARIES
    given: Any = None
    got: Any = None
    if "remotes" in vars(layer):  # in other processes, only a wrapper's methods are within reach
        if layer.has_attr("observation"):
            given, got = some, [layer.env_method("observation", o, indices=0)[0] for o in some]
        if layer.has_attr("action") and _same(given, got):
            given, got = actions, [layer.env_method("action", a, indices=0)[0] for a in actions]
    elif isinstance(layer, ActionWrapper):
        given, got = actions, list(map(layer.action, actions))
    elif isinstance(layer, ObservationWrapper) or (isinstance(layer, Wrapper) and foreign):
        info = {"action_mask": positions_for(model, setup)[1][0], "illegal_action": 0, "seat": 0}
        given, got = some, [_reset_with_stub(layer, "env", (each, info))[0] for each in some]
    elif "venv" in vars(layer) and foreign and "norm_obs" not in vars(layer):
        given = _rows(positions, np.arange(layer.num_envs) * 37 % POSITIONS)
        got = _reset_with_stub(layer, "venv", given)
    if not _same(given, got):
        raise ValueError(
            f"a wrapper ({type(layer).__name__}) changes its observations or actions, and only "
            "VecNormalize can be kept. Write an agent whose act() makes the same change"
        )


def _reset_with_stub(wrapper: Any, attribute: str, answer: Any) -> Any:
    """What a copy of the wrapper returns from `reset`, if its inner env returns `answer`."""
    other = object.__new__(type(wrapper))
    vars(other).update(copy_for_seat(vars(wrapper) | {attribute: None}, 0))
    vars(other)[attribute] = _StubEnv(vars(wrapper)[attribute], copy.deepcopy(answer))
    return other.reset()


class _StubEnv:
    """Replaces the real env, since resetting that would end its games in progress."""

    def __init__(self, env: Any, answer: Any) -> None:
        self._env, self._answer = env, answer

    def reset(self, **_: Any) -> Any:
        return self._answer

    def __getattr__(self, name: str) -> Any:
        return getattr(self._env, name)


def _rows(positions: Any, rows: Any) -> Any:
    if isinstance(positions, dict):
        return {key: part.take(rows, axis=0) for key, part in positions.items()}
    return positions.take(rows, axis=0)


def _same(given: Any, got: Any) -> bool:
    if isinstance(given, list):
        return all(map(_same, given, got))
    if isinstance(given, dict):
        return isinstance(got, dict) and all(_same(given[key], got.get(key)) for key in given)
    return np.array_equal(given, got)
