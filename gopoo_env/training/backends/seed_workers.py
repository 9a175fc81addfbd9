"""Trains several runs at once, each in a worker of its own: a child process, or a Ray actor.

The caller polls each worker. A child writes in the run's folder. An actor may be on another
machine, so it works on a copy, and its polls bring back the files that have changed.
"""

import functools
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from gopoo_env._files import write_atomically
from gopoo_env.envs.thread_pool import all_cores
from gopoo_env.parallel.children import Child
from gopoo_env.parallel.cluster import connected
from gopoo_env.training.backends.packing import unpack_run
from gopoo_env.training.devices import thread_map
from gopoo_env.training.runs.folder import RunFolder
from gopoo_env.training.runs.history import this_command, this_launch
from gopoo_env.training.runs.loop import Loop, OnProgress, deferred_stop
from gopoo_env.training.settings import Settings
from gopoo_env.training.trainer import Trainer

POLL_SECONDS = 0.5

Files = dict[str, bytes]  # by path in the run's folder


class Status(NamedTuple):
    fraction: float = 0.0
    line: str = "warming up"
    ended: bool = False
    error: str = ""
    files: Files | None = None


class Worker(NamedTuple):
    call: Callable[..., "Future[Status]"]  # takes the name of a method of `_Trains`, and arguments
    cores: int
    shares_disk: bool


@contextmanager
def workers_for(runs: int, threads: int | None, address: str | None) -> Iterator[list[Worker]]:
    """All get as many cores, so that timed runs are comparable."""
    with ExitStack() as stack:
        ray = None if address is None else stack.enter_context(connected(address))
        cores = int(ray.cluster_resources().get("CPU", 0)) if ray else all_cores()
        if not cores:
            raise ValueError("the cluster has no cores")
        each = min(threads or (2 if cores >= 2 * runs else 1), cores)
        workers = []
        for _ in range(min(runs, cores // each)):
            if ray:
                actor = ray.remote(num_cpus=each)(_Trains).remote()
                stack.callback(ray.kill, actor)
                workers.append(Worker(functools.partial(_call_actor, actor), each, False))
            else:
                child = stack.enter_context(closing(Child(shares_cores=True)))
                workers.append(Worker(functools.partial(_call_child, child), each, True))
        yield workers


def train_side_by_side(
    workers: list[Worker], jobs: Mapping[RunFolder, bytes], total: int, show: OnProgress | None
) -> None:
    """`total` also counts the runs that had finished. If one fails, the rest are saved and stop."""
    waiting, idle, errors = list(jobs), list(workers), []
    calls: dict[Future[Status], tuple[Worker, RunFolder]] = {}
    statuses = dict.fromkeys(jobs, Status())
    with deferred_stop() as interrupted:
        while calls or waiting:
            while idle and waiting:
                worker, folder = idle.pop(), waiting.pop(0)
                place = folder.path.absolute() if worker.shares_disk else _files_in(folder.path, {})
                arguments = jobs[folder], place, worker.cores, this_command()
                calls[worker.call("start", *arguments)] = worker, folder
            for call in wait(calls, POLL_SECONDS, FIRST_COMPLETED).done:
                worker, folder = calls.pop(call)
                lost = Status(ended=True, error=f"its worker was lost: {call.exception()}")
                statuses[folder] = status = lost if call.exception() else call.result()
                for name, content in (status.files or {}).items():
                    write_atomically(folder.path / name, content)
                errors += [f"{folder.path}: {status.error}"] if status.error else []
                if status.ended:
                    idle.append(worker)
                else:
                    stops = interrupted.is_set() or bool(errors)
                    calls[worker.call("poll", stops)] = worker, folder
            if interrupted.is_set() or errors:
                waiting.clear()
            if show and calls:
                done = total - len(jobs) + sum(status.fraction for status in statuses.values())
                first = min((folder for _, folder in calls.values()), key=list(jobs).index)
                show(done / total, f"{first.path.name}: {statuses[first].line}")
    if errors:
        raise ValueError(errors[0])
    if interrupted.is_set():
        raise KeyboardInterrupt
    if show:
        show(1.0, f"{total} seeds")


def _call_actor(actor: Any, method: str, *arguments: Any) -> "Future[Status]":
    return getattr(actor, method).remote(*arguments).future()


def _call_child(child: Child, method: str, *arguments: Any) -> "Future[Status]":
    return child.submit(functools.partial(_in_child, method, *arguments))


def _files_in(folder: Path, known: dict[Path, int]) -> Files:
    """Those that have changed since `known`, which it updates. They come in a safe order to write
    in: a checkpoint never precedes its metrics, nor settings.json what it says is finished."""
    paths = [path for path in folder.rglob("[!.]*") if path.is_file()]
    times = {path: path.stat().st_mtime_ns for path in paths}
    first = ("metrics.jsonl", "checkpoint.safetensors", "agent.safetensors")
    changed = [path for path in paths if known.get(path) != times[path]]
    changed.sort(key=lambda path: first.index(path.name) if path.name in first else len(first))
    known |= times
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in changed}


# The rest runs in the worker.


@functools.cache
def _this_childs() -> "_Trains":
    return _Trains()


def _in_child(method: str, *arguments: Any) -> Status:
    return getattr(_this_childs(), method)(*arguments)


class _Trains:
    """Trains in a thread, so that it can answer polls meanwhile."""

    def start(self, job: bytes, place: Path | Files, cores: int, command: str) -> Status:
        self._status, self._stops = Status(), False
        self._outbox: SimpleQueue[Files] = SimpleQueue()
        arguments = *unpack_run(job), place, cores, command
        self._thread = threading.Thread(target=self._train, args=arguments, daemon=True)
        self._thread.start()
        return self._status

    def poll(self, stops: bool) -> Status:
        self._stops = stops
        self._thread.join(POLL_SECONDS)
        ended = not self._thread.is_alive()
        files = None if self._outbox.empty() else self._outbox.get()
        return self._status._replace(ended=ended and self._outbox.empty(), files=files)

    def _train(
        self,
        settings: Settings,
        sources: dict[str, Any],
        place: Path | Files,
        cores: int,
        command: str,
    ) -> None:
        try:
            with (
                self._folder_for(place) as (folder, send),
                thread_map(settings, cores) as on_threads,
            ):

                def show(fraction: float, line: str) -> None:
                    self._status = Status(fraction, line)
                    send(False)

                trainer = Trainer(settings, folder.read_checkpoint(), sources, on_threads)
                Loop(trainer, folder, this_launch(settings, command, None)).run(
                    show, lambda _: not self._stops
                )
        except BaseException as error:
            is_explained = isinstance(error, ValueError | TypeError | OSError)
            self._status = self._status._replace(error=str(error) if is_explained else repr(error))

    @contextmanager
    def _folder_for(
        self, place: Path | Files
    ) -> Iterator[tuple[RunFolder, Callable[[bool], None]]]:
        """Also gives a function that sends the files after a checkpoint, or when told to."""
        if isinstance(place, Path):
            yield RunFolder(place), lambda _: None
            return
        with TemporaryDirectory() as scratch:
            folder, known = RunFolder(scratch), dict[Path, int]()
            for name, content in place.items():
                write_atomically(folder.path / name, content)
            _files_in(folder.path, known)

            def send(anyway: bool) -> None:
                saved_at = folder.agent.stat().st_mtime_ns if folder.agent.exists() else None
                if anyway or saved_at != known.get(folder.agent):
                    self._outbox.put(_files_in(folder.path, known))

            try:
                yield folder, send
            finally:
                send(True)
