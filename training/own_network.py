"""A network and a reward of your own, for `gopoo train`. From the repository's root:

gopoo train --set network=training.own_network:Gated --minutes 2 --out runs/gated
gopoo eval training.own_network:Gated@runs/gated/agent.safetensors
gopoo train --set reward=training.own_network:win_or_stories --minutes 2 --out runs/stories
"""

import numpy as np
from torch import Tensor, nn
from torch.nn.functional import glu

from gopoo_env.training import Transitions


class Gated(nn.Module):
    """Residual blocks of gated linear units: one for each `hidden` width after the first."""

    def __init__(self, inputs: int, actions: int, hidden: tuple[int, ...]) -> None:
        super().__init__()
        width = hidden[0]
        self.first = nn.Linear(inputs, width)
        self.gates = nn.ModuleList(nn.Linear(width, 2 * inner) for inner in hidden[1:])
        self.backs = nn.ModuleList(nn.Linear(inner, width) for inner in hidden[1:])
        self.policy, self.value = nn.Linear(width, actions), nn.Linear(width, 1)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """(N, actions) logits, which the trainer masks, and (N,) values."""
        features = self.first(inputs).relu()
        for gate, back in zip(self.gates, self.backs, strict=True):
            features = features + back(glu(gate(features)))
        return self.policy(features), self.value(features).squeeze(1)


def win_or_stories(step: Transitions) -> np.ndarray:
    """1 for a win, and a tenth for each story of the seat's own."""
    stories = step.after["story_counts"][:, 0] - step.before["story_counts"][:, 0]
    return step.won + 0.1 * stories
