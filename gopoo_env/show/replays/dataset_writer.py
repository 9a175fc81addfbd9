"""Has Minari write a data set in a child process, because HDF5 crashes when a write fails."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import gymnasium

from gopoo_env.games import GAMES
from gopoo_env.games.setup import Setup
from gopoo_env.parallel.children import Child, ChildDied

BATCH = 64  # episodes written each time that the file is opened


def write_dataset(
    root: Path,
    setup: Setup,
    episodes: Iterable[dict[str, Any]],
    opponents: Callable[[], list[str] | None],
    **metadata: Any,
) -> None:
    """Writes below `root`, as if that were Minari's folder. A failure is an OSError.

    `opponents`, for the env that Minari recovers, is called after the last episode.
    """
    episodes, dataset_id = iter(episodes), metadata["dataset_id"]
    make = partial(gymnasium.make, GAMES[setup.spec.name].gymnasium_id, **setup.options.to_dict())
    with closing(Child(quiet=True)) as child:
        cause, report = child.callback()

        def write(step: Callable[..., None], *arguments: Any) -> Future[None]:
            return child.submit(partial(_or_give_up, partial(step, *arguments), report))

        try:
            written = write(_create, root, make, metadata)
            while batch := list(islice(episodes, BATCH)):  # while the child writes the last one
                written.result()
                written = write(_append, dataset_id, batch)
            written.result()
            write(_name_env, dataset_id, make, opponents()).result()
        except ChildDied as error:
            why = f"its writer {error}" if cause.exception() else cause.result()
            free = shutil.disk_usage(root).free / 1e6
            message = f"cannot write the data set, with {free:,.0f} MB free on disk: {why}"
            raise OSError(message) from None


def _create(root: Path, make: Callable[[], gymnasium.Env], metadata: dict[str, Any]) -> None:
    import minari

    os.environ["MINARI_DATASETS_PATH"] = str(root)
    env = make()
    spaces = {"observation_space": env.observation_space, "action_space": env.action_space}
    minari.create_dataset_from_buffers(buffer=[], data_format="hdf5", **spaces, **metadata)


def _name_env(dataset_id: str, make: Callable[[], Any], opponents: list[str] | None) -> None:
    import minari

    spec = make().spec
    spec.kwargs["opponents"] = opponents
    minari.load_dataset(dataset_id).storage.update_metadata({"env_spec": spec.to_json()})


def _append(dataset_id: str, episodes: list[dict[str, Any]]) -> None:
    import minari
    from minari.data_collector import EpisodeBuffer

    buffers = [EpisodeBuffer(**episode) for episode in episodes]
    minari.load_dataset(dataset_id).update_dataset_from_buffer(buffers)


def _or_give_up(step: Callable[[], None], report: Callable[[str], None]) -> None:
    """On a failure, reports the cause and exits without HDF5's clean-up, where it crashes."""

    def give_up(error: BaseException | None) -> None:
        number = getattr(error, "errno", None)  # HDF5's own words for it run to several lines
        report(os.strerror(number) if number else f"{type(error).__name__}: {error}")
        os._exit(1)

    # h5py meets some failed writes in destructors, where Python would only print them.
    sys.unraisablehook = lambda failure: give_up(failure.exc_value)
    try:
        step()
    except Exception as error:
        give_up(error)
