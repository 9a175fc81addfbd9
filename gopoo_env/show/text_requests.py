"""Calls a user's `ask`: plain or async, several at once, and again when a request fails."""

import asyncio
import functools
import inspect
import logging
import os
import queue
import random
import threading
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

import tenacity

FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0  # seconds; each wait is twice the last
# Asking again cannot mend these.
BUGS = (NameError, ImportError, SyntaxError, NotImplementedError, AssertionError)

Item = TypeVar("Item")
Errors = type[Exception] | tuple[type[Exception], ...]


class Stopped(Exception):
    """The work was given up while this request waited for its next attempt."""


def request(
    ask: Callable[[Any], Any],
    prompt: str | list[str],
    retries: int,
    retry_on: Errors,
    on_failure: Callable[[int, str], None],
    stop: threading.Event,
) -> Any:
    """What `ask` returns. `on_failure` gets the number of each attempt that failed, and why."""

    def sleep(seconds: float) -> None:
        # Requests that failed together should not come back together. Tenacity's own jitter draws
        # on `random`, which would change the games of an opponent that does too.
        if stop.wait(seconds * random.SystemRandom().uniform(1, 1.25)):
            raise Stopped

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(
            lambda error: isinstance(error, retry_on) and not isinstance(error, BUGS)
        ),
        wait=tenacity.wait_exponential(FIRST_WAIT, max=LONGEST_WAIT),
        stop=tenacity.stop_after_attempt(1 + retries),
        before_sleep=_warn_of_retry,
        sleep=sleep,
        reraise=True,
    )
    for attempt in retrying:
        with attempt:
            try:
                return _answer(ask(prompt.copy() if isinstance(prompt, list) else prompt))
            except Exception as error:
                on_failure(attempt.retry_state.attempt_number, _described(error))
                raise


def each_at_once(
    work: Callable[[Item], None], items: Sequence[Item], width: int, stop: threading.Event
) -> None:
    """Works on `width` items at a time. After an error it lets those finish that have begun, so
    that their replies are kept.

    The threads are daemons, unlike an executor's: a request that hangs must not outlast Ctrl-C.
    """
    waiting = iter(items)
    taking = threading.Lock()
    ended: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()

    def serve() -> None:
        try:
            while not stop.is_set():
                with taking:
                    item = next(waiting, None)
                if item is None:
                    break
                work(item)
        except BaseException as error:  # sys.exit() too
            ended.put(error)
            stop.set()
        else:
            ended.put(None)

    threads = [threading.Thread(target=serve, daemon=True) for _ in items[:width]]
    try:
        for thread in threads:
            thread.start()
        errors = [ended.get() for _ in threads]
    finally:
        stop.set()
    for error in errors:
        if error is not None:
            raise error


def _answer(answer: Any) -> Any:
    if not inspect.isawaitable(answer):
        return answer
    with _starting:
        loop = _event_loop(os.getpid())
    reply, error = asyncio.run_coroutine_threadsafe(_awaited(answer), loop).result()
    if error is not None:
        raise error
    return reply


async def _awaited(answer: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    try:
        return await answer, None
    except (SystemExit, KeyboardInterrupt) as error:  # these would end the loop for good
        return None, error


_starting = threading.Lock()


@functools.cache
def _event_loop(process: int) -> asyncio.AbstractEventLoop:
    """One for the process's life, as async clients bind to the first loop that they meet. It has
    a thread of its own, as a notebook's main thread is running another."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def _described(error: BaseException | None) -> str:
    return f"{type(error).__name__}: {error}"[:500]


def _warn_of_retry(state: tenacity.RetryCallState) -> None:
    error = state.outcome and state.outcome.exception()
    if (kind := (type(error), state.attempt_number)) not in _warned:  # not once for each game
        _warned.add(kind)
        logging.getLogger(__name__).warning(
            "Attempt %d at a request failed, and there will be another: %s",
            *(state.attempt_number, _described(error)),
        )


_warned: set[tuple[type, int]] = set()
