"""What a run's names meant when it began, so that a resumed run meets the same agents."""

import hashlib
import os
import sys
import warnings
from dataclasses import dataclass, field
from typing import Any, Self

from gopoo_env._imports import is_reference, search_in
from gopoo_env.agents.loading import agent_file
from gopoo_env.agents.names import built_in_name, first_meaning
from gopoo_env.agents.trained import split_class
from gopoo_env.training.settings import PAST, SELF, Settings

START = "<start_from>"  # a key of its own: as an opponent, `expert` may mean a newer one


@dataclass(frozen=True)
class Pins:
    folder: str  # where the run was started: the user's modules are looked for there
    sources: dict[str, str]  # for each name, a permanent name or an absolute path
    digests: dict[str, str] = field(default_factory=dict)  # of those files, and of those modules

    @classmethod
    def of(cls, settings: Settings, start: str | None) -> Self:
        """Call it once the agents have been loaded. `start` is the expert that it starts from."""
        sources = {name: permanent(name) for name in _names(settings)}
        sources |= {START: start or sources[settings.start_from]} if settings.start_from else {}
        code = [name for name in (settings.network, settings.reward) if isinstance(name, str)]
        digests = {name: _digest(sources.get(name, name)) for name in (*sources, *code)}
        return cls(os.getcwd(), sources, {name: d for name, d in digests.items() if d})

    @classmethod
    def of_format_1(cls, settings: Settings) -> Self:
        sources = {
            name: first_meaning(name.strip().lower()) if _is_ours(name) else name
            for name in _names(settings)
        }
        sources |= {START: sources[settings.start_from]} if settings.start_from else {}
        return cls(os.getcwd(), sources)

    def sources_now(self, settings: Settings, needs_start: bool) -> dict[str, str]:
        """For a resumed run. A file may have moved along with the run, but not have changed."""
        search_in(self.folder)
        sources = dict(self.sources)
        needed = _names(settings, needs_start)
        for name in needed:
            if name in self.digests and not is_reference(sources[name]):
                same = [s for s in (sources[name], name) if _digest(s) == self.digests[name]]
                if not same:
                    path = split_class(sources[name])[1]
                    fate = "has changed" if os.path.exists(path) else "is gone"
                    raise ValueError(
                        f"the run's agent {path} {fate} since the run began: put it back, or "
                        "start a new run with start_from set to this one's agent"
                    )
                sources[name] = same[0]
        return sources

    def warn_of_edited_code(self) -> None:
        """A module holds more than the agent, so an edit may be harmless."""
        for name, digest in self.digests.items():
            if is_reference(name) and _digest(name) not in (None, digest):
                warnings.warn(f"the file of {name} has changed since the run began", stacklevel=3)


def _names(settings: Settings, with_start: bool = True) -> list[str]:
    agents: list[Any] = [*settings.league, settings.against, with_start and settings.start_from]
    return [agent for agent in agents if isinstance(agent, str)]


def permanent(name: str) -> str:
    reference, path = split_class(name)
    if (file := agent_file(path)) and not _is_ours(name):
        return f"{reference}@{os.path.abspath(file)}" if reference else os.path.abspath(file)
    return built_in_name(name) or name


def _is_ours(name: str) -> bool:
    """A name of ours wins over a file that happens to have it."""
    return name in (SELF, PAST) or bool(built_in_name(name))


def _digest(source: str) -> str | None:
    path = "" if _is_ours(source) else agent_file(split_class(source)[1]) or ""
    if is_reference(source):
        path = getattr(sys.modules.get(source.strip().rpartition(":")[0]), "__file__", None) or ""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
