"""The belief and oracle heads in PyTorch. `agents/networks/belief.py` runs and explains them."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, embedding, logsigmoid, pad

from gopoo_env.games.setup import Setup

MEMORY_WIDTH = 24
BELIEF_WIDTHS = (128, 96)
ORACLE_WIDTHS = (128, 64)


class BeliefHeads(nn.Module):
    def __init__(self, setup: Setup, inputs: int, trunk_width: int) -> None:
        super().__init__()
        features, players = setup.spec.features, setup.num_players
        traits, shape = (players - 1) * features.BELIEF.HAND_TRAITS, (features.BELIEF.TOKENS, -1)
        self.writes = nn.Parameter(0.2 * torch.randn(shape[0], MEMORY_WIDTH))
        # Forget gates, initialised to time constants from 2 to 50 events.
        self.keeps = nn.Parameter(torch.linspace(0, 4, MEMORY_WIDTH).expand(shape).clone())
        remembered = features.SLOTS.number * MEMORY_WIDTH
        self.belief = _layers(inputs + remembered, *BELIEF_WIDTHS, traits)
        self.oracle = _layers(inputs + trunk_width + traits, *ORACLE_WIDTHS, players)

    def hidden_layers(self) -> list[nn.Module]:
        return [*self.belief[:-1], *self.oracle[:-1]]

    def win_logits(self, inputs: Tensor) -> Tensor:
        return _through(self.oracle, inputs)

    def beliefs(self, inputs: Tensor, tokens: Tensor) -> Tensor:
        log_decay = embedding(tokens[:, :-1], logsigmoid(self.keeps)).cumsum(dim=1)
        kept = pad(log_decay, (0, 0, 0, 0, 1, 0)).clamp(min=-30).exp()  # slow where it underflows
        memory = (embedding(tokens, self.writes) * kept).sum(dim=1)
        return _through(self.belief, torch.cat([inputs, memory.flatten(1)], dim=1))

    def belief_loss(self, inputs: Tensor, tokens: Tensor, traits: Tensor) -> Tensor:
        """A contrastive loss. `traits` are (N, deals, F): the true deal's, then the negatives'."""
        log_weights = (traits * self.beliefs(inputs, tokens)[:, None]).sum(dim=2)
        return cross_entropy(log_weights, inputs.new_zeros(len(inputs), dtype=torch.int64))


def _layers(*widths: int) -> nn.ModuleList:
    return nn.ModuleList(nn.Linear(*pair) for pair in itertools.pairwise(widths))


def _through(layers: nn.ModuleList, inputs: Tensor) -> Tensor:
    *hidden, last = layers
    for layer in hidden:
        inputs = layer(inputs).relu_()
    return last(inputs)
