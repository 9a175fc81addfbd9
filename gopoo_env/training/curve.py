"""The learning curve: win rates in the games that training plays anyway."""

from pathlib import Path

from matplotlib.figure import Figure

from gopoo_env._files import replacing
from gopoo_env.training.league import SELF
from gopoo_env.training.settings import Settings

# By opponent, points of [steps, seconds, games, wins].
Curve = dict[str, list[list[float]]]

Results = dict[str, tuple[int, int, int]]  # games, wins and truncations, by opponent

GAMES_PER_POINT = 1000
MOST_POINTS = 400


class Scoreboard:
    def __init__(self, curve: Curve) -> None:
        self.curve = curve
        self._pending: dict[str, tuple[int, int]] = {}

    def add(self, results: Results, steps: int, seconds: float) -> dict[str, float]:
        """Takes a rollout's games, wins and truncations by opponent, and gives figures to log."""
        played = sum(games for games, _, _ in results.values())
        figures = {"share_truncated": sum(cut for *_, cut in results.values()) / max(played, 1)}
        for name, (games, wins, _) in results.items():
            games_before, wins_before = self._pending.pop(name, (0, 0))
            games, wins = games + games_before, wins + wins_before
            if games < GAMES_PER_POINT:
                self._pending[name] = games, wins
                continue
            figures[f"win_rate/{name}"] = wins / games
            points = self.curve.setdefault(name, [])
            points.append([steps, round(seconds, 1), games, wins])
            if len(points) == MOST_POINTS:  # halve them, so that a long run's file stays small
                pairs = zip(points[::2], points[1::2], strict=True)
                points[:] = [[*b[:2], a[2] + b[2], a[3] + b[3]] for a, b in pairs]
        return figures

    def headline(self, against: str) -> str:
        name = against if against in self.curve or against in self._pending else None
        name = name or next(iter(self.curve), against)
        games, wins = self.curve[name][-1][2:] if name in self.curve else (0, 0)
        return f"wins {wins / games:.0%} of {games:,.0f} against {name}" if games else "warming up"


def draw_curve(path: Path, curve: Curve, settings: Settings) -> None:
    setup = settings.setup()
    figure = Figure(figsize=(7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    for name, points in curve.items():
        if name != SELF:
            steps, rates = [p[0] / 1e6 for p in points], [100 * p[3] / p[2] for p in points]
            label = Path(name).name.replace("$", r"\$")
            axes.plot(steps, rates, label=label, linewidth=2 if name == settings.against else 1)
    axes.axhline(100 * setup.options.par(), color="grey", linestyle=":", label="par")
    axes.set(xlabel="million steps", ylabel="% of training games won", ylim=(0, 101))
    axes.set_title(f"{setup.spec.title}, {settings.players} players: win rate by opponent")
    axes.grid(alpha=0.25)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    with replacing(path) as scratch:
        figure.savefig(scratch)
