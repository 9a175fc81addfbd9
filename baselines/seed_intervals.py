"""How often the intervals over training seeds hold the truth, for baselines/validation.md.

    python -m baselines.seed_intervals     about two minutes

The games are simulated, so that the truth is known. A game is won if the sum of a seed's strength,
its deal's luck and its own luck is above zero. All three are normal.
"""

import math
from statistics import NormalDist

import numpy as np

from baselines.pages import VALIDATION_PAGE, markdown_table, rewrite_between_markers
from gopoo_env.arena.comparison import Comparison
from gopoo_env.arena.statistics import group_rate_interval

TRIALS, DEALS, SEATS = 4000, 1000, 2
DEAL_SHARE = 0.4  # of the variance of a game's luck
RATES = (0.4, 0.45)  # of the two recipes
SEEDS, SPREADS = (3, 5, 10), (0.0, 0.01, 0.02, 0.05)


def coverage(seeds: int, spread: float, trials: int = TRIALS, deals: int = DEALS) -> np.ndarray:
    """For a mean, and for a difference. `spread` is about the seeds' standard deviation in wins."""
    rng, normal = np.random.default_rng(seeds), NormalDist()
    deviation = spread / normal.pdf(normal.inv_cdf(RATES[0]))
    means = np.array([normal.inv_cdf(rate) * math.hypot(1, deviation) for rate in RATES])
    held = np.zeros(2)
    for _ in range(trials):
        strengths = rng.normal(means[:, None, None, None], deviation, (2, seeds, 1, 1))
        luck = rng.normal(0, math.sqrt(DEAL_SHARE), (deals, SEATS))
        luck = luck + rng.normal(0, math.sqrt(1 - DEAL_SHARE), (2, seeds, deals, SEATS))
        first, second = strengths + luck > 0
        intervals = group_rate_interval(first), Comparison.of("", first, "", second).difference_ci
        truths = RATES[0], RATES[0] - RATES[1]
        held += [low <= truth <= high for (low, high), truth in zip(intervals, truths, strict=True)]
    return held / trials


if __name__ == "__main__":
    rows = [
        [f"{100 * spread:.0f}", *("{:.1%}, {:.1%}".format(*coverage(n, spread)) for n in SEEDS)]
        for spread in SPREADS
    ]
    table = markdown_table(["Seeds' spread, in points", *(f"{n} seeds" for n in SEEDS)], rows)
    print(table)
    rewrite_between_markers(VALIDATION_PAGE, "seed intervals", table)
