"""Shares a rollout among collectors in this process."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np
import torch

from gopoo_env.agents import Bot
from gopoo_env.agents.networks.expert import Expert
from gopoo_env.agents.networks.mlp import Network
from gopoo_env.training.devices import Map, in_turn
from gopoo_env.training.envs import tables_for
from gopoo_env.training.league import League
from gopoo_env.training.model import Model
from gopoo_env.training.rollout import PADDING, Collector, Decisions, Rollout
from gopoo_env.training.settings import Settings

TRAINING = 0x7EA1  # keeps these deals apart from those of any evaluation


def luck_for(settings: Settings, *stream: int) -> np.random.Generator:
    return np.random.default_rng(
        np.random.SeedSequence([TRAINING, settings.seed], spawn_key=stream)
    )


class Collectors:
    """One or more for each of `parts`, a list of table numbers. Each `stream` has other games."""

    def __init__(
        self,
        settings: Settings,
        league: League,
        parts: Iterable[np.ndarray],
        stream: tuple[int, ...],
        on_threads: Map = in_turn,
    ) -> None:
        self._shares = [
            [Collector(settings, tables) for tables in tables_for(settings, league, part, luck)]
            for number, part in enumerate(parts)
            if len(part) and (luck := luck_for(settings, *stream, number))
        ]
        self._decisions: Decisions | None = None
        # A user's code need not be safe on threads.
        ours = all(type(agent) in (Bot, Expert, Network) for agent in league.agents.values())
        self._map = on_threads if ours and settings.reward in ("win", "score") else in_turn

    def collect(self, learner: Model, past: Model) -> Rollout:
        """The next call overwrites its decisions: new memory costs more to get than to fill."""
        collectors = [collector for share in self._shares for collector in share]
        bounds = [0, *itertools.accumulate(collector.capacity for collector in collectors)]
        decisions = self._decisions = self._decisions or Decisions.blank(learner, bounds[-1])
        spans = dict(zip(collectors, itertools.pairwise(bounds), strict=True))

        def play(share: list[Collector]) -> list[Rollout]:
            return [each.collect(learner, past, decisions.rows(*spans[each])) for each in share]

        return joined([r for share in self._map(play, self._shares) for r in share], decisions)


def joined(rollouts: Sequence[Rollout], decisions: Decisions) -> Rollout:
    """`decisions` are those of the rollouts, end to end."""
    advantages, sequences, first = torch.zeros(len(decisions.values)), [], 0
    for rollout in rollouts:
        advantages[first : first + len(rollout.advantages)] = rollout.advantages
        rows = rollout.sequences
        sequences.append(torch.where(rows == PADDING, rows, rows + first))
        first += len(rollout.decisions.values)
    totals = {name: np.sum([r.results[name] for r in rollouts], 0) for name in rollouts[0].results}
    results = {name: tuple(total.tolist()) for name, total in totals.items()}
    return Rollout(decisions, advantages, torch.cat(sequences), results)
