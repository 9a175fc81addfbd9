"""Training runs, from their settings to their saved agents."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from gopoo_env._checks import brief
from gopoo_env._files import PathLike
from gopoo_env.agents.files import RUNS_SETTINGS, holds_seeds, runs_in
from gopoo_env.agents.spec import load
from gopoo_env.arena.seeds import seeds_in
from gopoo_env.training.backends.packing import pack_run
from gopoo_env.training.backends.ray_actors import ActorCollector, actors_on_ray
from gopoo_env.training.backends.seed_workers import train_side_by_side, workers_for
from gopoo_env.training.devices import thread_map
from gopoo_env.training.runs.folder import RunFolder
from gopoo_env.training.runs.history import this_command, this_launch
from gopoo_env.training.runs.loop import Callback, Loop, OnProgress
from gopoo_env.training.runs.starts import New, Resumed
from gopoo_env.training.settings import Settings, label
from gopoo_env.training.trainer import Trainer

MAX_SEEDS = 100


def train(
    settings: Settings,
    out: PathLike,
    on_progress: OnProgress | None = None,
    *,
    seeds: Sequence[int] | None = None,
    ray: str | None = None,
    actors: int | None = None,
    callback: Callback | None = None,
) -> Path:
    """Trains an agent. See `docs/training.md`.

    Args:
        settings: The run's settings.
        out: A new or empty folder for the agent, the logs and the checkpoint.
        on_progress: A function that is called with the fraction done and a line of status.
        seeds: From 2 to 100 different seeds. A run is trained for each, in a subfolder of `out`,
            and the runs share the cores.
        ray: "local", "auto" or `HOST:PORT`, to train on Ray. See `docs/ray.md`.
        actors: The number of Ray actors that play, by default one for each core.
        callback: A function that is given each update's line of `metrics.jsonl`, as a dict. If it
            returns False or raises, the run is saved and stops.

    Returns:
        The path of `agent.safetensors`, or with `seeds`, that of `out`.

    Raises:
        ValueError: If `out` is in use, a setting would have no effect, or an agent, network or
            reward cannot be loaded. Also if `actors` is given without `ray`, or `actors` or
            `callback` with `seeds`.
    """
    RunFolder(out).require_unused()
    return _begin(New.of(settings), out, on_progress, seeds, ray, actors, callback)


def repeat(
    run: PathLike,
    out: PathLike,
    on_progress: OnProgress | None = None,
    *,
    seeds: Sequence[int] | None = None,
    ray: str | None = None,
    actors: int | None = None,
    callback: Callback | None = None,
    trust: Iterable[str] = (),
    **changes: Any,
) -> Path:
    """Trains a run again. On the same kind of CPU, this gives the same weights.

    That holds even if the run was timed or resumed. With `changes` or `seeds`, it is a new run of
    the same recipe.

    Args:
        run: The run's folder, or its `settings.json`.
        out: A new or empty folder.
        on_progress: As in `train`.
        seeds: As in `train`.
        ray: As in `train`.
        actors: As in `train`.
        callback: As in `train`.
        trust: As in `resume`.
        **changes: Settings to change.

    Returns:
        The path of `agent.safetensors`, or with `seeds`, that of `out`.

    Raises:
        ValueError: If `run` is not a single run, or names code that you have not trusted, and as in
            `train`.
    """
    RunFolder(out).require_unused()
    start = New.repeating(settings_file_of(run), trust, changes)
    return _begin(start, out, on_progress, seeds, ray, actors, callback)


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
    """Goes on with a run from its last checkpoint, on fresh deals.

    Args:
        out: The run's folder. A folder of seeds is resumed as a whole.
        on_progress: As in `train`.
        ray: As in `train`.
        actors: As in `train`.
        callback: As in `train`.
        trust: Each `module:attribute` that the run may import. Code that you named when you made
            the run on this machine, or that you name in `changes`, is already trusted.
        **changes: A larger total of `steps` or `minutes` extends the run, with the schedules of one
            that was planned so long. `device`, `threads` and `precision` may change too. A setting
            that held a Python object must be given again.

    Returns:
        The path of `agent.safetensors`, or that of a folder of seeds.

    Raises:
        ValueError: If `out` holds no run or is being trained in, another setting would change, an
            opponent's file has changed, or the run names code that you have not trusted.
    """
    if holds_seeds(out):
        _refuse_for_seeds(actors=actors, callback=callback)
        with ExitStack() as stack:
            folders = list(map(RunFolder, seeds_in(out, finished=False).values()))
            for folder in folders:
                stack.enter_context(folder.claimed())
            resumed = {folder: Resumed.of(folder, trust, changes) for folder in folders}
            _train_seeds(resumed, on_progress, ray)
        return Path(out)
    folder = RunFolder(out)
    folder.read()
    with folder.claimed():
        start = Resumed.of(folder, trust, changes)
        with _trainer(start, ray, actors) as trainer:
            return _run(start, trainer, folder, on_progress, callback)


def settings_file_of(run: PathLike) -> Path:
    if holds_seeds(run):
        first = runs_in(run)[0] / RUNS_SETTINGS
        raise ValueError(f"{run} holds several runs: give {first}, and --seed for more seeds")
    return Path(run, RUNS_SETTINGS) if Path(run).is_dir() else Path(run)


def _begin(
    start: New,
    out: PathLike,
    on_progress: OnProgress | None,
    seeds: Sequence[int] | None,
    ray: str | None,
    actors: int | None,
    callback: Callback | None,
) -> Path:
    if seeds is None:
        # The trainer is built first, so that bad settings raise before anything is written.
        with _trainer(start, ray, actors) as trainer, (folder := RunFolder(out)).claimed():
            return _run(start, trainer, folder, on_progress, callback)
    _refuse_for_seeds(actors=actors, callback=callback)
    if not isinstance(seeds, Sequence | np.ndarray):
        raise TypeError(f"seeds is a list such as [0, 1, 2], not {brief(seeds)}")
    each = [dataclasses.replace(start.settings, seed=seed) for seed in seeds[: MAX_SEEDS + 1]]
    if not 2 <= len({settings.seed for settings in each}) == len(seeds) <= MAX_SEEDS:
        raise ValueError(f"a list of seeds has 2 to {MAX_SEEDS} different ones")
    starts = {
        RunFolder(Path(out, f"seed-{settings.seed}")): New(
            settings, start.sources, start.code_folder
        )
        for settings in each
    }
    _train_seeds(starts, on_progress, ray)
    return Path(out)


def _train_seeds(
    starts: Mapping[RunFolder, New | Resumed], on_progress: OnProgress | None, ray: str | None
) -> None:
    """All are recorded before any trains, so that a stopped folder knows all its seeds."""
    with _trainer(next(iter(starts.values())), None, None):  # it checks, and compiles once for all
        jobs = {
            folder: pack_run(s.settings, s.sources, not s.checkpoint)
            for folder, s in starts.items()
        }
    threads = next(iter(starts.values())).settings.threads
    with workers_for(len(starts), threads, ray) as workers, ExitStack() as stack:
        for folder, start in starts.items():
            if isinstance(start, New):
                stack.enter_context(folder.claimed())
            start.record(folder, {})
        unfinished = {f: job for f, job in jobs.items() if not f.read().course.finished}
        train_side_by_side(workers, unfinished, len(jobs), on_progress)


def _refuse_for_seeds(**arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise ValueError(f"each seed trains in a process of its own, so leave out {name}")


@contextmanager
def _trainer(start: New | Resumed, ray: str | None, actors: int | None) -> Iterator[Trainer]:
    settings, sources = start.settings, start.sources
    if ray is None and actors is not None:
        raise ValueError("actors play on Ray: give its address too, such as --ray local")
    if ray is not None and settings.method != "ppo":
        raise ValueError('only method = "ppo" can train on Ray')
    for size in settings.player_counts:
        for agent in (settings.against, *(settings.eval_against or ())):
            load(sources.get(label(agent), agent), settings.setup(size))
    with thread_map(settings) as on_threads, ExitStack() as stack:
        trainer = Trainer(settings, start.checkpoint, sources, on_threads)
        if ray is not None:
            on_ray = actors_on_ray(
                trainer.model, trainer.league, trainer.state.updates, ray, actors
            )
            trainer.collector = stack.enter_context(on_ray)
        yield trainer


def _run(
    start: New | Resumed,
    trainer: Trainer,
    folder: RunFolder,
    on_progress: OnProgress | None,
    callback: Callback | None,
) -> Path:
    collector, plan = getattr(trainer, "collector", None), start.plan
    actors = len(collector.playing) if isinstance(collector, ActorCollector) else None
    if plan and actors:  # a restart would leave the actors behind
        plan = dataclasses.replace(plan, restarts=[])
    launch = this_launch(start.settings, this_command(), actors)
    start.record(folder, launch)
    Loop(trainer, folder, launch, plan).run(on_progress, callback)
    return folder.agent
