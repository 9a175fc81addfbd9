"""Names and explains version 1 of a game's features, which the environments can give."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gopoo_env.games.layout import Field, Layout


class FeatureLayout:
    """`count` groups with the same fields, such as one for each category, and then the rest.

    A field whose meaning starts with "flag" holds only zeros and ones.
    """

    def __init__(self, count: int, group: Sequence[Field], overall: Sequence[Field]) -> None:
        self.count, self.group, self.overall = count, Layout(*group), Layout(*overall)
        self.groups_size = count * self.group.size
        self.size = self.groups_size + self.overall.size
        flags = [
            [field.meaning.startswith("flag") for field in fields for _ in range(field.size)]
            for fields in (group, overall)
        ]
        self._flags = np.array(flags[0] * count + flags[1])

    def decode(self, features: Any) -> dict[str, np.ndarray]:
        """By field. Those of a group have an axis for the groups, before their own."""
        array = np.asarray(features, np.float32)
        if array.shape[-1:] != (self.size,):
            raise ValueError(f"the features are {self.size} numbers, not of shape {array.shape}")
        shape = *array.shape[:-1], self.count, self.group.size
        groups = array[..., : self.groups_size].reshape(shape)
        return self.group.split(groups) | self.overall.split(array[..., self.groups_size :])

    def could_be(self, features: np.ndarray) -> bool:
        """False if something has rescaled them."""
        return bool(np.isin(features[..., self._flags], (0, 1)).all())
