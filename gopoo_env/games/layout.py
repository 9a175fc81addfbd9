"""Where each named field lies in an observation vector, and how it is scaled."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np


class Field(NamedTuple):
    name: str
    shape: tuple[int, ...]
    meaning: str
    limit: int | str = 1  # the value that becomes 1.0, or the name of one that the options set

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class Layout:
    """Fields laid end to end."""

    def __init__(self, *fields: Field) -> None:
        self.fields = fields
        self.slices: dict[str, slice] = {}
        self.size = 0
        for field in fields:
            self.slices[field.name] = slice(self.size, self.size + field.size)
            self.size += field.size
        self._not_flat = [field for field in fields if len(field.shape) != 1]

    def start(self, name: str) -> int:
        return self.slices[name].start

    def split(self, counts: np.ndarray) -> dict[str, np.ndarray]:
        """Views of the last axis, by field."""
        rows = counts.shape[:-1]
        fields = {name: counts[..., entries] for name, entries in self.slices.items()}
        for field in self._not_flat:
            fields[field.name] = fields[field.name].reshape(rows + field.shape)
        return fields


class Encoding:
    """A layout under given options: every entry is an integer divided by its limit."""

    def __init__(self, layout: Layout, limits: Mapping[str, int]) -> None:
        self.layout = layout
        self.size = layout.size
        self.field_limits = {
            field.name: max(1, limits[field.limit] if isinstance(field.limit, str) else field.limit)
            for field in layout.fields
        }
        sizes = [field.size for field in layout.fields]
        self.limits = np.repeat(list(self.field_limits.values()), sizes).astype(np.float32)
        self.scale = np.float32(1) / self.limits

    def checked(self, observations: Any) -> np.ndarray:
        """One vector or an array of them as float32, refused unless it fits the space."""
        array = np.asarray(observations)
        if array.dtype.kind not in "fiub":
            hint = '; pass its "observation" entry' if isinstance(observations, Mapping) else ""
            raise TypeError(
                f"an observation is a vector of numbers, not {type(observations)}{hint}"
            )
        if array.ndim == 0 or array.shape[-1] != self.size:
            raise ValueError(
                f"an observation here has {self.size} entries, but this has shape {array.shape}: "
                "is it from another game, or made with other options (such as memory)?"
            )
        if array.size and not (array.min() >= 0 and array.max() <= 1):
            raise ValueError("an observation lies in [0, 1], but this has NaN or values outside")
        return array.astype(np.float32, copy=False)

    def counts(self, observations: Any) -> np.ndarray:
        """The unscaled integers of one vector, or of an array of them, as float32."""
        scaled = self.checked(observations) * self.limits
        counts = np.rint(scaled)
        scaled -= counts
        if counts.size and np.abs(scaled, out=scaled).max() > 0.01:
            entry = scaled.argmax() % self.size
            name = next(name for name, at in self.layout.slices.items() if entry < at.stop)
            raise ValueError(
                f"the observation's field {name!r} does not decode to whole numbers: "
                "was it made with other options (such as another deck), or rescaled?"
            )
        return counts

    def decode(self, observations: Any) -> dict[str, np.ndarray]:
        return self.layout.split(self.counts(observations).astype(np.int64))

    def decode_unchecked(self, observations: np.ndarray) -> dict[str, np.ndarray]:
        """For observations that we made ourselves. The checks are most of `decode`'s time."""
        return self.layout.split(np.rint(observations * self.limits).astype(np.int64))
