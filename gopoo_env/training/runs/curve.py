"""The learning curve: win rates in the games that training plays anyway."""

from gopoo_env.training.envs import Results

Curve = dict[str, list[list[float]]]  # by opponent, points of [steps, seconds, games, wins]
Pending = dict[str, list[int]]  # by opponent, the [games, wins] since its last point

FIRST_POINT = 20  # games; later points take more, so that a short run has a curve too
GAMES_PER_POINT = 1000
MOST_POINTS = 400


class Scoreboard:
    def __init__(self, curve: Curve, pending: Pending) -> None:
        self.curve, self._pending = curve, pending

    def add(self, results: Results, steps: int, seconds: float) -> dict[str, float]:
        """Takes a rollout's games, wins and truncations by opponent, and gives figures to log."""
        played = sum(games for games, _, _ in results.values())
        figures = {"share_truncated": sum(cut for *_, cut in results.values()) / max(played, 1)}
        for name, (games, wins, _) in results.items():
            if games:
                figures |= {f"win_rate/{name}": wins / games, f"games/{name}": games}
            games_before, wins_before = self._pending.pop(name, (0, 0))
            games, wins = games + games_before, wins + wins_before
            so_far = len(self.curve.get(name, ()))
            if games < min(FIRST_POINT * (1 + so_far), GAMES_PER_POINT):
                self._pending[name] = [games, wins]
                continue
            points = self.curve.setdefault(name, [])
            points.append([steps, round(seconds, 1), games, wins])
            if len(points) == MOST_POINTS:  # halve them, so that a long run's file stays small
                pairs = zip(points[::2], points[1::2], strict=True)
                points[:] = [[*b[:2], a[2] + b[2], a[3] + b[3]] for a, b in pairs]
        return figures

    def whole_curve(self, steps: int, seconds: float) -> Curve:
        """The curve, plus a provisional point for each opponent that has too few games for one."""
        pending = {name: [[steps, seconds, *tally]] for name, tally in self._pending.items()}
        return {name: points for name, points in pending.items() if points[0][2]} | self.curve

    def headline(self, against: str) -> str:
        curve = self.whole_curve(0, 0)
        name = against if against in curve or against in self._pending else next(iter(curve), "")
        games, wins = curve[name][-1][2:] if name in curve else (0, 0)
        return f"wins {wins / games:.0%} of {games:,.0f} against {name}" if games else "warming up"
