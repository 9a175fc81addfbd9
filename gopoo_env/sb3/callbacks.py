"""Callbacks for Stable-Baselines3: self-play, and win rates with their intervals."""

import copy
import random
from collections import deque
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

from gopoo_env._checks import MAX_SEED, brief, whole_number
from gopoo_env._extras import needs_extra
from gopoo_env._imports import name_of
from gopoo_env.agents.policy import BasePolicy
from gopoo_env.agents.spec import AgentLike, AgentSpec, load_all, parse_opponents
from gopoo_env.arena.evaluation import MAX_GAMES, evaluate
from gopoo_env.arena.results import Report
from gopoo_env.games.setup import Setup
from gopoo_env.sb3.inputs import require_setup
from gopoo_env.sb3.model import live_policy

with needs_extra("train", "gopoo_env.sb3"):
    from stable_baselines3.common.callbacks import BaseCallback

MAX_STEPS, MAX_SNAPSHOTS = 2**62, 1000
SNAPSHOT = "snapshot at"  # how the name of each begins
MAX_LABEL = 20  # SB3's table cuts longer keys, and fails if two are then alike


def snapshot_of(model: Any, setup: Setup) -> BasePolicy:
    """A frozen copy of the model. If it is a plain MLP, the copy runs on NumPy, which is faster."""
    live = live_policy(model, setup, f"{SNAPSHOT} {model.num_timesteps:,} steps")
    try:
        return live.exported()
    except ValueError:
        return copy.deepcopy(live)


class _Periodic(BaseCallback):
    """Calls `_on_period` every so many steps, whatever the number of envs."""

    def __init__(self, every: int) -> None:
        super().__init__()
        self.every = whole_number("every", every, 1, MAX_STEPS)

    def _on_training_start(self) -> None:
        self._setup = require_setup(self.model)
        self._last = self.num_timesteps

    def _on_step(self) -> bool:
        if self.num_timesteps // self.every > self._last // self.every:
            self._last = self.num_timesteps
            self._on_period()
        return True

    def _on_period(self) -> None:
        raise NotImplementedError


class SelfPlayCallback(_Periodic):
    """Adds snapshots of the model to the environment's opponents while it learns.

    One snapshot plays at a time. It is the newest half the time, and otherwise any that is kept.
    When learning ends, the environment has its own opponents again.

    Args:
        share: The snapshot's share of the games, above 0 and at most 1. The environment's own
            opponents get the rest.
        every: The number of steps between snapshots.
        keep: How many of the latest snapshots are kept.

    Raises:
        ValueError: When learning starts, if the model's environment is not one of ours, or its
            copies have different opponents.

    Attributes:
        snapshots: The snapshots that are kept, the oldest first. Each is an agent.
    """

    def __init__(self, share: float = 0.2, every: int = 100_000, keep: int = 20) -> None:
        super().__init__(every)
        if isinstance(share, bool) or not isinstance(share, Real) or not 0 < float(share) <= 1:
            raise ValueError(f"share must be above 0 and at most 1, not {brief(share)}")
        self.share: float = float(share)
        self.snapshots: deque[BasePolicy] = deque(
            maxlen=whole_number("keep", keep, 1, MAX_SNAPSHOTS)
        )

    def _on_training_start(self) -> None:
        super()._on_training_start()
        pools = self.training_env.get_attr("opponent_pool")
        if any(_described(pool) != _described(pools[0]) for pool in pools):
            raise ValueError("self-play needs the same opponents in all envs: give them one pool")
        # After Ctrl-C or an error, SB3 skips `_on_training_end`, and a snapshot is still seated.
        own = {entry: share for entry, share in pools[0].items() if not _is_snapshot(entry)}
        self._own_pool: dict[object, float] = own if any(own.values()) else pools[0]
        if self.snapshots:
            self._seat_snapshot()

    def _on_period(self) -> None:
        self.snapshots.append(snapshot_of(self.model, self._setup))
        self._seat_snapshot()

    def _on_training_end(self) -> None:
        self.training_env.env_method("swap_opponents", self._own_pool)

    def _seat_snapshot(self) -> None:
        """One at a time, since the env asks each network separately, and every call takes time."""
        chance = random.Random(f"{self.model.seed} {self.num_timesteps}")
        snapshot = self.snapshots[-1] if chance.random() < 0.5 else chance.choice(self.snapshots)
        scale = (1 - self.share) / sum(self._own_pool.values())
        pool = {entry: scale * part for entry, part in self._own_pool.items()}
        self.training_env.env_method("swap_opponents", pool | {snapshot: self.share})


def _is_snapshot(entry: tuple[AgentSpec, ...]) -> bool:
    return entry[0].text is None and name_of(entry[0].instance).startswith(SNAPSHOT)


def _described(pool: dict[tuple[AgentSpec, ...], float]) -> list[object]:
    """Envs in other processes send copies of their agents, so only names can be compared."""
    return [([s.text or name_of(s.instance) for s in entry], pool[entry]) for entry in pool]


class WinRateCallback(_Periodic):
    """Evaluates the model now and then, and when learning ends, on deals that training never sees.

    It logs `win_rate/NAME` with SB3's logger, and the 95% interval as `win_rate_low/NAME` and
    `win_rate_high/NAME`.

    Args:
        against: An opponent, a list of opponents to meet one by one, or a mapping from names to
            opponents.
        every: The number of steps between evaluations.
        games: The number of games against each opponent.
        seed: The evaluations' seed.

    Raises:
        ValueError: If two opponents' names begin with the same 20 characters. When learning starts,
            if an opponent cannot be loaded or the model's environment is not one of ours.

    Attributes:
        reports: A list of `(steps, report)` pairs for each opponent's name.
    """

    def __init__(
        self, against: AgentLike = "smart", every: int = 500_000, games: int = 1000, seed: int = 0
    ) -> None:
        super().__init__(every)
        self.games = whole_number("games", games, 1, MAX_GAMES)
        self.seed = whole_number("seed", seed, 0, MAX_SEED)
        self.against = _by_label(against)
        self.reports: dict[str, list[tuple[int, Report]]] = {name: [] for name in self.against}

    def _on_training_start(self) -> None:
        super()._on_training_start()
        for opponent in self.against.values():
            load_all(
                parse_opponents(opponent, self._setup), self._setup
            )  # so that a mistake shows now

    def _on_period(self) -> None:
        agent, setup = snapshot_of(self.model, self._setup), self._setup
        match = setup.spec.name, None, self.games, self.seed, setup.options.to_dict()
        for name, opponent in self.against.items():
            report = evaluate(agent, opponent, *match)
            self.reports[name].append((self.num_timesteps, report))
            self.logger.record(f"win_rate/{name}", report.win_rate)
            for end, value in zip(("low", "high"), report.win_rate_ci, strict=True):
                self.logger.record(f"win_rate_{end}/{name}", value)
        self.logger.dump(self.num_timesteps)

    def _on_training_end(self) -> None:
        self._on_period()


def _by_label(against: AgentLike) -> dict[str, AgentLike]:
    if isinstance(against, Mapping):
        named = list(against.items())
    else:
        several = (
            against if isinstance(against, Sequence) and not isinstance(against, str) else [against]
        )
        specs = map(AgentSpec.parse, several)
        named = [(Path(s.file).stem if s.file else s.text or name_of(s.instance), s) for s in specs]
    labels = {str(name)[:MAX_LABEL]: agent for name, agent in named}
    if not labels or len(labels) < len(named):
        raise ValueError(
            f"against needs opponents whose names differ in their first {MAX_LABEL} characters: "
            "give a mapping from names to agents"
        )
    return labels
