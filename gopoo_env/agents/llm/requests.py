"""Calls a user's `ask`: plain or async, and again when a request fails."""

import asyncio
import functools
import inspect
import logging
import os
import random
import threading
from collections.abc import Awaitable, Callable
from typing import Any

import tenacity

FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0  # seconds; each wait is twice the last
# Retrying cannot fix these.
BUGS = (NameError, ImportError, SyntaxError, NotImplementedError, AssertionError)

Errors = type[Exception] | tuple[type[Exception], ...]


def request(
    ask: Callable[[Any], Any],
    prompt: str | list[str],
    retries: int,
    retry_on: Errors,
    on_failure: Callable[[int, str], None],
    sleep: Callable[[float], None],
) -> Any:
    """What `ask` returns. `on_failure` gets the number of each attempt that failed, and why."""

    def sleep_with_jitter(seconds: float) -> None:
        # Requests that failed together should not come back together. Tenacity's own jitter draws
        # on `random`, which would change the games of an opponent that does too.
        sleep(seconds * random.SystemRandom().uniform(1, 1.25))

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(
            lambda error: isinstance(error, retry_on) and not isinstance(error, BUGS)
        ),
        wait=tenacity.wait_exponential(FIRST_WAIT, max=LONGEST_WAIT),
        stop=tenacity.stop_after_attempt(1 + retries),
        before_sleep=_warn_of_retry,
        sleep=sleep_with_jitter,
        reraise=True,
    )
    for attempt in retrying:
        with attempt:
            try:
                return _answer(ask(prompt.copy() if isinstance(prompt, list) else prompt))
            except Exception as error:
                on_failure(attempt.retry_state.attempt_number, _described(error))
                raise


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
    """One loop per process, as async clients bind to the first loop that they use. It has its
    own thread, as a notebook's main thread already runs a loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def _described(error: BaseException | None) -> str:
    return f"{type(error).__name__}: {error}"[:500]


def _warn_of_retry(state: tenacity.RetryCallState) -> None:
    error = state.outcome.exception() if state.outcome else None
    if (kind := (type(error), state.attempt_number)) not in _warned:  # not once for each game
        _warned.add(kind)
        logging.getLogger(__name__).warning(
            "Attempt %d at a request failed, and there will be another: %s",
            *(state.attempt_number, _described(error)),
        )


_warned: set[tuple[type, int]] = set()
