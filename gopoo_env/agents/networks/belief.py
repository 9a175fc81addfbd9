"""The belief and oracle heads, which search uses beside the policy.

The belief head weighs the possible hidden hands (determinizations) by how the others have played.
The oracle head is a value function that sees every hand. `training/belief.py` trains both.
"""

from typing import Any

import numpy as np

from gopoo_env.agents.blas import one_blas_thread
from gopoo_env.agents.networks.layers import layers_of, sigmoid, through
from gopoo_env.agents.networks.weights import BELIEF_PREFIX, Weights
from gopoo_env.engine.record import words_of
from gopoo_env.games.features.events import slot_order
from gopoo_env.games.features.from_states import Featurizer, compiled
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View


class BeliefHeads:
    """The belief reads a seat's view, history included. The oracle reads every hand, so an agent
    may show it only deals that it has sampled."""

    def __init__(self, weights: Weights, featurizer: Featurizer) -> None:
        self.setup, self._featurizer = featurizer.setup, featurizer
        if (players := weights.options["num_players"]) != self.setup.num_players:
            raise ValueError(f"its belief is for {players} seats, not {self.setup.num_players}")
        self._belief = layers_of(weights, f"{BELIEF_PREFIX}.belief")
        self._oracle = layers_of(weights, f"{BELIEF_PREFIX}.oracle")
        self._writes = weights.tensors[f"{BELIEF_PREFIX}.writes"]
        self._keeps = sigmoid(weights.tensors[f"{BELIEF_PREFIX}.keeps"])

    def log_weights(self, view: View, states: np.ndarray) -> np.ndarray:
        """The log importance weight of each of `view.sample_states`, given the others' play."""
        belief, actions = self._belief_of(view, states)
        envs, seats = np.arange(len(states)), np.full(len(states), view.seat)
        traits = traits_of(self.setup, states, envs, seats, actions.repeat(len(states), axis=0))
        return (traits * belief).sum(axis=1)

    def deals(self, view: View, count: int, seed: int) -> np.ndarray:
        """Like `view.sample_states` with this belief, but faster, and with fewer duplicates."""
        sample = view.sample_states(1, seed)
        belief, actions = self._belief_of(view, sample)
        return dealt(self.setup, sample, np.array([view.seat]), actions, belief, count, seed)

    def win_probabilities(self, oracle_inputs: np.ndarray) -> np.ndarray:
        """(N, players), clockwise from the seats that are to move, given `oracle_inputs`."""
        with one_blas_thread():
            return sigmoid(through(self._oracle, oracle_inputs))

    def _belief_of(self, view: View, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weight of each of `traits_of` in a deal's log-odds, and each output's action."""
        seen = self._featurizer.of_states(samples, np.array([0]), np.array([view.seat]))
        rows = view.events
        tokens = tokens_of(self.setup, rows, np.array([len(rows)]), seen.actions)[0]
        # A gated linear recurrence for each category: an event adds a vector, and decays the rest.
        kept, written = self._keeps[tokens[:-1]].cumprod(axis=0), self._writes[tokens]
        memory = written[0] + (written[1:] * kept).sum(axis=0)
        inputs = np.concatenate([seen.inputs, memory.reshape(1, -1)], axis=1)
        return through(self._belief, inputs), seen.actions


def tokens_of(
    setup: Setup, rows: np.ndarray, counts: np.ndarray, actions: np.ndarray
) -> np.ndarray:
    """(N, events, slots) tokens of N histories. A slot is a card category, in canonical order."""
    features, order = _belief_features(setup), slot_order(setup, actions)
    tokens = np.zeros((len(counts), features.CONTEXT_LENGTH, order.shape[1]), np.int16)
    compiled(setup.spec, features.write_tokens)(rows, counts, tokens)
    return np.take_along_axis(tokens, order[:, None], axis=2)


def traits_of(
    setup: Setup, states: np.ndarray, envs: np.ndarray, seats: np.ndarray, actions: np.ndarray
) -> np.ndarray:
    """Features of the other seats' hands."""
    features = _belief_features(setup)
    traits = np.empty((len(envs), (setup.num_players - 1) * features.HAND_TRAITS), np.float32)
    compiled(setup.spec, features.write_traits)(states, envs, seats, actions, traits)
    return traits


def dealt(
    setup: Setup,
    states: np.ndarray,
    seats: np.ndarray,
    actions: np.ndarray,
    beliefs: np.ndarray,
    count: int,
    seed: int,
) -> np.ndarray:
    """`count` determinizations of each state, sampled from its seat's belief."""
    words = words_of(states).repeat(count, axis=0)
    deals = np.frombuffer(words, states.dtype)
    kernel = compiled(setup.spec, _belief_features(setup).deal_by_belief)
    kernel(deals, words, seats, actions, beliefs, np.uint64(seed))
    return deals


def _belief_features(setup: Setup) -> Any:
    return setup.spec.features.BELIEF
