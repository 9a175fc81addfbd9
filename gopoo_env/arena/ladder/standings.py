"""Works out the figures of one played table, as JSON can hold them."""

import hashlib
from itertools import combinations
from typing import Any

import numpy as np

from gopoo_env.arena.comparison import Comparison
from gopoo_env.arena.ladder.ratings import ratings
from gopoo_env.arena.ladder.tables import Table
from gopoo_env.arena.matches import Outcomes
from gopoo_env.arena.results import Report
from gopoo_env.arena.seeds import SeedsReport
from gopoo_env.arena.statistics import group_rate_interval

ANCHOR = "normal"  # its play never changes, so the rating scale is fixed to it


def figures_of(table: Table, seed: int, rated: bool) -> dict[str, Any]:
    setup, matches = table.setup, table.matches()
    # Agents are ranked by their games against the panel, which no other entrant can affect.
    with_panel = {  # by seed
        name: list(
            map(Outcomes.side_by_side, zip(*(matches[name, p] for p in table.panel), strict=True))
        )
        for name in table.survivors
    }
    won = {name: _won(by_seed) for name, by_seed in with_panel.items()}
    ranked = sorted(won, key=lambda name: -won[name].mean())
    anchor = ANCHOR if ANCHOR in table.panel else table.panel[0]
    fitted = ratings(ranked, matches, anchor, seed) if rated else {}
    specs = {name: table.players[name].spec for name in ranked if name in table.players}
    standings = []
    for name in ranked:
        outcomes, mirror = Outcomes.side_by_side(with_panel[name]), _won(matches[name, name])
        play_stats = outcomes.play_stats.mean(axis=(0, 1)).tolist()
        seeds = [
            {"seed": number, "sha256": table.players[player].agent.identity} | _win_rate(own[None])
            for (number, player), own in zip(
                table.groups.get(name, {}).items(), won[name], strict=False
            )
        ]
        standings.append(
            {
                "agent": name,
                "sha256": _joint_identity(seeds) if seeds else table.players[name].agent.identity,
                **_win_rate(won[name]),
                "rating": fitted[name][0] if rated else None,
                "rating_ci": list(fitted[name][1]) if rated else None,
                "truncated": int(outcomes.truncated.sum()),
                "illegal": int(outcomes.illegal.sum()),
                "habits": dict(zip(setup.spec.play_stats, play_stats, strict=True)),
                "seats": [_win_rate(mirror[..., [seat]]) for seat in range(setup.num_players)],
                **({"seeds": seeds} if seeds else {}),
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
        "permanent_names": {
            name: spec.permanent(setup.spec.name) for name, spec in specs.items() if spec.built_in
        },
        "anchor": anchor,
        "standings": standings,
        "matches": [
            {"agent": name, "against": against}
            | _report(table, seed, matches[name, against]).figures()
            for name in ranked
            for against in ranked
        ],
        "comparisons": [
            Comparison.of(first, won[first], second, won[second]).to_dict()
            for first, second in combinations(ranked, 2)
        ],
        "broken": [*{row["agent"]: row for _, row in sorted(table.broken.items())}.values()],
    }


def _report(table: Table, seed: int, by_seed: list[Outcomes]) -> Report:
    reports = [Report("", ("",), table.setup, seed, outcomes) for outcomes in by_seed]
    return SeedsReport.of("", dict(enumerate(reports))) if len(reports) > 1 else reports[0]


def _won(by_seed: list[Outcomes]) -> np.ndarray:
    return np.stack([outcomes.won for outcomes in by_seed])


def _win_rate(won: np.ndarray) -> dict[str, Any]:
    interval = list(group_rate_interval(won))
    return {"games": won.size, "win_rate": float(won.mean()), "win_rate_ci": interval}


def _joint_identity(seeds: list[dict[str, Any]]) -> str | None:
    identities = [row["sha256"] for row in seeds]
    return hashlib.sha256("".join(identities).encode()).hexdigest() if all(identities) else None
