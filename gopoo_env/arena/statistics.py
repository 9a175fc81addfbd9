"""95% intervals. Games on one deal are not independent, so the unit is the deal.

The variance between deals includes two pseudo-observations, the worst and the best possible.
They vanish among thousands, and keep a few games, or a 100% win rate, from looking certain.
"""

import math

import numpy as np

Interval = tuple[float, float]

Z = 1.959964
_SMALL_T = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}


def t_quantile(degrees: int) -> float:
    """Student's t at 97.5%, to within 0.01: Fisher's expansion, and a table where that is poor."""
    if degrees in _SMALL_T:
        return _SMALL_T[degrees]
    terms = (Z**3 + Z) / 4, (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96, 2.555
    return Z + sum(term / degrees**power for power, term in enumerate(terms, 1))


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
