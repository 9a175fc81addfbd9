"""Calls functions in child processes, which end with their parent.

Each message is one pickle. A request names a function, and the reply is its result or its error.

`multiprocessing` would run the user's script again in every child, and cannot say which call a
child died on.
"""

import ctypes
import itertools
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import IO, Any, NoReturn, TypeVar

from gopoo_env._console import Unbreakable

THREADS = 64  # calls that one child may run at once, besides the one in its main thread
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
PR_SET_PDEATHSIG = 1  # from Linux's prctl.h

T = TypeVar("T")


class CallError(Exception):
    """An error that a call raises in the child, and its future raises again in the parent.

    Any other exception may not survive pickling, so the child prints its traceback and exits.
    """


class ChildDied(OSError):
    """The error of every call that a child has not answered when it ends."""


class Child:
    """A Python process. On Linux it ends with the thread that made it.

    Threads do the reading and writing, so a stuck child or a full pipe never blocks the caller.
    """

    def __init__(self, *, shares_cores: bool = False, quiet: bool = False) -> None:
        limits = dict.fromkeys(THREAD_LIMITS, "1") if shares_cores else {}
        # It finds modules exactly where we do: our path, and with -P nothing before it.
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if quiet else None,
            env=limits | dict(os.environ) | {"PYTHONPATH": path},
            start_new_session=True,  # Ctrl-C is for the parent, which then stops its children
        )
        self._requests = SimpleQueue[bytes | None]()
        self._numbers = itertools.count()
        self._unanswered: dict[int, Future[Any]] = {}
        self._lock = threading.Lock()
        self._ended = False  # no more replies can come
        threading.Thread(target=self._send_requests, args=[process.stdin], daemon=True).start()
        threading.Thread(target=self._read_replies, args=[process.stdout], daemon=True).start()

    def submit(self, function: Callable[[], T], *, in_thread: bool = False) -> Future[T]:
        """Calls run in order in the child's main thread, or else side by side in other threads."""
        future, reply = self.callback()
        self._requests.put(pickle.dumps((function, reply, in_thread)))
        return future

    def callback(self) -> tuple[Future[Any], Callable[..., None]]:
        """A future, and a function to pass to the child, which calls it to complete the future."""
        future, number = Future[Any](), next(self._numbers)
        future.set_running_or_notify_cancel()  # a request cannot be taken back
        self._unanswered[number] = future
        self._fail_if_ended()
        return future, partial(_reply, number)

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    def close(self) -> None:
        """Kills it, and where the system allows, the processes that it started."""
        with suppress(OSError):
            if sys.platform != "win32" and self.is_alive:
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()

    def _send_requests(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:  # a child that has gone is noticed at the other pipe
            for request in iter(self._requests.get, None):
                _write(request, pipe)

    def _read_replies(self, pipe: IO[bytes]) -> None:
        try:
            for number, reply in _read(pipe):
                future = self._unanswered.pop(number)
                (future.set_exception if isinstance(reply, CallError) else future.set_result)(reply)
        finally:
            self.close()
            self._requests.put(None)
            self._ended = True
            self._fail_if_ended()

    def _fail_if_ended(self) -> None:
        with self._lock:
            while self._ended and self._unanswered:
                error = ChildDied(f"ended with status {self._process.returncode}")
                self._unanswered.popitem()[1].set_exception(error)


def _write(message: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _read(pipe: IO[bytes]) -> Iterator[Any]:
    with pipe, suppress(OSError, EOFError, pickle.UnpicklingError):  # the other end has gone
        while True:
            yield pickle.load(pipe)


# The rest runs in the child.

_replies: IO[bytes]
_replying = threading.Lock()


def _serve() -> None:
    """Answers calls until the parent dies, and then exits whatever it is doing."""
    global _replies
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Windows, Ctrl-C reaches every child
    if sys.platform == "linux":  # this works even while compiled code holds the GIL
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    # The pipes get new descriptors, so that an agent's own print() and input() cannot disturb them.
    pipe, _replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr = Unbreakable(sys.stderr)
    requests, threads = SimpleQueue[bytes](), ThreadPoolExecutor(THREADS)

    def receive() -> None:
        for request in _read(pipe):
            requests.put(request)
        os._exit(0)

    threading.Thread(target=receive, daemon=True).start()
    try:
        while True:
            # Unpickling imports modules, and some can be imported only in the main thread.
            function, reply, in_thread = pickle.loads(requests.get())
            if in_thread:
                threads.submit(_call, function, reply)
            else:
                _call(function, reply)
    except BaseException:
        _crash()


def _call(function: Callable[[], object], reply: Callable[[object], None]) -> None:
    try:
        reply(function())
    except CallError as error:
        reply(error)
    except BaseException:
        _crash()


def _reply(number: int, value: object = None) -> None:
    with _replying:
        _write((number, value), _replies)


def _crash() -> NoReturn:
    traceback.print_exc()
    os._exit(1)  # without waiting for any thread that an agent started
