"""The forward and backward passes of `torch.nn.GRU`, compiled for a state of a few numbers.

At that size PyTorch spends its time between operations. These also need no padding, and put the
slots in canonical order on the way. The gates have PyTorch's names; a test compares the two.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from gopoo_env.engine.bits import add_product
from gopoo_env.engine.jit.decorators import Counts, rule
from gopoo_env.engine.kernels import Floats3, Floats4, Ints1, Ints2
from gopoo_env.games.features.from_states import compiled
from gopoo_env.games.spec import GameSpec

# What the forward pass keeps of each step, with an entry for every unit of every slot.
RESET, UPDATE, NEW, NEW_FROM_STATE, BEFORE, KEPT = range(6)
GATES = 3
ONE, HALF = np.float32(1), np.float32(0.5)
# Lambert's continued fraction for tanh, cut where it is within 0.0001, and where it reaches 1.
ABOVE = tuple(map(np.float32, (135135, 17325, 378, 1)))
BELOW = tuple(map(np.float32, (135135, 62370, 3150, 28)))
SATURATED = np.float32(4.97)


class Sequences(NamedTuple):
    """N sequences of decisions, end to end, which makes K in all."""

    lengths: Ints1
    inputs: Floats3  # (K, slots, inputs)
    order: Ints2  # (K, slots): the slots in canonical order
    states: Floats3  # (N, slots, width): before each sequence; a pass leaves those after it


class Parameters(NamedTuple):
    input_weights: Floats3  # (gates, inputs, width)
    state_weights: Floats3  # (gates, width, width), likewise with a row for each source
    biases: Floats3  # (BEFORE, slots, width): what each sum starts from


def run_gru(spec: GameSpec, gru: nn.GRU, sequences: Sequences) -> Tensor:
    """(K, slots x width): the states after each decision, in canonical order."""
    *weights, of_input, of_state = (tensor.unflatten(0, (GATES, -1)) for tensor in gru.parameters())
    biases = torch.cat([of_input[:NEW] + of_state[:NEW], of_input[NEW:], of_state[NEW:]])
    by_slot = biases[:, None].expand(-1, sequences.states.shape[1], -1)
    return _Pass.apply(spec, sequences, *(weight.mT for weight in weights), by_slot)


class _Pass(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, spec: GameSpec, sequences: Sequences, *tensors: Tensor) -> Tensor:
        parameters = Parameters(*(tensor.detach().contiguous().numpy() for tensor in tensors))
        count, shape = len(sequences.inputs), sequences.states.shape[1:]
        outputs = np.empty((count, *shape), np.float32)
        kept = np.empty((count if context.needs_input_grad[-1] else 1, KEPT, *shape), np.float32)
        compiled(spec, forward)(sequences, parameters, outputs, kept)
        context.saved = spec, sequences, parameters, kept
        return torch.from_numpy(outputs.reshape(count, -1))

    @staticmethod
    def backward(context: Any, of_outputs: Tensor) -> tuple[Tensor | None, ...]:
        spec, sequences, parameters, kept = context.saved
        gradients = Parameters(*map(np.zeros_like, parameters))
        by_slot = of_outputs.contiguous().numpy().reshape(-1, *sequences.states.shape[1:])
        by_unit = parameters.state_weights.transpose(0, 2, 1).copy()
        compiled(spec, backward)(sequences, by_unit, kept, by_slot, gradients)
        return None, None, *map(torch.from_numpy, gradients)


def forward(sequences: Sequences, parameters: Parameters, outputs: Floats3, kept: Floats4) -> None:
    """If no backward pass follows, `kept` has one row, which every step overwrites."""
    end = 0
    for sequence, length in enumerate(sequences.lengths):
        state, end = sequences.states[sequence], end + length
        for row in range(end - length, end):
            step(sequences.inputs[row], state, parameters, kept[min(row, len(kept) - 1)])
            for rank in range(len(state)):
                copy(outputs[row, rank], state[sequences.order[row, rank]])


@rule
def step(inputs: Counts, state: Counts, parameters: Any, kept: Counts) -> None:
    """Each loop does one thing, since those over few arrays become vector instructions."""
    copy(kept[:BEFORE], parameters.biases)
    copy(kept[BEFORE], state)
    for gate in range(GATES):
        add_product(kept[gate], inputs, inputs.shape[1], 1, parameters.input_weights[gate])
        add_product(
            kept[from_state(gate)], state, state.shape[1], 1, parameters.state_weights[gate]
        )
    both, reset, update, new = kept[:NEW].flat, kept[RESET].flat, kept[UPDATE].flat, kept[NEW].flat
    new_from_state, units = kept[NEW_FROM_STATE].flat, state.flat
    for at in range(2 * state.size):
        both[at] = HALF + HALF * tanh(HALF * both[at])  # the sigmoid
    for at in range(state.size):
        new[at] = tanh(new[at] + reset[at] * new_from_state[at])
    for at in range(state.size):
        units[at] = new[at] + update[at] * (units[at] - new[at])


def backward(
    sequences: Sequences, by_unit: Floats3, kept: Floats4, outputs: Floats3, gradients: Parameters
) -> None:
    """`outputs`, `state` and `sums` are here the loss's gradients with respect to those."""
    sums, state, end = np.empty_like(gradients.biases), np.empty_like(outputs[0]), 0
    for length in sequences.lengths:
        state[:], end = 0, end + length
        for row in range(end - 1, end - 1 - length, -1):
            for rank in range(len(state)):
                add(state[sequences.order[row, rank]], outputs[row, rank])
            through_gates(state, sums, kept[row])
            through_weights(
                sequences.inputs[row], kept[row, BEFORE], state, sums, by_unit, gradients
            )


@rule
def through_gates(state: Counts, sums: Counts, kept: Counts) -> None:
    reset, update, new = kept[RESET].flat, kept[UPDATE].flat, kept[NEW].flat
    new_from_state, before, of_state = kept[NEW_FROM_STATE].flat, kept[BEFORE].flat, state.flat
    of_reset, of_update, of_new = sums[RESET].flat, sums[UPDATE].flat, sums[NEW].flat
    of_new_from_state = sums[NEW_FROM_STATE].flat
    for at in range(state.size):
        of_new[at] = of_state[at] * (ONE - update[at]) * (ONE - new[at] * new[at])
    for at in range(state.size):
        of_new_from_state[at] = of_new[at] * reset[at]
    for at in range(state.size):
        of_reset[at] = of_new_from_state[at] * new_from_state[at] * (ONE - reset[at])
    for at in range(state.size):
        of_state[at] *= update[at]
    for at in range(state.size):
        of_update[at] = of_state[at] * (before[at] - new[at]) * (ONE - update[at])


@rule
def through_weights(
    inputs: Counts, before: Counts, state: Counts, sums: Counts, by_unit: Counts, gradients: Any
) -> None:
    add(gradients.biases, sums)
    for gate in range(GATES):
        of_sum, width = sums[from_state(gate)], state.shape[1]
        add_product(gradients.input_weights[gate], inputs, 1, inputs.shape[1], sums[gate])
        add_product(gradients.state_weights[gate], before, 1, width, of_sum)
        add_product(state, of_sum, width, 1, by_unit[gate])


@rule
def from_state(gate: int) -> int:
    """The sum that the state's part of a gate goes to."""
    return NEW_FROM_STATE if gate == NEW else gate


@rule
def add(target: Counts, source: Counts) -> None:
    for index in range(target.size):
        target.flat[index] += source.flat[index]


@rule
def copy(target: Counts, source: Counts) -> None:
    for index in range(target.size):
        target.flat[index] = source.flat[index]


@rule
def tanh(x: Any) -> Any:
    """Unlike the C library's, it becomes vector instructions."""
    x = min(max(x, -SATURATED), SATURATED)
    square = x * x
    above = ABOVE[0] + square * (ABOVE[1] + square * (ABOVE[2] + square * ABOVE[3]))
    return x * above / (BELOW[0] + square * (BELOW[1] + square * (BELOW[2] + square * BELOW[3])))
