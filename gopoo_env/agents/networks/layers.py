"""Linear layers, run with NumPy."""

from typing import Any

import numpy as np

from gopoo_env.agents.networks.weights import Weights

ACTIVATIONS: dict[str, Any] = {"relu": lambda x: np.maximum(x, 0, out=x), "tanh": np.tanh}

Layers = list[tuple[np.ndarray, np.ndarray]]


def layers_of(weights: Weights, part: str) -> Layers:
    layers: Layers = []
    while f"{part}.{len(layers)}.weight" in weights.tensors:
        weight, bias = (weights.tensors[f"{part}.{len(layers)}.{n}"] for n in ("weight", "bias"))
        layers.append((weight.T.astype(np.float32, order="C"), bias.astype(np.float32)))
    return layers


def through(layers: Layers, x: np.ndarray, activation: str = "relu") -> np.ndarray:
    """The last layer is linear."""
    for number, (weight, bias) in enumerate(layers):
        x = (ACTIVATIONS[activation](x) if number else x) @ weight
        x += bias
    return x


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2


def softmax(logits: np.ndarray, masks: np.ndarray, temperature: float = 1.0) -> np.ndarray:
    """Over each row's legal actions. At temperature 0 the first of the highest takes it all."""
    logits = np.where(masks, logits / (temperature or 1), -np.inf)
    if not temperature:
        return np.eye(logits.shape[1])[logits.argmax(axis=1)]
    odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
