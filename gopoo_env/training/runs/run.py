"""A training run, from its settings to its saved agent."""

import dataclasses
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from gopoo_env._files import PathLike
from gopoo_env._imports import reference_to
from gopoo_env.agents.spec import load
from gopoo_env.training.backends.ray_actors import actors_on_ray
from gopoo_env.training.devices import thread_map
from gopoo_env.training.runs.consent import note_consent, require_consent
from gopoo_env.training.runs.curve import Scoreboard
from gopoo_env.training.runs.folder import Checkpoint, RunFolder
from gopoo_env.training.runs.metrics import Metrics, MetricsLog
from gopoo_env.training.runs.plots import draw_curve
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
from gopoo_env.training.trainer import Trainer

CHECKPOINT_SECONDS = 30

OnProgress = Callable[[float, str], None]  # the fraction done, and a line about it
Callback = Callable[[Metrics], Any]  # returning False stops the run


def train(
    settings: Settings,
    out: PathLike,
    on_progress: OnProgress | None = None,
    *,
    ray: str | None = None,
    actors: int | None = None,
    callback: Callback | None = None,
) -> Path:
    """Trains in `out`, which must be new or empty, and gives the path of the agent.

    With `ray` ("local", "auto" or HOST:PORT), that many `actors` play; by default, one a core.
    `callback` gets each update's line of metrics.jsonl. If it returns False, the run is saved and
    stops; if it raises, the run is saved too.
    """
    folder = RunFolder(out)
    folder.require_unused()
    settings.check_for_new_run()
    settings, expert = with_start_settled(settings)
    sources = {START: expert} if expert else {}
    # The trainer is built first, so that bad settings raise before anything is written.
    with _trainer(settings, None, sources, ray, actors) as trainer, folder.claimed():
        folder.require_unused()
        references = References.of(settings, expert)
        folder.write_settings(settings, references)
        note_consent(settings, references)
        return _run(trainer, folder, on_progress, callback)


def resume(
    out: PathLike,
    on_progress: OnProgress | None = None,
    *,
    ray: str | None = None,
    actors: int | None = None,
    callback: Callback | None = None,
    trust: Iterable[str] = (),
    **changes: Any,
) -> Path:
    """Goes on from the last checkpoint in `out`, with its settings and fresh deals.

    More `steps` or `minutes`, in all, extend the run: its schedules are then those of a run that
    was planned so long. `device`, `threads` and `precision` may change too. A league, network or
    reward that holds a Python object must be given again.

    Code is imported only if this user named it: when making the run on this machine, in `changes`,
    or in `trust`, a list of `module:attribute`.
    """
    folder = RunFolder(out)
    folder.read_settings()
    with folder.claimed():
        began, references, checkpoint = (
            folder.read_settings(),
            folder.read_references(),
            folder.read_checkpoint(),
        )
        settings = _resumed(began, changes, checkpoint or Checkpoint(), folder)
        require_consent(began, references, _named_code(trust, changes))
        sources = references.sources_now(settings, needs_start=checkpoint is None)
        with _trainer(settings, checkpoint, sources, ray, actors) as trainer:
            note_consent(began, references)
            edited = references.with_edits_noted()
            if (settings.steps, settings.minutes) != (began.steps, began.minutes):
                warnings.warn(_schedule_note(trainer), ScheduleNote, stacklevel=2)
            if (settings.to_json(), edited) != (began.to_json(), references):
                folder.write_settings(settings, edited)
            return _run(trainer, folder, on_progress, callback)


class ScheduleNote(UserWarning):
    """What happens to the schedules when a run's length changes."""


def _named_code(trust: Iterable[str], changes: dict[str, Any]) -> set[str]:
    changes = by_setting(changes)
    league = changes.pop("league", None) or ()
    named = [*([trust] if isinstance(trust, str) else trust), *league, *changes.values()]
    return {
        code for each in named if (code := code_in(reference_to(each) if callable(each) else each))
    }


def _resumed(
    began: Settings, changes: dict[str, Any], state: Checkpoint, folder: RunFolder
) -> Settings:
    settings = Settings(**changed(began.to_dict(), changes))
    settings = dataclasses.replace(
        settings, hidden=settings.hidden or began.hidden, frame=settings.frame or began.frame
    )
    kept, asked = began.to_json(), settings.to_json()
    kept["options"], asked["options"] = (s.setup().options.to_dict() for s in (began, settings))
    for name in kept:
        if name not in MAY_CHANGE and asked[name] != kept[name]:
            raise ValueError(
                f"the run in {folder.path} has {name}={began.to_json()[name]}, and --resume can "
                f"change only {', '.join(MAY_CHANGE)}"
            )
    for name in ("league", "against", "network", "reward"):
        values = settings.league if name == "league" else [getattr(settings, name)]
        if lost := [v for v in values if isinstance(v, str) and is_object_label(v)]:
            raise ValueError(
                f"the run's {name} holds the Python object {lost[0]}, which no file can: "
                f"give it again, as in training.resume(out, {name}=...)"
            )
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


def _schedule_note(trainer: Trainer) -> str:
    settings, progress = trainer.settings, trainer.progress
    return (
        f"the run is now {progress:.0%} done, and its schedules follow the new length: the "
        f"learning rate goes on from {settings.learning_rate * (1 - progress):.2g} and falls to "
        "zero at the new end, and the entropy bonus follows likewise"
    )


@contextmanager
def _trainer(
    settings: Settings,
    checkpoint: Checkpoint | None,
    sources: dict[str, str],
    ray: str | None,
    actors: int | None,
) -> Iterator[Trainer]:
    if ray is None and actors is not None:
        raise ValueError("actors play on Ray: give its address too, such as --ray local")
    if ray is not None and settings.method != "ppo":
        raise ValueError('only method = "ppo" can train on Ray')
    for size in settings.player_counts:
        load(sources.get(label(settings.against), settings.against), settings.setup(size))
    with thread_map(settings) as on_threads, ExitStack() as stack:
        trainer = Trainer(settings, checkpoint, sources, on_threads)
        if ray is not None:
            on_ray = actors_on_ray(
                trainer.model, trainer.league, trainer.state.updates, ray, actors
            )
            trainer.collector = stack.enter_context(on_ray)
        yield trainer


def _run(
    trainer: Trainer, folder: RunFolder, on_progress: OnProgress | None, callback: Callback | None
) -> Path:
    state, settings = trainer.state, trainer.settings
    scoreboard = Scoreboard(state.curve, state.pending)
    started, saved_at, going = time.monotonic() - state.seconds, state.seconds, True

    def save() -> None:
        state.capture(trainer.model, trainer.reference, trainer.optimizers)
        folder.write_checkpoint(state)
        trainer.model.weights().save(folder.agent)

    def finish() -> None:
        save()
        draw_curve(folder.curve, scoreboard.whole_curve(state.steps, state.seconds), settings)

    with MetricsLog(folder, state.updates, state.steps) as log, _deferred_stop() as interrupted:
        while going and trainer.progress < 1 and not interrupted.is_set():
            results, figures = trainer.update()
            state.seconds = time.monotonic() - started
            figures |= scoreboard.add(results, state.steps, state.seconds)
            metrics = log.add(state.updates, state.steps, state.seconds, figures)
            try:
                if on_progress:
                    headline = scoreboard.headline(label(settings.against))
                    rate = (
                        f"{state.steps / 1e6:.1f} M steps at {state.steps / state.seconds:,.0f}/s"
                    )
                    on_progress(trainer.progress, f"{headline}, {rate}")
                answer = callback(metrics) if callback else None
                going = answer is None or bool(answer)
            except Exception:
                finish()
                raise
            if state.seconds - saved_at > CHECKPOINT_SECONDS:
                save()
                saved_at = state.seconds
        if state.updates:
            finish()
    if interrupted.is_set():
        raise KeyboardInterrupt
    return folder.agent


@contextmanager
def _deferred_stop() -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM only sets a flag, so the current update is finished and saved."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def note(*_: object) -> None:
        interrupted.set()
        restore()

    before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield interrupted
    finally:
        restore()
