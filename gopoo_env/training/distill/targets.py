"""Three ways to compute the action values of a Poopyhead position, for `moves` to distil."""

from typing import NamedTuple

import numpy as np

from gopoo_env.agents.runner import Runner
from gopoo_env.agents.search.perfect import Perfect
from gopoo_env.agents.spec import load
from gopoo_env.engine.record import SEATS, UNCHOSEN, words_of
from gopoo_env.games.features.from_states import compiled
from gopoo_env.games.poopyhead import match_odds
from gopoo_env.games.poopyhead.cards import HAND_SIZE, PLAY, PRESS, WAIT
from gopoo_env.games.poopyhead.pile_odds import SCRATCH_STATES, count_piles
from gopoo_env.training.league import League
from gopoo_env.training.settings import Settings

# Against perfect play waiting often costs nothing, but a slower player would profit by it.
COST_OF_WAITING = 0.02
COST_OF_WAITING_IN_ODDS = 0.003  # with more players it can pay, but noise must not teach it
COST_OF_A_PILE = 0.01  # a penalty for losing a round, so that a decided match is still played well


class ActionValues(NamedTuple):
    """Both are (N, A), by the game's action, and 0 where it is illegal."""

    moves: np.ndarray  # only the differences in a row count
    win_probabilities: np.ndarray


class Targets:
    def __init__(self, settings: Settings, league: League, rng: np.random.Generator) -> None:
        self._settings, self._league, self._rng = settings, league, rng

    def sampling_rates(
        self, states: np.ndarray, seats: np.ndarray, masks: np.ndarray
    ) -> np.ndarray:
        """The share of such positions that are worth evaluating."""
        return match_odds.sampling_rates(masks)

    def evaluate(self, states: np.ndarray, seats: np.ndarray, seating: np.ndarray) -> ActionValues:
        """`seating` says who plays at each position, as in `League`."""
        raise NotImplementedError


class Playouts(Targets):
    """Every legal move is played out with the same random numbers, by the league's own bots."""

    def evaluate(self, states: np.ndarray, seats: np.ndarray, seating: np.ndarray) -> ActionValues:
        values = np.zeros((len(states), self._settings.setup().num_actions), np.float32)
        for size in self._settings.player_counts:
            rows = np.flatnonzero(states["num_players"] == size)
            if len(rows):
                values[rows] = self._play_out(size, states[rows], seats[rows], seating[rows, :size])
        return ActionValues(values, values)

    def _play_out(
        self, size: int, states: np.ndarray, seats: np.ndarray, seating: np.ndarray
    ) -> np.ndarray:
        setup, playouts = self._settings.setup(size), self._settings.playouts
        masks = setup.observe(states, np.arange(len(states)), seats)[1]
        positions, moves = np.nonzero(masks)
        rows = np.repeat(positions, playouts)
        words = words_of(states)[rows]
        copies = np.frombuffer(words, states.dtype)
        # The true cards are a fair sample of what this seat cannot see. Only the seeds are new.
        seeds = self._rng.integers(2**64, size=(len(states), playouts, 1 + SEATS), dtype=np.uint64)
        seeds = seeds[positions].reshape(len(rows), -1)
        runner = Runner(setup, len(rows), states=copies)
        copies["seed"], runner.streams[:] = seeds[:, 0], seeds[:, 1:]
        copies["choices"] = UNCHOSEN
        copies["choices"][np.arange(len(rows)), seats[rows]] = np.repeat(moves, playouts)
        # `smart` plays for the learner and its past. `seating` has -1 for the learner.
        smart, agents = load("smart", setup), self._league.agents
        bots = [agents.get((name, size), smart) for name in self._league.names] + [smart]
        runner.seat(runner.everyone, np.array([runner.add(bot) for bot in bots])[seating[rows]])
        won = match_odds.win_probabilities(copies, seats[rows], runner.run)
        values = np.zeros(masks.shape, np.float32)
        values[positions, moves] = won.reshape(-1, playouts).mean(axis=1)
        return values


class Odds(Targets):
    """Many quick playouts on sampled deals, by `pile_odds`, where the move matters most."""

    def sampling_rates(
        self, states: np.ndarray, seats: np.ndarray, masks: np.ndarray
    ) -> np.ndarray:
        """Nearly all that can be gained is in the second half of a round that is not decided."""
        played = states["played"].sum(axis=1) / (HAND_SIZE * states["num_players"])
        lateness = np.clip(2 * played - 0.2, 0.15, 1)
        kinds = masks[:, PLAY:PRESS].sum(axis=1)
        stakes = np.ptp(match_odds.win_probabilities_by_taker(states, seats), axis=1)
        return lateness * np.array([0.15, 0.6, 1])[kinds] * np.clip(2 * stakes, 0.1, 1)

    def evaluate(self, states: np.ndarray, seats: np.ndarray, seating: np.ndarray) -> ActionValues:
        setup, wins = self._settings.setup(), match_odds.win_probabilities_by_taker(states, seats)
        odds = np.zeros((len(states), setup.num_actions, setup.num_players), np.float32)
        scratch = setup.new_states(SCRATCH_STATES)
        compiled(setup.spec, count_piles)(
            *(words_of(states), seats, self._settings.playouts),
            *(self._rng.integers(2**64, dtype=np.uint64), scratch, words_of(scratch), odds),
        )
        # A round's outcomes are scaled to [0, 1], so the network need not learn their scale.
        stakes = wins - COST_OF_A_PILE * (np.arange(setup.num_players) == 0)
        stakes = 1 + (stakes - stakes.max(axis=1, keepdims=True)) / np.ptp(stakes, axis=1)[:, None]
        moves = np.einsum("nas,ns->na", odds, stakes, dtype=np.float32, casting="same_kind")
        moves[:, WAIT] -= COST_OF_WAITING_IN_ODDS
        masks = setup.observe(states, np.arange(len(states)), seats)[1]
        return ActionValues(moves * masks, np.einsum("nas,ns->na", odds, wins) * masks)


class Solver(Targets):
    """Exact values. It is quickest when each env's positions come together, in order."""

    def __init__(self, settings: Settings, league: League, rng: np.random.Generator) -> None:
        super().__init__(settings, league, rng)
        self._setup = settings.setup()
        self._perfect = Perfect("perfect", self._setup)

    def evaluate(self, states: np.ndarray, seats: np.ndarray, seating: np.ndarray) -> ActionValues:
        # Moves are evaluated by the round alone: a match that is decided would teach nothing.
        last_round = states.copy()
        last_round["piles"], last_round["rounds_left"] = 0, 1
        seen = self._setup.observe(last_round, np.arange(len(states)), seats)
        safe = np.nan_to_num(self._perfect.action_values(*seen)).astype(np.float32)
        wins = match_odds.two_seat_win_probabilities(states, seats, safe)
        safe[:, WAIT] -= COST_OF_WAITING * seen[1][:, WAIT]
        return ActionValues(safe, wins)


TARGETS = {"playouts": Playouts, "odds": Odds, "solver": Solver}  # by method
