"""The built-in networks as ONNX models.

The features and layers are traced from their NumPy code. Where that code selects rows, this module
computes every row and masks the result, since a graph has no branches.
"""

from typing import Any

import numpy as np
import onnx

from gopoo_env.agents.networks.gru import Recurrent
from gopoo_env.agents.networks.mlp import Network
from gopoo_env.engine.event_rows import COLUMNS
from gopoo_env.games.features.events import slot_inputs, slot_order
from gopoo_env.games.setup import Setup
from gopoo_env.onnx.graph import ROWS, Graph
from gopoo_env.onnx.tracing import Traced, traced_input

MASKED_LOGIT = -1e30  # not infinity, so that a row with no legal action gives zeros and not NaN


def model_of(agent: Network | Recurrent) -> onnx.ModelProto:
    setup, graph = agent.setup, Graph()
    observations = traced_input(graph, "observation", np.float32, setup.observed.size)
    masks = traced_input(graph, "action_mask", np.int8, setup.num_actions).astype(np.float32)
    if isinstance(agent, Recurrent):
        state = traced_input(graph, "state", np.float32, *agent.initial_state(1).shape[1:])
        events = traced_input(graph, "events", np.int16, "events", len(COLUMNS)).astype(np.int32)
        state = _next_state(agent, observations, masks, state, events)
        memory = state[:, :, : agent.width]
        outputs = {
            "probabilities": _probabilities(agent.network, observations, masks, memory),
            "next_state": state,
        }
    else:
        outputs = {"probabilities": _probabilities(agent, observations, masks, None)}
    named = {name: (value.name, value.shape[1:]) for name, value in outputs.items()}
    return graph.model(f"{setup.spec.name}_agent", named)


def _probabilities(network: Network, observations: Any, masks: Any, memory: Any) -> Traced:
    setup, weights = network.setup, network.weights
    inputs: Any
    inputs, actions = network.inputs_of(observations)
    if memory is not None:
        slots = memory.shape[1]
        order = slot_order(setup, actions) + slots * np.arange(ROWS, like=memory)[:, None]
        reordered = memory.reshape(ROWS * slots, -1)[order]
        inputs = np.concatenate([inputs, reordered.reshape(ROWS, -1)], axis=1)
    logits: Any = network.forward(inputs)[0]
    if isinstance(actions, Traced):  # otherwise the outputs are in the game's order already
        logits = logits.apply("ScatterElements", logits.example, actions, logits, axis=1)
    logits = np.where(masks > 0, logits / (weights.temperature or 1), MASKED_LOGIT)
    operator = "Softmax" if weights.temperature else "Hardmax"
    probabilities = logits.apply(operator, logits.example, axis=1) * masks

    stalling, fallback = setup.spec.features.stalemates(setup, observations)
    if weights.impatience and isinstance(stalling, Traced):  # otherwise the game has no stalemates
        share = (stalling * masks[:, fallback] * weights.impatience)[:, None]
        only_that = np.eye(setup.num_actions, dtype=np.float32)[fallback]
        probabilities = probabilities * (1 - share) + share * only_that
    return probabilities


def _next_state(agent: Recurrent, observations: Any, masks: Any, state: Any, events: Any) -> Any:
    memory, pending = state[:, :, : agent.width], state[:, :, agent.width :]
    pending = pending + _tallies(agent.setup, events, agent.seats)
    inputs = np.concatenate([pending, slot_inputs(agent.setup, observations)], axis=2)
    cells = ROWS * state.shape[1]
    updated = agent.remember(inputs.reshape(cells, -1), memory.reshape(cells, -1))
    has_choice = (masks.sum(1) > 1)[:, None, None]
    parts = (
        np.where(has_choice, updated.reshape(*memory.shape), memory),
        np.where(has_choice, 0, pending),
    )
    return np.concatenate(parts, axis=2)


def _tallies(setup: Setup, events: Any, seats: int) -> Any:
    """`tally_events`, for (N, T, 6) events. A row of zeros is padding, and counts nowhere."""
    slots = setup.spec.features.SLOTS

    def column(name: str) -> Any:
        return events[:, :, COLUMNS.index(name), None]

    by_channel = [
        (column("kind") == 1 + setup.spec.event_kinds.index(channel.kind)).astype(np.float32)
        * (np.maximum(column(channel.column) - 1, 0) == np.arange(seats, dtype=np.int32))
        * channel.weight
        for channel in slots.channels
    ]
    slot = events[:, None, :, COLUMNS.index(slots.column)]
    in_slot = (slot == 0) | (slot == 1 + np.arange(slots.number, dtype=np.int32)[:, None])
    return in_slot.astype(np.float32) @ np.concatenate(by_channel, axis=2)
