"""A learner's opponents: one agent, one for each other seat, or a pool to draw from."""

from collections.abc import Mapping
from numbers import Real
from typing import NamedTuple

import numpy as np

from gopoo_env._checks import brief
from gopoo_env.agents.interface import Agent
from gopoo_env.agents.networks.on_states import on_states
from gopoo_env.agents.spec import AgentLike, AgentSpec, load_all, parse_opponents
from gopoo_env.games.setup import Setup

MAX_POOL = 256


class Opponents(NamedTuple):
    """Each entry of a pool has an agent for every other seat, clockwise."""

    is_pool: bool  # otherwise it was given as its one entry
    shares: dict[tuple[AgentSpec, ...], float]  # as a pool that can be given again
    lineups: list[list[Agent]]
    totals: np.ndarray  # the running sums of the shares

    def draw(self, setup: Setup, seeds: np.ndarray) -> np.ndarray:
        """An entry for each game, from its seed alone."""
        chosen = np.zeros(len(seeds), np.int64)
        if len(self.lineups) > 1:
            setup.spec.kernels.draw_opponents(seeds, self.totals, chosen)
        return chosen


def load_opponents(given: AgentLike, setup: Setup) -> Opponents:
    """A mapping is a pool: each key is an agent, or a tuple of them, and each value its share."""
    if given is None:
        raise ValueError(
            "this environment has no opponents, as when it comes from a data set whose games were "
            "not all against the same built-in agents: pass opponents=..."
        )
    is_pool = isinstance(given, Mapping)
    entries = _checked_pool(given) if isinstance(given, Mapping) else [(given, 1.0)]
    shares, lineups = {}, []
    for entry, share in entries:
        specs = parse_opponents(entry, setup)
        agents = load_all(specs, setup)
        # A loaded model holds less than what it came from, such as an SB3 model with its env.
        again = (
            s if s.text else AgentSpec(instance=a.model) for s, a in zip(specs, agents, strict=True)
        )
        shares[tuple(again)] = share
        # This form samples other moves from a seed, so single opponents keep the games they had.
        quick = {agent: on_states(agent, setup) if is_pool else agent for agent in set(agents)}
        lineups.append([quick[agent] for agent in agents])
    return Opponents(is_pool, shares, lineups, np.cumsum([share for _, share in entries]))


def _checked_pool(pool: Mapping[AgentLike, object]) -> list[tuple[AgentLike, float]]:
    """Its entries, with shares that add up to 1."""
    if not 1 <= len(pool) <= MAX_POOL:
        raise ValueError(f"a pool holds 1 to {MAX_POOL} opponents, not {len(pool)}")
    for agent, share in pool.items():
        if isinstance(share, bool) or not isinstance(share, Real) or not 0 <= float(share) < 1e300:
            raise ValueError(
                f"a pool maps each opponent to a share of 0 or more, but {brief(agent)} has "
                f"{brief(share)}"
            )
    shares = np.array(list(pool.values()), float)
    if not shares.any():
        raise ValueError("at least one opponent in a pool needs a share above 0")
    return list(zip(pool, (shares / shares.sum()).tolist(), strict=True))
