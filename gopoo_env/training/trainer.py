"""The training loop's body: collect a rollout, then learn from it."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
import torch

from gopoo_env.games.features.from_states import compiled
from gopoo_env.training import gru, ppo
from gopoo_env.training.backends.cuda_rollout import DeviceCollector
from gopoo_env.training.convention import costs_of_asking
from gopoo_env.training.devices import Map, choose_device, in_turn, shares_of
from gopoo_env.training.distill.heads import HeadDistiller
from gopoo_env.training.distill.moves import MoveDistiller
from gopoo_env.training.envs import Results
from gopoo_env.training.exploiter import Exploiter
from gopoo_env.training.league import League
from gopoo_env.training.model import HEADS_FITTED, Model
from gopoo_env.training.rollout import Collectors, Rollout, rng_for
from gopoo_env.training.runs.folder import Checkpoint
from gopoo_env.training.runs.references import START
from gopoo_env.training.runs.warm_start import start_from
from gopoo_env.training.settings import Settings

SNAPSHOTS = 16  # earlier policies for the "past" opponent, spread evenly over the run
PLAY, LEARN, TRIAL = range(3)  # random streams


class Collects(Protocol):
    """A source of rollouts: in this process, on a GPU, or on Ray."""

    def collect(self, learner: Model, past: Model, exploiter: Model | None) -> Rollout: ...


class Trainer:
    """The constructor raises if the settings or the agents cannot work."""

    def __init__(
        self,
        settings: Settings,
        checkpoint: Checkpoint | None,
        sources: Mapping[str, Any] | None = None,
        on_threads: Map = in_turn,
    ) -> None:
        self.settings = settings
        self._on_threads = in_turn if settings.device == "cuda" else on_threads
        self.sources = sources = sources or {}
        self.state = checkpoint or Checkpoint()
        device = choose_device(settings)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(settings.seed)  # the CPU's alone
            self.model = Model(settings).to(device)
        _check_that_it_fits(self.model)
        if settings.start_from and not checkpoint:
            start_from(self.model, sources.get(START, settings.start_from))
        self.past = self.model.clone()
        self.reference = self.model.clone() if settings.anchor else None
        self.optimizers = ppo.new_optimizers(self.model)
        if checkpoint:
            checkpoint.restore(self.model, self.reference, self.optimizers)
        self.exploiter = Exploiter(self.model, self.state.exploiter) if settings.exploiter else None
        self._costs = costs_of_asking(self.model)

        alone = self.model.is_own or device.type != "cpu"
        self._shares = 1 if alone else shares_of(settings)
        self.league = league = League(settings, sources)
        self.collector: Collects
        self._moves: MoveDistiller | None = None
        self._heads: HeadDistiller | None = None  # made when its stage begins
        stream = PLAY, self.state.updates
        if settings.method == "heads":
            self._heads = HeadDistiller(settings, rng_for(settings, *stream))
        elif settings.method != "ppo":
            self._moves = MoveDistiller(settings, league, rng_for(settings, *stream))
        elif settings.device == "cuda":
            self.collector = DeviceCollector(settings, league, rng_for(settings, *stream))
        else:
            self._dry_run()
            parts = [league.part(number, self._shares) for number in range(self._shares)]
            self.collector = Collectors(settings, league, parts, stream, on_threads)

    @property
    def progress(self) -> float:
        return self.state.progress(self.settings)

    def capture(self) -> None:
        """Brings `state` up to date, for a checkpoint."""
        self.state.capture(self.model, self.reference, self.optimizers)
        self.state.exploiter = self.exploiter.model.arrays() if self.exploiter else {}

    def restarted(self) -> "Trainer":
        """The trainer that would resume from a checkpoint of this one."""
        self.capture()
        return Trainer(self.settings, self.state, self.sources, self._on_threads)

    def update(self, progress: float) -> tuple[Results, dict[str, float]]:
        """`progress`, from 0 to 1, drives the schedules. Gives the results, and figures to log."""
        state, rng = self.state, rng_for(self.settings, LEARN, self.state.updates)
        if len(state.snapshots) <= progress * SNAPSHOTS:
            state.snapshots.append(self.model.weights().tensors)
        self.past.load_arrays(state.snapshots[rng.integers(len(state.snapshots))])
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(rng.integers(2**63)))
            learned = self._learn(progress)
        samples, results, figures = learned
        if not all(parameter.isfinite().all() for parameter in self.model.parameters()):
            raise ValueError("training diverged, and is not saved further: lower learning_rate")
        state.updates += 1
        state.steps += samples
        return results, figures

    def _learn(self, progress: float) -> tuple[int, Results, dict[str, float]]:
        """Each stage has schedules of its own."""
        settings, model = self.settings, self.model
        share = 1 if settings.method == "heads" else settings.heads
        into_heads = round(progress - (1 - share), 6)
        if settings.heads:
            model.get_buffer(HEADS_FITTED).fill_(into_heads >= 0)
        if share and into_heads >= 0:
            rng = rng_for(settings, PLAY, self.state.updates)
            self._heads = self._heads or HeadDistiller(settings, rng)
            return self._heads.fit(model, self.optimizers, into_heads / share)
        if self._moves:
            return self._moves.fit(model, self.past, self.optimizers, progress / (1 - share))
        return self._ppo_iteration(progress / (1 - share))

    def _ppo_iteration(self, progress: float) -> tuple[int, Results, dict[str, float]]:
        model, exploiter = self.model, self.exploiter
        rivals = self.past, exploiter.model if exploiter else None
        both = self.collector.collect(model.eval(), *rivals)
        rollout, exploiters = both.to(model.value_scale.device).split()
        if not rollout.samples:
            raise ValueError("the learner made no decision to learn from: raise rollout_steps")
        if self.settings.reward != "win" and not self.state.updates:
            # These returns reach only a few decisions ahead; later ones are a few times larger.
            model.value_scale.fill_(3 * rollout.advantages.square().mean().sqrt().clamp(min=1e-3))
        model.train()
        how = self._shares, self._on_threads
        figures = ppo.update(
            model, self.reference, self.optimizers, rollout, progress, *how, self._costs
        )
        if exploiter:
            exploiter.learn(exploiters, model, progress, *how)
        return rollout.samples, rollout.results, figures

    def _dry_run(self) -> None:
        """A few moves against each opponent. It also compiles, before the clock starts."""
        kinds = self.league.opponent * 8 + self.league.size
        envs = np.unique(kinds, return_index=True)[1]
        short = dataclasses.replace(self.settings, rollout_steps=16)
        with torch.random.fork_rng(devices=[]):
            trial = Collectors(short, self.league, [envs], (TRIAL,))
            trial.collect(self.model.eval(), self.past, exploiter=self.past)
        if self.model.is_recurrent:
            compiled(self.model.setup.spec, gru.backward)


def _check_that_it_fits(model: Model) -> None:
    """The system would kill a process that outgrows the memory, and say nothing."""
    settings = model.settings
    row = 2 * (len(model.featurizer.kept) + model.privileged_size) + 64
    needed = 3 * row * settings.tables * settings.rollout_steps // 2
    if hasattr(os, "sysconf") and needed > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        raise ValueError(
            f"a rollout needs about {needed / 2**30:.0f} GiB, more memory than this machine has: "
            "lower tables or rollout_steps"
        )
