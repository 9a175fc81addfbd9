"""Runs a network straight on game states, skipping observations: for training and search."""

import functools
import math
from typing import NamedTuple

import numpy as np

from gopoo_env.agents.blas import one_blas_thread
from gopoo_env.agents.interface import Agent, Needs, Turns
from gopoo_env.agents.networks.belief import BeliefHeads, traits_of
from gopoo_env.agents.networks.expert import network_in
from gopoo_env.agents.networks.layers import sigmoid
from gopoo_env.agents.networks.mlp import Network, belief_heads_of
from gopoo_env.engine.kernels import Bools2, Doubles1, Floats1, Floats2, Ints1
from gopoo_env.games.features.from_states import Positions, compiled
from gopoo_env.games.setup import Setup


class Outputs(NamedTuple):
    positions: Positions
    logits: np.ndarray  # by output, at the agent's temperature
    values: np.ndarray  # the probabilities of winning
    trunk: np.ndarray  # what both heads read


class StateNetwork:
    """It reads only what the seat can see. Its outputs match the `Network`'s, up to rounding."""

    def __init__(self, network: Network) -> None:
        self.setup, self.weights = network.setup, network.weights
        self._featurizer = network.featurizer()
        self._network = network.narrowed(self._featurizer.kept)

    def positions(self, states: np.ndarray, envs: np.ndarray, seats: np.ndarray) -> Positions:
        return self._featurizer.of_states(states, envs, seats)

    def evaluate(self, states: np.ndarray, envs: np.ndarray, seats: np.ndarray) -> Outputs:
        positions = self.positions(states, envs, seats)
        with one_blas_thread():
            trunk = self._network.trunk(positions.inputs)
            logits, values = self._network.heads(trunk)
        logits /= np.float32(self.weights.temperature)
        return Outputs(positions, logits, sigmoid(values), trunk)

    def oracle_inputs(
        self, states: np.ndarray, envs: np.ndarray, seats: np.ndarray, evaluated: Outputs
    ) -> np.ndarray:
        """The oracle head's inputs. Unlike the policy's, they include the others' hands."""
        traits = traits_of(self.setup, states, envs, seats, evaluated.positions.actions)
        return np.concatenate([evaluated.positions.inputs, evaluated.trunk, traits], axis=1)

    def pick(
        self,
        states: np.ndarray,
        envs: np.ndarray,
        seats: np.ndarray,
        random: np.ndarray,
        evaluated: Outputs | None = None,
    ) -> np.ndarray:
        """An action for each seat, given a random number in [0, 1) for each."""
        setup, impatience = self.setup, self.weights.impatience
        positions, logits, *_ = evaluated or self.evaluate(states, envs, seats)
        # One random number serves twice: the top of its range breaks a stalemate, if there is
        # one, and the range is then stretched to [0, 1) again to sample from the logits.
        impatient = np.flatnonzero(random > 1 - impatience)
        stretched = random / max(1 - impatience, 1e-9) % 1
        outputs, _ = sample_outputs(setup, logits, positions.masks, stretched)
        actions = positions.actions[np.arange(len(outputs)), outputs].astype(np.int64)
        if len(impatient):
            seen, masks = setup.observe(states, envs[impatient], seats[impatient], full=True)
            stalling, breaking_action = setup.spec.features.stalemates(setup, seen)
            actions[impatient[stalling & (masks[:, breaking_action] == 1)]] = breaking_action
        return actions


class _StateNetworkAgent(Agent):
    needs, batches_seats = Needs(states=True), True

    def __init__(self, agent: Agent, network: Network) -> None:
        self.name, self.model, self.runs_user_code = agent.name, network, False
        self.source = agent.source
        self._network = StateNetwork(network)

    def decide(self, turns: Turns) -> np.ndarray:
        envs, seats = np.divmod(turns.rows, self._network.setup.num_players)
        return self._network.pick(turns.states, envs, seats, turns.random)


def on_states(agent: Agent, setup: Setup) -> Agent:
    """A faster form of one of our networks, for training; any other agent as it is.

    It has the same policy but draws other samples, so `evaluate` does not use it.
    """
    network = network_in(agent.model, setup)
    if (
        type(network) is Network
        and not network.weights.is_normalized
        and network.weights.temperature
    ):
        return _StateNetworkAgent(agent, network)
    return agent


@functools.lru_cache(maxsize=32)
def planner_of(network: Network) -> tuple[StateNetwork, BeliefHeads | None]:
    return StateNetwork(network), belief_heads_of(network, network.setup)


def sample_outputs(
    setup: Setup, logits: np.ndarray, masks: np.ndarray, random: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A legal output for each row, and its log-probability."""
    outputs, log_probs = np.empty(len(logits), np.int64), np.empty(len(logits), np.float32)
    logits = np.ascontiguousarray(logits, np.float32)
    compiled(setup.spec, sample_rows)(logits, masks, random, outputs, log_probs)
    return outputs, log_probs


def sample_rows(
    logits: Floats2, masks: Bools2, random: Doubles1, outputs: Ints1, log_probs: Floats1
) -> None:
    legal, totals = np.empty(masks.shape[1] + 1, np.int64), np.empty(masks.shape[1])
    for row in range(len(logits)):
        count, highest, total = 0, -np.inf, 0.0
        for output in range(masks.shape[1]):
            legal[count] = output
            count += masks[row, output]
        for option in range(count):
            highest = max(highest, logits[row, legal[option]])
        for option in range(count):
            total += math.exp(np.float32(logits[row, legal[option]] - highest))
            totals[option] = total
        chosen = 0
        for option in range(count - 1):
            chosen += totals[option] <= random[row] * total
        outputs[row] = legal[chosen]
        log_probs[row] = logits[row, legal[chosen]] - highest - math.log(np.float32(total))
