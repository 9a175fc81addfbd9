"""Collects each rollout on Ray actors, and carries on when some of them are lost."""

import dataclasses
import itertools
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from types import ModuleType
from typing import Any

import numpy as np
import torch

from gopoo_env._checks import whole_number
from gopoo_env.parallel.cluster import connected
from gopoo_env.training.backends.packing import pack_run, unpack_run
from gopoo_env.training.league import League
from gopoo_env.training.model import Model
from gopoo_env.training.rollout import Collectors, Decisions, Rollout, joined
from gopoo_env.training.settings import Settings

FEWEST_ENVS = 64  # for one actor: with fewer, a small share of the league would get none
START_SECONDS = 300  # how long an actor may take to find a core and compile the rules
ON_RAY = 3  # a random stream, after the trainer's own
TRIES = 3  # rounds in a row that may lose every actor


@contextmanager
def actors_on_ray(
    model: Model, league: League, updates: int, address: str, count: int | None
) -> Iterator["ActorCollector"]:
    """`count` actors share `settings.tables`. The default is one for each core of the cluster."""
    settings = model.settings
    most = max(1, settings.tables // FEWEST_ENVS)
    if count is not None:
        count = whole_number(f"actors, for {settings.tables:,} tables,", count, 1, most)
    with connected(address, count) as ray:
        cores = int(ray.cluster_resources().get("CPU", 0))
        if cores < (count or 1):
            raise ValueError(f"{count or 1} actors need a core each, and the cluster has {cores}")
        count = count or min(cores, most)
        with closing(ActorCollector(ray, settings, league, updates, count)) as collector:
            collector.admit_actors(count)  # with all there from the start, a seed fixes the run
            yield collector


class ActorCollector:
    """Like `Collectors`. A lost actor's unfinished games are dropped, and it is replaced."""

    def __init__(
        self, ray: ModuleType, settings: Settings, league: League, updates: int, count: int
    ) -> None:
        self._ray = ray
        for_actors = dataclasses.replace(settings, device="cpu", eval_against=())
        self._count, self._job = count, pack_run(for_actors, league.specs, with_start=False)
        self._streams = ((ON_RAY, updates, number) for number in itertools.count())
        self._parts: dict[Any, int] = {}  # by actor: which of the league's envs it plays
        self._actor_class = ray.remote(num_cpus=1)(_Actor)
        self.playing: list[Any] = []
        self.starting: dict[Any, Any] = {}  # by the future of its `start` call
        for part in range(count):
            self._start_actor(part)

    def collect(self, learner: Model, past: Model, exploiter: Model | None = None) -> Rollout:
        weights = self._ray.put([each.arrays() for each in (learner, past, exploiter) if each])
        for _ in range(TRIES):
            self.admit_actors(1)
            asked = [(actor, actor.collect.remote(weights)) for actor in self.playing]
            answers = [(actor, self._result(actor, future)) for actor, future in asked]
            self.playing = [actor for actor, share in answers if share is not None]
            if self.playing:
                shares = [share for _, share in answers if share is not None]
                return _joined(shares)
        raise ConnectionError(f"every Ray actor died, {TRIES} times running; is memory short?")

    def close(self) -> None:
        for actor in (*self.playing, *self.starting.values()):
            self._ray.kill(actor)

    def admit_actors(self, at_least: int) -> None:
        """Takes in the new actors that are ready, waiting for them while too few are playing."""
        futures, wanted = list(self.starting), max(0, at_least - len(self.playing))
        if wanted and not self._ray.wait(futures, num_returns=wanted, timeout=START_SECONDS)[0]:
            raise ConnectionError(
                f"no Ray actor started in {START_SECONDS} s; has the cluster a free core?"
            )
        for future in futures:
            if self._ray.wait([future], timeout=0)[0]:
                actor = self.starting.pop(future)
                if self._result(actor, future):
                    self.playing.append(actor)

    def _start_actor(self, part: int) -> None:
        actor = self._actor_class.remote()
        self._parts[actor], share = part, (part, self._count, next(self._streams))
        self.starting[actor.start.remote(self._job, *share)] = actor

    def _result(self, actor: Any, future: Any) -> Any:
        """An actor's result; or None if it is lost, and then another is started."""
        errors = self._ray.exceptions
        try:
            return self._ray.get(future)
        except errors.RayTaskError as error:  # it raised, and any other actor would as well
            cause = f"{type(error.cause).__name__}: {error.cause}"
            raise ValueError(f"a Ray actor could not play ({cause})") from error
        except (errors.RayActorError, errors.ObjectLostError, errors.OutOfMemoryError):
            print("gopoo-env: a Ray actor was lost; starting another", file=sys.stderr)
            self._start_actor(self._parts.pop(actor))
            return None


class _Actor:
    def start(self, job: bytes, part: int, count: int, stream: tuple[int, ...]) -> bool:
        torch.set_num_threads(1)
        settings, sources = unpack_run(job)
        league = League(settings, sources)
        self._collectors = Collectors(settings, league, [league.part(part, count)], stream)
        self._models = [Model(settings).eval() for _ in range(3 if settings.exploiter else 2)]
        return True

    def collect(self, weights: list[dict[str, np.ndarray]]) -> tuple[Any, ...]:
        for model, arrays in zip(self._models, weights, strict=True):
            model.load_arrays(arrays)
        decisions, advantages, sequences, results = self._collectors.collect(*self._models)
        # Ray passes NumPy's arrays through shared memory, and would pickle tensors.
        return *(column.numpy() for column in (*decisions, advantages, sequences)), results


def _joined(shares: list[tuple[Any, ...]]) -> Rollout:
    rollouts = []
    for *arrays, results in shares:
        *columns, advantages, sequences = map(torch.tensor, arrays)
        rollouts.append(Rollout(Decisions(*columns), advantages, sequences, results))
    by_column = zip(*(rollout.decisions for rollout in rollouts), strict=True)
    return joined(rollouts, Decisions(*map(torch.cat, by_column)))
