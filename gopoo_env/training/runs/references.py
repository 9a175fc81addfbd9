"""What a run's names meant when it began, so that a resumed run meets the same agents."""

import hashlib
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from gopoo_env import migrations
from gopoo_env._files import sha256_of
from gopoo_env._imports import is_reference, source_files
from gopoo_env.training.settings import Settings, permanent, spec_of

START = "<start_from>"  # its own key, as `expert` may mean different versions in the two roles


@dataclass(frozen=True)
class References:
    """settings.json has them under "pins"."""

    folder: str  # where the run was started: the user's modules are looked for there
    sources: dict[str, str]  # for each name, a permanent name or an absolute path
    digests: dict[str, str] = field(default_factory=dict)  # of those files, and of those modules

    @classmethod
    def of(cls, settings: Settings, known: Mapping[str, str], folder: str = "") -> Self:
        """Call it once the agents have been loaded. `known` has the sources that are settled."""
        names = _names(settings)
        sources = {name: known.get(name) or permanent(name, settings.game) for name in names}
        if settings.start_from:
            sources[START] = known.get(START) or sources[settings.start_from]
        digests = {name: _digest(source) for name, source in sources.items()}
        digests |= {code: _digest(code) for code in _code_in(settings, sources)}
        return cls(folder or os.getcwd(), sources, {name: d for name, d in digests.items() if d})

    def sources_now(self, settings: Settings, needs_start: bool) -> dict[str, str]:
        """For a resumed run. A file may have moved along with the run, but not have changed."""
        sources = {name: migrations.opponent_to_resume(s) for name, s in self.sources.items()}
        for name in _names(settings, needs_start):
            if name in self.digests and not is_reference(sources[name]):
                same = [s for s in (sources[name], name) if _digest(s) == self.digests[name]]
                if not same:
                    path = spec_of(sources[name]).file or sources[name]
                    fate = "has changed" if os.path.exists(path) else "is gone"
                    raise ValueError(
                        f"the run's agent {path} {fate} since the run began: put it back, or "
                        "start a new run with start_from set to this one's agent"
                    )
                if sources.get(START) == sources[name]:
                    sources[START] = same[0]
                sources[name] = same[0]
        return sources

    def code(self, settings: Settings) -> list[str]:
        """Every `module:attribute` that resuming would import."""
        return _code_in(settings, self.sources)

    def with_edits_noted(self) -> Self:
        """Call it once the code has been imported. An edit may be a repair, so it is allowed.

        The new digest is added to the old, so that the run is not taken for one of either code.
        """
        digests = dict(self.digests)
        for name, digest in self.digests.items():
            if is_reference(name) and (now := _digest(name)) and not digest.endswith(now):
                warnings.warn(f"the file of {name} has changed since the run began", stacklevel=3)
                digests[name] = f"{digest} {now}"
        return replace(self, digests=digests)

    def meaning(self, name: str) -> str | None:
        """What a name in the settings stood for. None if the run did not record that."""
        source = self.sources.get(name, name)
        spec = spec_of(source)
        keys = [name] * bool(spec.file or not spec.reference) + [spec.reference or ""]
        digests = [self.digests.get(key) for key in keys if key]
        return spec.built_in or (" ".join(filter(None, digests)) if all(digests) else None)


def _names(settings: Settings, with_start: bool = True) -> list[str]:
    agents = [*settings.league, settings.against, *(settings.eval_against or ())]
    agents.append(with_start and settings.start_from)
    return [agent for agent in agents if isinstance(agent, str)]


def _code_in(settings: Settings, sources: dict[str, str]) -> list[str]:
    names = [settings.network, settings.reward, *_names(settings), *sources.values()]
    return sorted({code for name in names if (code := code_in(name))})


def code_in(name: object) -> str | None:
    """The `module:attribute` in a name such as `mine:Net@agent.safetensors`, if there is one."""
    code = name.partition("@")[0].strip() if isinstance(name, str) else ""
    return code if is_reference(code) else None


def _digest(source: str) -> str | None:
    """The SHA-256 of the agent's weights file, or else of its code."""
    spec = spec_of(source)
    files = [spec.file] if spec.file else source_files((spec.reference or "").rpartition(":")[0])
    if not files or not all(map(os.path.isfile, files)):
        return None
    first, *rest = digests = list(map(sha256_of, files))
    return hashlib.sha256("".join(digests).encode()).hexdigest() if rest else first
