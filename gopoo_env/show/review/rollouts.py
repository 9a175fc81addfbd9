"""Makes a judge of a policy or a value function, by playing moves out on sampled deals."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from gopoo_env.agents.blas import one_blas_thread
from gopoo_env.agents.interface import blamed_on
from gopoo_env.agents.networks.belief import BeliefHeads
from gopoo_env.agents.networks.on_states import StateNetwork
from gopoo_env.agents.runner import CALLER, Runner
from gopoo_env.agents.search.planner import roll_out
from gopoo_env.agents.spec import load
from gopoo_env.engine.record import SEATS, TERMINATED
from gopoo_env.games.setup import Setup
from gopoo_env.games.view import View

Z = NormalDist().inv_cdf(0.975)
# Decisions in a rollout before a value is asked for, whose errors are as large as the gaps between
# moves. In self-play those of all seats count, and against the bot only the judge's.
DEPTH = 6
# Without a value function, a bot plays on to the end. The judge moves twice first, so that waiting
# is not blamed for the bot's next move.
PLAYOUT_DEPTH = 2
PLAYOUTS = 4  # for each sample, where the bot plays on: those are quicker, and noisier
# A gap that may be this wide gets several times the samples; more in self-play, which is quicker.
WIDE_GAP, WIDE_FACTOR, SELF_PLAY_WIDE_FACTOR = 0.03, 4, 8
PSEUDO_SAMPLE = 0.25  # keeps a margin above 0 when a few rollouts happen to agree
MAX_ENVS = 2**13  # at once
SURVEY, PILOT, MEASURE = range(3)  # each pass draws its own deals


class Critic(NamedTuple):
    """A judge's policy, its value function, or both. A network with a memory has neither here."""

    name: str
    full: bool  # whether it gets the fields that `memory=False` leaves out
    probabilities: Callable[[np.ndarray, np.ndarray], object] | None
    value: Callable[[np.ndarray], object] | None
    self_play: tuple[StateNetwork, BeliefHeads] | None  # plays every seat, on its belief's deals


# (N, A) scores for a seat's next N decisions; the highest is the judge's choice.
Prefer = Callable[[Sequence[View]], np.ndarray]


class Evaluation(NamedTuple):
    """A judge's answer for N decisions."""

    values: np.ndarray  # (N, A) probabilities of winning; NaN for moves not evaluated
    best: np.ndarray  # the judge's choices
    margins: np.ndarray | None  # of the losses, at 95%


class Rollouts:
    """Compares the move made with the judge's choice, on the same deals and random numbers.

    The deals that pick a choice, or a number of samples, are never those that measure the loss,
    and a loss below 0 is kept. Otherwise noise would bias the losses and their sums.
    `prefer` chooses in the policy's place, though not within rollouts.
    """

    def __init__(
        self, critic: Critic, samples: int, seed: int, prefer: Prefer | None = None
    ) -> None:
        self._critic, self._samples, self._seed, self._prefer = critic, samples, seed, prefer
        self._has_policy, self._has_value = bool(critic.probabilities), bool(critic.value)

    def evaluate(self, views: Sequence[View], actions: np.ndarray) -> Evaluation:
        rows, plays_out = np.arange(len(views)), self._plays_out(views[0].setup)
        samples = self._samples * (PLAYOUTS if plays_out else 1)
        legal = np.array([view.action_mask for view in views])[rows, actions] == 1
        best, shortfalls = self._choices(views, actions)
        moves = np.stack([best, actions], axis=1)
        means, margins = np.zeros(moves.shape), np.zeros(len(views))

        def outcomes(at: np.ndarray, width: int, count: int, stage: int) -> np.ndarray:
            return self._outcomes([views[row] for row in at], moves[at, :width], count, stage)

        compared = legal & (best != actions)
        if len(agreed := rows[best == actions]):
            means[agreed] = self._chances([views[row] for row in agreed], best[agreed])[:, None]
        if len(forfeits := rows[~legal]):
            lost = outcomes(forfeits, 1, samples, MEASURE)[:, 0]
            means[forfeits, 0], margins[forfeits] = lost.mean(axis=1), _margins(lost)
        if len(pairs := rows[compared]):
            gaps = _gaps(outcomes(pairs, 2, samples, PILOT))
            wide = gaps.mean(axis=1) + _errors(gaps) > WIDE_GAP
            factor = SELF_PLAY_WIDE_FACTOR if self._critic.self_play else WIDE_FACTOR
            for at, count in ((pairs[~wide], samples), (pairs[wide], factor * samples)):
                if len(at):
                    measured = outcomes(at, 2, count, MEASURE)
                    means[at], margins[at] = measured.mean(axis=2), _margins(_gaps(measured))
        values = np.maximum(means[:, :1] - shortfalls, 0)
        values[rows, best] = means[:, 0]
        values[rows[legal], actions[legal]] = means[legal, 1]
        return Evaluation(values, best, margins)

    def every_move(self, view: View) -> tuple[np.ndarray, int]:
        """Each action's probability of winning, NaN if it is illegal, and the judge's choice."""
        legal, values = np.array(view.legal_actions), np.full(len(view.action_mask), np.nan)
        values[legal] = self._outcomes([view], legal[None], self._samples, MEASURE)[0].mean(axis=1)
        best = np.nanargmax(values[None], axis=1)
        if self._prefer or self._has_policy:
            best, _ = self._choices([view], best)
        return values, int(best[0])

    def _chances(self, views: Sequence[View], moves: np.ndarray) -> np.ndarray:
        """After the judge's own choices, where there is no loss to measure."""
        if self._critic.self_play:  # its value head estimates what those rollouts would give
            return self._value(stacked(views, self._critic.full)[0])
        setup = views[0].setup
        whole_games = not self._has_value and not self._match_odds(setup)
        count = self._samples * PLAYOUTS if whole_games else -(-self._samples // 2)
        return self._outcomes(views, moves[:, None], count, MEASURE).mean(axis=(1, 2))

    def _choices(self, views: Sequence[View], actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The judge's choices, and how far below them each move is, if it had to try them all."""
        observations, masks = stacked(views, self._critic.full)
        values = np.full(masks.shape, np.nan)
        if self._prefer:
            return first_choices(self._prefer(views), actions), values
        if self._has_policy:
            return first_choices(self._probabilities(observations, masks), actions), values
        rows, moves = masks.nonzero()
        tried = self._outcomes(
            [views[r] for r in rows.tolist()], moves[:, None], self._samples, SURVEY
        )
        values[rows, moves] = tried.mean(axis=(1, 2))
        return first_choices(values, actions), np.nanmax(values, axis=1, keepdims=True) - values

    def _outcomes(
        self, views: Sequence[View], moves: np.ndarray, count: int, stage: int
    ) -> np.ndarray:
        """(views, moves of each, deals): the probability of winning at the end of each rollout."""
        width, self_play = moves.shape[1], self._critic.self_play
        deal = self_play[1].deals if self_play else View.sample_states
        at_once = max(MAX_ENVS // (count * width), 1)
        batches = defaultdict[tuple[int, ...], list[int]](list)
        for row, own in enumerate(moves.tolist()):  # self-play tries the same moves on all deals
            batches[tuple(own) if self_play else ()].append(row)
        outcomes = np.empty((len(views), width, count))
        play = self._in_self_play if self_play else self._against_bots
        for rows in batches.values():
            for first in range(0, len(rows), at_once):
                at = rows[first : first + at_once]
                rngs = [np.random.default_rng([seed_for(views[r], self._seed), stage]) for r in at]
                deals = [
                    deal(views[row], count, int(rng.integers(2**63))).tobytes()
                    for row, rng in zip(at, rngs, strict=True)
                ]
                outcomes[at] = play(views[0], deals, moves[at], rngs)
        return outcomes

    def _in_self_play(
        self, view: View, deals: list[bytes], moves: np.ndarray, rngs: list[np.random.Generator]
    ) -> np.ndarray:
        assert self._critic.self_play
        states, width = view.setup.new_states(1, b"".join(deals)), moves.shape[1]
        with one_blas_thread():
            values = roll_out(*self._critic.self_play, states, view.seat, moves[0], DEPTH, rngs[0])
        return values.reshape(width, len(deals), -1).swapaxes(0, 1)

    def _against_bots(
        self, view: View, deals: list[bytes], moves: np.ndarray, rngs: list[np.random.Generator]
    ) -> np.ndarray:
        states = view.setup.new_states(1, b"".join(deal * moves.shape[1] for deal in deals))
        count = len(states) // moves.size
        drawn = [rng.integers(2**64, size=(count, SEATS), dtype=np.uint64) for rng in rngs]
        streams = np.repeat(drawn, moves.shape[1], axis=0).reshape(-1, SEATS)
        return self._roll_out(view, states, streams, moves.repeat(count)).reshape(*moves.shape, -1)

    def _roll_out(
        self, view: View, states: np.ndarray, streams: np.ndarray, actions: np.ndarray
    ) -> np.ndarray:
        setup, seat, match_odds = view.setup, view.seat, self._match_odds(view.setup)
        runner = Runner(setup, len(states), states=states)
        runner.streams, envs, seats = streams, runner.everyone, np.full(len(states), seat, np.int64)
        bots = np.full(runner.lineups.shape, runner.add(load("smart", setup)))
        runner.seat(envs, np.where(np.arange(setup.num_players) == seat, CALLER, bots))

        def ask_next(question: Callable[..., np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
            """Plays on to the seat's next move. Identical observations are evaluated once."""
            runner.run()
            if not len(live := np.flatnonzero(~runner.finished)):
                return live, np.zeros(0)
            observations, masks = setup.observe(states, live, seats[live], self._critic.full)
            rows = observations.view(f"V{observations[0].nbytes}")[:, 0]
            _, distinct, inverse = np.unique(rows, return_index=True, return_inverse=True)
            return live, question(observations[distinct], masks[distinct])[inverse]

        def play_out() -> None:
            runner.seat(envs, bots)
            runner.run()

        runner.choose(envs, seats, actions)
        if self._has_policy:
            for _ in range((PLAYOUT_DEPTH if self._plays_out(setup) else DEPTH) - 1):
                live, best = ask_next(
                    lambda *seen: np.nanargmax(self._probabilities(*seen), axis=1)
                )
                runner.choose(live, seats[live], best)
        if match_odds:
            return match_odds.win_probabilities(states, seats, play_out)
        values = np.zeros(len(states))
        if self._has_value:
            live, estimates = ask_next(lambda observations, _: self._value(observations))
            values[live] = estimates
        else:
            play_out()
        values[(states["status"] == TERMINATED) & (states["winners"] >> seat & 1 == 1)] = 1
        return values

    def _match_odds(self, setup: Setup) -> Any:
        """The game's model of winning a match from a round's result, if it has one that applies."""
        match_odds = setup.spec.match_odds if self._has_policy or not self._has_value else None
        fits = match_odds and setup.options.to_dict()["rounds"] <= match_odds.MOST_ROUNDS
        return match_odds if fits else None

    def _plays_out(self, setup: Setup) -> bool:
        return not self._has_value or self._match_odds(setup) is not None

    def _probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        assert self._critic.probabilities
        with blamed_on(self._critic.name):
            probabilities = self._critic.probabilities(observations, masks)
            return checked_probabilities("probabilities()", probabilities, masks == 1)

    def _value(self, observations: np.ndarray) -> np.ndarray:
        assert self._critic.value
        with blamed_on(self._critic.name):
            values = self._critic.value(observations)
            return checked_probabilities("value()", values, np.ones(len(observations), bool))


def first_choices(scores: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """Each row's highest score. The move made wins a tie."""
    tied = scores[np.arange(len(scores)), actions] == np.nanmax(scores, axis=1)
    return np.where(tied, actions, np.nanargmax(scores, axis=1))


def _gaps(outcomes: np.ndarray) -> np.ndarray:
    return outcomes[:, 0] - outcomes[:, 1]


def _errors(samples: np.ndarray) -> np.ndarray:
    """The standard error of each row's mean."""
    count = samples.shape[1]
    return np.sqrt(count * samples.var(axis=1, ddof=1) + PSEUDO_SAMPLE**2) / count


def _margins(samples: np.ndarray) -> np.ndarray:
    """Half the 95% interval of each row's mean, by a close fit to Student's quantile."""
    degrees = samples.shape[1] - 1
    return (Z + 2.4 / degrees + 3 / degrees**2 + 5.4 / degrees**3) * _errors(samples)


def stacked(views: Sequence[View], full: bool) -> tuple[np.ndarray, np.ndarray]:
    """Observations and masks."""
    views = [view.fully_observed() for view in views] if full else views
    return np.array([v.observation for v in views]), np.array([v.action_mask for v in views])


def seed_for(view: View, seed: int) -> int:
    """From what the seat sees, so that a game's figures do not depend on its place in a file."""
    digest = hashlib.blake2b(view.observation.tobytes(), digest_size=8, key=b"%d" % seed)
    return int.from_bytes(digest.digest())


def checked_probabilities(source: str, answer: object, wanted: np.ndarray) -> np.ndarray:
    """A judge's answer where it is `wanted`, and NaN elsewhere."""
    values = np.asarray(answer, np.float64)
    if values.shape != wanted.shape:
        raise ValueError(f"{source} gave the shape {values.shape} in all, not {wanted.shape}")
    if len(wrong := values[wanted & ~(abs(values - 0.5) <= 0.5 + 1e-6)]):
        raise ValueError(f"{source} must give chances from 0 to 1, not {wrong[0]}")
    return np.where(wanted, values.clip(0, 1), np.nan)
