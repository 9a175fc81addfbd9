"""95% intervals. Games on one deal are not independent, so the unit is the deal."""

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
    """Wilson's interval for (deals, seats) wins, on the number of games that they are worth."""
    by_deal = won.mean(axis=1)
    deals, rate = len(by_deal), float(by_deal.mean())
    variance = float(by_deal.var(ddof=1)) if deals > 1 else 0.0
    worth = float(deals)  # where the deals show no spread, each counts as one game
    if variance > 1e-12:
        worth = deals * rate * (1 - rate) / variance * (Z / t_quantile(deals - 1)) ** 2
    centre = (rate + Z**2 / (2 * worth)) / (1 + Z**2 / worth)
    half = Z * math.sqrt(rate * (1 - rate) / worth + Z**2 / (4 * worth**2)) / (1 + Z**2 / worth)
    return min(rate, max(0.0, centre - half)), max(rate, min(1.0, centre + half))


def mean_interval(values: np.ndarray) -> Interval:
    """Student's interval for the mean of (deals, seats) values. One deal gives no bounds."""
    by_deal = values.mean(axis=1)
    if len(by_deal) < 2:
        return -math.inf, math.inf
    half = t_quantile(len(by_deal) - 1) * float(by_deal.std(ddof=1)) / math.sqrt(len(by_deal))
    return float(by_deal.mean()) - half, float(by_deal.mean()) + half
