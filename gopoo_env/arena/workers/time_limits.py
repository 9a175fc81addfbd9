"""The time limit of a block of games."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

TICK = 0.1  # seconds


def too_slow(seconds: int) -> str:
    return f"a block of games took more than the time limit of {seconds:,} s"


@contextmanager
def watchdog(seconds: float, stop: Callable[[], None]) -> Iterator[threading.Event]:
    """Sets the event and calls `stop`, from another thread, if the `with` body lasts too long."""
    finished, expired = threading.Event(), threading.Event()

    def watch(ticks: int) -> None:
        # Counting ticks leaves out any time for which this process was suspended.
        if not any(finished.wait(TICK) for _ in range(ticks)):
            expired.set()
            stop()

    thread = threading.Thread(target=watch, args=[round(seconds / TICK)], daemon=True)
    thread.start()
    try:
        yield expired
    finally:
        finished.set()
        thread.join()


@contextmanager
def interrupted_after(seconds: int | None) -> Iterator[None]:
    """Raises TimeoutError inside the agent that is running, so that the error names that agent.

    That needs SIGALRM, and an agent that does not catch the error. Otherwise the error is raised
    when the `with` body ends.
    """
    if seconds is None:
        yield
        return

    def time_out(*_: Any) -> None:
        raise TimeoutError(too_slow(seconds))

    in_main_thread = threading.current_thread() is threading.main_thread()
    if not (in_main_thread and hasattr(signal, "setitimer")):
        with watchdog(seconds, lambda: None) as expired:
            yield
        if expired.is_set():
            time_out()
        return
    previous, started = signal.signal(signal.SIGALRM, time_out), time.monotonic()
    signal.setitimer(signal.ITIMER_REAL, seconds, 1)  # again each second, in case it is swallowed
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    if time.monotonic() - started > seconds:
        time_out()
