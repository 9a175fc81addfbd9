"""What a run's names meant when it began, so that a resumed run meets the same agents."""

import hashlib
import os
import sys
import warnings
from dataclasses import dataclass, field
from typing import Self

from gopoo_env import migrations
from gopoo_env._imports import is_reference, search_in
from gopoo_env.agents.spec import AgentSpec
from gopoo_env.training.settings import PAST, SELF, Settings

START = "<start_from>"  # its own key, as `expert` may mean different versions in the two roles


@dataclass(frozen=True)
class References:
    """settings.json has them under "pins"."""

    folder: str  # where the run was started: the user's modules are looked for there
    sources: dict[str, str]  # for each name, a permanent name or an absolute path
    digests: dict[str, str] = field(default_factory=dict)  # of those files, and of those modules

    @classmethod
    def of(cls, settings: Settings, start: str | None) -> Self:
        """Call it once the agents have been loaded. `start` is the expert that it starts from."""
        sources = {name: permanent(name) for name in _names(settings)}
        sources |= {START: start or sources[settings.start_from]} if settings.start_from else {}
        code = [name for name in (settings.network, settings.reward) if isinstance(name, str)]
        digests = {name: _digest(source) for name, source in sources.items()}
        digests |= {name: _digest(name) for name in code if is_reference(name)}
        return cls(os.getcwd(), sources, {name: d for name, d in digests.items() if d})

    def sources_now(self, settings: Settings, needs_start: bool) -> dict[str, str]:
        """For a resumed run. A file may have moved along with the run, but not have changed."""
        search_in(self.folder or os.getcwd())
        sources = {name: migrations.opponent_to_resume(s) for name, s in self.sources.items()}
        for name in _names(settings, needs_start):
            if name in self.digests and not is_reference(sources[name]):
                same = [s for s in (sources[name], name) if _digest(s) == self.digests[name]]
                if not same:
                    path = _spec(sources[name]).file or sources[name]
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


def permanent(name: str) -> str:
    return _spec(name).permanent or name


def _names(settings: Settings, with_start: bool = True) -> list[str]:
    agents = [*settings.league, settings.against, with_start and settings.start_from]
    return [agent for agent in agents if isinstance(agent, str)]


def _spec(name: str) -> AgentSpec:
    """An empty one for "self", "past", and a file that is gone."""
    try:
        return AgentSpec() if name in (SELF, PAST) else AgentSpec.parse(name)
    except ValueError:
        return AgentSpec()


def _digest(source: str) -> str | None:
    """The SHA-256 of the agent's weights file, or else of its module's source file."""
    spec = _spec(source)
    module = sys.modules.get((spec.reference or "").rpartition(":")[0])
    path = spec.file or getattr(module, "__file__", None)
    if not (path and os.path.isfile(path)):
        return None
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
