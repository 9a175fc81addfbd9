"""The trainer's `gru` network, run with NumPy."""

from typing import Self

import numpy as np

from gopoo_env.agents.blas import one_blas_thread
from gopoo_env.agents.interface import Events
from gopoo_env.agents.networks.mlp import Network
from gopoo_env.agents.networks.weights import Weights
from gopoo_env.agents.policy import StatefulPolicy
from gopoo_env.games.features.events import slot_inputs, tally_events
from gopoo_env.games.setup import Setup

GRU_TENSORS = ("weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0")  # as PyTorch names them


class Recurrent(StatefulPolicy):
    """Runs a GRU for each slot (a category, or a kind of card). A `Network` reads their states.

    A state is (N, slots, width + tallies): the hidden states, then counts of pending events.
    Events stay pending during forced moves, because training skips those moves.
    """

    shared_attributes = ("weights", "network", "_gru")

    def __init__(self, name: str, weights: Weights, setup: Setup, seed: int | None = None) -> None:
        super().__init__(name, setup, seed)
        self.weights = weights
        slots = setup.spec.features.SLOTS
        try:
            self._gru = [weights.tensors[f"memory.{part}"] for part in GRU_TENSORS]
            self.width = self._gru[1].shape[1]
            self.tallies = self._gru[0].shape[1] - len(slots.fields)
            self.seats = self.tallies // len(slots.channels)
            inputs = np.zeros((1, self.seats * len(slots.channels) + len(slots.fields)), np.float32)
            self.remember(inputs, np.zeros((1, self.width), np.float32))
        except (KeyError, IndexError, ValueError):
            raise ValueError(f"cannot use {name}: its memory is no GRU for this game") from None
        self.network = Network(name, weights, setup, memory_width=self.width)
        self.remembers = self.network.remembers

    def under(self, setup: Setup) -> Self:
        other = type(self)(self.name, self.weights, setup)
        other._generator = self._generator
        return other

    def checked(self, observation: np.ndarray) -> np.ndarray:
        return self.network.checked(observation)

    def initial_state(self, count: int) -> np.ndarray:
        slots = self.setup.spec.features.SLOTS.number
        return np.zeros((count, slots, self.width + self.tallies), np.float32)

    def advance(
        self, observations: np.ndarray, masks: np.ndarray, state: np.ndarray, events: Events | None
    ) -> tuple[np.ndarray, np.ndarray]:
        assert events is not None
        state = np.array(state, np.float32)
        if state.shape != (expected := (len(masks), *self.initial_state(0).shape[1:])):
            raise ValueError(f"the state must have shape {expected}, not {state.shape}")
        rows, counts = np.asarray(events[0]), np.ravel(events[1])
        if len(counts) != len(masks) or counts.sum() != len(rows):
            raise ValueError("events are (rows, counts), with a count for each observation")
        memory, pending = state[..., : self.width], state[..., self.width :]
        pending += tally_events(self.setup, rows, counts, self.seats)
        free = np.flatnonzero(masks.sum(axis=1) > 1)
        inputs = np.concatenate([pending[free], slot_inputs(self.setup, observations[free])], 2)
        with one_blas_thread():
            flat = inputs.reshape(-1, inputs.shape[2]), memory[free].reshape(-1, self.width)
            memory[free] = self.remember(*flat).reshape(len(free), *memory.shape[1:])
        pending[free] = 0
        return self.network.compute_probabilities(observations, masks, memory), state

    def remember(self, inputs: np.ndarray, memory: np.ndarray) -> np.ndarray:
        """One step of the GRU, on rows."""
        input_weight, memory_weight, input_bias, memory_bias = self._gru
        new, old = inputs @ input_weight.T + input_bias, memory @ memory_weight.T + memory_bias
        width = self.width
        gates = (1 + np.tanh((new[:, : 2 * width] + old[:, : 2 * width]) / 2)) / 2
        reset, keep = gates[:, :width], gates[:, width:]
        candidate = np.tanh(new[:, 2 * width :] + reset * old[:, 2 * width :])
        return keep * memory + (1 - keep) * candidate
