"""A Stable-Baselines3 model as an agent. It runs the model's own policy, not a snapshot."""

import copy
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from gopoo_env.agents.interface import Events
from gopoo_env.agents.networks.exporting import TOLERANCE, real_positions, unlike
from gopoo_env.agents.networks.layers import softmax
from gopoo_env.agents.networks.mlp import Network, encoding_size
from gopoo_env.agents.networks.weights import Weights, inputs_named
from gopoo_env.agents.policy import BasePolicy, Policy, StatefulPolicy
from gopoo_env.games.event_log import padded
from gopoo_env.games.features import in_features, in_game_order
from gopoo_env.games.setup import Setup
from gopoo_env.sb3.archive import weights_of
from gopoo_env.sb3.inputs import (
    assumed_setup,
    in_space,
    model_of,
    normalizers_of,
    observes_features,
    positions_for,
    trained_setup,
)

_ONE_AT_A_TIME = threading.Lock()  # a policy keeps its latest distribution in itself


def live_policy(given: Any, setup: Setup, name: str, seed: int | None = None) -> "_Live":
    """`given` is a model, or its policy alone."""
    try:
        model = model_of(given)
        space = model.observation_space
        vector = getattr(space, "spaces", {}).get("observation", space)
        bound = np.max(getattr(vector, "high", 0))
        inference = Inference(model, trained_setup(model) or assumed_setup(setup, bound))
        kind = LiveStatefulModel if inference.recurrent or inference.event_rows else LiveModel
        return kind(name, inference, setup, seed)
    except ValueError as error:
        raise ValueError(f"cannot use this {type(given).__name__} as an agent: {error}") from None


class Inference:
    """A model's policy and normalisation, without its env or its buffers.

    A policy that was trained without masks is given them here, and a Q-network plays its best
    legal move.
    """

    def __init__(self, model: Any, trained: Setup) -> None:
        self.trained = trained
        self.features = observes_features(model, trained)
        self.normalizers = normalizers_of(model, trained)
        self.policy = policy = model.policy
        self.recurrent = hasattr(policy, "lstm_actor")
        self._masked = hasattr(getattr(policy, "action_dist", None), "apply_masking")
        events = getattr(policy.observation_space, "spaces", {}).get("events")
        self.event_rows = 0 if events is None else events.shape[0]
        if not any(hasattr(policy, part) for part in ("get_distribution", "q_net", "quantile_net")):
            raise ValueError(f"a {type(policy).__name__} gives neither probabilities nor Q-values")
        self._check_against_policy()

    def initial_state(self, count: int) -> Any:
        if not self.recurrent:
            return None
        layers, _, width = self.policy.lstm_hidden_state_shape
        return tuple(np.zeros((2, count, layers, width), np.float32))

    def probabilities(
        self, vectors: np.ndarray, masks: np.ndarray, state: Any = None, events: Any = None
    ) -> tuple[np.ndarray, Any]:
        """For plain observations, and in the game's order of actions."""
        vectors, order = vectors[:, : self.trained.observed.size], None
        if self.features:
            vectors, masks, order = in_features(self.trained, vectors, masks)
        logits, state = self._logits(
            self._inputs(vectors, masks, events), masks.astype(bool), state
        )
        probabilities = softmax(logits, masks, 0 if self._greedy else 1)
        return probabilities if order is None else in_game_order(probabilities, order), state

    def note(self) -> dict[str, Any]:
        """What a file needs beside the policy's tensors. Raises unless it is an MlpPolicy."""
        if self.recurrent or hasattr(self.policy.observation_space, "spaces"):
            raise ValueError("only an MlpPolicy can be read from a file")
        normalizer = {}
        if normalize := self.normalizers.get("observation"):
            mean, std = normalize.statistics.mean.tolist(), normalize.std.tolist()
            normalizer = {"mean": mean, "std": std, "clip": [min(float(normalize.clip), 1e30)]}
        return {"activation": str(self.policy.activation_fn), "normalizer": normalizer}

    def exported(self) -> Weights:
        """Its weights as they are now. Raises unless they play as the model does."""
        note, purpose = self.note(), Weights.purpose(self.trained)
        state = {name: t.numpy(force=True).copy() for name, t in self.policy.state_dict().items()}
        return self.verified(weights_of(state, purpose, self.features, **note))

    def verified(self, weights: Weights) -> Weights:
        own = self.probabilities(*real_positions(self.trained))[0]
        if fault := unlike(Network("it", weights, self.trained), own):
            raise ValueError(fault)
        return weights

    def __getstate__(self) -> dict[str, Any]:
        """Without the latest distribution, whose tensors cannot be copied, or the optimizer."""
        policy = copy.copy(self.policy)
        policy.optimizer = None
        if hasattr(policy, "action_dist"):
            policy.action_dist = copy.copy(policy.action_dist)
            policy.action_dist.distribution = None
        return vars(self) | {"policy": policy}

    @property
    def _greedy(self) -> bool:
        return not hasattr(self.policy, "get_distribution")

    def _inputs(self, vectors: np.ndarray, masks: np.ndarray, events: Events | None) -> Any:
        inputs = in_space(self.policy.observation_space, vectors, masks)
        parts = inputs if isinstance(inputs, dict) else {"observation": inputs}
        if events is not None and self.event_rows:
            parts["events"] = padded(events, self.event_rows)
        parts |= {key: normalize(parts[key]) for key, normalize in self.normalizers.items()}
        return parts if isinstance(inputs, dict) else parts["observation"]

    def _logits(self, inputs: Any, masks: np.ndarray, state: Any) -> tuple[np.ndarray, Any]:
        import torch

        policy = self.policy
        with _eval_mode(policy):
            given = policy.obs_to_tensor(inputs)[0]
            if self._greedy:
                is_dqn = hasattr(policy, "q_net")
                values = policy.q_net(given) if is_dqn else policy.quantile_net(given).mean(dim=1)
                return values.numpy(force=True), None
            if self.recurrent:
                by_layer = np.ascontiguousarray(np.swapaxes(state, 1, 2))
                hidden = tuple(torch.tensor(by_layer, device=policy.device))
                starts = torch.zeros(len(masks), device=policy.device)
                found, hidden = policy.get_distribution(given, hidden, starts)
                state = tuple(part.numpy(force=True).swapaxes(0, 1) for part in hidden)
            else:
                found = policy.get_distribution(given, *[masks] * self._masked)
            return found.distribution.logits.numpy(force=True), state

    def _check_against_policy(self) -> None:
        """A custom policy may override one of its ways of acting, so check that they all agree."""
        policy, (vectors, masks) = self.policy, positions_for(self.policy, self.trained)
        inputs, rows = self._inputs(vectors, masks, None), np.arange(len(masks))
        logits, _ = self._logits(inputs, masks, self.initial_state(len(masks)))
        ours = softmax(logits, np.ones_like(masks))
        keywords = {"deterministic": True} | ({"action_masks": masks} if self._masked else {})
        with _eval_mode(policy):
            predicted = policy.predict(inputs, **keywords)[0]
            gaps = [ours.max(axis=1) - ours[rows, predicted]]
            if not self._greedy and not self.recurrent:  # what it plays while it learns
                played, _, log_probs = policy(policy.obs_to_tensor(inputs)[0], **keywords)
                theirs = log_probs.exp().numpy(force=True)
                gaps.append(ours[rows, played.numpy(force=True)] - theirs)
        if not np.abs(gaps).max() <= TOLERANCE:
            raise ValueError(
                f"the forward(), predict() and get_distribution() of its {type(policy).__name__} "
                "disagree, so it is not known which one plays"
            )


class _Live(BasePolicy):
    shared_attributes = ("inference",)

    def __init__(self, name: str, inference: Inference, setup: Setup, seed: int | None) -> None:
        super().__init__(name, setup, seed)
        self.inference = inference
        purpose = Weights.purpose(inference.trained)
        about = Weights(
            {}, **purpose, inputs=inputs_named(inference.features), activation="", value="return"
        )
        self.remembers = encoding_size(about, setup) == setup.full.size

    def under(self, setup: Setup) -> Self:
        other = type(self)(self.name, self.inference, setup, None)
        other._generator = self._generator
        return other

    def exported(self) -> Network:
        """A snapshot that runs on NumPy. Raises if the model has no such form."""
        return Network(self.name, self.inference.exported(), self.setup)


class LiveModel(_Live, Policy):
    def compute_probabilities(self, vectors: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self.inference.probabilities(vectors, masks)[0]


class LiveStatefulModel(_Live, StatefulPolicy):
    """One that is recurrent, or observes events."""

    def __init__(self, name: str, inference: Inference, setup: Setup, seed: int | None) -> None:
        super().__init__(name, inference, setup, seed)
        self.reads_events = inference.event_rows > 0

    def initial_state(self, count: int) -> Any:
        return self.inference.initial_state(count)

    def advance(
        self, observations: np.ndarray, masks: np.ndarray, state: Any, events: Events | None
    ) -> tuple[np.ndarray, Any]:
        return self.inference.probabilities(observations, masks, state, events)


@contextmanager
def _eval_mode(policy: Any) -> Iterator[None]:
    """Without dropout or gradients, and leaving a policy that is in training as it was."""
    import torch

    with _ONE_AT_A_TIME, torch.no_grad():
        training = policy.training
        policy.set_training_mode(False)
        try:
            yield
        finally:
            policy.set_training_mode(training)
