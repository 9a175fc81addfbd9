"""The true best response to an agent in two-seat Poopyhead, over a whole match.

Each sampled deal is solved exactly, from both seats, so the only error is in the sample of deals.
An agent's play may depend on the score, so each score at which the match is undecided has its own
deals. The match is then solved backwards over the scores.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gopoo_env._checks import MAX_SEED, checked_options, whole_number
from gopoo_env._console import printable
from gopoo_env.agents.interface import StochasticAgent
from gopoo_env.agents.search.perfect import Perfect, check_solved
from gopoo_env.agents.spec import AgentLike, load
from gopoo_env.arena.best_response.round import RoundResponse
from gopoo_env.arena.results import versions
from gopoo_env.arena.statistics import Interval, t_quantile
from gopoo_env.engine.record import NOBODY
from gopoo_env.games import set_up
from gopoo_env.games.poopyhead.cards import HAND_SIZE, KINDS
from gopoo_env.games.poopyhead.solver.observations import Score
from gopoo_env.games.poopyhead.solver.positions import COPIES, pack, swapped
from gopoo_env.games.setup import Setup

DEFAULT_DEALS, MAX_DEALS = 27, 100_000
RESPONSE_FORMAT = 1
START = Score(0, 0)


@dataclass(frozen=True, eq=False)
class ExactResponse:
    """What the best response wins. Rates are fractions; the interval is 95%, over deals."""

    against: str
    setup: Setup = field(repr=False)
    seed: int
    deals: int
    win_rate: float
    win_rate_ci: Interval

    @property
    def par(self) -> float:
        return self.setup.options.par()

    @property
    def exploitability(self) -> float:
        return self.win_rate - self.par

    def to_dict(self) -> dict[str, Any]:
        spec = self.setup.spec
        return {
            "format": RESPONSE_FORMAT,
            "agent": "exact best response",
            "against": [self.against],
            "game": spec.name,
            "num_players": self.setup.num_players,
            "deals": self.deals,
            "win_rate": self.win_rate,
            "win_rate_ci": list(self.win_rate_ci),
            "par": self.par,
            "exploitability": self.exploitability,
            "options": self.setup.options.to_dict(),
            "seed": self.seed,
            "versions": versions() | {"environment": f"{spec.name}_v{spec.version}"},
        }

    def __str__(self) -> str:
        low, high = self.win_rate_ci
        return (
            f"The exact best response to {printable(self.against)}: {self.setup.spec.title}, "
            f"2 players, {self.deals:,} deals solved from both seats, seed {self.seed}\n"
            f"  win rate        {self.win_rate:.1%}  (95% interval {low:.1%} to {high:.1%}; "
            f"par {self.par:.1%})\n"
            f"  exploitability  {100 * self.exploitability:.1f} points above par"
        )


def exact_response(
    agent: AgentLike,
    game: str = "poopyhead",
    deals: int = DEFAULT_DEALS,
    seed: int = 0,
    options: dict[str, Any] | None = None,
    *,
    progress: Callable[[int, int], None] | None = None,
) -> ExactResponse:
    """The most matches that anyone can win from `agent`, which must give `probabilities`.

    `deals` is rounded up, so that each open score has as many, and at least two.

    >>> exact_response("smart", deals=2).win_rate > 0.8
    True
    """
    setup = set_up(game, **checked_options(options))
    check_solved(setup, "an exact best response")
    if setup.options.max_cycles is not None:
        raise ValueError("an exact best response is for whole matches: leave out max_cycles")
    deals = whole_number("deals", deals, 1, MAX_DEALS)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    opponent = _checked_agent(agent, setup)
    rounds = setup.options.to_dict()["rounds"]

    # The bots never read the score, so one sample of deals serves every score.
    scores = _open_scores(rounds)
    ignores_score = opponent.bot_level is not None or type(opponent.model) is Perfect
    sampled_at = {score: START if ignores_score else score for score in scores}
    strata = len(set(sampled_at.values()))
    each = max(2, math.ceil(deals / strata))
    generator = np.random.default_rng(seed)

    samples: dict[Score, list[float]] = {}  # the probability of winning the round, by deal
    wins: dict[Score, float] = {}
    swings: dict[Score, float] = {}
    for score in reversed(scores):
        # A decided match is won by whoever is ahead.
        if_safe, if_not = (wins.get(s, float(s.theirs > s.mine)) for s in _after(score))
        swings[score] = if_safe - if_not
        if sampled_at[score] not in samples:
            sample = samples[sampled_at[score]] = []
            for _ in range(each):
                sample.append(_solve_deal(opponent, setup, score, generator, swings[score] >= 0))
                if progress:
                    progress(each * (len(samples) - 1) + len(sample), each * strata)
        wins[score] = if_not + swings[score] * float(np.mean(samples[sampled_at[score]]))

    # The win rate's derivative by each sample's mean: its swing times its reach probability.
    reach, slopes = defaultdict(float, {START: 1.0}), defaultdict[Score, float](float)
    for score in scores:
        slopes[sampled_at[score]] += reach[score] * swings[score]
        safe = float(np.mean(samples[sampled_at[score]]))
        for following, probability in zip(_after(score), (safe, 1 - safe), strict=True):
            reach[following] += reach[score] * probability
    half = _half_width(np.array([slopes[score] * np.array(samples[score]) for score in samples]))
    interval = max(wins[START] - half, 0.0), min(wins[START] + half, 1.0)
    return ExactResponse(opponent.name, setup, seed, each * strata, wins[START], interval)


def _checked_agent(given: AgentLike, setup: Setup) -> StochasticAgent:
    agent = load(given, setup)
    remembers = agent.needs.memory
    if remembers or not isinstance(agent, StochasticAgent):
        raise ValueError(
            "an exact best response needs an agent that plays from the observation alone and has "
            f"probabilities(observations, masks); {agent.name!r} "
            + ("remembers the game so far" if remembers else "has no such method")
        )
    return agent


def _open_scores(rounds: int) -> list[Score]:
    """The scores at which the match is undecided, with the fewest piles first."""
    scores = (Score(mine, done - mine) for done in range(rounds) for mine in range(done + 1))
    return [s for s in scores if 2 * s.mine < rounds and 2 * s.theirs <= rounds]


def _after(score: Score) -> tuple[Score, Score]:
    """The scores after the responder wins the round, and after it loses and takes the pile."""
    return Score(score.mine, score.theirs + 1), Score(score.mine + 1, score.theirs)


def _solve_deal(
    agent: StochasticAgent, setup: Setup, score: Score, generator: np.random.Generator, escape: bool
) -> float:
    """The probability of winning the round, averaged over both hands to cancel most noise."""
    cards = generator.permutation(COPIES * KINDS)[:HAND_SIZE] % KINDS
    hand = np.bincount(cards, minlength=KINDS)[None]
    deal = int(pack(hand, COPIES - hand, NOBODY)[0])
    roots = deal, swapped(deal)
    value = sum(RoundResponse(agent, setup, score, root, escape).value for root in roots) / 2
    return value if escape else 1 - value


def _half_width(samples: np.ndarray) -> float:
    """Half of Welch's interval for the sum of the row means of independent (samples, deals)."""
    deals = samples.shape[1]
    variances = samples.var(axis=1, ddof=1) / deals
    if variances.max() < 1e-30:
        return 0.0
    degrees = (deals - 1) * variances.sum() ** 2 / (variances**2).sum()
    return t_quantile(max(int(degrees + 1e-9), 1)) * math.sqrt(variances.sum())
