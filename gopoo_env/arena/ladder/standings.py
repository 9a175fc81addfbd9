"""Works out the figures of one played table, as JSON can hold them."""

from itertools import combinations
from typing import Any

import numpy as np

from gopoo_env.arena.comparison import Comparison
from gopoo_env.arena.ladder.ratings import ratings
from gopoo_env.arena.ladder.tables import Table
from gopoo_env.arena.matches import Outcomes
from gopoo_env.arena.results import Report
from gopoo_env.arena.statistics import rate_interval

ANCHOR = "normal"  # its play never changes, so the rating scale is fixed to it


def figures_of(table: Table, seed: int, rated: bool) -> dict[str, Any]:
    setup, matches = table.setup, table.matches()
    # Agents are ranked by their games against the panel, which no other entrant can affect.
    with_panel = {
        name: _side_by_side([matches[name, against] for against in table.panel])
        for name in table.survivors
    }
    ranked = sorted(with_panel, key=lambda name: -with_panel[name].won.sum())
    anchor = ANCHOR if ANCHOR in table.panel else table.panel[0]
    fitted = ratings(ranked, matches, anchor, seed) if rated else {}
    built_in = {name: table.players[name].spec.built_in for name in ranked}
    standings = []
    for name in ranked:
        outcomes, mirror = with_panel[name], matches[name, name].won
        play_stats = outcomes.play_stats.mean(axis=(0, 1)).tolist()
        standings.append(
            {
                "agent": name,
                "sha256": table.players[name].agent.identity,
                **_win_rate(outcomes.won),
                "rating": fitted[name][0] if rated else None,
                "rating_ci": list(fitted[name][1]) if rated else None,
                "truncated": int(outcomes.truncated.sum()),
                "illegal": int(outcomes.illegal.sum()),
                "habits": dict(zip(setup.spec.play_stats, play_stats, strict=True)),
                "seats": [_win_rate(mirror[:, [seat]]) for seat in range(setup.num_players)],
            }
        )
    return {
        "game": setup.spec.name,
        "title": setup.spec.title,
        "environment": f"{setup.spec.name}_v{setup.spec.version}",
        "num_players": setup.num_players,
        "options": setup.options.to_dict(),
        "par": setup.options.par(),
        "panel": table.panel,
        "permanent_names": {name: kept for name, kept in built_in.items() if kept},
        "anchor": anchor,
        "standings": standings,
        "matches": [
            {"agent": name, "against": against}
            | Report(name, (against,), setup, seed, matches[name, against]).figures()
            for name in ranked
            for against in ranked
        ],
        "comparisons": [
            Comparison.of(first, with_panel[first].won, second, with_panel[second].won).to_dict()
            for first, second in combinations(ranked, 2)
        ],
        "broken": [table.broken[name] for name in sorted(table.broken)],
    }


def _side_by_side(matches: list[Outcomes]) -> Outcomes:
    """Merges matches that were played on the same deals into one, with more games per deal."""
    return Outcomes(*(np.concatenate(columns, axis=1) for columns in zip(*matches, strict=True)))


def _win_rate(won: np.ndarray) -> dict[str, Any]:
    interval = list(rate_interval(won))
    return {"games": won.size, "win_rate": float(won.mean()), "win_rate_ci": interval}
