"""Users' own agents. Whatever goes wrong in one is reported under its name."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from gopoo_env._checks import whole_numbers
from gopoo_env.games.setup import Setup


class AgentError(ValueError):
    """An agent raised an exception, or answered with something that it may not."""


def reads_views(agent: Any) -> bool:
    """Whether it follows the second protocol: `start(seat, options, seed)` and `choose(view)`."""
    return callable(getattr(agent, "start", None)) and callable(getattr(agent, "choose", None))


def keeps_state(agent: Any) -> bool:
    """Whether it follows the third: `initial_state(count)` and `step(observations, ...)`."""
    methods = (getattr(agent, name, None) for name in ("initial_state", "step"))
    return all(map(callable, methods)) and not reads_views(agent)


def name_of(agent: Any) -> str:
    name = getattr(agent, "name", None)
    return name if isinstance(name, str) else getattr(agent, "__name__", type(agent).__name__)


@contextmanager
def blamed_on(agent: Any) -> Iterator[None]:
    try:
        yield
    except AgentError:
        raise
    except SystemExit as error:
        raise AgentError(f"agent {name_of(agent)!r} called sys.exit({error})") from error
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        if "read-only" in cause and reads_views(agent):
            cause += (
                ". Its games share its large arrays: make an array that holds one game's memory "
                "in start(), or name one that all may write in the class's shared_attributes"
            )
        raise AgentError(f"agent {name_of(agent)!r} failed: {cause}") from error


class ForeignAgent:
    """An object with `act`, which is given batches, or a function of one position."""

    def __init__(self, inner: Any, setup: Setup, name: str) -> None:
        self.inner = inner
        self.setup = setup
        self.name = name

    def act(self, observation: Any, action_mask: Any) -> Any:
        spec, rows = self.setup.spec, np.shape(observation)[:-1]
        act = getattr(self.inner, "act", None)
        with blamed_on(self):
            if not rows:
                return spec.checked_action((act or self.inner)(observation, action_mask))
            if act is None:
                positions = zip(observation, action_mask, strict=True)
                return np.array([self.act(*position) for position in positions], np.int64)
            what = f"act() got a batch of {rows[0]} positions, so its actions"
            return whole_numbers(
                what, act(observation, action_mask), rows, len(spec.action_names) - 1
            )

    def __getattr__(self, name: str) -> Any:
        """Its other methods, such as `probabilities`, stay within reach."""
        if name.startswith("_") or name == "inner":
            raise AttributeError(name)
        return getattr(self.inner, name)
