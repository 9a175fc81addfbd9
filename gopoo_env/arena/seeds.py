"""A folder of seeds: runs of one recipe, which are measured together."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np

from gopoo_env._files import PathLike, read_text
from gopoo_env._imports import is_reference
from gopoo_env.agents.files import RUNS_AGENT, RUNS_SETTINGS, holds_seeds, runs_in
from gopoo_env.agents.spec import AgentLike, is_built_in
from gopoo_env.arena.matches import Outcomes
from gopoo_env.arena.results import Report
from gopoo_env.arena.statistics import Interval, clipped, group_rate_interval, seeds_interval

MAX_SETTINGS_BYTES = 2**20
# Runs that differ only in these settings learn equally well.
INCIDENTAL = ("device", "threads", "eval_against", "eval_every", "eval_games", "snapshot_every")
NOT_OF_THE_RECIPE = ("seed", "format", "course", "launches", *INCIDENTAL)


def seeds_in(folder: PathLike, finished: bool = True) -> dict[int, Path]:
    """The runs in its subfolders, by seed. Raises unless they differ in nothing else."""
    runs: dict[int, Path] = {}
    first: dict[str, Any] = {}
    for run in runs_in(folder):
        seed, recipe, is_finished = _read(run)
        first = first or recipe
        if differing := [name for name in first | recipe if first.get(name) != recipe.get(name)]:
            raise ValueError(
                f"the runs in {folder} are not seeds of one recipe, as they differ in "
                f"{', '.join(differing)}: name one of them"
            )
        if runs.setdefault(seed, run) != run:
            raise ValueError(f"{runs[seed]} and {run} have the same seed: move one of them")
        if finished and not is_finished:
            raise ValueError(
                f"the run in {run} is unfinished, and would lower the seeds' mean: "
                f"finish it with `gopoo train --out {folder} --resume`"
            )
    return dict(sorted(runs.items()))


def agents_by_seed(agent: AgentLike) -> dict[int, str] | None:
    """If `agent` names a folder of seeds, perhaps as `module:Class@folder`, each seed's agent."""
    if not isinstance(agent, str | os.PathLike) or is_built_in(text := os.fspath(agent)):
        return None
    network, at, folder = text.partition("@")
    if not (at and is_reference(network)) or os.path.exists(text):
        network, at, folder = "", "", text
    if not holds_seeds(folder):
        return None
    return {seed: f"{network}{at}{run / RUNS_AGENT}" for seed, run in seeds_in(folder).items()}


def _read(run: Path) -> tuple[int, dict[str, Any], bool]:
    """As plain JSON, so that measuring needs no PyTorch."""
    try:
        stored = json.loads(read_text(run / RUNS_SETTINGS, MAX_SETTINGS_BYTES, "settings file"))
        pins = stored.pop("pins", {})
        recipe = {name: value for name, value in stored.items() if name not in NOT_OF_THE_RECIPE}
        meanings = pins.get("sources", {}) | pins.get("digests", {})
        learned_from = [*stored["league"], stored["against"], stored["start_from"]]
        only_measured = set(stored.get("eval_against") or ()) - set(learned_from)
        recipe["their agents or code"] = {n: meanings[n] for n in meanings.keys() - only_measured}
        return int(stored["seed"]), recipe, stored.get("course", {}).get("finished", True)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise ValueError(f"cannot use {run / RUNS_SETTINGS}: {error}") from None


@dataclass(frozen=True, eq=False, repr=False)
class SeedsReport(Report):
    """The games of all the seeds, on the same deals. Its intervals are over seeds and deals."""

    seeds: dict[int, Report] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, seeds: Mapping[int, Report]) -> Self:
        first = next(iter(seeds.values()))
        return cls(
            *(name, first.against, first.setup, first.seed),
            outcomes=Outcomes.side_by_side(report.outcomes for report in seeds.values()),
            greedy=first.greedy,
            permanent_names=(name, *first.permanent_names[1:]),
            _opponent_keys=first._opponent_keys,
            seeds=dict(seeds),
        )

    @property
    def won_by_seed(self) -> np.ndarray:
        return np.stack([report.won for report in self.seeds.values()])

    @property
    def win_rate_ci(self) -> Interval:
        return group_rate_interval(self.won_by_seed)

    @property
    def mean_reward_ci(self) -> Interval:
        interval = seeds_interval(np.stack([report.rewards for report in self.seeds.values()]))
        return interval if self.setup.dense else clipped(interval, -1.0)

    def replay(self, deal: int, seat: int) -> NoReturn:
        raise ValueError("each seed played that deal: call report.seeds[SEED].replay(deal, seat)")

    def to_dict(self) -> dict[str, Any]:
        seeds = [
            {"seed": n, "agent": each.agent} | each.figures() for n, each in self.seeds.items()
        ]
        return super().to_dict() | {"seeds": seeds}

    def __str__(self) -> str:
        lines = [super().__str__()]
        lines.append(
            f"  the mean of {len(self.seeds)} training seeds; intervals include their spread"
        )
        for number, report in self.seeds.items():
            low, high = report.win_rate_ci
            lines.append(
                f"    seed {number}: {report.win_rate:.1%}  "
                f"({low:.1%} to {high:.1%}, in {report.games:,} games)"
            )
        return "\n".join(lines)

    __repr__ = __str__
