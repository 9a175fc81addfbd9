"""One block of games as a piece of work, and how its agents travel to another process."""

import functools
import hashlib
import pickle
import signal
import sys
import sysconfig
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle

from gopoo_env.agents import AgentError, agent_for, name_of
from gopoo_env.arena.matches import Outcomes, play_block
from gopoo_env.games.setup import Setup

PACKAGE = Path(__file__).parent.parent
DECIDES_RESULTS = (
    "engine/*.py",
    "games/**/*.py",
    "agents/**/*.py",
    "agents/**/*.safetensors",
    "envs/seated.py",
)


class Job(NamedTuple):
    setup: Setup
    agents: tuple[Any, ...]  # each one loaded, or as `pack` made it
    seed: int
    deals: range
    time_limit: int | None = None  # seconds


class Failure(NamedTuple):
    message: str
    culprits: tuple[int, ...] = ()  # places in `Job.agents`, where they are known
    error: BaseException | None = None  # with its traceback, if it was raised in this process


Result = Outcomes | Failure


@functools.cache
def code_digest() -> str:
    """A hash of the rules, the bots and the shipped weights: what a result depends on."""
    digest = hashlib.sha256()
    for pattern in (*DECIDES_RESULTS, "arena/matches.py"):
        for path in sorted(PACKAGE.glob(pattern)):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def pack(agent: Any, source: Any) -> bytes | str:
    """A loaded agent with its weights and its code, or else the text that a worker can load.

    Every job unpacks a fresh copy, so no agent carries anything over from one block to the next.
    """
    with suppress(Exception), ExitStack() as stack:
        for module in _uninstalled_modules():
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return cloudpickle.dumps(agent)
    if isinstance(source, str):
        return source
    try:
        return cloudpickle.dumps(agent)
    except Exception as error:
        raise AgentError(
            f"agent {name_of(agent)!r} cannot be copied to a worker ({error}); "
            "name it as module:attribute, or play it in this process with workers=0"
        ) from error


def _uninstalled_modules() -> list[ModuleType]:
    """The user's own code, which another machine cannot be expected to have."""
    elsewhere = (str(PACKAGE), sysconfig.get_path("stdlib"))
    already = cloudpickle.list_registry_pickle_by_value()
    return [
        module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType
        and module.__name__ == name
        and name not in already
        and (file := str(vars(module).get("__file__"))).endswith(".py")
        and not file.startswith(elsewhere)
        and "site-packages" not in file
        and "dist-packages" not in file
    ]


def perform(job: Job) -> Result:
    """Plays a job of loaded agents. What one of them raises comes back as a `Failure`."""
    try:
        with _time_limit(job.time_limit):
            return play_block(job.setup, job.agents, job.seed, job.deals)
    except (AgentError, TimeoutError, SystemExit) as error:
        message = f"an agent called {error!r}" if isinstance(error, SystemExit) else str(error)
        named = [message.startswith(f"agent {name_of(agent)!r}") for agent in job.agents]
        return Failure(message, tuple(place for place, is_it in enumerate(named) if is_it), error)


def perform_packed(job: Job) -> Result:
    """What a worker runs."""
    loaded = {}
    for place, packed in enumerate(job.agents):
        if packed in loaded:
            continue
        try:
            is_text = isinstance(packed, str)
            loaded[packed] = agent_for(packed, job.setup, 0) if is_text else pickle.loads(packed)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            return Failure(f"a worker could not load the agent: {cause}", (place,))
    result = perform(job._replace(agents=tuple(loaded[packed] for packed in job.agents)))
    return result._replace(error=None) if isinstance(result, Failure) else result


@contextmanager
def _time_limit(seconds: int | None) -> Iterator[None]:
    """Interrupts an agent that never answers. It needs signals: not Windows, not a side thread."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not (seconds and in_main_thread and hasattr(signal, "setitimer")):
        yield
        return

    def give_up(*_: Any) -> None:
        raise TimeoutError(f"a block of games took more than the time limit of {seconds:,} s")

    previous = signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, seconds, 1)  # again each second, in case it is swallowed
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
