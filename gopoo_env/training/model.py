"""The network in PyTorch. `agents/network.py` runs the same one in NumPy."""

import itertools

import numpy as np
import torch
from torch import Tensor, nn

from gopoo_env.agents.network import FRAMED
from gopoo_env.agents.weights import Weights
from gopoo_env.games.features import framed
from gopoo_env.training.settings import Settings

CRITIC_WIDTH = 48
MASKED = -1e9


class Model(nn.Module):
    """A trunk with three heads: the policy, the chance of winning, and a critic for training.

    Only the critic is shown the hidden cards, and it is never saved with the agent.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.setup = setup = settings.setup()
        example = framed(setup, setup.state, np.zeros((1, setup.state.size), np.float32))
        assert example.privileged is not None
        widths = [example.inputs.shape[1], *settings.hidden]
        self.trunk = nn.ModuleList(_layer(*pair, 2**0.5) for pair in itertools.pairwise(widths))
        self.policy = nn.ModuleList([_layer(widths[-1], setup.num_actions, 0.01)])
        self.value = nn.ModuleList([_layer(widths[-1], 1, 0.1)])
        self.critic_sight = _layer(widths[-1], CRITIC_WIDTH, 1.0)
        self.critic_secrets = _layer(example.privileged.shape[1], CRITIC_WIDTH, 1.0)
        self.critic = _layer(CRITIC_WIDTH, 1, 0.01)

    def forward(
        self, inputs: Tensor, masks: Tensor, secrets: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Log-probabilities of the moves; logits of winning, without the secrets and with them."""
        for layer in self.trunk:
            inputs = layer(inputs).relu_()
        log_chances = torch.where(masks, self.policy[0](inputs), MASKED).log_softmax(dim=1)
        value = self.value[0](inputs).squeeze(1)
        if secrets is None or not self.settings.critic_sees_all:
            return log_chances, value, value
        informed = (self.critic_sight(inputs) + self.critic_secrets(secrets)).relu_()
        return log_chances, value, value + self.critic(informed).squeeze(1)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.state_dict().items()}

    def load_arrays(self, arrays: dict[str, np.ndarray]) -> None:
        """Takes `arrays()`, or an agent's tensors, which leave the critic as it is."""
        own = self.state_dict()
        if any(name not in own or own[name].shape != array.shape for name, array in arrays.items()):
            raise ValueError(f"those weights do not fit layers of hidden={[*self.settings.hidden]}")
        self.load_state_dict(own | {name: torch.tensor(array) for name, array in arrays.items()})

    def weights(self) -> Weights:
        """The agent, as it is saved."""
        return Weights(
            {name: array for name, array in self.arrays().items() if not name.startswith("critic")},
            **Weights.purpose(self.setup),
            inputs=FRAMED,
            activation="relu",
            value="win",
            temperature=self.settings.temperature,
            impatience=self.settings.impatience,
        )


def _layer(inputs: int, outputs: int, gain: float) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)  # type: ignore[arg-type]
    nn.init.zeros_(layer.bias)
    return layer


def choose_device(settings: Settings) -> torch.device:
    if settings.device == "cuda" and not torch.cuda.is_available():
        raise ValueError("device is cuda, but PyTorch finds no GPU; use --device cpu")
    return torch.device("cuda" if settings.device != "cpu" and torch.cuda.is_available() else "cpu")
