"""Agents with a state, such as recurrent networks, and the states that are kept for them."""

import inspect
import sys
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gopoo_env._checks import brief, whole_numbers
from gopoo_env.agents.foreign import blamed_on
from gopoo_env.agents.policy import Sampler, checked_masks, sample

Events = tuple[np.ndarray, np.ndarray]  # (E, F) rows, and (N,) counts that add up to E


class StatefulPolicy(Sampler):
    """A subclass supplies `initial_state` and `advance`; this class checks the input and samples.

    Seated, it gets the full observation and samples from its seat's stream, as a `Policy` does.
    """

    reads_events = True  # False saves the cost of keeping them

    def initial_state(self, count: int) -> Any:
        raise NotImplementedError

    def advance(
        self, observations: np.ndarray, masks: np.ndarray, state: Any, events: Events | None
    ) -> tuple[np.ndarray, Any]:
        """(N, A) probabilities and the next state, for checked (N, D) observations and masks."""
        raise NotImplementedError

    def probabilities(
        self, observations: Any, action_masks: Any, state: Any, events: Events | None = None
    ) -> tuple[np.ndarray, Any]:
        """Like `step`, with each action's probability in place of one action."""
        observations = self.checked(observations)
        if observations.ndim != 2:
            raise ValueError(f"observations must have shape (N, D), not {observations.shape}")
        if self.reads_events and events is None:
            raise ValueError(f"agent {self.name!r} reads events: pass events=(events, counts)")
        masks = checked_masks(action_masks, (len(observations), self.setup.num_actions))
        return self.advance(observations, masks, state, events)

    def step(
        self, observations: Any, action_masks: Any, state: Any, events: Events | None = None
    ) -> tuple[np.ndarray, Any]:
        probabilities, state = self.probabilities(observations, action_masks, state, events)
        return sample(probabilities, self._generator.random(len(probabilities))), state


def wants_events(agent: Any) -> bool:
    """Of an agent that keeps a state: whether its `step` is to be given `events`."""
    parameters = inspect.signature(agent.step).parameters.values()
    takes_them = any(p.name == "events" or p.kind is p.VAR_KEYWORD for p in parameters)
    return takes_them and getattr(agent, "reads_events", True)


def padded(events: Events, length: int) -> np.ndarray:
    """(N, length, F): each seat's rows, then rows of zeros. Of too many, the latest are kept."""
    rows, counts = events
    owners = np.repeat(np.arange(len(counts)), counts)
    places = np.arange(len(rows)) - (counts.cumsum() - np.minimum(counts, length))[owners]
    fits = places >= 0
    if not fits.all():
        warnings.warn(
            f"More than {length} events came between two decisions, so the earliest were "
            "dropped. Make the env with a larger events=.",
            stacklevel=1,
        )
    window = np.zeros((len(counts), length, rows.shape[1]), rows.dtype)
    window[owners[fits], places[fits]] = rows[fits]
    return window


class States:
    """One agent's states in `count` games, a row each."""

    def __init__(self, agent: Any, count: int) -> None:
        self.agent = agent
        self.wants_events = wants_events(agent)
        with blamed_on(agent):
            self._state = _map(lambda part: _owned(part, count), agent.initial_state(count))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._state = _map(lambda part: _owned(part, len(part)), self._state)  # it may be read-only

    def reset(self, rows: np.ndarray) -> None:
        with blamed_on(self.agent):
            self._store(rows, self.agent.initial_state(len(rows)))

    def probabilities(
        self, rows: np.ndarray, observations: np.ndarray, masks: np.ndarray, events: Events | None
    ) -> np.ndarray:
        """Moves these rows of a `StatefulPolicy` on by one decision."""
        with blamed_on(self.agent):
            probabilities, state = self.agent.advance(observations, masks, self._take(rows), events)
            self._store(rows, state)
        return np.asarray(probabilities)

    def step(
        self, rows: np.ndarray, observations: np.ndarray, masks: np.ndarray, events: Events | None
    ) -> np.ndarray:
        """Moves these rows on by one decision. The actions exist, but may be illegal."""
        given = {"events": events} if self.wants_events else {}
        with blamed_on(self.agent):
            answer = self.agent.step(observations, masks, self._take(rows), **given)
            if not isinstance(answer, tuple) or len(answer) != 2:
                raise TypeError(f"step() must return (actions, state), not {brief(answer)}")
            actions, state = answer
            self._store(rows, state)
            actions = actions.cpu() if _is_tensor(actions) else actions
            return whole_numbers("step()'s actions", actions, rows.shape, masks.shape[1] - 1)

    def _take(self, rows: np.ndarray) -> Any:
        return _map(lambda part: part[rows], self._state)

    def _store(self, rows: np.ndarray, state: Any) -> None:
        self._state = _map(lambda kept, new: _with_rows(kept, rows, new), self._state, state)


def _map(function: Callable[..., Any], state: Any, *others: Any) -> Any:
    """Applies a function to the arrays of states that are nested alike."""
    if any(_nesting(other) != _nesting(state) for other in others):
        raise TypeError(
            f"its state must keep the form that initial_state() gave it, {_nesting(state)}, "
            f"not {_nesting(others[0])}"
        )
    if state is None:
        return None
    if isinstance(state, Mapping):
        return {key: _map(function, state[key], *(o[key] for o in others)) for key in state}
    if isinstance(state, tuple | list):
        parts = [_map(function, *same) for same in zip(state, *others, strict=True)]
        return getattr(state, "_make", type(state))(parts)  # `_make` is a named tuple's
    return function(state, *others)


def _nesting(state: Any) -> str:
    if isinstance(state, Mapping):
        return f"a dict of {sorted(map(str, state))}"
    if isinstance(state, tuple | list):
        return f"{len(state)} parts"
    return "None" if state is None else "a tensor" if _is_tensor(state) else "an array"


def _is_tensor(part: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(part, torch.Tensor)


def _owned(part: Any, count: int) -> Any:
    if tuple(getattr(part, "shape", ()))[:1] != (count,):
        found = f"shape {tuple(part.shape)}" if hasattr(part, "shape") else brief(part)
        raise TypeError(
            f"a state is arrays or tensors, alone or in tuples and dicts, whose first axis has a "
            f"row for each of the {count} games; this one holds {found}"
        )
    return part.detach().clone() if _is_tensor(part) else np.array(part)


def _with_rows(kept: Any, rows: np.ndarray, new: Any) -> Any:
    """Widens `kept` if need be: zeros of integers must not round the floats that follow them."""
    new = _owned(new, len(rows))
    if new.shape[1:] != kept.shape[1:]:
        raise ValueError(
            f"its state's rows must keep their shape, {tuple(kept.shape[1:])}, "
            f"not {tuple(new.shape[1:])}"
        )
    if _is_tensor(kept):
        wider = sys.modules["torch"].promote_types(kept.dtype, new.dtype)
        kept, new = kept.to(new.device, wider), new.to(wider)
    else:
        kept = kept.astype(np.result_type(kept, new), copy=False)
    kept[rows] = new
    return kept
