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
