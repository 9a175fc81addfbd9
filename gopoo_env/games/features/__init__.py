"""The form in which a game presents a position to our own networks."""

from typing import NamedTuple

import numpy as np

from gopoo_env.games.layout import Encoding
from gopoo_env.games.setup import Setup

FEATURE_VERSIONS = (1, 2)  # a game may have only the first
Fields = dict[str, np.ndarray]


class Features(NamedTuple):
    """N positions, each turned so that positions which are alike by symmetry look the same.

    Each of a game's `features.FRAMES` makes one from decoded fields whose *last* axis runs over
    the positions, which keeps NumPy's inner loops long. Weights files depend on them, so a change
    is a new version. Its inputs begin with those of the one before, for training to go on from.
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
    """The frame of (N, D) observations, or of states. Unless it `remembers`, it reads only what
    `memory=False` shows."""
    counts = np.ascontiguousarray(observations.T, like=observations)
    counts = np.rint(counts * np.asarray(encoding.limits, like=counts)[:, None])
    layout = encoding.layout
    fields = {f.name: counts[layout.slices[f.name]].reshape(*f.shape, -1) for f in layout.fields}
    if not remembers:
        fields = setup.spec.features.without_memory(fields)
    return setup.spec.features.VERSIONS[version - 1](fields, setup.deck_counts)


def rows(*features: np.ndarray) -> np.ndarray:
    """Arrays that end in the positions' axis, as one (N, F) float32 array."""
    count = features[0].shape[-1]
    flat = [feature.reshape(-1, count) for feature in features]
    return np.concatenate(flat, dtype=np.float32, casting="unsafe").T


def reordered(features: list[np.ndarray], order: np.ndarray) -> np.ndarray:
    """F features, each (G, N), of G things, as (N, G * F) in each position's own (N, G) order."""
    count, things = order.shape
    groups = rows(np.stack(features, axis=1, dtype=np.float32)).reshape(count * things, -1)
    places = order + things * np.arange(count, like=order)[:, None]
    return groups.take(places.ravel(), axis=0).reshape(count, -1)
