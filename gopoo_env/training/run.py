"""A training run, from its settings to its saved agent."""

import copy
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from gopoo_env._files import PathLike
from gopoo_env.agents.expert import EXPERTS, shipped_weights
from gopoo_env.agents.network import Network
from gopoo_env.agents.weights import Tensors, Weights
from gopoo_env.training.actors import ActorCollector, actors_on_ray
from gopoo_env.training.curve import Results, Scoreboard, draw_curve
from gopoo_env.training.folder import Checkpoint, RunFolder
from gopoo_env.training.model import Model, choose_device
from gopoo_env.training.playouts import PlayoutFitter
from gopoo_env.training.ppo import improve, new_optimizers
from gopoo_env.training.rollout import Collector
from gopoo_env.training.settings import Settings

CHECKPOINT_SECONDS = 30
SNAPSHOTS = 16  # of its past, spread evenly over the run

OnProgress = Callable[[float, str], None]  # the fraction done, and a line about it


def train(
    settings: Settings,
    out: PathLike,
    on_progress: OnProgress | None = None,
    *,
    ray: str | None = None,
    actors: int | None = None,
) -> Path:
    """Trains in `out`, which must be new or empty, and gives the path of the agent.

    With `ray` ("local", "auto" or HOST:PORT), that many `actors` play; by default, one a core.
    """
    folder = RunFolder(out)
    folder.require_unused()
    with _torch_threads(settings.threads):
        trainer = Trainer(settings, None)  # whatever is wrong shows before anything is written
        with trainer.playing(ray, actors), folder.claimed(settings):
            return trainer.run(folder, on_progress)


def resume(
    out: PathLike,
    on_progress: OnProgress | None = None,
    *,
    ray: str | None = None,
    actors: int | None = None,
) -> Path:
    """Goes on from the last checkpoint in `out`, with its settings and fresh deals."""
    folder = RunFolder(out)
    settings = folder.read_settings()
    with folder.claimed(), _torch_threads(settings.threads):
        trainer = Trainer(settings, folder.read_checkpoint())
        with trainer.playing(ray, actors):
            return trainer.run(folder, on_progress)


class Trainer:
    def __init__(self, settings: Settings, checkpoint: Checkpoint | None) -> None:
        self.settings = settings
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(settings.seed)
            self.model = Model(settings).to(choose_device(settings))
        self.optimizers = new_optimizers(self.model)
        self.state = checkpoint or Checkpoint()
        if checkpoint:
            checkpoint.restore(self.model, self.optimizers)
        elif settings.start_from:
            self.model.load_arrays(_starting_arrays(settings))
        collector = PlayoutFitter if settings.method == "playouts" else Collector
        self.collector: Collector | ActorCollector = collector(settings, (self.state.updates,))
        self.scoreboard = Scoreboard(self.state.curve)

    @contextmanager
    def playing(self, ray: str | None, actors: int | None) -> Iterator[None]:
        """Within this block, rollouts come from Ray actors, if an address is given."""
        if ray is None and actors is not None:
            raise ValueError("actors play on Ray: give its address too, such as --ray local")
        if ray is not None and self.settings.method != "ppo":
            raise ValueError('only method = "ppo" can train on Ray')
        with ExitStack() as stack:
            if ray is not None:
                on_ray = actors_on_ray(self.settings, (self.state.updates,), ray, actors)
                self.collector = stack.enter_context(on_ray)
            yield

    @property
    def progress(self) -> float:
        settings, state = self.settings, self.state
        if settings.steps is not None:
            return min(state.steps / settings.steps, 1.0)
        return min(state.seconds / (60 * (settings.minutes or math.inf)), 1.0)

    def run(self, folder: RunFolder, on_progress: OnProgress | None) -> Path:
        state, past = self.state, copy.deepcopy(self.model)
        started = time.monotonic() - state.seconds
        saved_at = state.seconds
        log = SummaryWriter(folder.tensorboard, purge_step=state.steps + 1 if state.steps else None)
        with log, _deferred_interrupt() as interrupted:
            while self.progress < 1 and not interrupted.is_set():
                figures = self._update(past)
                state.seconds = time.monotonic() - started
                figures["steps_per_second"] = state.steps / state.seconds
                for name, figure in figures.items():
                    log.add_scalar(name, figure, state.steps)
                if on_progress:
                    on_progress(self.progress, self._status())
                if state.seconds - saved_at > CHECKPOINT_SECONDS:
                    self._save(folder)
                    saved_at = state.seconds
            self._save(folder)
            draw_curve(folder.curve, state.curve, self.settings)
        if interrupted.is_set():
            raise KeyboardInterrupt
        return folder.agent

    def _update(self, past: Model) -> dict[str, float]:
        state = self.state
        if isinstance(self.collector, PlayoutFitter):
            steps, results, figures = self.collector.fit(self.model, self.optimizers, self.progress)
        else:
            steps, results, figures = self._round_of_ppo(past)
        state.updates += 1
        state.steps += steps
        return figures | self.scoreboard.add(results, state.steps, state.seconds)

    def _round_of_ppo(self, past: Model) -> tuple[int, Results, dict[str, float]]:
        """Play, then learn from it."""
        state = self.state
        chance = np.random.default_rng([self.settings.seed, state.updates])
        if len(state.snapshots) <= self.progress * SNAPSHOTS:
            state.snapshots.append(self.model.weights().tensors)
        past.load_arrays(state.snapshots[chance.integers(len(state.snapshots))])

        rollout = self.collector.collect(self.model, past)
        shuffler = torch.Generator().manual_seed(int(chance.integers(2**63)))
        figures = improve(self.model, self.optimizers, rollout, self.progress, shuffler)
        return len(rollout.usable), rollout.results, figures

    def _status(self) -> str:
        state, against = self.state, self.scoreboard.headline(self.settings.against)
        return f"{against}, {state.steps / 1e6:.1f} M steps at {state.steps / state.seconds:,.0f}/s"

    def _save(self, folder: RunFolder) -> None:
        self.state.capture(self.model, self.optimizers)
        folder.write_checkpoint(self.state)
        self.model.weights().save(folder.agent)


def _starting_arrays(settings: Settings) -> Tensors:
    """The logits are scaled so that, at this run's temperature, it plays as it did at its own."""
    source = str(settings.start_from)
    if source in EXPERTS:
        weights = shipped_weights(source, settings.game, settings.players)
    else:
        weights = Weights.load(source)
    Network(source, weights, settings.setup())  # checks what it is for
    factor = settings.temperature / weights.temperature
    tensors = weights.tensors.items()
    return {name: t * factor if name.startswith("policy") else t for name, t in tensors}


@contextmanager
def _torch_threads(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C only sets a flag, so that the update in hand is finished and saved."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def note(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, before)

    before = signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, before)
