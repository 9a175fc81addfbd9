"""Trained networks, run with NumPy."""

from typing import Any, Self

import numpy as np

from gopoo_env.agents.policy import Policy
from gopoo_env.agents.weights import Weights, layout_of
from gopoo_env.games.features import FRAME_VERSION, framed
from gopoo_env.games.setup import Setup

FRAMED, PLAIN = f"frame-{FRAME_VERSION}", "observation"
ACTIVATIONS: dict[str, Any] = {"relu": lambda x: np.maximum(x, 0, out=x), "tanh": np.tanh}
ROWS_AT_ONCE = 1024  # keeps the intermediate arrays in the CPU's cache

Layers = list[tuple[np.ndarray, np.ndarray]]


class Network(Policy):
    """A multilayer perceptron: a trunk, then a policy head and a value head."""

    def __init__(self, name: str, weights: Weights, setup: Setup, seed: int | None = None) -> None:
        super().__init__(name, setup, seed)
        self.weights = weights
        try:
            self._reads = _encoding_size(weights, setup)
            self._trunk, self._policy, self._value = (
                _layers(weights, part) for part in ("trunk", "policy", "value")
            )
            self._try_out()
        except (ValueError, TypeError, KeyError, IndexError) as error:
            raise ValueError(f"cannot use {name}: {error}") from None

    def under(self, setup: Setup) -> Self:
        twin = type(self)(self.name, self.weights, setup)
        twin._generator = self._generator
        return twin

    def checked(self, observation: Any) -> np.ndarray:
        observed = self.setup.observed
        if self._reads <= observed.size and np.shape(observation)[-1:] == (observed.size,):
            observed.counts(observation)
            return np.asarray(observation, np.float32)
        return super().checked(observation)

    def chances(self, vectors: np.ndarray, masks: np.ndarray) -> np.ndarray:
        chances = masks.astype(np.float64)
        choosing = np.flatnonzero(masks.sum(axis=1) > 1)  # the rest have only one move
        logits = self.judge(vectors[choosing])[0] / self.weights.temperature
        logits = np.where(masks[choosing], logits, -np.inf)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
        chances[choosing] = odds / odds.sum(axis=1, keepdims=True)
        if impatience := self.weights.impatience:
            rows, action = self.setup.spec.features.stalemates(self.setup, vectors)
            rows &= masks[:, action] == 1
            chances[rows] *= 1 - impatience
            chances[rows, action] += impatience
        return chances

    def value(self, observation: Any) -> Any:
        """For a seat that is to move: its chance of winning, or an SB3 agent's expected return."""
        vectors = self.checked(observation)
        values = self.judge(vectors.reshape(-1, vectors.shape[-1]))[1]
        return float(values[0]) if vectors.ndim == 1 else values.reshape(vectors.shape[:-1])

    def judge(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N, A) logits and (N,) values of checked observations."""
        logits = np.empty((len(vectors), self.setup.num_actions), np.float32)
        values = np.empty(len(vectors), np.float32)
        for first in range(0, len(vectors), ROWS_AT_ONCE):
            at = slice(first, first + ROWS_AT_ONCE)
            if self.weights.inputs == FRAMED:
                inputs, actions, _ = framed(self.setup, self.setup.full, vectors[at])
                outputs, values[at] = self._forward(inputs)
                np.put_along_axis(logits[at], actions, outputs, axis=1)
            else:
                logits[at], values[at] = self._forward(vectors[at, : self._reads])
        return logits, (1 + np.tanh(values / 2)) / 2 if self.weights.value == "win" else values

    def _forward(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        activate = ACTIVATIONS[self.weights.activation]

        def through(layers: Layers, x: np.ndarray, last_is_linear: bool) -> np.ndarray:
            for number, (weight, bias) in enumerate(layers, 1):
                x = x @ weight
                x += bias
                x = x if last_is_linear and number == len(layers) else activate(x)
            return x

        shared = through(self._trunk, inputs, False)
        return through(self._policy, shared, True), through(self._value, shared, True)[:, 0]

    def _try_out(self) -> None:
        weights = self.weights
        if weights.activation not in ACTIVATIONS or weights.inputs not in (FRAMED, PLAIN):
            raise ValueError(
                f"it needs {weights.activation} layers on {weights.inputs} inputs; this release "
                f"has {' and '.join(ACTIVATIONS)} on {PLAIN} and {FRAMED}"
            )
        if not all(np.isfinite(tensor).all() for tensor in weights.tensors.values()):
            raise ValueError("its weights hold NaN or infinity")
        if not weights.temperature > 0:
            raise ValueError(f"its temperature must be above 0, not {weights.temperature}")
        if not 0 <= weights.impatience <= 1:
            raise ValueError(f"its impatience must be from 0 to 1, not {weights.impatience}")
        if (
            not self._value
            or not self._policy
            or len(self._policy[-1][1]) != self.setup.num_actions
        ):
            raise ValueError(f"it needs a value head, and {self.setup.num_actions} policy outputs")
        try:
            self.judge(np.zeros((1, self.setup.full.size), np.float32))
        except ValueError:
            raise ValueError("its layers do not fit the observation, or each other") from None


def _layers(weights: Weights, part: str) -> Layers:
    layers: Layers = []
    while f"{part}.{len(layers)}.weight" in weights.tensors:
        weight, bias = (weights.tensors[f"{part}.{len(layers)}.{n}"] for n in ("weight", "bias"))
        layers.append((weight.T.astype(np.float32, order="C"), bias.astype(np.float32)))
    return layers


def _encoding_size(weights: Weights, setup: Setup) -> int:
    """How much of the observation it reads, provided that this means what it meant in training."""
    spec = setup.spec
    if (weights.game, weights.version) != (spec.name, spec.version):
        raise ValueError(
            f"it was trained for {weights.game}_v{weights.version}, not {spec.name}_v{spec.version}"
        )
    trained = setup.game_class.set_up(**weights.options)
    if weights.layout != layout_of(trained):
        raise ValueError("it was trained on another layout of the observation")

    def misreads(other: Setup) -> bool:
        # A frame is made from whole numbers, so it does not mind how the vector was scaled.
        rescaled = weights.inputs == PLAIN and trained.full.field_limits != other.full.field_limits
        return rescaled or not np.array_equal(trained.deck_counts, other.deck_counts)

    if misreads(setup):
        given, set_up = setup.options.to_dict(), setup.game_class.set_up
        causes = [  # tried one by one, at two seats, which any deck is large enough for
            f"{name}={value}"
            for name, value in weights.options.items()
            if misreads(set_up(**weights.options | {name: given[name], "num_players": 2}))
        ]
        raise ValueError(f"its observations differ: it was trained with {', '.join(causes)}")
    return setup.full.size if weights.inputs == FRAMED else trained.observed.size
