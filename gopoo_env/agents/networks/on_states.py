"""A network that plays straight on state records: the quick way, for training and search."""

import functools
import math
from typing import NamedTuple

import numpy as np

from gopoo_env.agents.blas import one_blas_thread
from gopoo_env.agents.networks.belief import BeliefHeads, traits_of
from gopoo_env.agents.networks.layers import sigmoid
from gopoo_env.agents.networks.mlp import Network, belief_heads_of
from gopoo_env.engine.kernels import Bools2, Doubles1, Floats1, Floats2, Ints1
from gopoo_env.games.features.from_states import Positions, compiled
from gopoo_env.games.setup import Setup


class Judged(NamedTuple):
    positions: Positions
    logits: np.ndarray  # by output, at the agent's temperature
    values: np.ndarray  # the chances of winning
    trunk: np.ndarray  # what both heads read


class StateNetwork:
    """It plays by what the seat sees. Its numbers are the `Network`'s, to within rounding."""

    def __init__(self, network: Network) -> None:
        self.setup, self.weights = network.setup, network.weights
        self._featurizer = network.featurizer()
        self._network = network.narrowed(self._featurizer.kept)

    def positions(self, tables: np.ndarray, which: np.ndarray, seats: np.ndarray) -> Positions:
        return self._featurizer.of_states(tables, which, seats)

    def judge(self, tables: np.ndarray, which: np.ndarray, seats: np.ndarray) -> Judged:
        positions = self.positions(tables, which, seats)
        with one_blas_thread():
            trunk = self._network.trunk(positions.inputs)
            logits, values = self._network.heads(trunk)
        logits /= np.float32(self.weights.temperature)
        return Judged(positions, logits, sigmoid(values), trunk)

    def oracle_inputs(
        self, tables: np.ndarray, which: np.ndarray, seats: np.ndarray, judged: Judged
    ) -> np.ndarray:
        """Unlike all else here, these show the others' hands."""
        traits = traits_of(self.setup, tables, which, seats, judged.positions.actions)
        return np.concatenate([judged.positions.inputs, judged.trunk, traits], axis=1)

    def pick(
        self,
        tables: np.ndarray,
        which: np.ndarray,
        seats: np.ndarray,
        fractions: np.ndarray,
        judged: Judged | None = None,
    ) -> np.ndarray:
        """An action for each seat, given a random fraction for each."""
        setup, impatience = self.setup, self.weights.impatience
        positions, logits, *_ = judged or self.judge(tables, which, seats)
        # The top of the range goes to impatience, and all of it is spread over the logits again.
        impatient = np.flatnonzero(fractions > 1 - impatience)
        stretched = fractions / max(1 - impatience, 1e-9) % 1
        outputs, _ = sample_outputs(setup, logits, positions.masks, stretched)
        actions = positions.actions[np.arange(len(outputs)), outputs].astype(np.int64)
        if len(impatient):
            seen, masks = setup.observe(tables, which[impatient], seats[impatient], full=True)
            stalling, way_out = setup.spec.features.stalemates(setup, seen)
            actions[impatient[stalling & (masks[:, way_out] == 1)]] = way_out
        return actions


@functools.lru_cache(maxsize=32)
def planner_of(network: Network) -> tuple[StateNetwork, BeliefHeads | None]:
    return StateNetwork(network), belief_heads_of(network, network.setup)


def sample_outputs(
    setup: Setup, logits: np.ndarray, masks: np.ndarray, fractions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A legal output for each row, and its log-probability."""
    outputs, log_probs = np.empty(len(logits), np.int64), np.empty(len(logits), np.float32)
    logits = np.ascontiguousarray(logits, np.float32)
    compiled(setup.spec, sample_rows)(logits, masks, fractions, outputs, log_probs)
    return outputs, log_probs


def sample_rows(
    logits: Floats2, masks: Bools2, fractions: Doubles1, outputs: Ints1, log_probs: Floats1
) -> None:
    legal, totals = np.empty(masks.shape[1] + 1, np.int64), np.empty(masks.shape[1])
    for row in range(len(logits)):
        count, highest, total = 0, -np.inf, 0.0
        for output in range(masks.shape[1]):
            legal[count] = output
            count += masks[row, output]
        for option in range(count):
            highest = max(highest, logits[row, legal[option]])
        for option in range(count):
            total += math.exp(np.float32(logits[row, legal[option]] - highest))
            totals[option] = total
        chosen = 0
        for option in range(count - 1):
            chosen += totals[option] <= fractions[row] * total
        outputs[row] = legal[chosen]
        log_probs[row] = logits[row, legal[chosen]] - highest - math.log(np.float32(total))
