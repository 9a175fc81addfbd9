"""Features: the canonical form of an observation, which the built-in networks take as input."""

from typing import NamedTuple

import numpy as np

from gopoo_env.games.layout import Encoding
from gopoo_env.games.setup import Setup

FEATURE_VERSIONS = (1, 2)  # a game may have only the first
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


def features_of(
    setup: Setup,
    encoding: Encoding,
    observations: np.ndarray,
    remembers: bool = True,
    version: int = 1,
) -> Features:
    """The features of (N, D) observations or state vectors.

    If `remembers` is false, it reads only the fields that `memory=False` shows.
    """
    counts = np.ascontiguousarray(observations.T, like=observations)
    counts = np.rint(counts * np.asarray(encoding.limits, like=counts)[:, None])
    layout = encoding.layout
    fields = {f.name: counts[layout.slices[f.name]].reshape(*f.shape, -1) for f in layout.fields}
    if not remembers:
        fields = setup.spec.features.without_memory(fields)
    return setup.spec.features.VERSIONS[version - 1](fields, setup.deck_counts)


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
