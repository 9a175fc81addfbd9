"""`evaluate`: how good one agent is against one table."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import chain
from typing import Any

import numpy as np

from gopoo_env._checks import MAX_SEED, flag, whole_number
from gopoo_env._files import PathLike
from gopoo_env._version import __version__
from gopoo_env.agents.loading import checked_options
from gopoo_env.agents.names import first_meaning
from gopoo_env.arena.matches import Outcomes
from gopoo_env.arena.moves import Moves
from gopoo_env.arena.names import printable
from gopoo_env.arena.playback import Playback
from gopoo_env.arena.series import Series
from gopoo_env.arena.statistics import Interval, mean_interval, rate_interval, signed_interval
from gopoo_env.arena.workers import pool_of
from gopoo_env.games import set_up
from gopoo_env.games.setup import Setup
from gopoo_env.show.replays.files import write_replays
from gopoo_env.show.replays.replay import Replay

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
    greedy: bool = False
    _playback: Playback | None = field(default=None, repr=False)
    _moves: Moves | None = field(default=None, repr=False)

    @property
    def permanent_names(self) -> tuple[str, ...]:
        """The agent's, then its opponents': what aliases such as `smart` stood for."""
        if self._playback:
            return self._playback.names
        return tuple(map(first_meaning, (self.agent, *self.against)))

    @property
    def label(self) -> str:
        return f"{self.agent} (greedy)" if self.greedy else self.agent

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
    def prompts(self) -> int:
        """The prompts that a `TextAgent` had answered, those from its transcript included."""
        return int(self.outcomes.prompts[..., 0].sum())

    @property
    def unreadable(self) -> int:
        """Its replies that stated no one legal move."""
        return int(self.outcomes.unreadable[..., 0].sum())

    @property
    def opponent_prompts(self) -> int:
        return int(self.outcomes.prompts[..., 1].sum())

    @property
    def opponent_unreadable(self) -> int:
        return int(self.outcomes.unreadable[..., 1].sum())

    @property
    def won(self) -> np.ndarray:
        """(deals, seats): whether the agent won each deal, from each seat."""
        return self.outcomes.won

    @property
    def rewards(self) -> np.ndarray:
        """(deals, seats): the agent's return on each deal, from each seat."""
        return self.outcomes.rewards

    @property
    def scores(self) -> np.ndarray:
        return self.outcomes.scores

    def replay(self, deal: int, seat: int) -> Replay:
        """The game that was counted on that deal, with the agent in that seat. No agent is asked.

        >>> report = evaluate("normal", games=20)
        >>> deal, seat = np.argwhere(~report.won)[0]
        >>> report.replay(deal, seat).result.winners == (1 - seat,)
        True
        """
        deals, players = self.outcomes.won.shape
        deal = whole_number("deal", deal, 0, deals - 1)
        game = deal * players + whole_number("seat", seat, 0, players - 1)
        if self._playback is None or self._moves is None:
            raise ValueError(
                "this report holds no moves, as it is from an older version: evaluate again"
            )
        if game >= len(self._moves.counts):
            raise ValueError(
                f"the report has the moves of only its first {len(self._moves.counts) // players:,}"
                " deals, to save memory: evaluate with record=FILE to keep every game"
            )
        return next(self._playback.replays(0, self._moves, self.outcomes, range(game, game + 1)))

    def figures(self) -> dict[str, Any]:
        """What was measured, as JSON can hold it."""
        figures = {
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
        if self.prompts or self.opponent_prompts:
            counts = ("prompts", "unreadable", "opponent_prompts", "opponent_unreadable")
            figures |= {name: getattr(self, name) for name in counts}
        return figures

    def to_dict(self) -> dict[str, Any]:
        spec = self.setup.spec
        return {
            "format": REPORT_FORMAT,
            "agent": self.agent,
            "against": list(self.against),
            "permanent_names": list(self.permanent_names),
            "greedy": self.greedy,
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
        lines = [
            f"{printable(self.label)} against {printable(table)}: {self.setup.spec.title}, "
            f"{self.setup.num_players} players, {self.games:,} games, seed {self.seed}",
            f"  win rate     {self.win_rate:.1%}  (95% interval {low:.1%} to {high:.1%}; "
            f"par {self.par:.1%})",
            f"  mean reward  {self.mean_reward:+.3f}  (95% interval {least:+.3f} to {most:+.3f})",
            f"  truncated {self.truncated:,}, forfeited {self.illegal:,}, "
            f"forfeited by opponents {self.opponent_illegal:,}",
        ]
        if self.prompts:
            lines.append(f"  prompts {self.prompts:,}, unreadable replies {self.unreadable:,}")
        if self.opponent_prompts:
            lines.append(
                f"  opponents' prompts {self.opponent_prompts:,}, "
                f"unreadable replies {self.opponent_unreadable:,}"
            )
        if self.greedy:
            lines.append("  greedy: it played its likeliest move, never sampling")
        names = dict(zip((self.agent, *self.against), self.permanent_names, strict=True))
        if aliases := [f"{name} is {meant}" for name, meant in names.items() if name != meant]:
            lines.append(f"  {', '.join(aliases)}")
        return "\n".join(lines)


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
    greedy: bool = False,
    record: PathLike | None = None,
) -> Report:
    """Seats `agent` once among copies of `against`, and plays each deal from every seat.

    `num_players` is 2 unless given here or in `options`. `games` is rounded up to whole deals.
    `progress` is called with the games played and the total. `workers` processes, or the Ray
    cluster at the address `ray`, share out the games, with the same result as this process alone.
    With `greedy` the agent plays its likeliest move. `record` is a replay file for all the games.

    >>> evaluate("smart", against="easy", games=200).win_rate > 0.8
    True
    """
    setup = evaluation_setup(game, num_players, options)
    return evaluate_each(
        [agent], against, setup, games, seed, progress, workers, ray, greedy, record
    )[0]


def evaluate_each(
    agents: Sequence[Any],
    against: Any,
    setup: Setup,
    games: int,
    seed: int,
    progress: Callable[[int, int], None] | None,
    workers: int,
    ray: str | None,
    greedy: bool,
    record: PathLike | None,
) -> list[Report]:
    """Several agents on the same deals, one after another. All are checked before any plays."""
    deals = math.ceil(whole_number("games", games, 1, MAX_GAMES) / setup.num_players)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    greedy = flag("greedy", greedy)
    all_series = [Series(agent, against, setup, seed, deals, greedy) for agent in agents]
    if record is not None:
        for series in all_series:
            series.check_record_path(record)
    total = len(agents) * deals * setup.num_players

    def played() -> Iterator[Iterator[Replay]]:
        """Each block's replays, which cost nothing unless they are taken."""
        done = 0
        for series in all_series:
            for count, replays in series.play(pool):
                yield replays
                done += count
                if progress:
                    progress(done, total)

    with pool_of(workers, ray) as pool:
        if record is None:
            deque(played(), maxlen=0)
        else:
            write_replays(record, chain.from_iterable(played()), total)
    return [
        Report(s.names[0], s.names[1:], setup, seed, s.outcomes(), greedy, s.playback, s.moves())
        for s in all_series
    ]
