"""Links the generic kernels to one game's rules, for the CPU's compiler or the GPU's."""

from collections.abc import Callable
from types import FunctionType
from typing import Any, Protocol

import numpy as np

Decorator = Callable[[Any], Any]


class Ruleset(Protocol):
    """What the compiler needs to know of a game. A `GameSpec` is one."""

    @property
    def name(self) -> str: ...
    @property
    def dtype(self) -> np.dtype: ...
    @property
    def action_names(self) -> tuple[str, ...]: ...
    @property
    def observation_size(self) -> int: ...
    def rule(self, name: str) -> Any: ...


class Linker:
    """Copies functions so that they call one game's rules, each passed through `decorate`.

    The copies are ordinary top-level functions. Unlike closures, those can be cached on disk.
    `substitutes` replaces single rules by name, already compiled.
    """

    def __init__(
        self, spec: Ruleset, decorate: Decorator, substitutes: dict[str, Any] | None = None
    ) -> None:
        self._spec = spec
        self._decorate = decorate
        self.substitutes = substitutes or {}
        self._linked: dict[Any, Any] = {}
        self._constants = {
            "ACTIONS": len(spec.action_names),
            "FEATURES": spec.observation_size,
            "STATE_DTYPE": spec.dtype,
            "WORDS": spec.dtype.itemsize // 8,
        }

    def link(self, function: Any) -> FunctionType:
        """A copy of `function`, itself undecorated, that calls only decorated rules."""
        names = dict(function.__globals__)
        for name in function.__code__.co_names:
            if name in self._constants and names.get(name) == 0:
                names[name] = self._constants[name]
            elif name in self.substitutes and not isinstance(names.get(name), FunctionType):
                names[name] = self.substitutes[name]  # for a built-in function, or a module
            elif isinstance(names.get(name), FunctionType) and hasattr(names[name], "mark"):
                names[name] = self._rule(names[name])
        copy = FunctionType(function.__code__, names, function.__name__)
        copy.__qualname__ = f"{self._spec.name}_{function.__name__}"
        return copy

    def _rule(self, function: Any) -> Any:
        if function.__name__ in self.substitutes:
            return self.substitutes[function.__name__]
        if function.mark == "supplied":
            function = self._spec.rule(function.__name__)
        if function not in self._linked:
            self._linked[function] = self._decorate(self.link(function))
        return self._linked[function]
