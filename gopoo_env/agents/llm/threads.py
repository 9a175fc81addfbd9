"""Threads that overlap only while they wait for a model, so no other code need be thread-safe."""

import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

THREADS_PER_REQUEST = 2  # the spare ones have their prompts ready when a reply arrives

Item = TypeVar("Item")
Done = TypeVar("Done")


class Stopped(Exception):
    """The work was given up, after an error in another thread or Ctrl-C."""


class _Shared(NamedTuple):
    running: threading.Lock
    requests: threading.Semaphore
    stop: threading.Event


_thread = threading.local()  # has `shared` in the threads of `overlapped`


def overlapped(work: Callable[[Item], Done], items: Sequence[Item], requests: int) -> list[Done]:
    """Maps `work` over the items, with up to `requests` calls in `waiting_for_model` at a time.

    After an error it waits for the requests in flight, so that their replies are kept. The threads
    are daemons, unlike an executor's: a request that hangs must not outlast Ctrl-C.
    """
    if requests == 1 or hasattr(_thread, "shared"):  # some `ask`s allow only the caller's thread
        return list(map(work, items))
    shared = _Shared(threading.Lock(), threading.Semaphore(requests), threading.Event())
    untaken = enumerate(items)
    done: list[Any] = [None] * len(items)
    ended: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()

    def serve() -> None:
        _thread.shared = shared
        with shared.running:
            try:
                for number, item in untaken:
                    if shared.stop.is_set():
                        break
                    done[number] = work(item)
            except BaseException as error:  # sys.exit() too
                ended.put(error)
                shared.stop.set()
            else:
                ended.put(None)

    count = min(len(items), THREADS_PER_REQUEST * requests)
    try:
        for _ in range(count):
            threading.Thread(target=serve, daemon=True).start()
        errors = [ended.get() for _ in range(count)]
    finally:
        shared.stop.set()
    for error in errors:
        if error is not None:
            raise error
    return done


@contextmanager
def waiting_for_model() -> Iterator[Callable[[float], None]]:
    """Lets the other threads run meanwhile. Yields a `sleep` that ends if the work is given up."""
    shared = getattr(_thread, "shared", None)
    if shared is None:
        yield time.sleep
        return

    def sleep(seconds: float) -> None:
        if shared.stop.wait(seconds):
            raise Stopped

    shared.running.release()
    try:
        with shared.requests:
            sleep(0)
            yield sleep
    finally:
        shared.running.acquire()
