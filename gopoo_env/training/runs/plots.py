"""Pictures of learning: one run's win rates, and several runs as a mean with its band."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from gopoo_env._files import PathLike, replacing
from gopoo_env._outputs import Output
from gopoo_env.agents.files import holds_seeds
from gopoo_env.agents.networks.weights import GRU, MLP
from gopoo_env.agents.spec import is_built_in
from gopoo_env.arena.seeds import INCIDENTAL, seeds_in
from gopoo_env.arena.statistics import t_quantile
from gopoo_env.training.runs.curve import Curve
from gopoo_env.training.runs.folder import RunFolder
from gopoo_env.training.runs.metrics import EVAL_WIN_RATE, Metrics, read_metrics
from gopoo_env.training.settings import PAST, SELF, Settings, label

POINTS = 60
OUR_OWN = {None, SELF, PAST, MLP, GRU, "win", "score"}  # these name no agent or code
WIN_RATES = {EVAL_WIN_RATE: "on fresh deals", "win_rate/": "in training"}
PICTURES = (".png", ".svg", ".pdf")
IGNORED_IN_GROUPING = ("seed", *INCIDENTAL)


def draw_curve(path: Path, curve: Curve, metrics: list[Metrics], settings: Settings) -> None:
    figure, axes = _figure()
    for name, points in curve.items():
        if name != SELF or (len(curve) == 1 and not settings.evaluated):
            steps, rates = [p[0] / 1e6 for p in points], [100 * p[3] / p[2] for p in points]
            width, marker = 2 if name == label(settings.against) else 1, "o" * (len(points) < 10)
            axes.plot(steps, rates, label=_plain(Path(name).name), linewidth=width, marker=marker)
    colours = {line.get_label(): line.get_color() for line in axes.lines}
    for name in settings.evaluated:
        if lines := [line for line in metrics if EVAL_WIN_RATE + name in line]:
            shown = _plain(Path(name).name)
            axes.plot(
                [line["steps"] / 1e6 for line in lines],
                [100 * line[EVAL_WIN_RATE + name] for line in lines],
                "o--",
                markersize=3,
                color=colours.get(shown),
                label=f"{shown}, evaluated",
            )
    if not axes.lines:
        axes.text(0.5, 0.7, "No game has finished yet", ha="center", transform=axes.transAxes)
    par = np.mean([settings.setup(size).options.par() for size in settings.player_counts])
    axes.axhline(100 * par, color="grey", linestyle=":", label="par")
    axes.set(ylabel="% of games won", ylim=(-1, 101))
    players = ", ".join(map(str, settings.player_counts))
    axes.set_title(f"{settings.setup().spec.title}, {players} players: win rate by opponent")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    with replacing(path) as scratch:
        _save(figure, scratch)


def plot_runs(
    runs: Any, out: PathLike, metric: str | None = None, *, force: bool = False
) -> dict[str, dict[str, Any]]:
    """Plots each group of runs as its mean with a 95% interval, and each run as a thin line.

    Args:
        runs: A list of folders, or a mapping from each group's label to its folder or folders. In a
            list, each folder of seeds is a group, and so are single runs that differ only in their
            seed.
        out: The picture's file, which ends in `.png`, `.svg` or `.pdf`.
        metric: A key of `metrics.jsonl`. By default it is the win rate against the first evaluation
            opponent that all the runs share, or else the win rate in training against the setting
            `against`.
        force: If true, it may replace a file that this package did not write.

    Returns:
        A dict for each group's label, with the arrays `steps`, `mean`, `low` and `high`, and
        `seeds`, which has a row for each run.

    Raises:
        ValueError: If a run lacks the metric, two runs of a group have the same seed, or the file
            is misnamed or may not be replaced.
    """
    if Path(out).suffix.lower() not in PICTURES:
        raise ValueError(f"the plot's file must end in {', '.join(PICTURES)}, unlike {out}")
    output = Output(out, "plot", force).check()
    groups = (
        {n: _with_seeds(r) for n, r in runs.items()}
        if isinstance(runs, Mapping)
        else _grouped(runs)
    )
    if not groups or not all(groups.values()):
        raise ValueError("name at least one run's folder to plot, in each group")
    for folders in groups.values():
        _require_own_seeds(folders)
    metric = metric or _default_metric([run for group in groups.values() for run in group])
    figure, axes = _figure()
    bands = {name: _band(folders, metric) for name, folders in groups.items()}
    for name, band in bands.items():
        count, steps = len(groups[name]), band["steps"] / 1e6
        legend = f"{_plain(name)} ({count} seed{'s' * (count > 1)})"
        (line,) = axes.plot(steps, band["mean"], label=legend, marker="o" * (len(steps) < 10), lw=2)
        colour = line.get_color()
        axes.plot(steps, band["seeds"].T, color=colour, alpha=0.45, lw=0.5)
        axes.fill_between(steps, band["low"], band["high"], color=colour, alpha=0.2, lw=0)
    kind, _, opponent = metric.partition("/")
    if where := WIN_RATES.get(f"{kind}/"):
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=None))
    axes.set_ylabel(_plain(f"wins against {Path(opponent).name}, {where}" if where else metric))
    if any(len(group) > 1 for group in groups.values()):
        axes.set_title("Means over seeds, with 95% intervals; thin lines are seeds", size="medium")
    figure.legend(loc="outside lower center", frameon=False, ncols=1 + (max(map(len, bands)) < 25))
    with output.writing() as scratch:
        _save(figure, scratch)
    return bands


def _require_own_seeds(group: list[PathLike]) -> None:
    """A repeat of a run is no further evidence, and would narrow the band."""
    by_seed: dict[int, PathLike] = {}
    for run in group:
        first = by_seed.setdefault(RunFolder(run).read_settings().seed, run)
        if first != run:
            raise ValueError(
                f"{first} and {run} are in one group, with the same seed: leave one out"
            )


def _default_metric(runs: list[PathLike]) -> str:
    first, *others = (RunFolder(run).read_settings() for run in runs)
    shared = [name for name in first.evaluated if all(name in s.evaluated for s in others)]
    return EVAL_WIN_RATE + shared[0] if shared else f"win_rate/{first.against}"


def _with_seeds(runs: Any) -> list[PathLike]:
    """With the runs of each folder of seeds in its place."""
    each = (
        [*seeds_in(f, finished=False).values()] if holds_seeds(f) else [f] for f in _listed(runs)
    )
    return _listed(run for folder in each for run in folder)


def _listed(runs: Any) -> list[PathLike]:
    """A folder that is named twice is one run."""
    several = runs if isinstance(runs, Iterable) and not isinstance(runs, str) else [runs]
    return list({os.path.realpath(folder): folder for folder in several}.values())


def _grouped(runs: Any) -> dict[str, list[PathLike]]:
    """A folder of seeds is labelled by its path, and other groups by what sets them apart."""
    listed = _listed(runs)
    groups = {os.fspath(folder): _with_seeds(folder) for folder in listed if holds_seeds(folder)}
    folders = [folder for folder in listed if os.fspath(folder) not in groups]
    recipes = list(map(_recipe_of, folders))
    for folder, own in zip(folders, recipes, strict=True):
        # What a name stood for counts only among the runs that use that name.
        differing = [n for n in own if any(own[n] != other.get(n, own[n]) for other in recipes)]
        name = ", ".join(f"{name}={own[name]}" for name in differing)
        groups.setdefault(name or ("all" if folders == listed else str(folders[0])), []).append(
            folder
        )
    return groups


def _recipe_of(run: PathLike) -> dict[str, object]:
    """Its settings, and what each agent, file and piece of code in them stood for."""
    folder = RunFolder(run)
    settings, references = folder.read_settings().to_json(), folder.read_references()
    recipe = {name: value for name, value in settings.items() if name not in IGNORED_IN_GROUPING}
    named = (settings[name] for name in ("against", "start_from", "network", "reward"))
    for name in sorted({*settings["league"], *named} - OUR_OWN):
        meaning = references.meaning(name)
        if meaning is None:  # such as a Python object
            recipe[name] = f"as in {run}"
        else:
            digest = hashlib.sha256(meaning.encode()).hexdigest()[:7]
            recipe[name] = meaning if is_built_in(meaning) else digest
    return recipe


def _band(folders: list[PathLike], metric: str) -> dict[str, Any]:
    """Over the steps that all the runs have had, with Student's interval for their mean."""
    runs, is_rate = list[np.ndarray](), metric.startswith(tuple(WIN_RATES))
    for folder in folders:
        lines = read_metrics(folder) if RunFolder(folder).metrics.exists() else []
        games = metric.replace("win_rate/", "games/", 1) if is_rate else ""
        points = [
            (line["steps"], line[metric], line.get(games, 1)) for line in lines if metric in line
        ]
        if not points:
            known = ", ".join(sorted({name for line in lines for name in line} - {"format"}))
            raise ValueError(
                f"the run in {folder} has no {metric}; it has {known or 'nothing yet'}"
            )
        runs.append(np.array(points, float).T)
    end, count = min(run[0, -1] for run in runs), min(POINTS, *(run.shape[1] for run in runs))
    thinned = [_in_bins(run, end) if run.shape[1] > POINTS else run[:2] for run in runs]
    grid = np.unique(np.linspace(min(end, max(steps[0] for steps, _ in thinned)), end, count))
    grid[-1] = end
    curves = np.array([np.interp(grid, *each) for each in thinned])
    mean, half = curves.mean(axis=0), 0.0
    if len(curves) > 1:
        half = t_quantile(len(curves) - 1) * curves.std(axis=0, ddof=1) / len(curves) ** 0.5
    low, high = np.clip([mean - half, mean + half], *((0, 1) if is_rate else (-np.inf, np.inf)))
    return {"steps": grid, "mean": mean, "low": low, "high": high, "seeds": curves}


def _in_bins(run: np.ndarray, end: float) -> np.ndarray:
    """The mean steps and values of each bin. A win rate is weighted by its games."""
    steps, values, weights = run
    bins = np.ceil(steps / end * POINTS).astype(int)
    sums = np.array([np.bincount(bins, each * weights) for each in (1, steps, values)])
    sums = sums[:, sums[0] > 0]
    return sums[1:] / sums[0]


def _figure() -> tuple[Figure, Any]:
    figure = Figure(figsize=(7, 4.4), dpi=110, layout="constrained")
    axes = figure.subplots()
    axes.set_xlabel("million steps")
    axes.grid(alpha=0.25)
    return figure, axes


def _plain(text: str) -> str:
    """Matplotlib reads dollars as mathematics, and hides a label that starts with "_"."""
    return (" " * text.startswith("_") + text).replace("$", r"\$")


def _save(figure: Figure, path: Path) -> None:
    figure.axes[0].set_xlim(left=0)
    figure.savefig(path, format=path.suffix[1:].lower())
