"""The feed-forward network, run with NumPy."""

import copy
import functools
from contextlib import nullcontext
from typing import Any, Self

import numpy as np

from gopoo_env.agents.blas import one_blas_thread
from gopoo_env.agents.networks.belief import BeliefHeads
from gopoo_env.agents.networks.layers import ACTIVATIONS, layers_of, sigmoid, softmax, through
from gopoo_env.agents.networks.weights import (
    BELIEF_PREFIX,
    FEATURES,
    NO_VALUE,
    NORMALIZED,
    PLAIN,
    Weights,
    inputs_named,
    layout_of,
)
from gopoo_env.agents.policy import Policy
from gopoo_env.games.features import features_of
from gopoo_env.games.features.events import slot_order
from gopoo_env.games.features.from_states import Featurizer
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View

ROWS_AT_ONCE = 1024  # keeps the intermediate arrays in the CPU's cache
FEW_ROWS = 4  # BLAS uses one thread for so few rows anyway


class Network(Policy):
    """A multilayer perceptron: a trunk, then a policy head and a value head.

    Inside a `Recurrent`, its trunk also reads the GRU's hidden states, each `memory_width` wide.
    """

    shared_attributes: tuple[str, ...] = ("weights", "_trunk", "_policy", "_value")

    def __init__(
        self,
        name: str,
        weights: Weights,
        setup: Setup,
        seed: int | None = None,
        memory_width: int = 0,
    ) -> None:
        super().__init__(name, setup, seed)
        self.weights = weights
        self.memory_width = memory_width
        try:
            self._reads = encoding_size(weights, setup)
            self.remembers = self._reads == setup.full.size
            _check_numbers(weights, setup)
            self._build()
        except (ValueError, TypeError, KeyError, IndexError) as error:
            raise ValueError(f"cannot use {name}: {error}") from error.__cause__

    def under(self, setup: Setup) -> Self:
        other = type(self)(self.name, self.weights, setup)
        other._generator = self._generator
        return other

    def compute_probabilities(
        self, vectors: np.ndarray, masks: np.ndarray, memory: np.ndarray | None = None
    ) -> np.ndarray:
        probabilities = masks.astype(np.float64)
        choosing = np.flatnonzero(masks.sum(axis=1) > 1)  # the rest have only one move
        logits, _ = self.evaluate(vectors[choosing], None if memory is None else memory[choosing])
        probabilities[choosing] = softmax(logits, masks[choosing], self.weights.temperature)
        return self.impatient(vectors, masks, probabilities)

    def impatient(
        self, observations: np.ndarray, masks: np.ndarray, probabilities: np.ndarray
    ) -> np.ndarray:
        """Moves some probability to the action that breaks a possible stalemate."""
        if impatience := self.weights.impatience:
            rows, action = self.setup.spec.features.stalemates(self.setup, observations)
            rows &= masks[:, action] == 1
            probabilities[rows] *= 1 - impatience
            probabilities[rows, action] += impatience
        return probabilities

    def value(self, observation: Any) -> Any:
        """For a seat that is to move: its probability of winning, or else its expected return."""
        if self.weights.value == NO_VALUE:
            raise ValueError(f"agent {self.name!r} is a Q-network, which has no value head")
        observations = self.checked(observation)
        values = self.evaluate(observations.reshape(-1, observations.shape[-1]))[1]
        return (
            float(values[0]) if observations.ndim == 1 else values.reshape(observations.shape[:-1])
        )

    def evaluate(
        self, vectors: np.ndarray, memory: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """(N, A) logits and (N,) values of checked observations."""
        logits = np.empty((len(vectors), self.setup.num_actions), np.float32)
        values = np.empty(len(vectors), np.float32)
        with one_blas_thread() if len(vectors) > FEW_ROWS else nullcontext():
            for first in range(0, len(vectors), ROWS_AT_ONCE):
                at = slice(first, first + ROWS_AT_ONCE)
                inputs, actions = self.inputs_of(vectors[at])
                if memory is not None:
                    order = slot_order(self.setup, actions)[..., None]
                    ordered = np.take_along_axis(memory[at], order, axis=1)
                    inputs = np.concatenate([inputs, ordered.reshape(len(inputs), -1)], axis=1)
                outputs, values[at] = self.forward(inputs)
                np.put_along_axis(logits[at], actions, outputs, axis=1)
        return logits, sigmoid(values) if self.weights.value == "win" else values

    def log_weights(self, view: View, states: np.ndarray) -> np.ndarray:
        """The log importance weight of each of `view.sample_states`; 0 without a belief head."""
        heads = belief_heads_of(self, view.setup)
        return heads.log_weights(view, states) if heads else np.zeros(len(states))

    def featurizer(self) -> Featurizer:
        """Computes its inputs straight from game states, without building observations."""
        setup = self.setup.fully_observed() if self.remembers else self.setup.changed(memory=False)
        return Featurizer(setup, setup.num_players, self.weights.feature_version)

    def inputs_of(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What the first layer reads, and the game's action behind each output."""
        setup, weights, inputs = self.setup, self.weights, observations[:, : self._reads]
        if version := weights.feature_version:
            inputs, actions, _ = features_of(setup, setup.full, inputs, self.remembers, version)
        else:
            actions = np.tile(np.arange(setup.num_actions), (len(inputs), 1))
        if weights.is_normalized:
            mean, std, clip = (weights.tensors[f"normalizer.{n}"] for n in ("mean", "std", "clip"))
            inputs = np.clip((inputs - mean) / std, -clip, clip).astype(np.float32)
        return inputs, actions

    def forward(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two heads' raw outputs. Without a value head, the second means nothing."""
        return self.heads(self.trunk(inputs))

    def trunk(self, inputs: np.ndarray) -> np.ndarray:
        activation = self.weights.activation
        if not self._trunk:
            return inputs
        return ACTIVATIONS[activation](through(self._trunk, inputs, activation))

    def heads(self, shared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        activation = self.weights.activation
        logits, values = (through(head, shared, activation) for head in (self._policy, self._value))
        return logits, values[:, 0]

    def narrowed(self, kept: np.ndarray) -> Self:
        """A copy whose `forward` takes only the `kept` inputs, for when the rest are always 0."""
        other = copy.copy(self)
        for part in ["_trunk"] if self._trunk else ["_policy", "_value"]:
            (weight, bias), *rest = getattr(self, part)
            setattr(other, part, [(weight[kept], bias), *rest])
        return other

    def _build(self) -> None:
        setup = self.setup
        self._trunk, self._policy, self._value = (
            layers_of(self.weights, part) for part in ("trunk", "policy", "value")
        )
        lacks_value = not self._value and self.weights.value != NO_VALUE
        if lacks_value or not self._policy or len(self._policy[-1][1]) != setup.num_actions:
            raise ValueError(f"it needs a value head, and {setup.num_actions} policy outputs")
        blank = np.zeros((1, setup.spec.features.SLOTS.number, self.memory_width), np.float32)
        try:
            self.evaluate(np.zeros((1, setup.full.size), np.float32), blank if blank.size else None)
        except ValueError:
            raise ValueError("its layers do not fit the observation, or each other") from None


@functools.lru_cache(maxsize=32)
def belief_heads_of(network: Network, setup: Setup) -> BeliefHeads | None:
    """Its belief and oracle heads under `setup`, if it was trained with `method = "heads"`."""
    other = network.under(setup)
    if not layers_of(other.weights, f"{BELIEF_PREFIX}.belief"):
        return None
    return BeliefHeads(other.weights, other.featurizer())


def _check_numbers(weights: Weights, setup: Setup) -> None:
    features = [*FEATURES.values()][: len(setup.spec.features.VERSIONS)]
    inputs = [PLAIN, NORMALIZED, *features, inputs_named(features=True, normalized=True)]
    if weights.activation not in ACTIVATIONS or weights.inputs not in inputs:
        raise ValueError(
            f"it needs {weights.activation} layers on {weights.inputs} inputs; this release "
            f"has {' and '.join(ACTIVATIONS)} on {', '.join(inputs)}"
        )
    if not all(np.isfinite(tensor).all() for tensor in weights.tensors.values()):
        raise ValueError("its weights hold NaN or infinity")
    if not weights.temperature >= 0:
        raise ValueError(f"its temperature must be 0 or more, not {weights.temperature}")
    if not 0 <= weights.impatience <= 1:
        raise ValueError(f"its impatience must be from 0 to 1, not {weights.impatience}")


def encoding_size(weights: Weights, setup: Setup) -> int:
    """The size of the observation that it reads. Raises if `setup` encodes that differently."""
    spec = setup.spec
    if (weights.game, weights.version) != (spec.name, spec.version):
        raise ValueError(
            f"it was trained for {weights.game}_v{weights.version}, not {spec.name}_v{spec.version}"
        )
    trained = setup.game_class.set_up(**weights.options)
    if weights.layout != layout_of(trained):
        raise ValueError("it was trained on another layout of the observation")

    if not np.array_equal(trained.deck_counts, setup.deck_counts):
        raise ValueError(_other_deck_message(trained, setup))

    def misreads(other: Setup) -> bool:
        # Features are made from the decoded integers, so the vector's scale does not matter.
        return trained.full.field_limits != other.full.field_limits and not weights.feature_version

    if misreads(setup):
        given, set_up = setup.options.to_dict(), setup.game_class.set_up
        causes = [  # tried one by one, at two seats, which any deck is large enough for
            f"{name}={value}"
            for name, value in weights.options.items()
            if misreads(set_up(**weights.options | {name: given[name], "num_players": 2}))
        ]
        raise ValueError(f"its observations differ: it was trained with {', '.join(causes)}")
    return trained.observed.size


def _other_deck_message(trained: Setup, setup: Setup) -> str:
    is_default = np.array_equal(trained.deck_counts, setup.game_class.set_up().deck_counts)
    its_deck = "the default deck" if is_default else "another deck"
    card = np.flatnonzero(trained.deck_counts != setup.deck_counts)[0]
    return (
        f"it was trained on {its_deck} (which has {trained.deck_counts[card]} of "
        f"{setup.spec.card_names[card]} where this game's has {setup.deck_counts[card]}), and a "
        "network can play no deck but its own. Use an agent that was trained on this game's deck, "
        "or the bot smart, which plays any deck"
    )
