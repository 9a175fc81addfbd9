"""Collects each rollout on Ray actors, and carries on when some of them are lost."""

import dataclasses
import itertools
import pickle
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from types import ModuleType
from typing import Any

import numpy as np
import torch

from gopoo_env._checks import whole_number
from gopoo_env.arena.jobs import code_digest, pack
from gopoo_env.parallel.cluster import connected
from gopoo_env.training.league import League
from gopoo_env.training.model import Model
from gopoo_env.training.rollout import Collector, Decisions, Rollout
from gopoo_env.training.settings import Settings

FEWEST_TABLES = 64  # for one actor: with fewer, a small share of the league would get none
START_SECONDS = 300  # how long an actor may take to find a core and compile the rules
TRIES = 3  # rounds in a row that may lose every actor


@contextmanager
def actors_on_ray(
    settings: Settings, stream: tuple[int, ...], address: str, count: int | None
) -> Iterator["ActorCollector"]:
    """`count` actors share `settings.tables`. The default is one for each core of the cluster."""
    most = max(1, settings.tables // FEWEST_TABLES)
    if count is not None:
        count = whole_number(f"actors, for {settings.tables:,} tables,", count, 1, most)
    with connected(address, count) as ray:
        cores = int(ray.cluster_resources().get("CPU", 0))
        if cores < (count or 1):
            raise ValueError(f"{count or 1} actors need a core each, and the cluster has {cores}")
        count = count or min(cores, most)
        with closing(ActorCollector(ray, settings, stream, count)) as collector:
            collector.admit_actors(count)  # with all there from the start, a seed fixes the run
            yield collector


class ActorCollector:
    """Like a `Collector`. A lost actor costs its games in hand; a new one joins when it can."""

    def __init__(
        self, ray: ModuleType, settings: Settings, stream: tuple[int, ...], count: int
    ) -> None:
        self._ray = ray
        self._settings = dataclasses.replace(
            settings, tables=settings.tables // count, device="cpu"
        )
        self._streams = ((*stream, number) for number in itertools.count(1))  # never used twice
        self._agents = {name: pack(agent, name) for name, agent in League(settings).agents.items()}
        self._actor_class = ray.remote(num_cpus=1)(_Actor)
        self.playing: list[Any] = []
        self.starting: dict[Any, Any] = {}  # by the answer that says it is ready
        for _ in range(count):
            self._start_actor()

    def collect(self, learner: Model, past: Model) -> Rollout:
        weights = self._ray.put((learner.arrays(), past.arrays()))
        for _ in range(TRIES):
            self.admit_actors(1)
            asked = [(actor, actor.collect.remote(weights)) for actor in self.playing]
            answers = [(actor, self._result(answer)) for actor, answer in asked]
            self.playing = [actor for actor, share in answers if share is not None]
            if self.playing:
                shares = [share for _, share in answers if share is not None]
                return _joined(shares, next(learner.parameters()).device)
        raise ConnectionError(f"every Ray actor died, {TRIES} times running; is memory short?")

    def close(self) -> None:
        for actor in (*self.playing, *self.starting.values()):
            self._ray.kill(actor)

    def admit_actors(self, at_least: int) -> None:
        """Takes in the new actors that are ready, waiting for them while too few are playing."""
        answers, wanted = list(self.starting), max(0, at_least - len(self.playing))
        if wanted and not self._ray.wait(answers, num_returns=wanted, timeout=START_SECONDS)[0]:
            raise ConnectionError(
                f"no Ray actor started in {START_SECONDS} s; has the cluster a free core?"
            )
        for answer in answers:
            if self._ray.wait([answer], timeout=0)[0]:
                actor = self.starting.pop(answer)
                if self._result(answer):
                    self.playing.append(actor)

    def _start_actor(self) -> None:
        actor = self._actor_class.remote()
        job = pickle.dumps((self._settings, next(self._streams), self._agents))
        self.starting[actor.start.remote(code_digest(), job)] = actor

    def _result(self, answer: Any) -> Any:
        """What an actor answered; or None if it is lost, and then another is started."""
        errors = self._ray.exceptions
        try:
            return self._ray.get(answer)
        except errors.RayTaskError as error:  # it raised, and any other actor would as well
            cause = f"{type(error.cause).__name__}: {error.cause}"
            raise ValueError(f"a Ray actor could not play ({cause})") from error
        except (errors.RayActorError, errors.ObjectLostError, errors.OutOfMemoryError):
            print("gopoo-env: a Ray actor was lost; starting another", file=sys.stderr)
            self._start_actor()
            return None


class _Actor:
    def start(self, expected_code: str, job: bytes) -> bool:
        if code_digest() != expected_code:
            raise RuntimeError("its node has other rules or weights than this machine")
        torch.set_num_threads(1)
        settings, stream, packed = pickle.loads(job)
        agents = {name: a if isinstance(a, str) else pickle.loads(a) for name, a in packed.items()}
        self._collector = Collector(settings, stream, agents)
        self._models = Model(settings), Model(settings)
        return True

    def collect(self, weights: tuple[dict[str, np.ndarray], ...]) -> Rollout:
        for model, arrays in zip(self._models, weights, strict=True):
            model.load_arrays(arrays)
        decisions, advantages, usable, results = self._collector.collect(*self._models)
        # Ray passes NumPy's arrays through shared memory, and would pickle tensors.
        columns: Any = [column.numpy() for column in (*decisions, advantages, usable)]
        return Rollout(Decisions(*columns[:-2]), columns[-2], columns[-1], results)


def _joined(shares: list[Any], device: torch.device) -> Rollout:
    def column(parts: Any) -> torch.Tensor:
        return torch.from_numpy(np.concatenate(parts)).to(device)

    decisions, advantages, usable, results = zip(*shares, strict=True)
    firsts = itertools.accumulate(map(len, advantages), initial=0)
    return Rollout(
        Decisions(*map(column, zip(*decisions, strict=True))),
        column(advantages),
        column([first + rows for first, rows in zip(firsts, usable, strict=False)]),
        {name: tuple(np.sum([r[name] for r in results], axis=0).tolist()) for name in results[0]},
    )
