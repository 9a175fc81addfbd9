"""`evaluate`: how good one agent is against one table."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np

from gopoo_env._checks import MAX_SEED, whole_number
from gopoo_env._version import __version__
from gopoo_env.agents import AgentError, agent_for, load_opponents, name_of
from gopoo_env.agents.loading import checked_options
from gopoo_env.arena.jobs import Failure, Job
from gopoo_env.arena.matches import Outcomes, blocks_of
from gopoo_env.arena.names import printable
from gopoo_env.arena.statistics import Interval, mean_interval, rate_interval, signed_interval
from gopoo_env.arena.workers import pool_of
from gopoo_env.games import set_up
from gopoo_env.games.setup import Setup

MAX_GAMES = 10_000_000
REPORT_FORMAT = 1


@dataclass(frozen=True, eq=False)
class Report:
    """Rates are fractions. Intervals are 95%, over deals."""

    agent: str
    against: tuple[str, ...]
    setup: Setup = field(repr=False)
    seed: int
    outcomes: Outcomes = field(repr=False)

    @property
    def games(self) -> int:
        return self.outcomes.won.size

    @property
    def win_rate(self) -> float:
        return float(self.outcomes.won.mean())

    @property
    def win_rate_ci(self) -> Interval:
        return rate_interval(self.outcomes.won)

    @property
    def par(self) -> float:
        """What an equal player wins."""
        return self.setup.options.par()

    @property
    def mean_reward(self) -> float:
        return float(self.rewards.mean())

    @property
    def mean_reward_ci(self) -> Interval:
        return mean_interval(self.rewards) if self.setup.dense else signed_interval(self.rewards)

    @property
    def truncated(self) -> int:
        return int(self.outcomes.truncated.sum())

    @property
    def illegal(self) -> int:
        """Games that the agent forfeited."""
        return int(self.outcomes.illegal.sum())

    @property
    def opponent_illegal(self) -> int:
        return int(self.outcomes.opponent_illegal.sum())

    @property
    def rewards(self) -> np.ndarray:
        """(deals, seats): the agent's return on each deal, from each seat."""
        return self.outcomes.rewards

    @property
    def scores(self) -> np.ndarray:
        return self.outcomes.scores

    def figures(self) -> dict[str, Any]:
        """What was measured, as JSON can hold it."""
        return {
            "games": self.games,
            "win_rate": self.win_rate,
            "win_rate_ci": list(self.win_rate_ci),
            "par": self.par,
            "mean_reward": self.mean_reward,
            "mean_reward_ci": [end if math.isfinite(end) else None for end in self.mean_reward_ci],
            "truncated": self.truncated,
            "illegal": self.illegal,
            "opponent_illegal": self.opponent_illegal,
        }

    def to_dict(self) -> dict[str, Any]:
        spec = self.setup.spec
        return {
            "format": REPORT_FORMAT,
            "agent": self.agent,
            "against": list(self.against),
            "game": spec.name,
            "num_players": self.setup.num_players,
            **self.figures(),
            "options": self.setup.options.to_dict(),
            "seed": self.seed,
            "versions": versions() | {"environment": f"{spec.name}_v{spec.version}"},
        }

    def __str__(self) -> str:
        (low, high), (least, most) = self.win_rate_ci, self.mean_reward_ci
        table = ", ".join(self.against if len(set(self.against)) > 1 else self.against[:1])
        return (
            f"{printable(self.agent)} against {printable(table)}: {self.setup.spec.title}, "
            f"{self.setup.num_players} players, {self.games:,} games, seed {self.seed}\n"
            f"  win rate     {self.win_rate:.1%}  (95% interval {low:.1%} to {high:.1%}; "
            f"par {self.par:.1%})\n"
            f"  mean reward  {self.mean_reward:+.3f}  (95% interval {least:+.3f} to {most:+.3f})\n"
            f"  truncated {self.truncated:,}, forfeited {self.illegal:,}, "
            f"forfeited by opponents {self.opponent_illegal:,}"
        )


def versions() -> dict[str, str]:
    return {"gopoo_env": __version__, "numpy": np.__version__, "numba": version("numba")}


def evaluation_setup(game: str, num_players: int | None, options: Any) -> Setup:
    """As in Gymnasium, an illegal action forfeits unless the options say otherwise."""
    options = {"illegal_action": "forfeit"} | checked_options(options)
    if num_players is not None and options.setdefault("num_players", num_players) != num_players:
        raise ValueError(f"num_players is {num_players}, but {options['num_players']} in options")
    return set_up(game, **options)


def evaluate(
    agent: Any,
    against: Any = "smart",
    game: str = "gopoo",
    num_players: int | None = None,
    games: int = 10_000,
    seed: int = 0,
    options: dict[str, Any] | None = None,
    *,
    progress: Callable[[int, int], None] | None = None,
    workers: int = 0,
    ray: str | None = None,
) -> Report:
    """Seats `agent` once among copies of `against`, and plays each deal from every seat.

    `num_players` is 2 unless given here or in `options`. `games` is rounded up to whole deals.
    `progress` is called with the games played and the total. `workers` processes, or the Ray
    cluster at the address `ray`, share out the games, with the same result as this process alone.

    >>> evaluate("smart", against="easy", games=200).win_rate > 0.8
    True
    """
    setup = evaluation_setup(game, num_players, options)
    deals = math.ceil(whole_number("games", games, 1, MAX_GAMES) / setup.num_players)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    agents = [agent_for(agent, setup), *load_opponents(against, setup)]
    played: dict[int, Outcomes] = {}
    done = 0
    with pool_of(workers, ray) as pool:
        others = against if isinstance(against, list | tuple) else [against] * len(agents[1:])
        sources = [agent, *others]
        packed = tuple(map(pool.packed, agents, sources))
        jobs = (
            (block.start, Job(setup, packed, seed, block)) for block in blocks_of(deals, agents)
        )
        for first_deal, result in pool.results(jobs):
            if isinstance(result, Failure):
                raise result.error or AgentError(result.message)
            played[first_deal] = result
            done += result.won.size
            if progress:
                progress(done, deals * setup.num_players)
    name, *opponents = map(name_of, agents)
    outcomes = Outcomes.joined(played[first_deal] for first_deal in sorted(played))
    return Report(name, tuple(opponents), setup, seed, outcomes)
