"""What a run records besides its settings, so that it can be repeated."""

import os
import platform
import sys
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Annotated, Any

from llvmlite.binding import get_host_cpu_name
from pydantic import Field

from gopoo_env._console import command_line
from gopoo_env.arena.results import versions
from gopoo_env.training.devices import shares_of, uses_bfloat16
from gopoo_env.training.settings import Settings

MAX_LAUNCHES, MAX_COMMAND = 20, 2000

Launch = dict[str, Any]


@dataclass
class Course:
    """All that the clock and interruptions have decided.

    The schedules advance in tenths of a percent of the run, so a table describes them exactly.
    """

    updates: int = 0
    finished: bool = False
    restarts: list[int] = field(default_factory=list)  # the updates after which it was resumed
    # By update, the percent that it and the following ones used.
    percents: dict[int, Annotated[float, Field(ge=0, lt=100)]] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        """A run that an earlier release began has no record of its start."""
        return 0 in self.percents

    def percent_at(self, update: int) -> float | None:
        first = max((each for each in self.percents if each <= update), default=None)
        return None if first is None else self.percents[first]

    def add(self, percent: float) -> None:
        if percent != self.percent_at(self.updates):
            self.percents[self.updates] = percent
        self.updates += 1


def percent_of(progress: float) -> float:
    return int(1000 * progress) / 10


def this_command() -> str:
    program, *arguments = sys.argv or [""]
    is_ours = os.path.dirname(program).endswith("gopoo_env")  # as in `python -m gopoo_env`
    return command_line("gopoo" if is_ours else os.path.basename(program), *arguments)[:MAX_COMMAND]


def this_launch(settings: Settings, command: str, actors: int | None) -> Launch:
    """Besides the command, all that affects the weights and may change when a run is resumed."""
    libraries = {"torch": version("torch"), "python": platform.python_version()}
    return {
        "command": command,
        "versions": versions() | libraries,
        "cpu": f"{platform.machine()} {get_host_cpu_name()}",
        "device": "cuda" if settings.device == "cuda" else "cpu",
        "precision": "bfloat16" if uses_bfloat16(settings) else "float32",
        "shares": shares_of(settings),
        "actors": actors or 0,  # on Ray
    }


def with_launch(launches: list[Launch], launch: Launch) -> list[Launch]:
    """The first, and the latest others that differ."""
    first, *later = launches if launch in launches else [*launches, launch]
    return [first, *later[1 - MAX_LAUNCHES :]]


def differences(launches: list[Launch], launch: Launch) -> list[str]:
    """What was otherwise in those launches, of all that can change the weights."""
    now, found = _flat(launch), dict[str, None]()
    for then in map(_flat, launches):
        found |= {f"{name} {then.get(name)}": None for name in now if now[name] != then.get(name)}
    return list(found)


def _flat(launch: Launch) -> dict[str, Any]:
    plain = {name: value for name, value in launch.items() if name not in ("command", "versions")}
    return plain | dict(launch.get("versions") or {})
