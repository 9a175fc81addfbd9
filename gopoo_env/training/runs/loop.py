"""Updates a trainer until its run ends, and saves and logs as it goes."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from gopoo_env.training.runs.curve import Scoreboard
from gopoo_env.training.runs.evaluator import Evaluator
from gopoo_env.training.runs.folder import RunFolder
from gopoo_env.training.runs.history import Course, Launch, percent_of, with_launch
from gopoo_env.training.runs.metrics import EVAL_WIN_RATE, Metrics, MetricsLog, read_metrics
from gopoo_env.training.runs.plots import draw_curve
from gopoo_env.training.settings import label
from gopoo_env.training.trainer import Trainer

CHECKPOINT_SECONDS = 30

OnProgress = Callable[[float, str], None]  # the fraction done, and a line about it
Callback = Callable[[Metrics], Any]  # returning False stops the run


class Loop:
    """With a `plan`, the course of an earlier run, it follows that in place of the clock."""

    def __init__(
        self, trainer: Trainer, folder: RunFolder, launch: Launch, plan: Course | None = None
    ) -> None:
        self._trainer, self._folder, self._plan = trainer, folder, plan
        self._state = state = trainer.state
        self._stored = stored = folder.read()
        self._course = course = stored.course
        if course.updates != state.updates:  # from an earlier release, or killed while it saved
            course.updates, course.percents = state.updates, {}
        course.finished |= trainer.progress >= 1
        if not course.finished:
            self._stored = stored._replace(launches=with_launch(stored.launches, launch))
            folder.write(self._stored)
        self._first_update, self._saved_at = state.updates, state.seconds
        self._scoreboard = Scoreboard(state.curve, state.pending)
        self._evaluator = Evaluator(trainer.settings, trainer.sources, state.steps)
        self._evaluated = ""  # the latest evaluation, for the progress line

    def run(self, on_progress: OnProgress | None, callback: Callback | None) -> None:
        state, going = self._state, not self._course.finished
        self._started = time.monotonic() - state.seconds
        with MetricsLog(self._folder, state.updates, state.steps) as log, deferred_stop() as stop:
            while going and not stop.is_set():
                steps_before, figures = state.steps, self._update()
                going = self._progress() < 1
                try:
                    figures |= self._evaluate(is_last=not going)
                    metrics = log.add(state.updates, state.steps, state.seconds, figures)
                    self._save_if_due(steps_before)
                    if on_progress:
                        on_progress(self._progress(), self._line())
                    answer = callback(metrics) if callback else None
                    going &= answer is None or bool(answer)
                except Exception:
                    self._finish()
                    raise
            if state.updates:
                self._finish()
        if stop.is_set():
            raise KeyboardInterrupt

    def _update(self) -> Metrics:
        state, course, plan = self._state, self._course, self._plan
        is_restart = bool(plan and state.updates in plan.restarts)
        if is_restart:
            self._trainer = self._trainer.restarted()
        percent = (plan.percent_at(state.updates) or 0) if plan else percent_of(self._progress())
        results, figures = self._trainer.update(percent / 100)
        if is_restart or 0 < course.updates == self._first_update:
            course.restarts.append(course.updates)
        course.add(percent)
        state.seconds = time.monotonic() - self._started - self._evaluator.seconds
        course.finished = (
            plan.finished and state.updates >= plan.updates if plan else self._progress() >= 1
        )
        return figures | self._scoreboard.add(results, state.steps, state.seconds)

    def _progress(self) -> float:
        return self._state.updates / self._plan.updates if self._plan else self._trainer.progress

    def _evaluate(self, is_last: bool) -> Metrics:
        steps, progress = self._state.steps, self._progress()
        if not (is_last or self._evaluator.is_due(steps, progress)):
            return {}
        figures = self._evaluator.measure(self._trainer.model, steps, progress)
        for name in [*self._trainer.settings.evaluated][:1]:
            self._evaluated = f"wins {figures[EVAL_WIN_RATE + name]:.0%} against {name}"
        return figures

    def _line(self) -> str:
        state, settings = self._state, self._trainer.settings
        against = label(settings.against)
        headline = self._scoreboard.headline(against)
        if against not in map(label, settings.league):
            headline = self._evaluated or headline
        return (
            f"{headline}, {state.steps / 1e6:.1f} M steps at {state.steps / state.seconds:,.0f}/s"
        )

    def _save_if_due(self, steps_before: int) -> None:
        """A snapshot follows a checkpoint, so a resumed run never leaves one from dropped work."""
        state, every = self._state, self._trainer.settings.snapshot_every
        is_snapshot = every and state.steps // every > steps_before // every
        if is_snapshot or state.seconds - self._saved_at > CHECKPOINT_SECONDS:
            self._save()
        if is_snapshot:
            path = self._folder.snapshots / f"{state.steps:011d}.safetensors"
            self._trainer.model.weights().save(path)

    def _save(self) -> None:
        trainer, state = self._trainer, self._state
        trainer.capture()
        self._folder.write_checkpoint(state)
        trainer.model.weights().save(self._folder.agent)
        self._folder.write(self._stored)
        self._saved_at = state.seconds

    def _finish(self) -> None:
        self._save()
        curve = self._scoreboard.whole_curve(self._state.steps, self._state.seconds)
        metrics = read_metrics(self._folder.path)
        draw_curve(self._folder.curve, curve, metrics, self._trainer.settings)


@contextmanager
def deferred_stop() -> Iterator[threading.Event]:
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
