"""Pictures of learning: one run's win rates, and several runs as a mean with its band."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from gopoo_env._files import PathLike, replacing
from gopoo_env._outputs import Output
from gopoo_env.agents.networks.weights import GRU, MLP
from gopoo_env.agents.spec import built_in_name
from gopoo_env.training.runs.curve import Curve
from gopoo_env.training.runs.folder import RunFolder
from gopoo_env.training.runs.metrics import read_metrics
from gopoo_env.training.settings import PAST, SELF, Settings, label

POINTS = 60
OUR_OWN = {
    None,
    SELF,
    PAST,
    MLP,
    GRU,
    "win",
    "score",
}  # in the settings, they name no agent or code
PICTURES = (".png", ".svg", ".pdf")
IGNORED_IN_GROUPING = ("seed", "device", "threads")


def draw_curve(path: Path, curve: Curve, settings: Settings) -> None:
    figure, axes = _figure()
    for name, points in curve.items():
        if name != SELF or len(curve) == 1:
            steps, rates = [p[0] / 1e6 for p in points], [100 * p[3] / p[2] for p in points]
            width, marker = 2 if name == label(settings.against) else 1, "o" * (len(points) < 10)
            axes.plot(steps, rates, label=_plain(Path(name).name), linewidth=width, marker=marker)
    if not curve:
        axes.text(0.5, 0.7, "No game has finished yet", ha="center", transform=axes.transAxes)
    par = np.mean([settings.setup(size).options.par() for size in settings.player_counts])
    axes.axhline(100 * par, color="grey", linestyle=":", label="par")
    axes.set(ylabel="% of training games won", ylim=(-1, 101))
    players = ", ".join(map(str, settings.player_counts))
    axes.set_title(f"{settings.setup().spec.title}, {players} players: win rate by opponent")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    with replacing(path) as scratch:
        _save(figure, scratch)


def plot_runs(
    runs: Any, out: PathLike, metric: str | None = None, *, force: bool = False
) -> dict[str, dict[str, Any]]:
    """Draws each group of runs as a mean, in a band from its lowest run to its highest.

    `runs` maps labels to lists of folders. In a plain list, runs that are known to differ only in
    their seed form a group. `metric` is a key of metrics.jsonl: by default, the win rate against
    the first run's `against`. Gives each group's `steps`, `mean`, `low` and `high`.
    """
    if Path(out).suffix.lower() not in PICTURES:
        raise ValueError(f"the plot's file must end in {', '.join(PICTURES)}, unlike {out}")
    output = Output(out, "plot", force).check()
    groups = (
        {n: _listed(r) for n, r in runs.items()} if isinstance(runs, Mapping) else _grouped(runs)
    )
    if not groups or not all(groups.values()):
        raise ValueError("name at least one run's folder to plot, in each group")
    first = next(iter(groups.values()))[0]
    metric = metric or f"win_rate/{RunFolder(first).read_settings().against}"
    figure, axes = _figure()
    bands = {name: _band(folders, metric) for name, folders in groups.items()}
    for name, band in bands.items():
        count, steps = len(groups[name]), band["steps"] / 1e6
        legend = f"{_plain(name)} ({count} run{'s' * (count > 1)})"
        (line,) = axes.plot(steps, band["mean"], label=legend, marker="o" * (len(steps) < 10))
        axes.fill_between(steps, band["low"], band["high"], color=line.get_color(), alpha=0.2, lw=0)
    axes.set(
        ylabel=_plain(metric), title="The mean of each group, from its lowest run to its highest"
    )
    figure.legend(loc="outside lower center", frameon=False)
    with output.writing() as scratch:
        _save(figure, scratch)
    return bands


def _listed(runs: Any) -> list[PathLike]:
    """A folder that is named twice is one run."""
    several = runs if isinstance(runs, Iterable) and not isinstance(runs, str) else [runs]
    return list({os.path.realpath(folder): folder for folder in several}.values())


def _grouped(runs: Any) -> dict[str, list[PathLike]]:
    """Each group is labelled by what sets it apart."""
    folders = _listed(runs)
    recipes = list(map(_recipe_of, folders))
    groups: dict[str, list[PathLike]] = {}
    for folder, own in zip(folders, recipes, strict=True):
        # What a name stood for counts only among the runs that use that name.
        differing = [n for n in own if any(own[n] != other.get(n, own[n]) for other in recipes)]
        name = ", ".join(f"{name}={own[name]}" for name in differing)
        groups.setdefault(name or "all", []).append(folder)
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
            is_built_in = built_in_name(meaning)
            recipe[name] = (
                meaning if is_built_in else hashlib.sha256(meaning.encode()).hexdigest()[:7]
            )
    return recipe


def _band(folders: list[PathLike], metric: str) -> dict[str, Any]:
    """Over the steps that all the runs have had, in bins. A win rate is weighted by its games."""
    runs = []
    for folder in folders:
        lines = read_metrics(folder)
        games = metric.replace("win_rate/", "games/") if metric.startswith("win_rate/") else ""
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
    grid, curves = np.linspace(0, end, count + 1)[1:], []
    for steps, values, weights in runs:
        bins = np.ceil(steps / end * count).astype(int)
        totals = np.bincount(bins, weights)
        middles, means = (np.bincount(bins, a * weights)[totals > 0] for a in (steps, values))
        curves.append(np.interp(grid, middles / totals[totals > 0], means / totals[totals > 0]))
    low, high = np.min(curves, axis=0), np.max(curves, axis=0)
    return {"steps": grid, "mean": np.mean(curves, axis=0), "low": low, "high": high}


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
