"""A Stable-Baselines3 model as an agent. It runs the model's own policy, not a snapshot."""

import copy
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from gopoo_env.agents.interface import Events
from gopoo_env.agents.networks.exporting import TOLERANCE, real_positions
from gopoo_env.agents.networks.mlp import encoding_size
from gopoo_env.agents.networks.weights import PLAIN, Weights
from gopoo_env.agents.policy import BasePolicy, Policy, StatefulPolicy
from gopoo_env.games.event_log import padded
from gopoo_env.games.setup import Setup
from gopoo_env.sb3.inputs import in_space, normalizers_of, trained_setup

_ONE_AT_A_TIME = threading.Lock()  # a policy keeps its latest distribution in itself


def live_policy(model: Any, setup: Setup, name: str, seed: int | None = None) -> BasePolicy:
    try:
        inference = Inference(model, trained_setup(model) or setup)
        kind = LiveStatefulModel if inference.recurrent or inference.event_rows else LiveModel
        return kind(name, inference, setup, seed)
    except ValueError as error:
        raise ValueError(f"cannot use this {type(model).__name__} as an agent: {error}") from None


class Inference:
    """A model's policy and normalisation, without its env or its buffers.

    A policy that was trained without masks is given them here, and a Q-network plays its best
    legal move.
    """

    def __init__(self, model: Any, trained: Setup) -> None:
        self.trained = trained
        self.normalizers = normalizers_of(model, trained)
        self.policy = policy = model.policy
        self.recurrent = hasattr(policy, "lstm_actor")
        self._masked = hasattr(getattr(policy, "action_dist", None), "apply_masking")
        events = getattr(policy.observation_space, "spaces", {}).get("events")
        self.event_rows = 0 if events is None else events.shape[0]
        if not hasattr(policy, "get_distribution") and not hasattr(policy, "q_net"):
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
        inputs = self._inputs(vectors[:, : self.trained.observed.size], masks, events)
        logits, state = self._logits(inputs, masks.astype(bool), state)
        return _softmax(np.where(masks, logits, -np.inf), self._greedy), state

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
                return policy.q_net(given).numpy(force=True), None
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
        policy, (vectors, masks) = self.policy, real_positions(self.trained)
        inputs, rows = self._inputs(vectors, masks, None), np.arange(len(masks))
        ours = _softmax(self._logits(inputs, masks, self.initial_state(len(masks)))[0])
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
        about = Weights({}, **purpose, inputs=PLAIN, activation="", value="return")
        self.remembers = encoding_size(about, setup) == setup.full.size

    def under(self, setup: Setup) -> Self:
        other = type(self)(self.name, self.inference, setup, None)
        other._generator = self._generator
        return other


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


def _softmax(logits: np.ndarray, greedy: bool = False) -> np.ndarray:
    if greedy:
        return np.eye(logits.shape[1])[logits.argmax(axis=1)]
    odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
