"""Bradley-Terry ratings on the Elo scale, with intervals from a bootstrap over deals."""

import math
from collections.abc import Mapping, Sequence
from types import ModuleType

import numpy as np

from gopoo_env._extras import needs_extra
from gopoo_env.arena.matches import Outcomes
from gopoo_env.arena.statistics import Interval, t_quantile

ANCHOR_RATING = 1000
POINTS_PER_LOG_ODDS = 400 / math.log(10)
RESAMPLES = 500

Matches = Mapping[tuple[str, str], Sequence[Outcomes]]  # one for each seed, if there are seeds


def import_choix() -> ModuleType:
    with needs_extra("ratings", "Fitting ratings"):
        import choix
    return choix


def ratings(
    names: Sequence[str], matches: Matches, anchor: str, seed: int
) -> dict[str, tuple[float, Interval]]:
    """Each agent's rating and its 95% interval, from matches (agent, against) on the same deals.

    As a prior, every agent gets one win over every other, so that an unbeaten agent has a finite
    rating. The bootstrap is the Bayesian one, which weighs deals at random instead of redrawing
    them. It weighs the prior wins too, so that such an agent's interval does not shrink to a point.
    A group's interval also includes the spread of its seeds' own ratings.
    """
    choix, wins = import_choix(), _wins_by_deal(names, matches)
    prior_wins = 1 - np.eye(len(names))
    fitted = choix.ilsr_pairwise_dense(wins.sum(axis=0) + prior_wins, max_iter=10_000)
    generator, fits = np.random.default_rng(seed), [fitted]
    for _ in range(RESAMPLES):
        weighed = np.tensordot(generator.exponential(size=len(wins)), wins, 1)
        weighed += generator.exponential(size=prior_wins.shape) * prior_wins
        fits.append(choix.ilsr_pairwise_dense(weighed, 0, fitted, max_iter=10_000, tol=1e-3))
    points = _points(fits, names.index(anchor))
    lows, highs = np.percentile(points[1:], (2.5, 97.5), axis=0)
    for place, name in enumerate(names):
        if (seeds := len(matches[name, anchor])) > 1:
            alone = (_wins_by_deal(names, _of_one_seed(matches, name, n)) for n in range(seeds))
            fits = [
                choix.ilsr_pairwise_dense(w.sum(0) + prior_wins, max_iter=10_000) for w in alone
            ]
            spread = _points(fits, names.index(anchor))[:, place].std(ddof=1)
            half, middle = t_quantile(seeds - 1) * spread / math.sqrt(seeds), points[0, place]
            lows[place] = middle - math.hypot(middle - lows[place], half)
            highs[place] = middle + math.hypot(highs[place] - middle, half)
    # Rounded, so that the last bits of one machine's linear algebra do not show in a report.
    rows = np.round([points[0], lows, highs], 1).T.tolist()
    return {name: (row[0], (row[1], row[2])) for name, row in zip(names, rows, strict=True)}


def _points(fits: Sequence[np.ndarray], anchor: int) -> np.ndarray:
    strengths = np.array(fits)
    return np.asarray(ANCHOR_RATING + POINTS_PER_LOG_ODDS * (strengths - strengths[:, [anchor]]))


def _of_one_seed(matches: Matches, group: str, place: int) -> Matches:
    return {
        pair: [each[place]] if group in pair and place < len(each) else each
        for pair, each in matches.items()
    }


def _wins_by_deal(names: Sequence[str], matches: Matches) -> np.ndarray:
    """[deal, i, j] is how often i beat j: in each game, every winner beats every loser."""
    deals, seats = next(iter(matches.values()))[0].won.shape
    wins = np.zeros((deals, len(names), len(names)))
    for (agent, against), each in matches.items():
        if agent != against:
            ours, theirs = names.index(agent), names.index(against)
            won = np.hstack([outcomes.won for outcomes in each])
            others_won = np.hstack([outcomes.opponents_won for outcomes in each])
            wins[:, ours, theirs] += (won * (seats - 1 - others_won)).sum(axis=1) / len(each)
            wins[:, theirs, ours] += (~won * others_won).sum(axis=1) / len(each)
    return wins
