"""The compiled GRU computes what PyTorch's does."""

import numpy as np
import pytest
import torch

from gopoo_env import gopoo_v0
from gopoo_env.training.gru import Sequences, run_gru


@pytest.mark.parametrize(("slots", "width"), [(5, 16), (12, 3), (1, 37)])
def test_states_and_gradients_are_those_of_pytorch(slots, width):
    rng, lengths = np.random.default_rng(0), np.array([3, 1, 16], np.int64)
    torch.manual_seed(0)
    gru = torch.nn.GRU(7, width)
    inputs = rng.choice(np.float32([0, 0, 0.2, 1, 30]), (lengths.sum(), slots, 7))
    order = rng.permuted(np.tile(np.arange(slots, dtype=np.int64), (len(inputs), 1)), axis=1)
    first = rng.uniform(-1, 1, (len(lengths), slots, width)).astype(np.float32)

    each = zip(torch.tensor(inputs).split(lengths.tolist()), torch.tensor(first), strict=True)
    states, last = zip(*(gru(steps, state[None]) for steps, state in each), strict=True)
    expected = torch.cat(states).take_along_dim(torch.tensor(order)[..., None], 1).flatten(1)
    sequences = Sequences(lengths, inputs, order, first.copy())
    found = run_gru(gopoo_v0.Game.spec, gru, sequences)
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=0)
    assert sequences.states == pytest.approx(torch.cat(last).detach().numpy(), abs=1e-3)

    weights = torch.randn_like(expected)
    gradients = [torch.autograd.grad(out, gru.parameters(), weights) for out in (found, expected)]
    for ours, theirs in zip(*gradients, strict=True):
        assert (ours - theirs).norm() < 0.005 * theirs.norm()
