"""Has Minari write a data set in a child process, because HDF5 crashes when a write fails."""

import os
import pickle
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import gymnasium

from gopoo_env.games.setup import Setup
from gopoo_env.parallel import children

READY, FINISHED = "ready", "finished"  # any other reply is the cause of a failure


def write_dataset(
    root: Path, env_id: str, setup: Setup, episodes: Iterable[dict[str, Any]], **metadata: Any
) -> None:
    """Writes below `root`, as if that were Minari's folder. A failure is an OSError."""
    command = children.command(write_in_child, str(root))
    child: Any = subprocess.Popen(command, **children.popen_options(), stderr=subprocess.DEVNULL)

    def send(message: Any) -> None:
        with suppress(OSError):  # if the child has gone, its last reply says why
            pickle.dump(message, child.stdin)
            child.stdin.flush()

    def expect(wanted: str) -> None:
        try:
            reply = pickle.load(child.stdout)
        except EOFError:
            reply = f"its writer ended with status {child.wait()}"
        if reply != wanted:
            free = shutil.disk_usage(root).free / 1e6
            raise OSError(f"cannot write the data set, with {free:,.0f} MB free on disk: {reply}")

    try:
        send((env_id, setup.options.to_dict(), metadata))
        for episode in episodes:
            expect(READY)
            send(episode)
        expect(READY)
        send(None)
        expect(FINISHED)
    finally:
        children.dispose_of(child)


def write_in_child() -> None:
    requests, replies = children.connect_to_parent()
    os.environ["MINARI_DATASETS_PATH"] = sys.argv[1]
    # h5py meets some failed writes in destructors, where Python would only print them.
    sys.unraisablehook = lambda failure: _give_up(replies, failure.exc_value)
    try:
        import minari
        from minari.data_collector import EpisodeBuffer

        def buffers() -> Iterator[Any]:
            _reply(replies, READY)
            for episode in iter(requests.__next__, None):
                yield EpisodeBuffer(**episode)
                _reply(replies, READY)

        env_id, options, metadata = next(requests)
        env = gymnasium.make(env_id, **options)
        buffer: Any = buffers()
        minari.create_dataset_from_buffers(buffer=buffer, env=env, data_format="hdf5", **metadata)
    except Exception as error:
        _give_up(replies, error)
    _reply(replies, FINISHED)


def _reply(replies: BinaryIO, message: str) -> None:
    pickle.dump(message, replies)
    replies.flush()


def _give_up(replies: BinaryIO, error: BaseException | None) -> None:
    """Exits without HDF5's clean-up, which is where it crashes."""
    number = getattr(error, "errno", None)  # HDF5's own words for it run to several lines
    _reply(replies, os.strerror(number) if number else f"{type(error).__name__}: {error}")
    os._exit(1)
