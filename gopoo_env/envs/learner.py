"""One learner among opponents, at many tables: what Gymnasium's and SB3's environments all wrap."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gopoo_env._checks import whole_number, whole_numbers
from gopoo_env.agents import load_opponents
from gopoo_env.engine.record import TERMINATED, TRUNCATED
from gopoo_env.envs.common import checked_num_envs, not_reset
from gopoo_env.envs.rendering import Renderer
from gopoo_env.envs.seated import CALLER, SeatedTables
from gopoo_env.games import set_up
from gopoo_env.games.game import Game, warn_of_forfeit

MAX_REDEALS = 1000


class LearnerTables:
    def __init__(
        self,
        game: str,
        count: int,
        keep_games: bool = False,
        /,
        opponents: Any = "smart",
        seat: int | None = None,
        **options: Any,
    ) -> None:
        self.count = checked_num_envs(count)
        self.renderer = Renderer.take_from(options)
        self.setup = setup = set_up(game, **{"illegal_action": "forfeit"} | options)
        self.renderer.check_view(setup.num_players)
        self._seat = None if seat is None else whole_number("seat", seat, 0, setup.num_players - 1)
        self._keep_games = keep_games or self.renderer.mode is not None
        self.everyone = np.arange(self.count)
        self.seats = np.zeros(self.count, np.int64)
        self.dealt = False
        self._watcher: Callable[[Game, list[Any]], None] | None = None
        self.seat_opponents(opponents)

    def watch(self, watcher: Callable[[Game, list[Any]], None]) -> None:
        """Hands it each game as it ends, with its agents by seat. `deal` must follow."""
        self._watcher, self._keep_games = watcher, True
        self.seat_opponents(self.seated.agents[1:])

    def seat_opponents(self, opponents: Any) -> None:
        """Clears the tables for other opponents; `deal` must follow."""
        agents = [CALLER, *load_opponents(opponents, self.setup)]
        self.seated = SeatedTables(self.setup, self.count, agents, self._keep_games)
        self.dealt = False

    def deal(self, which: np.ndarray, seeds: np.ndarray | None = None, deal: Any = None) -> None:
        """Starts these tables' next games, or those of `seeds`, up to the learner's first move."""
        setup, seated = self.setup, self.seated
        self.dealt = False  # if an opponent raises, the tables are half played, and need a reset
        for _ in range(MAX_REDEALS):
            if seeds is None:
                seeds = setup.next_seeds(seated.tables["seed"][which])
            seats = np.full(len(which), self._seat or 0, np.int64)
            if self._seat is None:
                setup.spec.kernels.draw_seats(seeds, setup.num_players, seats)
            seated.start(which, seeds, seats, deal=deal)
            self.seats[which] = seats
            seated.run()
            which, seeds = which[seated.finished[which]], None
            if not len(which):
                self.dealt = True
                return
        raise ValueError(
            f"{MAX_REDEALS} games in a row ended before the learner's first move: "
            "raise max_cycles, use a larger deck, or choose an earlier seat"
        )

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rewards, terminated and truncated. Tables that had finished ignore their actions."""
        setup, seated = self.setup, self.seated
        if not self.dealt:
            raise not_reset()
        actions = whole_numbers("actions", actions, (self.count,), setup.num_actions - 1)
        which = np.flatnonzero(~seated.finished)
        seats, actions = self.seats[which], actions[which]
        legal = seated.legal_bits(which, seats)
        for row in np.flatnonzero(~legal >> actions & 1)[:1]:
            if not setup.forfeits:
                who = "the learner" + (f" at table {which[row]}" if self.count > 1 else "")
                raise ValueError(setup.spec.illegal_message(who, actions[row], int(legal[row])))
            warn_of_forfeit()
        seated.choose(which, seats, actions)
        self.dealt = False  # if an opponent raises, the step is half played, and needs a reset
        seated.run()
        self.dealt = True
        if self._watcher:
            for index in which[seated.finished[which]].tolist():
                self._watcher(seated.games[index], [seated.agents[n] for n in seated.lineup[index]])
        rewards = seated.rewards[self.everyone, self.seats]
        seated.rewards.fill(0)
        status = seated.tables["status"]
        return rewards, status == TERMINATED, status == TRUNCATED

    def observe(self, which: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The learner's observations and masks."""
        if not self.dealt:
            raise not_reset()
        which = self.everyone if which is None else which
        return self.setup.observe(self.seated.tables, which, self.seats[which])

    def seat_flag(self, field: str) -> np.ndarray:
        """1 where the learner is among a table's "offenders" or "winners"."""
        return self.seated.tables[field] >> self.seats & 1

    def render(self, index: int) -> Any:
        if not self.dealt:
            raise not_reset()
        self.renderer.require_mode()
        return self.renderer.render(self.seated.games[index], int(self.seats[index]), index)
