"""The network in PyTorch. `agents/networks` runs the same ones in NumPy."""

import itertools
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from gopoo_env import migrations
from gopoo_env._imports import imported, reference_to
from gopoo_env._user_errors import errors_after
from gopoo_env.agents.networks.custom import built
from gopoo_env.agents.networks.weights import (
    BELIEF_PREFIX,
    FEATURES,
    GRU,
    MLP,
    PLAIN,
    Tensors,
    Weights,
)
from gopoo_env.engine.record import SEATS
from gopoo_env.games.features.from_states import Featurizer
from gopoo_env.training.belief import BeliefHeads
from gopoo_env.training.devices import uses_bfloat16
from gopoo_env.training.gru import Sequences, run_gru
from gopoo_env.training.settings import Settings

CRITIC_WIDTH = 48
FIRST_LAYER, PRIVILEGED_LAYER = "trunk.0.weight", "critic_privileged.weight"
HEADS_FITTED = "heads_fitted"
TRAINING_ONLY = ("critic", "value_scale", HEADS_FITTED)


class Model(nn.Module):
    """A trunk with three heads: the policy, the value, and a critic for training.

    Only the critic is shown the hidden cards, and it is never saved with the agent. A user's own
    network stands in for the trunk and the first two heads. A value is the logit of the probability
    of winning or, under any other reward, the return over `value_scale`.
    """

    value_scale: Tensor

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        assert settings.hidden is not None
        self.settings = settings
        self.setup = setup = settings.setup()
        self.is_own, self.is_recurrent = settings.network not in (MLP, GRU), settings.network == GRU
        seats = SEATS if self.is_own else setup.num_players
        self.featurizer = Featurizer(setup, seats, settings.feature_version)
        self.in_bfloat16 = uses_bfloat16(settings) and not self.is_own
        self.register_buffer("value_scale", torch.tensor(1.0))

        inputs, slots = len(self.featurizer.kept), setup.spec.features.SLOTS
        if self.is_own:
            self.own_class: Any = settings.network
            if isinstance(self.own_class, str):
                self.own_class = imported(self.own_class, "network")
            self.own = built(self.own_class, inputs, setup.num_actions, settings.hidden)
            widths = [inputs]
        else:
            widths = [inputs + self.is_recurrent * slots.number * settings.memory_width]
            widths += settings.hidden
            self.trunk = nn.ModuleList(_layer(*pair, 2**0.5) for pair in itertools.pairwise(widths))
            self.policy = nn.ModuleList([_layer(widths[-1], setup.num_actions, 0.01)])
            self.value = nn.ModuleList([_layer(widths[-1], 1, 0.1)])
        # The critic knows the opponent too, which would otherwise be most of an advantage's noise.
        self.privileged_size = self.featurizer.privileged_size + len(settings.opponents)
        self.critic_sight = _layer(widths[-1], CRITIC_WIDTH, 1.0)
        self.critic_privileged = _layer(self.privileged_size, CRITIC_WIDTH, 1.0)
        self.critic = _layer(CRITIC_WIDTH, 1, 0.01)
        if self.is_recurrent:
            per_slot = len(slots.channels) * seats + len(slots.fields)
            self.memory = _gru(per_slot, settings.memory_width)
        has_belief = settings.fits_heads and setup.spec.features.BELIEF
        heads = BeliefHeads(setup, inputs, widths[-1]) if has_belief else None
        self.add_module(BELIEF_PREFIX, heads)  # under the name that weights files have
        if settings.heads:  # until that stage, the agent is saved without the belief heads
            self.register_buffer(HEADS_FITTED, torch.tensor(0.0))

    @property
    def belief_heads(self) -> BeliefHeads | None:
        return getattr(self, BELIEF_PREFIX)

    def forward(
        self, inputs: Tensor, privileged: Tensor | None = None, memories: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The moves' logits; the value; and the critic's value, given the privileged inputs.

        `memories`, for a recurrent network, are what `remember` returns.
        """
        if self.is_own:
            with errors_after(f"the network {self.own_class.__name__} failed"):
                logits, value = self.own(inputs := inputs.float())
        else:
            inputs = self._through_trunk(inputs, memories)
            # As one matrix product, since one with a single output is slow.
            heads = zip(self.policy.parameters(), self.value.parameters(), strict=True)
            outputs = linear(inputs, *map(torch.cat, heads))
            logits, value = outputs[:, :-1], outputs[:, -1]
        if privileged is None or not self.settings.critic_sees_all:
            return logits, value, value
        informed = self.critic_sight(inputs).add_(self.critic_privileged(privileged.float()))
        return logits, value, value + self.critic(informed.relu_()).squeeze(1)

    def _through_trunk(self, inputs: Tensor, memories: Tensor | None) -> Tensor:
        first, *later = cast(list[nn.Linear], self.trunk)
        with torch.autocast(inputs.device.type, torch.bfloat16, enabled=self.in_bfloat16):
            inputs = inputs.to(torch.bfloat16 if self.in_bfloat16 else torch.float32)
            if memories is None:
                hidden = first(inputs)
            else:  # in two parts, so that no gradient is computed for the features
                weights = first.weight.split([inputs.shape[1], memories.shape[1]], dim=1)
                hidden = linear(inputs, weights[0], first.bias).addmm(memories, weights[1].T)
            for layer in later:
                hidden = layer(hidden.relu_())
        return hidden.relu_().float()

    def remember(self, sequences: Sequences) -> Tensor:
        return run_gru(self.setup.spec, self.memory, sequences)

    def expected_return(self, value: Tensor) -> Tensor:
        return value.sigmoid() if self.settings.reward == "win" else value * self.value_scale

    def clone(self) -> "Model":
        with torch.random.fork_rng(devices=[]):
            clone = Model(self.settings).to(self.value_scale.device)
        clone.load_state_dict(self.state_dict())
        return clone.eval()

    def arrays(self) -> Tensors:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.state_dict().items()}

    def load_arrays(self, arrays: Tensors) -> None:
        """Takes `arrays()`, or an agent's tensors, which leave the critic as it is."""
        own = self.state_dict()
        given = {name: self.fitted(name, array) for name, array in arrays.items()}
        if any(name not in own or own[name].shape != array.shape for name, array in given.items()):
            raise ValueError("those weights do not fit this network")
        self.load_state_dict(own | {name: torch.tensor(array) for name, array in given.items()})

    def fitted(self, name: str, array: np.ndarray) -> np.ndarray:
        """Reshapes a saved tensor for this model, which drops the inputs that are always zero."""
        if name == FIRST_LAYER and not self.is_own and array.ndim == 2:
            columns = self._first_layer_columns()
            return array[:, columns[0]] if array.shape[1] == columns[1] else array
        if name == PRIVILEGED_LAYER and array.ndim == 2:
            return migrations.critic_weight(array, self.privileged_size)
        return array

    def weights(self) -> Weights:
        """The agent, as it is saved."""
        settings, arrays = self.settings, self.arrays()
        left_out = TRAINING_ONLY + (() if arrays.get(HEADS_FITTED, True) else (BELIEF_PREFIX,))
        tensors = {name: a for name, a in arrays.items() if not name.startswith(left_out)}
        if self.is_own:
            tensors["value_scale"] = arrays["value_scale"]
        else:
            kept, every = self._first_layer_columns()
            tensors[FIRST_LAYER] = np.zeros((len(arrays[FIRST_LAYER]), every), np.float32)
            tensors[FIRST_LAYER][:, kept] = arrays[FIRST_LAYER]
            for name in ("value.0.weight", "value.0.bias"):
                tensors[name] *= arrays["value_scale"]
        return Weights(
            tensors,
            **Weights.purpose(self.setup),
            inputs=FEATURES[self.featurizer.version] if self.featurizer.version else PLAIN,
            activation="relu",
            value="win" if settings.reward == "win" else "return",
            temperature=settings.temperature,
            impatience=settings.impatience,
            network=reference_to(self.own_class) if self.is_own else settings.network,
            hidden=list(settings.hidden or ()) if self.is_own else [],
        )

    def _first_layer_columns(self) -> tuple[np.ndarray, int]:
        """The columns of a saved first layer that this model keeps, and their full count."""
        kept, full = self.featurizer.kept, self.featurizer.full_size
        remembered = self.state_dict()[FIRST_LAYER].shape[1] - len(kept)
        return np.append(kept, np.arange(full, full + remembered)), full + remembered


def _layer(inputs: int, outputs: int, gain: float) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)  # type: ignore[arg-type]
    nn.init.zeros_(layer.bias)
    return layer


def _gru(inputs: int, width: int) -> nn.GRU:
    """Its update gates are initialised to time constants from 1 to 20 decisions."""
    gru: Any = nn.GRU(inputs, width)
    with torch.no_grad():
        gru.weight_ih_l0.normal_(0, 0.7)
        gru.bias_hh_l0[width : 2 * width] = torch.linspace(0, 3, width)
    return gru
