"""From a weights file to the kind of agent that runs it."""

import os
from typing import Any

from gopoo_env._checks import brief
from gopoo_env._imports import already_imported, imported, is_reference
from gopoo_env.agents.networks.custom import CustomNetwork
from gopoo_env.agents.networks.gru import Recurrent
from gopoo_env.agents.networks.mlp import Network
from gopoo_env.agents.networks.weights import GRU, MLP, Weights
from gopoo_env.games.setup import Setup


def load_trained(text: str, setup: Setup, seed: int | None = None) -> Any:
    """`text` is the path of a .safetensors, or `module:Class@path` for the user's own network."""
    reference, path = split_class(text)
    network = imported(reference, "network") if reference else None
    return trained_agent(text, Weights.load(path), setup, seed, network)


def split_class(text: str) -> tuple[str | None, str]:
    reference, at, path = text.partition("@")
    names_class = at and is_reference(reference) and not os.path.exists(text)
    return (reference, path) if names_class else (None, text)


def trained_agent(
    name: str, weights: Weights, setup: Setup, seed: int | None = None, network: Any = None
) -> Any:
    if weights.network in (MLP, GRU):
        if network is not None:
            raise ValueError(f"{name} holds our {weights.network} network: give its path alone")
        return (Network if weights.network == MLP else Recurrent)(name, weights, setup, seed)
    network = network or already_imported(str(weights.network))
    if network is None:
        raise ValueError(
            f"{name} holds the weights of the network {brief(weights.network)}, and no file may "
            f"make us import code. If you trust that class, name it too: module:Class@{name}"
        )
    return CustomNetwork(name, weights, setup, seed, network=network)
