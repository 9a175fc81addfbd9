"""`Report`: the figures of an evaluation, and its games."""

import math
from dataclasses import dataclass
from importlib.metadata import version
from pickle import UnpicklingError
from typing import Any

import numpy as np

from gopoo_env import migrations
from gopoo_env._checks import whole_number
from gopoo_env._console import printable
from gopoo_env._version import __version__
from gopoo_env.arena.matches import Moves, Outcomes
from gopoo_env.arena.playback import Playback
from gopoo_env.arena.statistics import Interval, mean_interval, rate_interval, signed_interval
from gopoo_env.games.setup import Setup
from gopoo_env.show.replays.replay import Replay

REPORT_FORMAT = 1  # of `to_dict`
PICKLE_FORMAT = 2


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The result of `evaluate`. Print it for a summary.

    Rates are fractions from 0 to 1. The intervals allow for the games on one deal not being
    independent.

    Attributes:
        agent: The name of the agent that was measured.
        against: The opponents' names, clockwise.
        permanent_names: The agent's name and then its opponents', with each alias replaced by what
            it stood for, such as "smart-v1" for "smart".
        seed: The evaluation's seed.
        greedy: Whether the agent always played its likeliest move.
        seeds: A dict with each training seed's own report. Only the report of a folder of seeds has
            this.
    """

    agent: str
    against: tuple[str, ...]
    setup: Setup
    seed: int
    outcomes: Outcomes
    greedy: bool = False
    permanent_names: tuple[str, ...] = ()
    _opponent_keys: tuple[str, ...] = ()  # see `opponents.py`
    _playback: Playback | None = None
    _moves: Moves | None = None

    def __post_init__(self) -> None:
        vars(self)["permanent_names"] = self.permanent_names or (self.agent, *self.against)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"format": PICKLE_FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if (found := state.pop("format", 1)) > PICKLE_FORMAT:
            raise UnpicklingError(f"this report has format {found}: upgrade gopoo-env")
        vars(self).update(migrations.pickled_report(state) if found == 1 else state)

    @property
    def label(self) -> str:
        return f"{self.agent} (greedy)" if self.greedy else self.agent

    @property
    def games(self) -> int:
        """The number of games that were played."""
        return self.outcomes.won.size

    @property
    def win_rate(self) -> float:
        """The share of games won. A shared victory is a win, and a truncated game is not."""
        return float(self.outcomes.won.mean())

    @property
    def win_rate_ci(self) -> Interval:
        """The 95% confidence interval of `win_rate`, as `(low, high)`."""
        return rate_interval(self.outcomes.won)

    @property
    def par(self) -> float:
        """The win rate of an agent that is exactly as strong as its opponents."""
        return self.setup.options.par()

    @property
    def mean_reward(self) -> float:
        """The agent's mean return, under the game's `reward` option."""
        return float(self.rewards.mean())

    @property
    def mean_reward_ci(self) -> Interval:
        """The 95% confidence interval of `mean_reward`, as `(low, high)`."""
        return mean_interval(self.rewards) if self.setup.dense else signed_interval(self.rewards)

    @property
    def truncated(self) -> int:
        """The number of games that `max_cycles` stopped."""
        return int(self.outcomes.truncated.sum())

    @property
    def illegal(self) -> int:
        """The number of games that the agent forfeited."""
        return int(self.outcomes.illegal.sum())

    @property
    def opponent_illegal(self) -> int:
        """The number of games that an opponent forfeited."""
        return int(self.outcomes.opponent_illegal.sum())

    @property
    def prompts(self) -> int:
        """For a `TextAgent`, the number of replies, including those from its transcript."""
        return int(self.outcomes.prompts[..., 0].sum())

    @property
    def unreadable(self) -> int:
        """The number of its complete replies that did not state exactly one legal move."""
        return int(self.outcomes.unreadable[..., 0].sum())

    @property
    def incomplete(self) -> int:
        """The number of its replies that were cut off or filtered, and so were not read."""
        return int(self.outcomes.incomplete[..., 0].sum())

    @property
    def opponent_prompts(self) -> int:
        return int(self.outcomes.prompts[..., 1].sum())

    @property
    def opponent_unreadable(self) -> int:
        return int(self.outcomes.unreadable[..., 1].sum())

    @property
    def opponent_incomplete(self) -> int:
        return int(self.outcomes.incomplete[..., 1].sum())

    @property
    def won(self) -> np.ndarray:
        """Whether the agent won each deal from each seat, as a (deals, seats) array."""
        return self.outcomes.won

    @property
    def won_by_seed(self) -> np.ndarray:
        """`won` as a (training seeds, deals, seats) array. A single agent is one seed."""
        return self.won[None]

    @property
    def rewards(self) -> np.ndarray:
        """The agent's return on each deal from each seat, as a (deals, seats) array."""
        return self.outcomes.rewards

    @property
    def scores(self) -> np.ndarray:
        """The agent's final score on each deal from each seat, as a (deals, seats) array."""
        return self.outcomes.scores

    def replay(self, deal: int, seat: int) -> Replay:
        """Gives one of the games that were counted. No agent is asked to play again.

        Args:
            deal: The deal's number, from 0.
            seat: The seat that the agent had.

        Returns:
            That game.

        Raises:
            ValueError: If the game is beyond the first 100 million moves, which are all that a
                report keeps, or if the report is of a folder of seeds. Then use
                `report.seeds[seed].replay`.

        Example:
            >>> from gopoo_env import evaluate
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
            counts = ["prompts", "unreadable", "incomplete"]
            counts += [f"opponent_{name}" for name in counts]
            figures |= {name: getattr(self, name) for name in counts}
        return figures

    def to_dict(self) -> dict[str, Any]:
        """Gives the report in a form that JSON can hold.

        Returns:
            The figures, names, options and versions that `gopoo eval --json` prints.
        """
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
        opponents = ", ".join(self.against if len(set(self.against)) > 1 else self.against[:1])
        lines = [
            f"{printable(self.label)} against {printable(opponents)}: {self.setup.spec.title}, "
            f"{self.setup.num_players} players, {self.games:,} games, seed {self.seed}",
            f"  win rate     {self.win_rate:.1%}  (95% interval {low:.1%} to {high:.1%}; "
            f"par {self.par:.1%})",
            f"  mean reward  {self.mean_reward:+.3f}  (95% interval {least:+.3f} to {most:+.3f})",
            f"  truncated {self.truncated:,}, forfeited {self.illegal:,}, "
            f"forfeited by opponents {self.opponent_illegal:,}",
        ]
        if self.prompts:
            lines.append(f"  prompts {self.prompts:,}, unreadable replies {self.unreadable:,}")
        if self.incomplete:
            lines.append(f"  replies cut off at the token limit or filtered {self.incomplete:,}")
        if self.opponent_prompts:
            lines.append(
                f"  opponents' prompts {self.opponent_prompts:,}, "
                f"unreadable replies {self.opponent_unreadable:,}"
            )
        if self.opponent_incomplete:
            lines.append(f"  opponents' replies cut off or filtered {self.opponent_incomplete:,}")
        if self.greedy:
            lines.append("  greedy: it played its likeliest move, never sampling")
        names = dict(zip((self.agent, *self.against), self.permanent_names, strict=True))
        if aliases := [f"{name} is {meant}" for name, meant in names.items() if name != meant]:
            lines.append(f"  {', '.join(aliases)}")
        return "\n".join(lines)

    __repr__ = __str__  # so that a notebook shows the result


def versions() -> dict[str, str]:
    return {"gopoo_env": __version__, "numpy": np.__version__, "numba": version("numba")}
