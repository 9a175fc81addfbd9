"""95% intervals. Games on one deal are not independent, so the unit is the deal.

The variance between deals includes two pseudo-observations, the worst and the best possible.
They vanish among thousands, and keep a few games, or a 100% win rate, from looking certain.
"""

import math

import numpy as np

Interval = tuple[float, float]

Z = 1.959964
_SMALL_T = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}


def t_quantile(degrees: float) -> float:
    """Student's t at 97.5%: Fisher's expansion, and a table where that is poor."""
    if degrees in _SMALL_T:
        return _SMALL_T[int(degrees)]
    if degrees < 5:  # its logarithm is nearly linear in 1 / degrees
        known = _SMALL_T | {5: t_quantile(5)}
        inverses, logs = [-1 / d for d in known], np.log([*known.values()])
        return math.exp(np.interp(-1 / degrees, inverses, logs))
    terms = (Z**3 + Z) / 4, (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96, 2.555
    return Z + sum(term / degrees**power for power, term in enumerate(terms, 1))


def seeds_interval(first: np.ndarray, second: np.ndarray | None = None) -> Interval:
    """For the mean of (seeds, deals, games) values, less that of `second` on the same deals.

    Training seeds and deals are crossed random effects, so the mean's variance has a part for each.
    Banerjee's (1960) interval gives each part its own t quantile. Two groups of seeds share one,
    with Welch's degrees of freedom. An agent with no seeds is a group of one, and adds no variance.
    """
    groups = [first.mean(axis=2), *([] if second is None else [-second.mean(axis=2)])]
    by_deal = np.sum([group.mean(axis=0) for group in groups], axis=0)
    deals, mean = len(by_deal), float(by_deal.mean())
    if deals < 2:
        return -math.inf, math.inf
    extremes = (0 if second is None and first.dtype == bool else -1, 1)
    deal_variance = float(np.append(by_deal, extremes).var(ddof=1)) / deals
    variances, degrees = [], []
    for group in (group for group in groups if len(group) > 1):
        seeds = len(group)
        variances.append(float(group.mean(axis=1).var(ddof=1)) / seeds)
        degrees.append(seeds - 1)
        # Each game's own luck is in both parts, and must count once.
        residuals = group - group.mean(axis=0) - group.mean(axis=1, keepdims=True) + group.mean()
        deal_variance -= float((residuals**2).sum()) / ((seeds - 1) * (deals - 1) * group.size)
    square = t_quantile(deals - 1) ** 2 * max(deal_variance, 0)
    if total := sum(variances):
        welch = total**2 / sum(v**2 / d for v, d in zip(variances, degrees, strict=True))
        square += t_quantile(welch) ** 2 * total
    return mean - math.sqrt(square), mean + math.sqrt(square)


def clipped(interval: Interval, least: float, most: float = 1.0) -> Interval:
    return max(interval[0], least), min(interval[1], most)


def group_rate_interval(won: np.ndarray) -> Interval:
    """For the (seeds, deals, games) wins of one agent, or of several seeds."""
    return rate_interval(won[0]) if len(won) == 1 else clipped(seeds_interval(won), 0.0)


def rate_interval(won: np.ndarray) -> Interval:
    """Wilson's interval for (deals, games) wins, with their effective sample size."""
    rate = float(won.mean())
    padded = np.append(won.mean(axis=1), (0.0, 1.0))
    n_eff = len(won) * float(padded.mean() * (1 - padded.mean()) / padded.var())
    centre = (rate + Z**2 / (2 * n_eff)) / (1 + Z**2 / n_eff)
    half = Z * math.sqrt(rate * (1 - rate) / n_eff + Z**2 / (4 * n_eff**2)) / (1 + Z**2 / n_eff)
    return min(rate, max(0.0, centre - half)), max(rate, min(1.0, centre + half))


def mean_interval(values: np.ndarray) -> Interval:
    """Student's interval for the mean of (deals, games) values. One deal gives no bounds."""
    by_deal = values.mean(axis=1)
    if len(by_deal) < 2:
        return -math.inf, math.inf
    half = t_quantile(len(by_deal) - 1) * float(by_deal.std(ddof=1)) / math.sqrt(len(by_deal))
    return float(by_deal.mean()) - half, float(by_deal.mean()) + half


def signed_interval(values: np.ndarray) -> Interval:
    """Like `mean_interval`, for values from -1 to 1, such as differences between wins."""
    mean = float(values.mean())
    low, high = mean_interval(np.append(values.mean(axis=1), (-1.0, 1.0))[:, None])
    return min(mean, max(-1.0, low)), max(mean, min(1.0, high))
