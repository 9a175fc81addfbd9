"""The three ways to start: a new run, a repeat of a stored one, and a resumed one.

Each checks all that it can and writes nothing. `record` writes, once the trainer is known to work.
"""

import dataclasses
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gopoo_env._files import PathLike
from gopoo_env._imports import reference_to
from gopoo_env.arena.seeds import INCIDENTAL
from gopoo_env.training.runs.consent import note_consent, require_consent
from gopoo_env.training.runs.folder import Checkpoint, RunFolder, Stored, read_stored
from gopoo_env.training.runs.history import Course, Launch, differences
from gopoo_env.training.runs.references import START, References, code_in
from gopoo_env.training.runs.warm_start import with_start_settled
from gopoo_env.training.settings import (
    MAY_CHANGE,
    Settings,
    by_setting,
    changed,
    is_object_label,
    label,
)


class ScheduleNote(UserWarning):
    """What happens to the schedules when a run's length changes."""


@dataclass(frozen=True)
class New:
    settings: Settings
    sources: dict[str, str]  # what to load in place of a name in the settings
    code_folder: str = ""  # where its modules are, if not here
    original: Stored | None = None  # the run that it repeats exactly
    checkpoint = None

    @classmethod
    def of(cls, settings: Settings) -> "New":
        settings.check_for_new_run()
        settings, expert = with_start_settled(settings)
        return cls(settings, {START: expert} if expert else {})

    @classmethod
    def repeating(cls, path: PathLike, trust: Iterable[str], changes: dict[str, Any]) -> "New":
        """With `changes` that affect the weights, the stored settings are only a recipe."""
        stored = read_stored(path)
        began, references = stored.settings, stored.references
        settings = Settings(**changed(began.to_dict(), changes))
        _require_objects(settings, "training.repeat(run, out, {}=...)")
        # A changed league may have been made from the stored one, so it vouches only for new names.
        named = _named_code((), changes) - set(map(code_in, began.league)) | _named_code(trust, {})
        require_consent(began, references, named)
        same_start = settings.start_from == began.start_from
        sources = references.sources_now(settings, needs_start=same_start)
        if changes:
            settings.check_for_new_run()
        if not same_start:  # the stored layers and features were those of the earlier start
            unset = {"hidden": None, "frame": None} | by_setting(changes)
            settings = Settings(**changed(settings.to_dict(), unset))
            settings, expert = with_start_settled(settings)
            sources = {name: source for name, source in sources.items() if name != START}
            sources |= {START: expert} if expert else {}
        is_exact = set(_differing(began, settings)) <= set(INCIDENTAL)
        folder = references.folder if references.code(began) else ""
        return cls(settings, sources, folder, stored if is_exact else None)

    @property
    def plan(self) -> Course | None:
        return self.original.course if self.original and self.original.course.is_whole else None

    def record(self, folder: RunFolder, launch: Launch) -> None:
        folder.require_unused()
        references = References.of(self.settings, self.sources, self.code_folder)
        if self.original:
            self.original.references.with_edits_noted()  # it warns of edited code
            found = differences(self.original.launches, launch)
            if found := found if self.plan else ["no whole record of its course", *found]:
                message = f"the weights may differ, as the original had {', '.join(found)}"
                warnings.warn(message, stacklevel=4)
        folder.write(Stored(self.settings, references, Course(), []))
        note_consent(self.settings, references)


@dataclass(frozen=True)
class Resumed:
    settings: Settings
    sources: dict[str, str]
    checkpoint: Checkpoint | None
    stored: Stored
    plan = None

    @classmethod
    def of(cls, folder: RunFolder, trust: Iterable[str], changes: dict[str, Any]) -> "Resumed":
        """The caller has claimed the folder."""
        stored, checkpoint = folder.read(), folder.read_checkpoint()
        settings = _resumed(stored.settings, changes, checkpoint or Checkpoint(), folder)
        require_consent(stored.settings, stored.references, _named_code(trust, changes))
        sources = stored.references.sources_now(settings, needs_start=checkpoint is None)
        return cls(settings, sources, checkpoint, stored)

    def record(self, folder: RunFolder, launch: Launch) -> None:
        settings, (began, references, course, launches) = self.settings, self.stored
        note_consent(began, references)
        edited = references.with_edits_noted()
        if (settings.steps, settings.minutes) != (began.steps, began.minutes):
            warnings.warn(self._schedule_note(), ScheduleNote, stacklevel=4)
            course = dataclasses.replace(course, finished=False)
        if (settings.to_json(), edited) != (began.to_json(), references):
            folder.write(Stored(settings, edited, course, launches))

    def _schedule_note(self) -> str:
        progress = (self.checkpoint or Checkpoint()).progress(self.settings)
        return (
            f"the run is now {progress:.0%} done, and its schedules follow the new length: the "
            f"learning rate goes on from {self.settings.learning_rate * (1 - progress):.2g} and "
            "falls to zero at the new end, and the entropy bonus follows likewise"
        )


def _named_code(trust: Iterable[str], changes: dict[str, Any]) -> set[str]:
    changes = by_setting(changes)
    named = [trust] if isinstance(trust, str) else [*trust]
    for value in changes.values():
        named += value if isinstance(value, Mapping | list | tuple) else [value]
    return {
        code for each in named if (code := code_in(reference_to(each) if callable(each) else each))
    }


def _differing(began: Settings, settings: Settings) -> list[str]:
    kept, asked = began.to_json(), settings.to_json()
    kept["options"], asked["options"] = (s.setup().options.to_dict() for s in (began, settings))
    return [name for name in kept if asked[name] != kept[name]]


def _require_objects(settings: Settings, example: str) -> None:
    for name in ("league", "eval_against", "against", "network", "reward"):
        value = getattr(settings, name)
        values = value if isinstance(value, dict | tuple) else [value]
        if lost := [v for v in values if isinstance(v, str) and is_object_label(v)]:
            raise ValueError(
                f"the run's {name} holds the Python object {lost[0]}, which no file can: "
                f"give it again, as in {example.format(name)}"
            )


def _resumed(
    began: Settings, changes: dict[str, Any], state: Checkpoint, folder: RunFolder
) -> Settings:
    settings = Settings(**changed(began.to_dict(), changes))
    settings = dataclasses.replace(
        settings, hidden=settings.hidden or began.hidden, frame=settings.frame or began.frame
    )
    for name in _differing(began, settings):
        if name not in MAY_CHANGE:
            raise ValueError(
                f"the run in {folder.path} has {name}={began.to_json()[name]}, and --resume can "
                f"change only {', '.join(MAY_CHANGE)}"
            )
    _require_objects(settings, "training.resume(out, {}=...)")
    done, wanted = (
        (state.steps, settings.steps) if settings.steps else (state.seconds / 60, settings.minutes)
    )
    if (settings.steps, settings.minutes) != (began.steps, began.minutes) and (wanted or 0) <= done:
        unit = "steps" if settings.steps else "minutes"
        raise ValueError(f"the run has had {done:,.0f} {unit} already: give more, as a total")
    return dataclasses.replace(
        settings, league={a: settings.league[a] for a in _in_order(settings, began)}
    )


def _in_order(settings: Settings, began: Settings) -> list[Any]:
    """The critic knows the opponents by their place in the league."""
    return sorted(settings.league, key=lambda agent: [*began.league].index(label(agent)))
