"""The recurrent states of one agent in many games: arrays or tensors, in tuples and dicts."""

import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gopoo_env._checks import brief


class RecurrentStates:
    """Indexed by an array of rows, as each of its arrays is. It shares no memory with callers."""

    def __init__(self, initial: object, count: int) -> None:
        self._state = _map(lambda part: _owned(part, count), initial)

    def __getitem__(self, rows: np.ndarray) -> object:
        return _map(lambda part: part[rows], self._state)

    def __setitem__(self, rows: np.ndarray, state: object) -> None:
        self._state = _map(lambda kept, new: _with_rows(kept, rows, new), self._state, state)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Arrays that come through Ray are read-only, so they are copied."""
        self._state = _map(lambda part: _owned(part, len(part)), state["_state"])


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
    """Promotes the dtype if need be, so that an integer initial state cannot truncate floats."""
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
