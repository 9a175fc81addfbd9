"""Features: the canonical form of an observation, which the built-in networks take as input."""

from typing import NamedTuple

import numpy as np

from gopoo_env._checks import one_of
from gopoo_env.games.layout import Encoding
from gopoo_env.games.setup import Setup

FEATURE_VERSIONS = (1, 2)  # a game may have only the first
# What an environment's or an agent's `observation` may be. Both names mean version 1, for good.
PLAIN_NAME, FEATURE_NAMES = "plain", ("features", "features-v1")
Fields = dict[str, np.ndarray]


class Features(NamedTuple):
    """N positions in canonical form: those that differ only by a symmetry look the same.

    Each function in a game's `features.VERSIONS` makes these from decoded fields whose *last* axis
    is the batch, which keeps NumPy's inner loops long. Weights files depend on them, so any change
    is a new version. A version's inputs extend the previous one's, so that training can warm-start.
    """

    inputs: np.ndarray  # (N, F) float32, from the observation alone
    actions: np.ndarray  # (N, A): the game's action behind each of the network's outputs
    privileged: np.ndarray | None  # (N, S) for a critic, if the fields were those of the state


def are_features(observation: object) -> bool:
    """Checks an `observation` argument, and says whether it asks for the features."""
    return one_of("observation", observation, (PLAIN_NAME, *FEATURE_NAMES)) != PLAIN_NAME


def features_of(
    setup: Setup,
    encoding: Encoding,
    observations: np.ndarray,
    remembers: bool = True,
    version: int = 1,
) -> Features:
    """The features of (N, D) observations or state vectors.

    If `remembers` is false, it reads only the fields that `memory=False` shows, and the
    observations may end there.
    """
    if missing := encoding.size - observations.shape[1]:
        observations = np.pad(observations, [(0, 0), (0, missing)])
    counts = np.ascontiguousarray(observations.T, like=observations)
    counts = np.rint(counts * np.asarray(encoding.limits, like=counts)[:, None])
    layout = encoding.layout
    fields = {f.name: counts[layout.slices[f.name]].reshape(*f.shape, -1) for f in layout.fields}
    if not remembers:
        fields = setup.spec.features.without_memory(fields)
    return setup.spec.features.VERSIONS[version - 1](fields, setup.deck_counts)


def in_features(
    setup: Setup, observations: np.ndarray, masks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Plain observations and masks as `observation="features"` gives them, and the action order."""
    remembers = observations.shape[1] == setup.full.size
    features, order, _ = features_of(setup, setup.full, observations, remembers)
    return np.ascontiguousarray(features), np.take_along_axis(masks, order, axis=1), order


def in_game_order(by_output: np.ndarray, order: np.ndarray) -> np.ndarray:
    """(N, A) values for the actions in the order of the features, put back in the game's."""
    values = np.empty_like(by_output)
    np.put_along_axis(values, order, by_output, axis=1)
    return values


def rows(*features: np.ndarray) -> np.ndarray:
    """Concatenates arrays whose last axis is the batch into one (N, F) float32 array."""
    count = features[0].shape[-1]
    flat = [feature.reshape(-1, count) for feature in features]
    return np.concatenate(flat, dtype=np.float32, casting="unsafe").T


def reordered(features: list[np.ndarray], order: np.ndarray) -> np.ndarray:
    """F features of G groups, each (G, N), as (N, G * F) with the groups in this (N, G) order."""
    count, group_count = order.shape
    groups = rows(np.stack(features, axis=1, dtype=np.float32)).reshape(count * group_count, -1)
    places = order + group_count * np.arange(count, like=order)[:, None]
    return groups.take(places.ravel(), axis=0).reshape(count, -1)
