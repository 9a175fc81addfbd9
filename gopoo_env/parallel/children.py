"""Child processes that end with their parent.

The parent starts a function with `start`, or with `command` and `popen_options` under asyncio, and
writes pickles to its stdin. The function calls `connect_to_parent` first.

`multiprocessing` would run the user's script again in every child, and cannot say which piece of
work a child died on.
"""

import ctypes
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO

from gopoo_env._console import Unbreakable

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
PR_SET_PDEATHSIG = 1  # from Linux's prctl.h


def command(function: Callable[[], None], *arguments: str) -> list[str]:
    """Runs a module's function in another Python, where `arguments` are `sys.argv[1:]`."""
    script = f"from {function.__module__} import {function.__name__} as main; main()"
    return [sys.executable, "-P", "-c", script, *arguments]


def popen_options(one_thread: bool = False) -> dict[str, Any]:
    """The keywords for `subprocess.Popen` or `asyncio.create_subprocess_exec`."""
    limits = dict.fromkeys(THREAD_LIMITS, "1") if one_thread else {}
    # It finds modules exactly where we do: our path, and with -P nothing before it.
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    return {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "env": limits | dict(os.environ) | {"PYTHONPATH": path},
        "start_new_session": True,  # Ctrl-C is for the parent, which then stops its children
    }


def start(function: Callable[[], None], *arguments: str) -> subprocess.Popen[bytes]:
    """One of several children that share the cores. On Linux it ends with the calling thread."""
    return subprocess.Popen(command(function, *arguments), **popen_options(one_thread=True))


def kill(child: Any) -> None:
    """Ends a child at once, and where the system allows, the processes that it started."""
    with suppress(OSError):
        if sys.platform != "win32" and child.returncode is None:
            os.killpg(child.pid, signal.SIGKILL)
        child.kill()


def dispose_of(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), child:  # leaving the block closes its pipes and waits for it
        kill(child)


def connect_to_parent() -> tuple[Iterator[Any], BinaryIO]:
    """In a child: what the parent sends, unpickled, and the pipe for the replies.

    The process exits as soon as the parent dies or closes the pipe, whatever it is doing.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Windows, Ctrl-C reaches every child
    if sys.platform == "linux":  # this works even while compiled code keeps other threads out
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    # The pipes move aside, so that an agent's own print() and input() cannot disturb them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr = Unbreakable(sys.stderr)
    received = queue.SimpleQueue[Any]()
    threading.Thread(target=_receive, args=(requests, received), daemon=True).start()
    return iter(received.get, object()), replies


def _receive(requests: Any, received: queue.SimpleQueue[Any]) -> None:
    status = 0
    try:
        while requests.peek(1):
            received.put(pickle.load(requests))
    except BaseException:
        traceback.print_exc()
        status = 1
    sys.stderr.flush()
    os._exit(status)
