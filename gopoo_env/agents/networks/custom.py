"""A user's own `torch.nn.Module`, with the weights that the trainer gave it, as an agent."""

from typing import Any, Self

import numpy as np

from gopoo_env._checks import brief
from gopoo_env._extras import needs_extra
from gopoo_env._user_errors import errors_after
from gopoo_env.agents.networks.mlp import Network
from gopoo_env.agents.networks.weights import Weights
from gopoo_env.games.setup import Setup

PREFIX = "own."  # of its tensors' names


def built(network: Any, inputs: int, actions: int, hidden: tuple[int, ...]) -> Any:
    """`network(inputs, actions, hidden)`, checked against the interface in docs/training.md."""
    with needs_extra("train", "A network of your own"):
        import torch

    if not (isinstance(network, type) and issubclass(network, torch.nn.Module)):
        raise ValueError(f"a network is a subclass of torch.nn.Module, not {brief(network)}")
    with errors_after(f"{network.__name__}(inputs, actions, hidden) failed on {inputs} inputs"):
        module = network(inputs, actions, hidden).eval()
        with torch.no_grad():
            shapes = [tuple(output.shape) for output in module(torch.zeros(3, inputs))]
    if shapes != [(3, actions), (3,)]:
        raise ValueError(
            f"{network.__name__} must give (logits, values) of shapes (N, {actions}) and (N,); "
            f"for N = 3 it gave {shapes}"
        )
    return module


class CustomNetwork(Network):
    """The caller supplies the class: nothing that a weights file names is imported."""

    shared_attributes = ("weights", "_module")

    def __init__(
        self, name: str, weights: Weights, setup: Setup, seed: int | None = None, *, network: Any
    ) -> None:
        self._class = network
        super().__init__(name, weights, setup, seed)

    def under(self, setup: Setup) -> Self:
        other = type(self)(self.name, self.weights, setup, network=self._class)
        other._generator = self._generator
        return other

    def forward(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        import torch

        with torch.no_grad():
            logits, values = self._module(torch.tensor(inputs))
        return logits.numpy(), values.numpy() * self.weights.tensors["value_scale"]

    def _build(self) -> None:
        with needs_extra("train", "A network of your own"):
            import torch

        weights, nothing = self.weights, np.zeros((1, self.setup.full.size), np.float32)
        size = self.inputs_of(nothing)[0].shape[1]
        with torch.random.fork_rng(devices=[]):
            self._module = built(self._class, size, self.setup.num_actions, tuple(weights.hidden))
        own = {n: t for n, t in weights.tensors.items() if n.startswith(PREFIX)}
        try:
            self._module.load_state_dict(
                {n[len(PREFIX) :]: torch.tensor(t) for n, t in own.items()}
            )
        except RuntimeError as error:
            raise ValueError(f"its weights do not fit {self._class.__name__}: {error}") from None
